/// \file
/// Running a user's lambda with symbolic arguments.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>

#include <gridloom/detail/compound.hpp>
#include <gridloom/detail/mistakes.hpp>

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

class LearnedPaths;

/// What is remembered of a lambda from launch to launch.
struct LambdaMemo {
  std::atomic<LearnedPaths*> paths = nullptr;
};

/// Records one or more functions that share their arrays and arguments.
class Recorder {
 public:
  /// `what` names the algorithm, in messages. Throws ArgumentError inside another lambda.
  Recorder(const char* what, CallSite site);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// Records a function that gives what `body()` returns, as a T. That is called once, or once for each of several
  /// paths if it has C++'s own control flow.
  template <class T, std::invocable Body>
  void function(const Body& body) {
    static constinit LambdaMemo memo;
    record(memo, &body, [](Recorder& recorder, const void* erased) {
      const Body& run = *static_cast<const Body*>(erased);
      if constexpr (std::is_void_v<T>) {
        run();
        recorder.finish(nullptr, nullptr);
      } else {
        const Cells<T> cells = cells_as<T>(run());
        recorder.finish(&layout_of<T>, cells.data());
      }
    });
  }

  /// A parameter of the function that is being recorded.
  void input(Input which, const Layout& layout, Cell* cells);
  template <class T>
  Value<T> input(Input which) {
    Cells<T> cells;
    input(which, layout_of<T>, cells.data());
    return FromCells{cells.data()};
  }

  [[nodiscard]] Recording& recording() const { return *recording_; }
  [[nodiscard]] bool uses_partitioned_arrays() const;

 private:
  void record(LambdaMemo& memo, const void* body, void (*run)(Recorder&, const void*));
  void finish(const Layout* result, const Cell* cells);

  std::unique_ptr<Recording> recording_;
};

using IndexValue = Value<std::int64_t>;

template <std::size_t>
using IndexAt = IndexValue;

template <class Body, std::size_t... Axes>
constexpr bool takes_indices(std::index_sequence<Axes...> /*axes*/) {
  return requires(Body body, IndexAt<Axes>... indices) { body(indices...); };
}

/// How many indices a loop's body takes; 0 if it cannot be one.
template <class Body, int Rank = 1>
constexpr int rank_of_body() {
  if constexpr (Rank > max_rank) {
    return 0;
  } else if constexpr (takes_indices<Body>(std::make_index_sequence<Rank>())) {
    return Rank;
  } else {
    return rank_of_body<Body, Rank + 1>();
  }
}

/// Throws ArgumentError unless the space has this rank.
void check_rank(const Recorder& recorder, const Space& space, int rank);

/// Throws ArgumentError if the host can tell that some point of the space indexes beyond an array.
void check_known_indices(const Recording& recording, const Space& space);

/// Calls the body with a function's indices, of which `outer` are those so far.
template <class Body, class... Outer>
auto call_with_indices(Recorder& recorder, Body& body, Outer&... outer) {
  auto index = recorder.input<std::int64_t>(static_cast<Input>(sizeof...(Outer)));
  if constexpr (int{sizeof...(Outer)} + 1 >= rank_of_body<Body>()) {
    return body(outer..., index);
  } else {
    return call_with_indices(recorder, body, outer..., index);
  }
}

template <class Body>
using ResultOfBody = decltype(call_with_indices(std::declval<Recorder&>(), std::declval<Body&>()));

/// Records a function of the space's indices.
template <class T, class Body>
void record_over(Recorder& recorder, const Space& space, Body& body) {
  check_rank(recorder, space, rank_of_body<Body>());
  recorder.function<T>([&] { return call_with_indices(recorder, body); });
}

}  // namespace detail

/// A function of one to six indices, usually a lambda with `auto` parameters. Each is a Value<std::int64_t>.
template <class Body>
concept LoopBody = detail::rank_of_body<Body>()
!= 0;

}  // namespace gridloom
