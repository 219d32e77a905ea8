/// \file
/// One number of a Value, Var or Element. Outside a lambda it is usually a plain number, and operations on such are
/// inline. Anything else has a Leaf, and goes through a call. No call is given the number's address, so a compiler can
/// keep it in a register.
#pragma once

#include <cstdint>

#include <gridloom/detail/cell.hpp>
#include <gridloom/detail/strided.hpp>

namespace gridloom::detail {

/// A cell, and where it was read from or can be stored.
struct Leaf;

/// An array, as a lambda or the host indexes it.
struct Indexed {
  const View& view;
  const Shape& shape;
  const Layout& layout;
  bool read_only;
  const std::shared_ptr<Partitioned>* partitioned = nullptr;  ///< If set, the view is empty.
  const Strides* strides = nullptr;                           ///< Null if it is dense.
  int shared_level = -1;  ///< For a Shared, whose view is empty: SharedPlace::level.
};

enum class Assignee : std::uint8_t {
  value,      ///< One that has a name. It changes, and its array does not.
  temporary,  ///< As `a[i]` is. It stores.
  variable,
};

/// One that is to be started, or that holds a host's number.
Leaf* new_leaf(Cell cell, bool is_variable);
GRIDLOOM_COLD_ void delete_leaf(Leaf* leaf) noexcept;
GRIDLOOM_COLD_ Cell read_leaf(Leaf& leaf);
/// For the left side of `&&` or `||`: throws ArgumentError if the right side, which is all since it was made, had a
/// side effect that Recording::effects lists.
GRIDLOOM_COLD_ void refuse_effects_after(const Leaf& left);
/// Gives the leaf, or a new one for null.
Leaf* assign_leaf(Leaf* leaf, Cell cell, Assignee assignee);

// Each of these starts one leaf for each leaf of a type.

/// The cells are converted.
void start_leaves(const Layout& layout, const Cell* cells, Leaf* const* leaves, bool is_variable);
void start_element(const Indexed& array, const Cell* indices, Leaf* const* leaves, bool live);
/// An item of a fixed array. With `in_place` it is read from, and can be stored to, the array's place if it has one.
void start_item(const Layout& array, Leaf* const* all, Cell index, bool in_place, Leaf* const* leaves);

/// What a number holds, in two registers.
struct Untyped {
  std::uint64_t bits = 0;
  Leaf* leaf = nullptr;
};

/// An operation's types, in one.
struct alignas(8) Typing {
  Op op;
  Scalar result;
  Scalar common;  ///< What the operands are converted to, but for a select's condition.
  std::array<Scalar, 3> operands;
  /// A bit for each operand that is a Value or a Var. Along a path the host works out nothing from one, which another
  /// path may reach as a device's: the two would then record different operations, and could not merge.
  std::uint8_t values;
  Assignee target = Assignee::value;
};

/// What a new Value or Var of a cell holds.
GRIDLOOM_COLD_ Untyped hold_cell(Cell cell, bool is_variable);
/// The same for an operation's result.
GRIDLOOM_COLD_ Untyped operate(Typing typing, Untyped a);
GRIDLOOM_COLD_ Untyped operate(Typing typing, Untyped a, Untyped b);
GRIDLOOM_COLD_ Untyped operate(Typing typing, Untyped a, Untyped b, Untyped c);
// Each of these converts its operand to the common type.
GRIDLOOM_COLD_ Cell converted_cell(Typing typing, Untyped source);
GRIDLOOM_COLD_ Untyped hold_converted(Typing typing, Untyped source);
GRIDLOOM_COLD_ Untyped assign_converted(Typing typing, Untyped source, Leaf* target);
GRIDLOOM_COLD_ bool decide_converted(Typing typing, Untyped condition);

/// A proxy owns its leaf, but a copy of this does not.
template <ScalarType T>
struct Held {
  T plain{};  ///< Unless there is a leaf.
  Leaf* leaf = nullptr;

  GRIDLOOM_INLINE_ static Held from(Untyped untyped) { return {host_number<T>({.bits = untyped.bits}), untyped.leaf}; }
  [[nodiscard]] GRIDLOOM_INLINE_ Untyped untyped() const { return {host_cell(plain).bits, leaf}; }
  [[nodiscard]] GRIDLOOM_INLINE_ Cell cell() const { return leaf != nullptr ? read_leaf(*leaf) : host_cell(plain); }
};

/// Whether an operation on these is the host's, and gives a plain number.
template <ScalarType... T>
GRIDLOOM_INLINE_ bool are_plain(Held<T>... held) {
  return (reinterpret_cast<std::uintptr_t>(active_recording) | ... | reinterpret_cast<std::uintptr_t>(held.leaf)) == 0;
}

template <ScalarType T>
GRIDLOOM_INLINE_ Held<T> hold(Cell cell, bool is_variable = false) {
  return Held<T>::from(hold_cell(cell, is_variable));
}

}  // namespace gridloom::detail
