/// \file
/// Other libraries doing the benchmarks' jobs. Each function copies its inputs to memory of the peer's own.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "data.hpp"
#include "harness.hpp"
#include "tuned.hpp"

namespace bench {

/// A job that is ready to run, and a way to fetch what it last computed.
struct Prepared {
  std::function<void()> run;
  std::function<std::vector<float>()> result{};
  std::function<void()> reset{};  ///< Restores an input that run() changes, outside the timing.
  std::string setting{};          ///< For a variant among several: what sets it apart.
};

/// Gives the relative error of a result.
using Judge = std::function<double(Floats)>;

inline Judge equal_to(std::vector<float> expected) {
  return [all = std::make_shared<std::vector<float>>(std::move(expected))](Floats result) {
    return std::equal(result.begin(), result.end(), all->begin(), all->end()) ? 0 : 1;
  };
}

inline Contender contender(std::string name, const Prepared& job, const Judge& judge, double target = 0) {
  if (!job.setting.empty()) name += " (" + job.setting + ")";
  Contender made{std::move(name), job.run, [result = job.result, judge] { return judge(result()); }, target};
  if (!job.reset) return made;
  const auto seconds = std::make_shared<double>();
  made.own_clock = [=] { return *seconds; };
  made.run = [=] {
    job.reset();
    *seconds = seconds_of(job.run);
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
Prepared scan(Floats x);
Prepared select(Floats x, float limit);
Prepared radix_sort(Floats x);
}  // namespace openmp

/// Highway's vector routines, on OpenMP's threads.
namespace highway {
Prepared select(Floats x, float limit);
Prepared sort(Floats x);
}  // namespace highway

/// BabelStream's loops that store: x, s x, x + y and x + s y.
enum class StreamLoop : std::uint8_t { copy, mul, add, triad };

/// A square matrix in compressed sparse rows, without its values.
struct Sparsity {
  std::vector<int> starts;
  std::vector<int> columns;
};

/// The jobs of lambda_suite.cpp and loop_suite.cpp as plain loops, built once for each kind of arithmetic. Null where
/// a peer lacks the job.
struct LoopPeers {
  Prepared (*saxpy)(float a, Floats x, Floats y) = nullptr;
  Prepared (*five_point)(Floats image, std::int64_t side) = nullptr;
  Prepared (*black_scholes)(Floats x, Floats y) = nullptr;
  Prepared (*mandelbrot)(std::int64_t side, int limit) = nullptr;
  Prepared (*n_body)(Floats bodies) = nullptr;
  // These read inputs 0 and 1 of sampled.hpp, and give an array's values at its sampled places only.
  Prepared (*stream)(StreamLoop loop, double scalar, int n) = nullptr;
  Prepared (*stream_dot)(int n) = nullptr;
  Prepared (*jacobi)(int n) = nullptr;
  Prepared (*boltzmann)(int n, float omega) = nullptr;
  Prepared (*matrix_product)(int n) = nullptr;
  Prepared (*csr_product)(const Sparsity& matrix) = nullptr;
};
namespace openmp {
LoopPeers exact_loops();
LoopPeers fast_loops();

// Twins of the programs, with exact arithmetic. Each gives what its *_suite.cpp checks.
Prepared cavity(int n, int steps);
Prepared multigrid(int n, int cycles);
Prepared lennard_jones(int steps);
}  // namespace openmp

/// The same jobs as kernels, each in the fastest of a few shapes.
namespace plain_opencl {
Prepared saxpy(float a, Floats x, Floats y, bool fast);
Prepared five_point(Floats image, std::int64_t side, bool fast);
Prepared black_scholes(Floats x, Floats y, bool fast);
Prepared mandelbrot(std::int64_t side, int limit, bool fast);
Prepared n_body(Floats bodies, bool fast);
}  // namespace plain_opencl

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
/// Each row apart, with a comparison that puts the larger first.
Prepared stable_sort(Floats x, std::int64_t columns);
Prepared merge(Floats a, Floats b);
/// Gives the elements at the places that it finds.
Prepared lower_bound(Floats sorted, Floats wanted);
Prepared largest(Floats x, std::int64_t k);
Prepared scan_rows(Floats x, std::int64_t columns);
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
/// With a comparison that puts the larger first.
Prepared merge_sort(Floats x);

LoopPeers exact_loops();    ///< With -fmad=false.
LoopPeers default_loops();  ///< With nvcc's defaults, which fuse a product into a sum.
LoopPeers fast_loops();     ///< With --use_fast_math.

/// Kernels in CUDA, for the jobs where a short one can beat the libraries. Sizes are multiples of four.
namespace by_hand {
Prepared sum(Floats x);
Prepared dot(Floats x, Floats y);
Prepared saxpy(float a, Floats x, Floats y);
/// Empty where the results are too few to fill a GPU.
Prepared gemv(Floats a, std::int64_t columns, Floats x, bool transposed);
/// Empty where the segments are long.
Prepared segment_sums(Floats x, const std::vector<int>& offsets);
Prepared histogram(Floats x, int bins, float high);
}  // namespace by_hand
}  // namespace cuda

}  // namespace bench

// Each gives the call's Prepared, or an empty one where the peer is not built or does not run on this device.
#define PEER_(built, applies, ...)                                \
  [&]() -> bench::Prepared {                                      \
    if constexpr (built) {                                        \
      if (bench::peers_wanted() && (applies)) return __VA_ARGS__; \
    }                                                             \
    return {};                                                    \
  }()
#define PLAIN_OPENCL(...) PEER_(true, true, bench::plain_opencl::__VA_ARGS__)
#define OPENMP(...) PEER_(HAVE_OPENMP, !bench::on_gpu(), bench::openmp::__VA_ARGS__)
#define HIGHWAY(...) PEER_(HAVE_HIGHWAY, !bench::on_gpu(), bench::highway::__VA_ARGS__)
#define PARALLEL_STL(...) PEER_(HAVE_PARALLEL_STL, !bench::on_gpu(), bench::parallel_stl::__VA_ARGS__)
#define BOOST_COMPUTE(...) PEER_(HAVE_BOOST_COMPUTE, true, bench::boost_compute::__VA_ARGS__)
#define CLBLAST(...) PEER_(HAVE_CLBLAST, true, bench::clblast::__VA_ARGS__)
#define CUDA(...) \
  PEER_(HAVE_CUDA, bench::cuda::same_device(gridloom::default_device().name()), bench::cuda::__VA_ARGS__)
