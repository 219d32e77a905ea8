/// \file
/// The types of values: numbers, held as their bytes in the low end of 64 bits, and users' structs and fixed arrays.
#pragma once

#include <cstdint>
#include <utility>

#include <gridloom/detail/layout.hpp>

#include "base/scalar.hpp"

namespace gridloom::detail {

/// Calls `visit(scalar, offset)` for each leaf, in order.
template <class F>
void for_each_leaf(const Layout& layout, const F& visit, std::size_t offset = 0) {
  if (layout.count == 0) visit(layout.scalar, offset);
  for (std::size_t k = 0; k < layout.count; ++k) {
    if (layout.item != nullptr) {
      for_each_leaf(*layout.item, visit, offset + k * layout.item->size);
    } else {
      for_each_leaf(*layout.members[k].layout, visit, offset + layout.members[k].offset);
    }
  }
}

/// The type of one leaf, and its offset in bytes.
inline std::pair<Scalar, std::size_t> find_leaf(const Layout& whole, std::size_t leaf) {
  const Layout* layout = &whole;
  std::size_t offset = 0;
  while (layout->count != 0) {
    if (layout->item != nullptr) {
      layout = layout->item;
      offset += leaf / layout->leaves * layout->size;
      leaf %= layout->leaves;
    } else {
      const Member* member = layout->members;
      for (; leaf >= member->layout->leaves; ++member) leaf -= member->layout->leaves;
      offset += member->offset;
      layout = member->layout;
    }
  }
  return {layout->scalar, offset};
}

namespace ir {

inline const Layout& layout_of_number(Scalar scalar) {
  if (scalar == Scalar::f16) return layout_of<half>;
  if (scalar == Scalar::bf16) return layout_of<bfloat16>;
  const std::uint64_t zero = 0;
  return *visit_scalar(scalar, &zero, []<class T>(T) { return &layout_of<T>; });
}

/// A bool counts as an integer.
constexpr bool is_integer(Scalar scalar) { return scalar != Scalar::none && !is_float(scalar); }
constexpr bool is_wide_integer(Scalar scalar) { return scalar == Scalar::i64 || scalar == Scalar::u64; }
constexpr bool is_signed(Scalar scalar) {
  return scalar == Scalar::i8 || scalar == Scalar::i16 || scalar == Scalar::i32 || scalar == Scalar::i64;
}

constexpr int width_of(Scalar scalar) {
  using enum Scalar;
  return scalar <= u8 ? 8 : scalar <= u16 || is_short_float(scalar) ? 16 : scalar <= u32 || scalar == f32 ? 32 : 64;
}

/// The bits of an integer of this type: the low ones of `value`.
constexpr std::uint64_t wrapped(Scalar scalar, std::uint64_t value) {
  return value & (~std::uint64_t{0} >> (64 - width_of(scalar)));
}

/// The value of an integer's bits. A uint64_t above INT64_MAX comes out negative.
constexpr std::int64_t integer_value(Scalar scalar, std::uint64_t bits) {
  const int unused = is_signed(scalar) ? 64 - width_of(scalar) : 0;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

/// The value of any number's bits, perhaps rounded.
inline double real_value(Scalar scalar, std::uint64_t bits) {
  if (is_short_float(scalar)) return short_float_value(scalar, bits);
  return visit_scalar(scalar, &bits, [](auto number) { return static_cast<double>(number); });
}

}  // namespace ir
}  // namespace gridloom::detail
