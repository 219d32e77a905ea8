#include <variant>

#include <gridloom/error.hpp>
#include <gridloom/histogram.hpp>

#include "algorithm/bin_counts.hpp"
#include "algorithm/passes.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/recently_used.hpp"
#include "base/scalar.hpp"
#include "launch/own_loop.hpp"
#include "plan/bins.hpp"
#include "queue/queue.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t max_bins = 1 << 24;

void check_bin_count(std::int64_t bins) {
  if (bins < 1 || bins > max_bins)
    throw ArgumentError(formatted("histogram: there are {} bins; there must be 1 to 2^24", bins));
}

void check_edges(const std::vector<long double>& edges) {
  if (edges.size() < 2) throw ArgumentError(formatted("histogram: there are {} edges; a bin needs two", edges.size()));
  check_bin_count(std::ssize(edges) - 1);
  for (std::size_t k = 1; k < edges.size(); ++k) {
    if (!(edges[k - 1] <= edges[k])) {
      throw ArgumentError(formatted("histogram: edges {} and {} are {} and {}; they must be numbers, and in order",
                                    k - 1, k, static_cast<double>(edges[k - 1]), static_cast<double>(edges[k])));
    }
  }
}

/// A Bins<T> for each type of element, with its starts on the device if the kernel needs them.
using AnyBins = std::variant<std::monostate, Bins<std::int8_t>, Bins<std::uint8_t>, Bins<std::int16_t>,
                             Bins<std::uint16_t>, Bins<std::int32_t>, Bins<std::uint32_t>, Bins<std::int64_t>,
                             Bins<std::uint64_t>, Bins<float>, Bins<double>>;
struct PlannedBins {
  std::mutex planning;
  std::int64_t all = 0;  ///< With those that lie beyond the type.
  AnyBins bins;          ///< Empty if no value falls in any.
  View starts;
};

/// Planning takes as long as a small histogram does.
struct KeptBins {
  explicit KeptBins(DeviceState& /*device*/) {}

  RecentlyUsed<PlannedBins> plans{16};
};

void plan_for(Scalar scalar, const Device& device, const std::vector<long double>& edges, PlannedBins& plan) {
  check_edges(edges);
  const std::uint64_t zero = 0;
  visit_scalar(scalar, &zero, [&]<class T>(T) {
    if constexpr (!std::same_as<T, bool>) {
      std::optional<Bins<T>> bins = plan_bins<T>(edges);
      if (!bins) return;
      if (bins->lookup != BinLookup::estimate) plan.starts = upload_all(device, bins->starts);
      plan.bins = std::move(*bins);
    }
  });
  plan.all = std::ssize(edges) - 1;
}

/// False if no shift finds these bins.
bool plan_shift_for(Scalar scalar, std::int64_t count, long double low, long double high, PlannedBins& plan) {
  if (is_float(scalar) || is_short_float(scalar) || !std::isfinite(low)) return false;
  const std::uint64_t zero = 0;
  visit_scalar(scalar, &zero, [&]<class T>(T) {
    if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      if (std::optional<Bins<T>> bins = plan_shifted_bins<T>(count, low, high)) plan.bins = std::move(*bins);
    }
  });
  plan.all = count;
  return !std::holds_alternative<std::monostate>(plan.bins);
}

/// NumPy's edges, in its order of operations.
std::vector<long double> rounded_edges(std::int64_t bins, double low, double high, bool as_floats) {
  const double margin = low == high ? 0.5 : 0;
  low -= margin;
  high += margin;
  // If high - low overflows, compute with both ends halved, and double each edge.
  const double scale = std::isfinite(high - low) ? 1 : 2;
  const double step = (high / scale - low / scale) / static_cast<double>(bins);
  std::vector<long double> edges;
  for (std::int64_t k = 0; k <= bins; ++k) {
    // volatile prevents a fused multiply-add, which NumPy does not use.
    const volatile double distance = static_cast<double>(k) * step;
    const double edge = k == bins ? high : std::min((distance + low / scale) * scale, high);
    edges.push_back(as_floats && std::abs(edge) <= std::numeric_limits<float>::max() ? static_cast<float>(edge) : edge);
  }
  return edges;
}

/// Each bin's first integer, and the upper end. The width is under 2^64.
std::vector<long double> integer_edges(std::int64_t bins, long double low, long double high) {
  const long double margin = low == high ? 0.5 : 0;
  const long double width = high - low + 2 * margin;
  // Compute the integer part and the small remainder separately, so that no product or sum is rounded.
  const long double base = std::floor(low);
  const auto count = static_cast<std::uint64_t>(bins);
  const std::uint64_t step = static_cast<std::uint64_t>(width) / count;
  const long double rest = width - static_cast<long double>(step * count);
  std::vector<long double> edges;
  for (std::uint64_t k = 0; k < count; ++k) {
    const long double beyond =
        low - base - margin + static_cast<long double>(k) * rest / static_cast<long double>(bins);
    edges.push_back(std::min(base + static_cast<long double>(k * step) + std::ceil(beyond), high + margin));
  }
  edges.push_back(high + margin);
  return edges;
}

