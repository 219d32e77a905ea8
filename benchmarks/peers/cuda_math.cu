/// \file
/// The jobs of math_suite.cpp with CUDA's functions. It is built for two kinds of arithmetic, as cuda_loops.cu is.
#include "math_jobs.hpp"
#include "peers/cuda_launch.hpp"

namespace bench::cuda::ARITHMETIC {

template <MathFunction Which, class T>
__global__ void math_kernel(const float* __restrict__ xs, const float* __restrict__ ys, float* __restrict__ out, int n,
                            int passes, T step) {
  const int i = thread_x();
  if (i >= n) return;
  out[i] = static_cast<float>(sum_of_passes<T>(xs[i], ys[i], passes, step, [](T x, T y) {
#define CALL(name, low, high, ...) \
  if constexpr (Which == MathFunction::name) return std::name(__VA_ARGS__);
    MATH_FUNCTIONS(CALL)
#undef CALL
  }));
}

template <Pricing How>
__global__ void price_kernel(const float* __restrict__ x, const float* __restrict__ y, float* __restrict__ out, int n) {
  const int i = thread_x();
  if (i < n) out[i] = static_cast<float>(price_by<How>(x[i], y[i], 1.0f));
}

template <class Kernel, class... More>
Prepared over_points(Kernel* kernel, Floats xs, Floats ys, More... more) {
  const Buffer<float> x(xs);
  const Buffer<float> y(ys);
  const Buffer<float> out(xs.size());
  Prepared best = best_block(dim3(x.size()), line_blocks(), out, [=](dim3 grid, dim3 block) {
    kernel<<<grid, block>>>(x.data(), y.data(), out.data(), x.size(), more...);
  });
  best.result = out;
  return best;
}

Prepared math_loop(const MathJob& job) {
#define CASE(name, ...)                                                                                             \
  case MathFunction::name:                                                                                          \
    return job.in_double ? over_points(math_kernel<MathFunction::name, double>, job.x, job.y, job.passes, job.step) \
                         : over_points(math_kernel<MathFunction::name, float>, job.x, job.y, job.passes, job.step);
  switch (job.function) { MATH_FUNCTIONS(CASE) }
#undef CASE
  return {};
}

Prepared prices(Pricing how, Floats x, Floats y) {
  auto* kernel = price_kernel<Pricing::by_polynomial>;
  if (how == Pricing::by_erfc) kernel = price_kernel<Pricing::by_erfc>;
  if (how == Pricing::by_erfc_in_double) kernel = price_kernel<Pricing::by_erfc_in_double>;
  return over_points(kernel, x, y);
}

}  // namespace bench::cuda::ARITHMETIC
