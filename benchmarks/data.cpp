#include "data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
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
  const auto part = [&](std::int64_t begin, std::int64_t end) {
    long double total = 0;
    for (std::int64_t i = begin; i < end; ++i) total += term(static_cast<std::size_t>(i));
    return total;
  };
  constexpr std::int64_t parts = 16;
  if (count < 1 << 20) return static_cast<double>(part(0, count));
  std::vector<std::future<long double>> totals;
  for (std::int64_t k = 0; k < parts; ++k)
    totals.push_back(std::async(std::launch::async, part, count * k / parts, count * (k + 1) / parts));
  long double total = 0;
  for (auto& each : totals) total += each.get();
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
