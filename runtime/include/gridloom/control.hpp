/// \file
/// Branches and loops that a device decides. A body is recorded once, however often it runs. Outside a lambda they run
/// as C++'s own would.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <gridloom/operators.hpp>

namespace gridloom {

namespace detail {

/// A scope of the recording, open while this lives.
class RecordedScope {
 public:
  RecordedScope() = default;
  ~RecordedScope();
  RecordedScope(const RecordedScope&) = delete;
  RecordedScope& operator=(const RecordedScope&) = delete;
};

void open_if(const Cell& condition, bool wanted);
/// For a body that captures nothing: throws ArgumentError if it has recorded nothing either, as a bare `return` does.
void refuse_idle_branch();
/// Leaves room after a branch for open_else(), which takes in all that has been recorded since. That gives a flag, set
/// so far where `taken` is.
Cell reserve_else(const Cell& taken);
Cell open_else(const Cell& reserved);
void set_flag(const Cell& flag);
Cell read_flag(const Cell& flag);
void open_loop();
/// Gives the index, of the type `index`. A `step` of no type stands for 1.
Cell open_for(Scalar index, const Cell& begin, const Cell& end, const Cell& step);
/// How many passes a host loop makes.
std::uint64_t count_passes(const Cell& begin, const Cell& end, const Cell& step);

/// Runs one pass of a host loop. False after break_().
bool run_pass(void (*pass)(void*), void* body);

template <class Body>
bool run_pass(Body body) {
  return run_pass([](void* self) { (*static_cast<Body*>(self))(); }, &body);
}

template <class Body, class... Index>
void run_body(Body& body, Index&&... index) {
  static_assert(
      std::is_void_v<decltype(body(std::forward<Index>(index)...))>,
      "return leaves only the body of an if_, for_ or while_, and its value is lost; assign to a Var, or use select");
  body(std::forward<Index>(index)...);
}

template <class Body>
void branch(const Value<bool>& condition, bool wanted, Body& body) {
  if (is_recording()) {
    open_if(cell_of(condition), wanted);
    const RecordedScope scope;
    run_body(body);
    if constexpr (std::is_empty_v<Body>) refuse_idle_branch();
  } else if (host_value(condition) == wanted) {
    run_body(body);
  }
}

template <class... Bounds>
using LoopIndex = std::conditional_t<std::same_as<Promoted<Bounds...>, int>, int, std::int64_t>;

template <class T, class Body>
void count(const Cell& begin, const Cell& end, const Cell& step, Body& body) {
  if (is_recording()) {
    const Cell index = open_for(scalar_of<T>(), begin, end, step);
    const RecordedScope scope;
    run_body(body, Value<T>(FromCells{&index}));
    return;
  }
  const std::uint64_t passes = count_passes(begin, end, step);
  const auto first = host_number<std::uint64_t>(convert(begin, Scalar::u64));
  const auto by = step.scalar == Scalar::none ? 1 : host_number<std::uint64_t>(convert(step, Scalar::u64));
  for (std::uint64_t pass = 0; pass < passes; ++pass) {
    if (!run_pass([&] { run_body(body, Value<T>(static_cast<T>(first + pass * by))); })) break;
  }
}

}  // namespace detail

// NOLINTBEGIN(readability-identifier-naming)

/// What may follow an if_.
class Branches {
 public:
  explicit Branches(const Value<bool>& taken)
      : taken_(taken), reserved_(detail::reserve_else(detail::cell_of(taken))) {}

  /// A device evaluates the condition only if no earlier branch was taken.
  template <Operand C, std::invocable Body>
  Branches else_if_(const C& condition, Body&& body) && {
    if (!detail::is_recording()) {
      const Value<bool> holds = !taken_ && cast<bool>(condition);
      detail::branch(holds, true, body);
      return Branches(taken_ || holds);
    }
    const detail::Cell flag = detail::open_else(reserved_);
    {
      const detail::RecordedScope otherwise;
      auto taken = [&] {
        detail::set_flag(flag);
        detail::run_body(body);
      };
      detail::branch(cast<bool>(condition), true, taken);
    }
    const detail::Cell any = detail::read_flag(flag);
    return Branches(detail::FromCells{&any});
  }

  template <std::invocable Body>
  void else_(Body&& body) && {
    detail::branch(taken_, false, body);
  }

 private:
  Value<bool> taken_;
  detail::Cell reserved_;
};

/// `if (condition) body()`. A `return` in the body leaves the body alone, so one that gives a value does not compile,
/// and a body that holds nothing else throws ArgumentError.
template <Operand C, std::invocable Body>
Branches if_(const C& condition, Body&& body) {
  const Value<bool> holds = cast<bool>(condition);
  detail::branch(holds, true, body);
  return Branches(holds);
}

/// `for (k = begin; k < end; ++k) body(k)`, with the bounds evaluated once. The index is a Value of int where every
/// bound promotes to int, else of int64_t; cast<std::uint64_t> gives back one above INT64_MAX. Beside a negative bound,
/// a uint64_t counts as an int64_t.
template <IntegerOperand B, IntegerOperand E, class Body>
void for_(const B& begin, const E& end, Body&& body) {
  detail::count<detail::LoopIndex<B, E>>(detail::cell_of(begin), detail::cell_of(end), {}, body);
}

template <IntegerOperand E, class Body>
void for_(const E& end, Body&& body) {
  for_(constant(0), end, body);
}

/// A negative step counts down while `k > end`. The last step may lead beyond the type's range. A step of 0 throws
/// ArgumentError, or on a device runs no pass.
template <IntegerOperand B, IntegerOperand E, IntegerOperand S, class Body>
void for_(const B& begin, const E& end, const S& step, Body&& body) {
  detail::count<detail::LoopIndex<B, E, S>>(detail::cell_of(begin), detail::cell_of(end), detail::cell_of(step), body);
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
  const auto pass = [&] {
    if_(!cast<bool>(condition()), break_);
    detail::run_body(body);
  };
  if (detail::is_recording()) {
    detail::open_loop();
    const detail::RecordedScope scope;
    pass();
  } else {
    while (host_value(cast<bool>(condition())) && detail::run_pass([&] { body(); })) {
    }
  }
}

// NOLINTEND(readability-identifier-naming)

}  // namespace gridloom
