/// \file
/// Branches and loops as functions. A lambda that has no others runs only once on the host for each launch. Outside a
/// lambda, and in one that also has C++'s own branches on a device's values, they behave as C++'s own do.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <gridloom/detail/loop.hpp>

namespace gridloom {

namespace detail {

GRIDLOOM_COLD_ void close_scope() noexcept;

/// Closes a scope of the recording as it ends, if one was opened.
class RecordedScope {
 public:
  explicit RecordedScope(bool is_open = true) : is_open_(is_open) {}
  GRIDLOOM_INLINE_ ~RecordedScope() {
    if (is_open_) close_scope();
  }
  RecordedScope(const RecordedScope&) = delete;
  RecordedScope& operator=(const RecordedScope&) = delete;

 private:
  bool is_open_;
};

GRIDLOOM_COLD_ void open_if(Cell condition, bool wanted);
/// For a body that captures nothing: throws ArgumentError if it has recorded nothing either, as a bare `return` does.
GRIDLOOM_COLD_ void refuse_idle_branch();
/// Notes where a branch has ended. An else may still follow, and will take in all that has been recorded since.
GRIDLOOM_COLD_ Cell reserve_else(Cell taken);
/// Opens that else, and gives a flag for whether any branch has been taken.
Cell open_else(Cell reserved);
/// Along a path that took the branch: drops the side effects of what has been recorded since.
void skip_else(Cell reserved);
void set_flag(Cell flag);
Cell read_flag(Cell flag);
void open_loop();

/// How break_() and continue_() reach a loop that is running on the host.
struct Jump {
  bool leaves;
};

/// Counts the for_ and while_ loops that are running on this thread.
class RunningLoop {
 public:
  RunningLoop();
  ~RunningLoop();
  RunningLoop(const RunningLoop&) = delete;
  RunningLoop& operator=(const RunningLoop&) = delete;
};

/// Calls `pass(index)` for each pass, until it gives false or calls break_().
template <class T, class Pass>
GRIDLOOM_INLINE_ void run_passes(const LoopBounds& bounds, const Pass& pass) {
  const RunningLoop running;
  for (auto&& index : Loop<Value<T>>{bounds, {nullptr, 0}}) {
    try {
      if (!pass(std::move(index))) break;
    } catch (const Jump& jump) {
      if (jump.leaves) break;
    }
  }
}

template <class Body, class... Index>
GRIDLOOM_INLINE_ void run_body(Body& body, Index&&... index) {
  static_assert(
      std::is_void_v<decltype(body(std::forward<Index>(index)...))>,
      "return leaves only the body of an if_, for_ or while_, and its value is lost; assign to a Var, or use select");
  body(std::forward<Index>(index)...);
}

// Each of these calls the body in one place, so that a compiler inlines it, and the host's Vars stay in registers.

/// Where scopes are not recorded, the condition is a host's.
template <class Body>
GRIDLOOM_INLINE_ void run_branch(bool is_scope, Cell condition, bool wanted, Body& body) {
  if (is_scope) open_if(condition, wanted);
  const RecordedScope scope(is_scope);
  if (is_scope || (condition.bits != 0) == wanted) run_body(body);
  if (std::is_empty_v<Body> && is_scope) refuse_idle_branch();
}

template <class T, class Body>
GRIDLOOM_INLINE_ void count(const LoopBounds& bounds, Body& body) {
  run_passes<T>(bounds, [&](Value<T>&& index) {
    run_body(body, std::move(index));
    return true;
  });
}

}  // namespace detail

// NOLINTBEGIN(readability-identifier-naming)

/// What may follow an if_.
class Branches {
 public:
  explicit Branches(const Value<bool>& taken) : Branches(detail::cell_of(taken)) {}
  GRIDLOOM_INLINE_ explicit Branches(detail::Cell taken)
      : taken_(taken), reserved_(detail::is_recording() ? detail::reserve_else(taken) : detail::Cell{}) {}