/// Whether edges computed as doubles would put 64-bit integers in wrong bins. If the range is 2^53 or wider, the error
/// is a negligible fraction of a bin, unless `low` or `high` is itself not a double.
bool doubles_are_too_coarse(std::int64_t bins, long double low, long double high) {
  if (static_cast<double>(low) != low || static_cast<double>(high) != high) return high - low < 0x1p64L;
  // An edge between whole ends may lie as little as 1 / bins from an integer.
  return high - low < 0x1p53L && std::max(-low, high) * static_cast<long double>(bins) >= 0x1p52L;
}

template <class T>
Array<float> as_floats(const View& view) {
  const Array<T> narrow(view, view.bytes / std::int64_t{sizeof(T)});
  auto wide = Array<float>::uninitialized(narrow.device(), narrow.shape());
  own_loop("histogram", wide.size(), [&](const IndexValue& i) { wide[i] = narrow[i]; });
  return wide;
}

Array<std::int64_t> count_as_planned(Scalar scalar, const View& x, const PlannedBins& plan) {
  const auto count = [&]<class Kind>(const Kind& bins) {
    if constexpr (!std::same_as<Kind, std::monostate>) {
      const std::array numbers{value_argument(bins.starts[0]), value_argument(bins.highest), value_argument(bins.scale),
                               value_argument(bins.offset),    value_argument(bins.doubt),   value_argument(bins.shift),
                               value_argument(bins.count)};
      if (x.bytes != 0) return count_in_bins(x, {scalar, bins.lookup, bins.count, plan.starts, numbers}, plan.all);
    }
    return allocate(device_of(x), 8 * plan.all, Contents::zeroed);
  };
  return {std::visit(count, plan.bins), Shape{plan.all}};
}

/// A plan is kept under `key`, unless that is empty.
Array<std::int64_t> count_between(Scalar scalar, const View& x, const std::string& key,
                                  FunctionRef<std::vector<long double>()> edges) {
  if (is_short_float(scalar))
    return count_between(Scalar::f32, (scalar == Scalar::f16 ? as_floats<half>(x) : as_floats<bfloat16>(x)).view(), key,
                         edges);
  if (scalar == Scalar::boolean) scalar = Scalar::u8;
  const Device device = device_of(x);
  const auto plan = key.empty() || active_capture != nullptr || spoilings() != 0
                        ? std::make_shared<PlannedBins>()
                        : device.state().part<KeptBins>().plans.find_or_add(key);
  if (const std::scoped_lock lock(plan->planning); plan->all == 0) plan_for(scalar, device, edges(), *plan);
  return count_as_planned(scalar, x, *plan);
}

}  // namespace

std::vector<long double> even_edges(std::int64_t bins, long double low, long double high, Scalar elements) {
  check_bin_count(bins);
  constexpr double largest = std::numeric_limits<double>::max();
  if (!(low >= -largest && low <= high && high <= largest)) {
    throw ArgumentError(formatted("histogram: the range is {} to {}; it must be finite, and in order",
                                  static_cast<double>(low), static_cast<double>(high)));
  }
  if ((elements == Scalar::i64 || elements == Scalar::u64) && doubles_are_too_coarse(bins, low, high))
    return integer_edges(bins, low, high);
  return rounded_edges(bins, static_cast<double>(low), static_cast<double>(high), elements == Scalar::f32);
}

void throw_range_not_finite() {
  throw ArgumentError(
      "histogram: the array holds NaN or an infinity, and so has no finite range; give a range or edges");
}

void check_weights(const Shape& elements, const Shape& weights) {
  if (elements == weights) return;
  throw ArgumentError(formatted("histogram: the elements are {}, but the weights are {}; each needs one",
                                to_string(elements), to_string(weights)));
}

void refuse_weight(std::int64_t index) {
  throw ArgumentError(formatted("histogram: the weight of element {} is NaN or infinite", index));
}

View bin_starts(Scalar scalar, const Device& device, const std::vector<long double>& edges) {
  check_edges(edges);
  const std::uint64_t zero = 0;
  return visit_scalar(scalar, &zero, [&]<class T>(T) {
    if constexpr (!std::same_as<T, bool>) {
      if (std::optional<Bins<T>> bins = plan_bins<T>(edges)) {
        bins->starts.push_back(bins->highest);
        return upload_all(device, bins->starts);
      }
    }
    return allocate(device, 0, Contents::zeroed);
  });
}

Array<std::int64_t> histogram(Scalar scalar, const View& x, const std::vector<long double>& edges) {
  return count_between(scalar, x, "", [&] { return edges; });
}

Array<std::int64_t> histogram(Scalar scalar, const View& x, std::int64_t bins, long double low, long double high) {
  check_bin_count(bins);
  PlannedBins shifted;
  if (plan_shift_for(scalar, bins, low, high, shifted)) return count_as_planned(scalar, x, shifted);
  constexpr std::int64_t most_kept_bins = 1 << 12;
  std::string key;
  if (bins <= most_kept_bins && static_cast<double>(low) == low && static_cast<double>(high) == high) {
    append_to_key(
        key, std::array{static_cast<std::int64_t>(scalar), bins, std::bit_cast<std::int64_t>(static_cast<double>(low)),
                        std::bit_cast<std::int64_t>(static_cast<double>(high))});
  }
  return count_between(scalar, x, key,
                       [&] { return even_edges(bins, low, high, is_short_float(scalar) ? Scalar::f32 : scalar); });
}

}  // namespace gridloom::detail
