#include <gridloom/error.hpp>
#include <gridloom/histogram.hpp>

#include "algorithm/passes.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "plan/bins.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t max_bins = 1 << 24;

void check_bin_count(std::int64_t bins) {
  if (bins < 1 || bins > max_bins)
    throw ArgumentError(formatted("histogram: there are {} bins; there must be 1 to 2^24", bins));
}

/// Bins, without their type.
struct BinTable {
  Scalar scalar;
  BinLookup lookup;
  std::int64_t count;
  const void* starts;
  std::span<const Argument> numbers;  ///< The kernel's arguments from `lowest` to `doubt`.
};

void count_in_bins(const View& x, const BinTable& table, const View& counts) {
  const Device device = device_of(x);
  const Capabilities& limits = device.capabilities();
  const std::int64_t size = size_of(table.scalar);
  const View starts =
      table.lookup == BinLookup::estimate ? View{} : allocate_copy(device, table.starts, table.count * size);
  std::vector arguments{array_argument(x), array_argument(starts), array_argument(counts)};
  arguments.insert(arguments.end(), table.numbers.begin(), table.numbers.end());
  const auto recipe = [&] {
    if (table.scalar == Scalar::f64) require_fp64(device.state(), "histogram");
    return Recipe{"histogram",
                  "",
                  {.defines = {{"LOOM_T", opencl_name(table.scalar)},
                               {"LOOM_UNSIGNED", Word(size).name},
                               {"LOOM_ABREAST", static_cast<int>(16 / size)},
                               {"LOOM_FLOAT", is_float(table.scalar)},
                               {"LOOM_REAL", table.scalar == Scalar::f64 ? "double" : "float"}}}};
  };
  const Algorithm algorithm{"histogram", device.state(), formatted("histogram {}", opencl_name(table.scalar)), recipe,
                            arguments};
  // Work-items that share a copy of the counters wait for each other. So do a CPU's increments of one counter.
  const ScanTuning tuned = tuning(device).scan;
  const bool serial = tuned.group_size < team_size;
  const std::int64_t room = limits.local_memory_bytes - 64;  // Some drivers take a few bytes for themselves.
  const std::int64_t counters = floor_power_of_two(std::min<std::int64_t>(room, serial ? 1 << 18 : 1 << 15)) / 4;
  const std::int64_t copies = std::min(floor_power_of_two(counters / table.count), serial ? 4 : team_size);
  const Passes passes(algorithm, "histogram.cl", serial ? 1 : 512,
                      formatted("#define LOOM_LOOKUP {}\n#define LOOM_COUNTERS {}\n#define LOOM_COPIES {}\n",
                                static_cast<int>(table.lookup), counters, copies));
  const std::int64_t count = x.bytes / size;
  // A group should count far more elements than it has counters, and no more than a counter holds.
  const std::int64_t run =
      passes.serial() || device.state().quirks.loop_limit != 0
          ? elements_in_run(device.state(), count, 8)
          : std::clamp<std::int64_t>(round_up(ceil_div(count, 16 * limits.compute_units), 1 << 15), 1 << 15, 1 << 30);
  passes.launch("loom_histogram", ceil_div(count, run) * passes.group_size(),
                {value_argument(static_cast<int>(table.count)), value_argument(count), value_argument(run)});
}

template <class Real>
std::vector<long double> edges_between(std::int64_t bins, Real low, Real high, bool as_floats) {
  if (!std::isfinite(high - low) || low > high)
    throw ArgumentError(formatted("histogram: the range is {} to {}; it must be finite, and in order", low, high));
  const Real margin = low == high ? 0.5 : 0;
  low -= margin;
  high += margin;
  const Real step = (high - low) / static_cast<Real>(bins);
  std::vector<long double> edges;
  for (std::int64_t k = 0; k <= bins; ++k) {
    const volatile Real distance = static_cast<Real>(k) * step;  // Rounded, as NumPy's is.
    const Real edge = k == bins ? high : std::min(distance + low, high);
    edges.push_back(as_floats && std::abs(edge) <= std::numeric_limits<float>::max() ? static_cast<float>(edge) : edge);
  }
  return edges;
}

}  // namespace

std::vector<long double> even_edges(std::int64_t bins, long double low, long double high, bool as_floats) {
  check_bin_count(bins);
  // The ends of an array of 64-bit integers must not be rounded past its elements.
  if (static_cast<double>(low) != low || static_cast<double>(high) != high)
    return edges_between(bins, low, high, as_floats);
  return edges_between(bins, static_cast<double>(low), static_cast<double>(high), as_floats);
}

void throw_range_not_finite() {
  throw ArgumentError(
      "histogram: the array holds NaN or an infinity, and so has no finite range; give a range or edges");
}

Array<std::int64_t> histogram(Scalar scalar, const View& x, const std::vector<long double>& edges) {
  if (edges.size() < 2) throw ArgumentError(formatted("histogram: there are {} edges; a bin needs two", edges.size()));
  check_bin_count(std::ssize(edges) - 1);
  for (std::size_t k = 1; k < edges.size(); ++k) {
    if (!(edges[k - 1] <= edges[k])) {
      throw ArgumentError(formatted("histogram: edges {} and {} are {} and {}; they must be numbers, and in order",
                                    k - 1, k, static_cast<double>(edges[k - 1]), static_cast<double>(edges[k])));
    }
  }
  Array<std::int64_t> counts(device_of(x), edges.size() - 1);
  const std::uint64_t zero = 0;
  visit_scalar(scalar == Scalar::boolean ? Scalar::u8 : scalar, &zero, [&]<class T>(T) {
    if constexpr (!std::same_as<T, bool>) {
      const std::optional<Bins<T>> bins = plan_bins<T>(edges);
      if (!bins || x.bytes == 0) return;
      const std::array numbers{value_argument(bins->starts[0]), value_argument(bins->highest),
                               value_argument(bins->scale), value_argument(bins->offset), value_argument(bins->doubt)};
      count_in_bins(x, {scalar_of<T>(), bins->lookup, std::ssize(bins->starts), bins->starts.data(), numbers},
                    counts.view());
    }
  });
  return counts;
}

}  // namespace gridloom::detail
