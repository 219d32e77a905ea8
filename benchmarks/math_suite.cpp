/// \file
/// gridloom's math functions against CUDA's, the C library's and SLEEF's, in loops that are bound by arithmetic.
#include <gridloom/gridloom.hpp>

#include "math_jobs.hpp"

namespace bench {
namespace {

using namespace gridloom;

std::vector<float> spread_over(int sequence, std::int64_t count, double low, double high) {
  std::vector<float> values;
  for (const float fraction : uniform(sequence, count))
    values.push_back(static_cast<float>(low + (high - low) * fraction));
  return values;
}

template <class T>
using OnValues = Value<T> (*)(const Value<T>&, const Value<T>&);

struct TimedFunction {
  std::string name;
  MathFunction which;
  double low, high;
  OnValues<float> of_floats;
  OnValues<double> of_doubles;
  double (*reference)(double, double);
};

template <class T>
void time_function(const TimedFunction& timed, OnValues<T> function) {
  const std::string title = "math " + timed.name + (sizeof(T) == 4 ? " float" : " double");
  if (!wanted(title) || (sizeof(T) == 8 && !default_device().capabilities().fp64)) return;
  const std::int64_t n = on_gpu() ? 1 << 22 : 1 << 16;
  const std::vector<float> xs = spread_over(0, n, timed.low, timed.high);
  const std::vector<float> ys = spread_over(1, n, 1, 4);
  const MathJob what{timed.which, sizeof(T) == 8, xs, ys, on_gpu() ? 512 : 256, 0x1p-17f};
  const Array<float> first_x(xs);
  const Array<float> first_y(ys);
  const Array<float> out(n);
  const auto launch = [&] {
    return parallel_for(n, [&](auto i) {
      Value<T> x = cast<T>(first_x[i]);
      Value<T> y = cast<T>(first_y[i]);
      Value<T> total = T{0};
      for ([[maybe_unused]] auto pass : range(what.passes)) {
        total += function(x, y);
        x += T{what.step};
        y += T{what.step};
      }
      out[i] = cast<float>(total);
    });
  };
  const Judge judge = [&](Floats result) {
    constexpr std::size_t checked = 256;
    std::vector<float> samples;
    for (std::size_t k = 0; k < checked; ++k) samples.push_back(result[k * (result.size() / checked)]);
    return relative_error(samples, [&](std::size_t k) {
      const std::size_t i = k * (result.size() / checked);
      return sum_of_passes<double>(xs[i], ys[i], what.passes, what.step, timed.reference);
    });
  };
  compare({.name = title, .tolerance = sizeof(T) == 4 ? 1e-4 : 1e-7},
          {contender("lambda", job(out, launch), judge),
           contender("CUDA", CUDA(default_arithmetic::math_loop(what)), judge, 0.8),
           contender("C library", OPENMP(math_loop(what)), judge, 3),
           contender("SLEEF", SLEEF(math_loop(what)), judge, 0.8)});
}

template <Pricing How>
void time_prices(const std::string& title) {
  if (!wanted(title) || !on_gpu() || (How == Pricing::by_erfc_in_double && !default_device().capabilities().fp64))
    return;
  const std::int64_t n = 1 << 26;
  const Floats xs = uniform(0, n);
  const Floats ys = uniform(1, n);
  const Array<float> x(xs);
  const Array<float> y(ys);
  const Array<float> out(n);
  const auto launch = [&] {
    return parallel_for(n, [&](auto i) { out[i] = cast<float>(price_by<How>(x[i], y[i], constant(1.0f))); });
  };
  const Judge judge = [&](Floats result) {
    return relative_error(result, [&](std::size_t i) { return price_by<How>(double{xs[i]}, double{ys[i]}, 1.0); });
  };
  compare({title, 12.0 * static_cast<double>(n), 1e-5},
          {contender("lambda", job(out, launch), judge),
           contender("CUDA, unfused", CUDA(exact_arithmetic::prices(How, xs, ys)), judge, 0.9),
           contender("CUDA", CUDA(default_arithmetic::prices(How, xs, ys)), judge, 0.9)});
}

const Suite math_suite([] {
#define CALLS(function, ...) [](const auto& x, [[maybe_unused]] const auto& y) { return function(__VA_ARGS__); }
#define ENTRY(name, low, high, ...) \
  {#name,                           \
   MathFunction::name,              \
   low,                             \
   high,                            \
   CALLS(name, __VA_ARGS__),        \
   CALLS(name, __VA_ARGS__),        \
   [](double x, [[maybe_unused]] double y) { return std::name(__VA_ARGS__); }},
  const std::vector<TimedFunction> functions{MATH_FUNCTIONS(ENTRY)};
#undef ENTRY
#undef CALLS
  for (const TimedFunction& timed : functions) {
    time_function(timed, timed.of_floats);
    time_function(timed, timed.of_doubles);
  }
  time_prices<Pricing::by_polynomial>("math options");
  time_prices<Pricing::by_erfc>("math options by erfc");
  time_prices<Pricing::by_erfc_in_double>("math options in double");
});

}  // namespace
}  // namespace bench