  /// A device evaluates the condition only if no earlier branch was taken.
  template <Operand C, std::invocable Body>
  Branches else_if_(const C& condition, Body&& body) && {
    if (!detail::records_scopes()) {
      const bool earlier = detail::host_number<bool>(taken_);
      if (earlier && detail::is_recording()) detail::skip_else(reserved_);
      const bool now = !earlier && detail::decide(condition);
      if (now) detail::run_body(body);
      return Branches(detail::host_cell(earlier || now));
    }
    const detail::Cell flag = detail::open_else(reserved_);
    {
      const detail::RecordedScope otherwise;
      auto taken = [&] {
        detail::set_flag(flag);
        detail::run_body(body);
      };
      detail::run_branch(true, detail::cell_as<bool>(condition), true, taken);
    }
    return Branches(detail::read_flag(flag));
  }

  template <std::invocable Body>
  GRIDLOOM_INLINE_ void else_(Body&& body) && {
    detail::run_branch(detail::records_scopes(), taken_, false, body);
  }

 private:
  detail::Cell taken_;
  detail::Cell reserved_;
};

/// `if (condition) body()`. A `return` in the body leaves the body alone, so one that gives a value does not compile,
/// and a body that holds nothing else throws ArgumentError.
template <Operand C, std::invocable Body>
GRIDLOOM_INLINE_ Branches if_(const C& condition, Body&& body) {
  const bool is_scope = detail::records_scopes();
  const detail::Cell holds =
      is_scope ? detail::cell_as<bool>(condition)
               : detail::Cell{.bits = detail::decide(condition) ? 1U : 0U, .scalar = detail::Scalar::boolean};
  detail::run_branch(is_scope, holds, true, body);
  return Branches(holds);
}

/// `for (k = begin; k < end; ++k) body(k)`, with the bounds evaluated once. The index is a Value of int where every
/// bound promotes to int, else of int64_t; cast<std::uint64_t> gives back one above INT64_MAX. Beside a negative bound,
/// a uint64_t counts as an int64_t.
template <IntegerOperand B, IntegerOperand E, class Body>
GRIDLOOM_INLINE_ void for_(const B& begin, const E& end, Body&& body) {
  detail::count<detail::LoopIndex<B, E>>({detail::bound_of(begin), detail::bound_of(end)}, body);
}

template <IntegerOperand E, class Body>
GRIDLOOM_INLINE_ void for_(const E& end, Body&& body) {
  detail::count<detail::LoopIndex<E>>({detail::constant_cell(0), detail::bound_of(end)}, body);
}

/// A negative step counts down while `k > end`. The last step may lead beyond the type's range. A step of 0 throws
/// ArgumentError, or on a device runs no pass.
template <IntegerOperand B, IntegerOperand E, IntegerOperand S, class Body>
GRIDLOOM_INLINE_ void for_(const B& begin, const E& end, const S& step, Body&& body) {
  detail::count<detail::LoopIndex<B, E, S>>({detail::bound_of(begin), detail::bound_of(end), detail::bound_of(step)},
                                            body);
}

/// Leaves the innermost for_ or while_. Throws ArgumentError outside one.
void break_();
/// Goes on with the next pass of the innermost for_ or while_. Throws ArgumentError outside one.
void continue_();

/// `while (condition()) body()`.
template <class Condition, std::invocable Body>
void while_(Condition&& condition, Body&& body) {
  static_assert(std::invocable<Condition>,
                "while_ tests its condition on every pass, so give it as a lambda: [&] { return k < n; }");
  if (detail::records_scopes()) {
    detail::open_loop();
    const detail::RecordedScope scope;
    if_(!cast<bool>(condition()), break_);
    detail::run_body(body);
    return;
  }
  detail::run_passes<std::int64_t>({detail::constant_cell(0)}, [&](const Value<std::int64_t>& /*pass*/) {
    const bool goes_on = detail::decide(condition());
    if (goes_on) detail::run_body(body);
    return goes_on;
  });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace gridloom
