/// \file
/// A histogram's edges, converted to the element type, and the fastest way to find a bin that still gives the exact
/// answer.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

namespace gridloom::detail {

/// How bins.cl finds a bin.
enum class BinLookup {
  shift,      ///< The values are integers, and the bins' width is a power of two.
  estimate,   ///< Truncating a linear estimate gives the right bin for every value.
  near_edge,  ///< The same, but an estimate within `doubt` of an integer is checked against that edge.
  search,
};

template <class T>
struct Bins {
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

  /// As loom_estimate in bins.cl.
  [[nodiscard]] float estimate(T value) const {
    Real distance{};
    if constexpr (std::is_floating_point_v<T>) {
      distance = value - starts[0];
    } else {
      using Unsigned = std::make_unsigned_t<T>;
      distance =
          static_cast<Real>(static_cast<Unsigned>(static_cast<Unsigned>(value) - static_cast<Unsigned>(starts[0])));
    }
    return static_cast<float>(std::fma(distance, scale, offset));
  }

  int count = 0;          ///< Bins beyond the type's largest value are left out.
  std::vector<T> starts;  ///< Each bin's smallest value. A shift needs only the first.
  T highest{};
  Real scale = 0;
  Real offset = 0;
  float doubt = 0;
  int shift = 0;
  BinLookup lookup = BinLookup::search;
};

/// The smallest T that is not below `edge`.
template <class T>
std::optional<T> value_from(long double edge) {
  using Limits = std::numeric_limits<T>;
  const auto lowest = static_cast<long double>(Limits::lowest());
  const auto highest = static_cast<long double>(Limits::max());
  if constexpr (Limits::has_infinity) {
    const auto near = static_cast<T>(std::isinf(edge) ? edge : std::clamp(edge, lowest, highest));
    return near < edge ? std::nextafter(near, Limits::infinity()) : near;
  } else {
    return edge > highest ? std::nullopt : std::optional(static_cast<T>(std::ceil(std::max(edge, lowest))));
  }
}

/// The largest T that is not above `edge`.
template <class T>
std::optional<T> value_up_to(long double edge) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::has_infinity) {
    return -*value_from<T>(-edge);
  } else {
    if (edge < static_cast<long double>(Limits::lowest())) return std::nullopt;
    return static_cast<T>(std::floor(std::min(edge, static_cast<long double>(Limits::max()))));
  }
}

// The estimate is monotonic in the value, so testing it on both sides of every edge proves it for all values.
template <class T>
void choose_lookup(Bins<T>& bins, std::span<const long double> edges) {
  using Real = typename Bins<T>::Real;
  const long double scale = static_cast<long double>(edges.size() - 1) / (edges.back() - edges.front());
  // Keep the scale far from float's limits. Then a device that flushes subnormals gets either the same estimate, or one
  // within `doubt` of an edge.
  if (!(scale > 1e-30L && scale < 1e30L) || edges.size() > 1 << 22) return;
  bins.scale = static_cast<Real>(scale);
  bins.offset = static_cast<Real>((static_cast<long double>(bins.starts[0]) - edges.front()) * scale);
  bool exact = true;
  for (std::size_t k = 1; k < bins.starts.size(); ++k) {
    const T start = bins.starts[k];
    const float short_by = static_cast<float>(k) - bins.estimate(start);
    float over_by = -1;
    if (start > bins.starts[0]) {
      if constexpr (std::is_floating_point_v<T>) {
        over_by = bins.estimate(std::nextafter(start, bins.starts[0])) - static_cast<float>(k);
      } else {
        over_by = bins.estimate(static_cast<T>(start - 1)) - static_cast<float>(k);
      }
    }
    exact = exact && short_by <= 0 && over_by < 0;
    bins.doubt = std::max({bins.doubt, short_by, over_by});
  }
  if (bins.doubt < 0.4f && bins.estimate(bins.highest) < 1 << 23)
    bins.lookup = exact ? BinLookup::estimate : BinLookup::near_edge;
}

/// Nothing if no value of the type falls in a bin. The edges are in order.
template <class T>
std::optional<Bins<T>> plan_bins(std::span<const long double> edges) {
  Bins<T> bins;
  for (const long double edge : edges.first(edges.size() - 1)) {
    if (const std::optional<T> start = value_from<T>(edge)) bins.starts.push_back(*start);
  }
  const std::optional<T> highest = value_up_to<T>(edges.back());
  if (bins.starts.empty() || !highest || *highest < bins.starts[0]) return std::nullopt;
  bins.count = static_cast<int>(bins.starts.size());
  bins.highest = *highest;
  choose_lookup(bins, edges);
  return bins;
}

/// `count` equal bins from `low` to `high`, if a shift finds them. That takes no time for each bin.
template <std::integral T>
std::optional<Bins<T>> plan_shifted_bins(std::int64_t count, long double low, long double high) {
  const std::optional<T> lowest = value_from<T>(low);
  // Below this, the edges are exact as doubles.
  constexpr long double largest_edge = 0x1p52L;
  if (!lowest || static_cast<long double>(*lowest) != low ||
      !(-largest_edge < low && low < high && high < largest_edge))
    return std::nullopt;
  const int shift = std::ilogb((high - low) / static_cast<long double>(count));
  if (shift < 0 || shift >= std::numeric_limits<std::make_unsigned_t<T>>::digits ||
      low + static_cast<long double>(count << shift) != high)
    return std::nullopt;
  const T highest = value_up_to<T>(high).value_or(*lowest);
  const auto reached = (static_cast<std::int64_t>(static_cast<long double>(highest) - low) >> shift) + 1;
  return Bins<T>{.count = static_cast<int>(std::min(count, reached)),
                 .starts = {*lowest},
                 .highest = highest,
                 .shift = shift,
                 .lookup = BinLookup::shift};
}

}  // namespace gridloom::detail
