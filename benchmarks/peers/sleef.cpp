#include <sleef.h>

#include "peers/math_on_cpu.hpp"

#if defined(__AVX512F__)
#define FLOATS 16
#define DOUBLES 8
#elif defined(__AVX__)
#define FLOATS 8
#define DOUBLES 4
#else
#define FLOATS 4
#define DOUBLES 2
#endif

// The name of SLEEF's function says its type, its width and its bound.
#define SLEEF_NAME_(name, type, lanes, bound) Sleef_##name##type##lanes##_##bound
#define SLEEF_NAME(name, type, lanes, bound) SLEEF_NAME_(name, type, lanes, bound)
#define BOUND_erfc , u15
#define BOUND_hypot , u05
#define SECOND_(first, second, ...) second
#define SECOND(...) SECOND_(__VA_ARGS__)
#define IN_VECTORS(T, type, lanes, name, ...)                                             \
  math_on_cpu<T, lanes>(job, [](auto x, [[maybe_unused]] auto y) {                        \
    return SLEEF_NAME(name, type, lanes, SECOND(BOUND_##name, u10, unused))(__VA_ARGS__); \
  })

bench::Prepared bench::sleef::math_loop(const MathJob& job) {
#define CASE(name, low, high, ...)                                           \
  case MathFunction::name:                                                   \
    return job.in_double ? IN_VECTORS(double, d, DOUBLES, name, __VA_ARGS__) \
                         : IN_VECTORS(float, f, FLOATS, name, __VA_ARGS__);
  switch (job.function) { MATH_FUNCTIONS(CASE) }
#undef CASE
  return {};
}
