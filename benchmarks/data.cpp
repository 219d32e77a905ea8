#include "data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include <gridloom/device.hpp>

namespace bench {

bool on_gpu() { return !gridloom::default_device().is_cpu(); }

std::int64_t large_size() { return std::int64_t{1} << (on_gpu() ? 28 : 26); }

Floats uniform(int sequence, std::int64_t count) {
  static std::array<std::vector<float>, 2> sequences;
  std::vector<float>& values = sequences.at(static_cast<std::size_t>(sequence));
  if (std::ssize(values) < count) {
    values.reserve(static_cast<std::size_t>(large_size()));  // Earlier spans stay valid.
    values.resize(static_cast<std::size_t>(count));
    std::mt19937 random(static_cast<unsigned>(sequence) + 1);
    for (float& value : values) value = static_cast<float>(random() >> 8) * 0x1p-24f;
  }
  return {values.data(), static_cast<std::size_t>(count)};
}

double exact_sum(std::int64_t count, const std::function<double(std::size_t)>& term) {
  long double total = 0;
  for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) total += term(i);
  return static_cast<double>(total);
}

double relative_error(double value, double exact) { return value == exact ? 0 : std::abs((value - exact) / exact); }

double relative_error(Floats values, const std::function<double(std::size_t)>& exact) {
  double worst = 0;
  double scale = 0;
  const auto check = [&](std::size_t i) {
    const double wanted = exact(i);
    worst = std::isnan(values[i]) ? NAN : std::max(worst, std::abs(values[i] - wanted));
    scale = std::max(scale, std::abs(wanted));
  };
  for (std::size_t i = 0; i < values.size(); i += (values.size() >> 17) | 1) check(i);
  check(values.size() - 1);
  return worst / scale;
}

}  // namespace bench
