/// \file
/// A histogram of weights. One Tally's resolution could not serve weights of all sizes, so each bin has a cell for each
/// band of exponents, and the weights of a band are scaled to lie near 1.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include <gridloom/reduce.hpp>
#include <gridloom/tally.hpp>

namespace gridloom::detail {

/// Each bin's least value of this type, for the bins that have any, and then the largest value of the last. It may be
/// empty.
View bin_starts(Scalar scalar, const Device& device, const std::vector<long double>& edges);
void check_weights(const Shape& elements, const Shape& weights);
[[noreturn]] void refuse_weight(std::int64_t index);

template <Tallied T>
struct WeightBands {
  static constexpr int width = sizeof(T) == 4 ? 8 : 32;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;

  static Value<int> of(const Value<T>& weight) {
    return cast<int>(bit_cast<BitsOf<T>>(fabs(weight)) >> constant(fraction_bits)) / constant(width);
  }
  /// A power of two that is at most twice the band's least weight, or its reciprocal.
  static Value<T> unit(const Value<int>& band, bool inverted) {
    const Value<int> exponent = band * constant(width) + constant(1);
    return bit_cast<T>(cast<BitsOf<T>>(inverted ? Value<int>(constant(2 * bias) - exponent) : exponent)
                       << constant(fraction_bits));
  }
};

/// The last of the first `count` starts that is at most `key`.
template <class Key>
Value<int> bin_of(const Array<Key>& starts, int count, const Value<Key>& key) {
  Var<int> bin = constant(0);
  Var<int> left = count;
  while_([&] { return left > constant(1); },
         [&] {
           const Value<int> lower = left >> constant(1);
           bin += select(starts[bin + lower] <= key, lower, constant(0));
           left -= lower;
         });
  return bin;
}

template <class T, class W, int Rank>
auto weighted_histogram(const Array<T, Rank>& x, const Array<W, Rank>& weights, const std::vector<long double>& edges) {
  using Key = std::conditional_t<std::same_as<ComputeType<T>, bool>, std::uint8_t, ComputeType<T>>;
  using Total = ComputeType<W>;
  using Bands = WeightBands<Total>;
  check_weights(x.shape(), weights.shape());
  const View table = bin_starts(scalar_of<Key>(), x.device(), edges);
  const Array<Key> starts(table, table.bytes / std::int64_t{sizeof(Key)});
  const int count = static_cast<int>(starts.size()) - 1;
  Array<Total> totals(x.device(), edges.size() - 1);
  if (count < 1) return totals;
  const auto keys = dense(x).flatten();
  const auto terms = dense(weights).flatten();
  const auto counts = [&](const auto& i) {
    return (keys[i] >= starts[0]) & (keys[i] <= starts[count]) & (terms[i] != 0);
  };

  // A bit for each band that occurs, and the first weight that is not finite.
  using Survey = std::array<std::uint64_t, 2>;
  const Survey survey = reduce(
      keys.size(), Survey{0, UINT64_MAX},
      [&](auto i) {
        return make<Survey>(cast<std::uint64_t>(counts(i)) << Bands::of(terms[i]),
                            select(counts(i) & !isfinite(terms[i]), cast<std::uint64_t>(i), constant(UINT64_MAX)));
      },
      [](auto a, auto b) { return make<Survey>(a[0] | b[0], (min)(a[1], b[1])); });
  if (survey[1] != UINT64_MAX) refuse_weight(static_cast<std::int64_t>(survey[1]));
  if (survey[0] == 0) return totals;
  const int lowest = std::countr_zero(survey[0]);
  const int bands = 64 - std::countl_zero(survey[0]) - lowest;

  const Tally<Total, 2> tally(x.device(), {count, bands},
                              std::ldexp(static_cast<double>(keys.size()), Bands::width - 1));
  parallel_for(keys.size(), [&](auto i) {
    if_(counts(i), [&] {
      const Value<int> band = Bands::of(terms[i]);
      atomic_add(tally(bin_of<Key>(starts, count, keys[i]), band - lowest), terms[i] * Bands::unit(band, true));
    });
  });
  const Array<Total, 2> parts = tally.unchecked_totals();
  parallel_for(count, [&](auto bin) {
    for_(bands, [&](auto band) { totals[bin] += parts(bin, band) * Bands::unit(band + lowest, false); });
  });
  return totals;
}

}  // namespace gridloom::detail
