/// \file
/// Other libraries doing the benchmarks' jobs. Each function copies its inputs to memory of the peer's own.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "data.hpp"
#include "harness.hpp"

namespace bench {

/// A job that is ready to run, and a way to fetch what it last computed.
struct Prepared {
  std::function<void()> run;
  std::function<std::vector<float>()> result;
  std::function<void()> reset{};  ///< Restores an input that run() changes, outside the timing.
};

/// Gives the relative error of a result.
using Judge = std::function<double(Floats)>;

inline Contender contender(std::string name, const Prepared& job, const Judge& judge, double target = 0) {
  Contender made{std::move(name), job.run, [result = job.result, judge] { return judge(result()); }, target};
  if (!job.reset) return made;
  const auto seconds = std::make_shared<double>();
  made.own_clock = [=] { return *seconds; };
  made.run = [=] {
    job.reset();
    const auto start = std::chrono::steady_clock::now();
    job.run();
    *seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  return made;
}

/// A job of gridloom's: `launch` gives the event after which `out` holds the result.
template <class Out, class Launch>
Prepared job(const Out& out, const Launch& launch) {
  return {[launch] { launch().wait(); }, [out] { return out.to_vector(); }};
}

/// A job that brings one number to the host.
inline Prepared scalar_job(const std::function<float()>& compute) {
  const auto value = std::make_shared<float>();
  return {[=] { *value = compute(); }, [=] { return std::vector{*value}; }};
}

// argmin gives the index, and hash the polynomial hash of the bits with the factor 31, as floats.

namespace openmp {
Prepared min(Floats x);
Prepared argmin(Floats x);
Prepared variance(Floats x);
Prepared hash(Floats x);
Prepared row_sums(Floats x, std::int64_t columns);
Prepared column_sums(Floats x, std::int64_t columns);
/// A star of radius 4 on a cube, with a clamped boundary.
Prepared star(Floats x, std::int64_t side, std::array<float, 5> weights);
Prepared segment_sums(Floats x, const std::vector<int>& offsets);
Prepared sum(Floats x);
Prepared dot(Floats x, Floats y);
Prepared transpose(Floats x, std::int64_t columns);
Prepared gemv(Floats a, std::int64_t columns, Floats x, bool transposed);
Prepared histogram(Floats x, int bins, float high);
}  // namespace openmp

/// The jobs of lambda_suite.cpp as OpenMP loops, built once with exact arithmetic and once with fast.
struct LoopPeers {
  Prepared (*saxpy)(float a, Floats x, Floats y);
  Prepared (*five_point)(Floats image, std::int64_t side);
  Prepared (*black_scholes)(Floats x, Floats y);
  Prepared (*mandelbrot)(std::int64_t side, int limit);
  Prepared (*n_body)(Floats bodies);
};
namespace openmp {
LoopPeers exact_loops();
LoopPeers fast_loops();
}  // namespace openmp

namespace boost_compute {
Prepared min(Floats x);
Prepared argmin(Floats x);
Prepared sum(Floats x);
Prepared dot(Floats x, Floats y);
Prepared scan(Floats x);
Prepared select(Floats x, float limit);
Prepared sort(Floats x);
}  // namespace boost_compute

namespace parallel_stl {
Prepared scan(Floats x);
Prepared select(Floats x, float limit);
Prepared sort(Floats x);
}  // namespace parallel_stl

namespace clblast {
Prepared sum(Floats x);
Prepared dot(Floats x, Floats y);
Prepared saxpy(float a, Floats x, Floats y);
Prepared transpose(Floats x, std::int64_t columns);
Prepared gemv(Floats a, std::int64_t columns, Floats x, bool transposed);
}  // namespace clblast

namespace cuda {
/// Whether CUDA's first device is the one that gridloom uses.
bool same_device(const std::string& name);
Prepared min(Floats x);
Prepared argmin(Floats x);
Prepared segment_sums(Floats x, const std::vector<int>& offsets);
Prepared sum(Floats x);
Prepared dot(Floats x, Floats y);
Prepared saxpy(float a, Floats x, Floats y);
Prepared transpose(Floats x, std::int64_t columns);
Prepared gemv(Floats a, std::int64_t columns, Floats x, bool transposed);
Prepared scan(Floats x);
Prepared select(Floats x, float limit);
Prepared histogram(Floats x, int bins, float high);
Prepared sort(Floats x);
}  // namespace cuda

}  // namespace bench

// Each gives the call's Prepared, or an empty one where the peer is not built or does not run on this device.
#define PEER_(built, applies, ...)     \
  [&]() -> bench::Prepared {           \
    if constexpr (built) {             \
      if (applies) return __VA_ARGS__; \
    }                                  \
    return {};                         \
  }()
#define OPENMP(...) PEER_(HAVE_OPENMP, !bench::on_gpu(), bench::openmp::__VA_ARGS__)
#define PARALLEL_STL(...) PEER_(HAVE_PARALLEL_STL, !bench::on_gpu(), bench::parallel_stl::__VA_ARGS__)
#define BOOST_COMPUTE(...) PEER_(HAVE_BOOST_COMPUTE, true, bench::boost_compute::__VA_ARGS__)
#define CLBLAST(...) PEER_(HAVE_CLBLAST, true, bench::clblast::__VA_ARGS__)
#define CUDA(...) \
  PEER_(HAVE_CUDA, bench::cuda::same_device(gridloom::default_device().name()), bench::cuda::__VA_ARGS__)
