/// \file
/// How unique() and reduce_by_key() compare elements.
#pragma once

#include <concepts>
#include <cstdint>

#include <gridloom/array.hpp>
#include <gridloom/math.hpp>

namespace gridloom::detail {

/// `==`, with the same answer on every device.
struct Equal {
  template <class V>
  auto operator()(const V& a, const V& b) const {
    if constexpr (std::same_as<V, Value<float>>) {
      if (!flushes) return cast<bool>(a == b);
      // With subnormals flushed, == takes them all for equal. So compare the bits too, ignoring the sign of zero.
      const auto a_bits = gridloom::bit_cast<std::uint32_t>(a);
      const auto b_bits = gridloom::bit_cast<std::uint32_t>(b);
      return cast<bool>((a == b) & ((a_bits == b_bits) | (((a_bits | b_bits) << 1) == 0U)));
    } else if constexpr (std::same_as<V, Value<bfloat16>>) {
      return (*this)(cast<float>(a), cast<float>(b));
    } else {
      return a == b;
    }
  }

  bool flushes = false;  ///< The device may take every subnormal float for zero.
};

template <class T, int Rank>
Equal equal_for(const Array<T, Rank>& x) {
  return {!x.empty() && !x.device().capabilities().denormals};
}

}  // namespace gridloom::detail
