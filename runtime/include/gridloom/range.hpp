/// \file
/// Loops that a device runs, for C++'s range-for: `for (auto k : range(n))`. They nest, and `break`, `continue` and
/// `return` work in them. A Value that one changes is carried from pass to pass, but a plain variable cannot be, and
/// the launch throws ArgumentError. Outside a lambda they run on the host.
#pragma once

#include <cstdint>

#include <gridloom/detail/loop.hpp>

namespace gridloom {

namespace detail {
template <class... Bounds>
using LoopOver = Loop<Result<LoopIndex<Bounds...>, LoopCounter<int>, Bounds...>>;
}

/// `for (k = begin; k < end; ++k)`, with the bounds evaluated once. The index is an int where every bound promotes to
/// int, else an int64_t. It is a Value if any bound is one, else a LoopCounter.
template <IntegerOperand B, IntegerOperand E>
[[nodiscard]] detail::LoopOver<B, E> range(const B& begin, const E& end, detail::CallSite site = {}) {
  return {{detail::bound_of(begin), detail::bound_of(end)}, site};
}

template <IntegerOperand E>
[[nodiscard]] detail::LoopOver<E> range(const E& end, detail::CallSite site = {}) {
  return {{detail::constant_cell(0), detail::bound_of(end)}, site};
}

/// A negative step counts down while `k > end`. The last step may lead beyond the type's range. A step of 0 throws
/// ArgumentError, or on a device runs no pass.
template <IntegerOperand B, IntegerOperand E, IntegerOperand S>
[[nodiscard]] detail::LoopOver<B, E, S> range(const B& begin, const E& end, const S& step, detail::CallSite site = {}) {
  return {{detail::bound_of(begin), detail::bound_of(end), detail::bound_of(step)}, site};
}

/// Counts from 0 until a `break` or a `return`. It takes the place of a `while` on a device's value.
[[nodiscard]] inline detail::Loop<LoopCounter<std::int64_t>> forever(detail::CallSite site = {}) {
  return {{detail::constant_cell(0)}, site};
}

}  // namespace gridloom
