/// \file
/// sum, dot and saxpy.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "bench_kernels.hpp"
#include "peers/peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

void sum_or_dot(const std::string& name, std::int64_t n, bool products) {
  if (!wanted(name)) return;
  const bool large = n == large_size();
  const Floats x = uniform(0, n);
  const Floats y = uniform(1, products ? n : 0);
  const double exact = exact_sum(n, [&](std::size_t i) { return products ? double{x[i]} * y[i] : x[i]; });
  const Judge judge = [&](Floats result) { return relative_error(result[0], exact); };
  const Array<float> xs(x);
  const Array<float> ys(y);
  const Prepared ours = scalar_job([&] { return products ? dot(xs, ys) : sum(xs); });

  release_pooled_memory();
  const std::int64_t before = memory_usage().used_bytes;
  ours.run();
  const MemoryUsage first = memory_usage();
  ours.run();
  const std::int64_t later_allocations = memory_usage().driver_allocations - first.driver_allocations;

  const double boost_target = !large ? 3 : on_gpu() ? 0 : 4;
  compare(summing(name, static_cast<double>(xs.size_bytes() + ys.size_bytes()), 2e-7),
          {contender("gridloom", ours, judge),
           contender(products ? "cuBLAS" : "CUB", products ? CUDA(dot(x, y)) : CUDA(sum(x)), judge, large ? 0.98 : 1),
           contender("CUDA by hand", products ? CUDA(by_hand::dot(x, y)) : CUDA(by_hand::sum(x)), judge),
           contender("OpenMP", products ? OPENMP(dot(x, y)) : OPENMP(sum(x)), judge, large ? 1 : 0),
           contender("Boost.Compute", products ? BOOST_COMPUTE(dot(x, y)) : BOOST_COMPUTE(sum(x)), judge, boost_target),
           contender("CLBlast",
                     !on_gpu() && large ? Prepared{}
                     : products         ? CLBLAST(dot(x, y))
                                        : CLBLAST(sum(x)),
                     judge, on_gpu() && !large ? 3 : 0)});
  if (large)
    fmt::print("{:<28} scratch: {} bytes; {} allocations in the next call\n", "", first.peak_used_bytes - before,
               later_allocations);
}

void saxpy() {
  if (!wanted("saxpy")) return;
  const std::int64_t n = large_size();
  const float a = 0.5f;
  const Floats x = uniform(0, n);
  const Floats y = uniform(1, n);
  const Judge judge = [&](Floats result) {
    return relative_error(result, [&](std::size_t i) { return y[i] + double{a} * x[i]; });
  };
  const Kernel kernel = Program::load(bench_kernels(), "saxpy.cl").kernel("saxpy");
  const Array<float> xs(x);
  const Array<float> ys(y);
  compare({"saxpy", 12.0 * static_cast<double>(n)},
          {contender("gridloom LOOM_FOR", {[&] { kernel(Space{n}, a, xs, ys).wait(); }, [&] { return ys.to_vector(); }},
                     judge),
           contender("cuBLAS", CUDA(saxpy(a, x, y)), judge, 1),
           contender("CUDA by hand", CUDA(by_hand::saxpy(a, x, y)), judge),
           contender("plain OpenCL", PLAIN_OPENCL(saxpy(a, x, y, false)), judge),
           contender("OpenMP", OPENMP(fast_loops().saxpy(a, x, y)), judge, 0.9),
           contender("CLBlast", CLBLAST(saxpy(a, x, y)), judge)});
}

const Suite vector_suite([] {
  sum_or_dot("sum large", large_size(), false);
  sum_or_dot("dot large", large_size(), true);
  sum_or_dot("sum 2^20", 1 << 20, false);
  sum_or_dot("dot 2^20", 1 << 20, true);
  saxpy();
});

}  // namespace
}  // namespace bench
