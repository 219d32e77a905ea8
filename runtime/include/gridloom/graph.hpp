/// \file
/// Capturing calls once, and running them often (docs/graphs.md).
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>

#include <gridloom/parallel_for.hpp>
#include <gridloom/parameter.hpp>

namespace gridloom {

namespace detail {
class GraphState;
std::shared_ptr<GraphState> capture_calls(const std::function<void()>& calls, CallSite site);
}  // namespace detail

/// A function of no arguments that gives a truth value. It is recorded as a loop's lambda is.
template <class F>
concept StopTest = requires(F test) {
  { test() } -> Operand;
};

/// A shared handle to captured calls. It keeps their arrays alive. Several threads may run one Graph, and take turns.
class Graph {
 public:
  /// A graph of no calls.
  Graph();
  explicit Graph(std::shared_ptr<detail::GraphState> state) : state_(std::move(state)) {}
  /// These also serve for moves, so that no Graph is left without a state.
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;
  ~Graph() = default;

  /// Makes the calls `times` times over, in the current stream, and returns without waiting. The results have the bits
  /// that the calls themselves would give. Inside capture(), the calls join the new graph.
  /// Throws ArgumentError if `times` is negative.
  Event run(std::int64_t times = 1) const;  // NOLINT(modernize-use-nodiscard): an Event is free to drop.

  /// Runs the graph until `done()` holds after a run, or `limit` runs are made. It waits for the last, and gives their
  /// number. The device makes the test, so the host does not wait for each run.
  ///
  ///     const std::int64_t steps = step.run_until([&] { return residual[0] < 1e-6; }, 1000);
  template <StopTest Done>
  std::int64_t run_until(Done&& done, std::int64_t limit, detail::CallSite site = {}) const {
    // Whether to stop, and how many runs have been made. It gets its memory once the test's device is known.
    const Array<std::int64_t> state(detail::View(), Shape{2});
    detail::Recorder recorder("run_until", site);
    const auto test = [&](const detail::IndexValue& /*point*/) {
      state[0] = cast<std::int64_t>(cast<bool>(done()));
      state[1] += 1;
    };
    detail::record_over<void>(recorder, 1, test);
    return repeat(recorder.recording(), limit);
  }

  /// How many kernels, transfers and host functions a run submits.
  [[nodiscard]] std::int64_t launches() const;

  /// Writes Graphviz's dot language: the launches, the calls in each, and why each was not fused with the one before.
  friend std::ostream& operator<<(std::ostream& stream, const Graph& graph);

 private:
  [[nodiscard]] std::int64_t repeat(detail::Recording& test, std::int64_t limit) const;

  std::shared_ptr<detail::GraphState> state_;
};

/// Calls `calls()` once, and gives a Graph of the launches, reductions into arrays, scans, sorts, copies and fills that
/// it makes on this thread. They are checked and compiled, but not run.
///
/// Host numbers keep the values that they have now, unless they are a Parameter. Waiting, or using an array's elements
/// on the host, throws ArgumentError. After any exception nothing has run, and the thread works as before.
template <std::invocable Calls>
[[nodiscard]] Graph capture(Calls&& calls, detail::CallSite site = {}) {
  return Graph(detail::capture_calls([&] { calls(); }, site));
}

}  // namespace gridloom
