#include "peers/math_on_cpu.hpp"

bench::Prepared bench::openmp::math_loop(const MathJob& job) {
#define CASE(name, low, high, ...)                                                                       \
  case MathFunction::name: {                                                                             \
    const auto function = [](auto x, [[maybe_unused]] auto y) { return std::name(__VA_ARGS__); };        \
    return job.in_double ? math_on_cpu<double, 1>(job, function) : math_on_cpu<float, 1>(job, function); \
  }
  switch (job.function) { MATH_FUNCTIONS(CASE) }
#undef CASE
  return {};
}
