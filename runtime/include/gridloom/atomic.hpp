/// \file
/// Atomic updates of an array's element, or of a member of one: `atomic_add(bins[b], 1)`. Each gives the old value.
///
/// They take numbers of 4 and 8 bytes, and order no other memory. Those of 8 need Capabilities::atomics64. Float
/// additions land in no set order, so their total may differ from run to run.
#pragma once

#include <concepts>
#include <utility>

#include <gridloom/math.hpp>

namespace gridloom {

/// The temporary `a[i]`, or `a.ref(i)`. A named copy of an element is not the element.
template <class T>
concept AtomicTarget = detail::Assignable<T> && Number<Plain<T>> && sizeof(Plain<T>) >= 4 &&
                       (!std::is_lvalue_reference_v<T> || detail::role_of<T> == detail::Role::variable);

namespace detail {

/// Whether other work-items can reach the leaf's place.
[[nodiscard]] bool is_shared(const Leaf& leaf);
Cell record_atomic(AtomicOp op, const Leaf& target, const Cell& a, const Cell& b = {});

template <class Target, class Update, class... Operands>
auto update_atomically(AtomicOp op, Target&& target, const Update& update, const Operands&... operands) {
  using T = Plain<Target>;
  using Old = Result<T, Target, Operands...>;
  const Leaf* leaf = held_of(target).leaf;
  if (leaf != nullptr && is_shared(*leaf)) {
    const Cell old = record_atomic(op, *leaf, cell_of(cast<T>(operands))...);
    return from_cells<Old>(&old);
  }
  const Value<T> old = target;
  std::forward<Target>(target) = update(old, Value<T>(operands)...);
  return Old(old);
}

}  // namespace detail

#define GRIDLOOM_ATOMIC_(name, code, Kind, expression)                                                     \
  template <AtomicTarget Target, Operand V>                                                                \
  requires Kind<Target> /* NOLINT(bugprone-macro-parentheses) */                                           \
  auto atomic_##name(Target&& target, const V& value) {                                                    \
    const auto update = []([[maybe_unused]] const auto& old, const auto& v) { return expression; };        \
    return detail::update_atomically(detail::AtomicOp::code, std::forward<Target>(target), update, value); \
  }

GRIDLOOM_ATOMIC_(add, add, Operand, old + v)
GRIDLOOM_ATOMIC_(sub, sub, Operand, old - v)
GRIDLOOM_ATOMIC_(min, min, Operand, (min)(old, v))
GRIDLOOM_ATOMIC_(max, max, Operand, (max)(old, v))
GRIDLOOM_ATOMIC_(exchange, exchange, Operand, v)
GRIDLOOM_ATOMIC_(and, bit_and, IntegerOperand, (old & v))
GRIDLOOM_ATOMIC_(or, bit_or, IntegerOperand, old | v)
GRIDLOOM_ATOMIC_(xor, bit_xor, IntegerOperand, old ^ v)

#undef GRIDLOOM_ATOMIC_

/// Stores `desired` if the integer holds `expected`.
template <AtomicTarget Target, IntegerOperand E, IntegerOperand D>
requires IntegerOperand<Target>
auto atomic_compare_exchange(Target&& target, const E& expected, const D& desired) {
  const auto update = [](const auto& old, const auto& e, const auto& d) { return select(old == e, d, old); };
  return detail::update_atomically(detail::AtomicOp::compare_exchange, std::forward<Target>(target), update, expected,
                                   desired);
}

}  // namespace gridloom
