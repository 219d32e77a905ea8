/// \file
/// Running a user's lambda with symbolic arguments.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>

#include <gridloom/value.hpp>

namespace gridloom {

/// How a lambda is compiled.
struct LambdaOptions {
  /// Lets the compiler reorder, contract and approximate floating-point arithmetic, and assume that it is finite.
  /// Results may then differ between devices.
  bool fast_math = false;
  Traversal traversal = Traversal::automatic;
};

namespace detail {

class Recording;

/// The line of the call that leaves this as a default argument.
struct CallSite {
  CallSite(const char* in = __builtin_FILE(), int at = __builtin_LINE()) : file(in), line(at) {}

  const char* file;
  int line;
};

/// Records one or more functions that share their arrays and arguments.
class Recorder {
 public:
  /// `what` names the algorithm, in messages. Throws ArgumentError inside another lambda.
  Recorder(const char* what, CallSite site);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// This thread records from here until end_function().
  void begin_function();
  void input(Input which, const Layout& layout, Cell* cells);
  void end_function(const Layout* result = nullptr, const Cell* cells = nullptr);

  template <class T>
  Value<T> input(Input which) {
    Cells<T> cells;
    input(which, layout_of<T>, cells.data());
    return FromCells{cells.data()};
  }

  template <class T, class S>
  void end_function(const S& result) {
    end_function(&layout_of<T>, cells_of(Value<T>(result)).data());
  }

  [[nodiscard]] Recording& recording() const { return *recording_; }
  [[nodiscard]] bool uses_partitioned_arrays() const;

 private:
  std::unique_ptr<Recording> recording_;
};

using IndexValue = Value<std::int64_t>;

/// How many indices a loop's body takes; 0 if it cannot be one.
template <class Body>
constexpr int rank_of_body() {
  if constexpr (requires(Body body, IndexValue i) { body(i); })
    return 1;
  else if constexpr (requires(Body body, IndexValue i) { body(i, i); })
    return 2;
  else if constexpr (requires(Body body, IndexValue i) { body(i, i, i); })
    return 3;
  else
    return 0;
}

/// Throws ArgumentError unless the space has this rank.
void check_rank(const Recorder& recorder, const Space& space, int rank);

/// Throws ArgumentError if the host can tell that some point of the space indexes beyond an array.
void check_known_indices(const Recorder& recorder, const Space& space);

/// Begins a function of the space's indices, and gives what the body returns.
template <class Body>
auto call_with_indices(Recorder& recorder, const Space& space, Body& body) {
  constexpr int rank = rank_of_body<Body>();
  check_rank(recorder, space, rank);
  recorder.begin_function();
  auto first = recorder.input<std::int64_t>(Input::i);
  if constexpr (rank == 1) {
    return body(first);
  } else if constexpr (rank == 2) {
    auto second = recorder.input<std::int64_t>(Input::j);
    return body(first, second);
  } else {
    auto second = recorder.input<std::int64_t>(Input::j);
    auto third = recorder.input<std::int64_t>(Input::k);
    return body(first, second, third);
  }
}

}  // namespace detail

/// A function of one to three indices, usually a lambda with `auto` parameters. Each is a Value<std::int64_t>.
template <class Body>
concept LoopBody = detail::rank_of_body<Body>()
!= 0;

}  // namespace gridloom
