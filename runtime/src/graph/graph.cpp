#include <algorithm>
#include <mutex>
#include <ostream>

#include <gridloom/error.hpp>
#include <gridloom/graph.hpp>

#include "base/format.hpp"
#include "base/trace.hpp"
#include "graph/fuse.hpp"
#include "graph/graphviz.hpp"
#include "graph/temporaries.hpp"
#include "value/parameter.hpp"

namespace gridloom {
namespace detail {

class GraphState {
 public:
  GraphState(std::vector<graph::Step> steps, graph::Needs needs, CallSite site)
      : site_(site),
        name_(formatted("graph from {}:{}", site.file, site.line)),
        steps_(std::move(steps)),
        needs_(std::move(needs)),
        replay_(steps_, site) {}

  [[nodiscard]] const std::vector<graph::Step>& steps() const { return steps_; }
  [[nodiscard]] const graph::Replay& replay() const { return replay_; }

  Event run(std::int64_t times) {
    refuse_bad_run("Graph::run", times);
    if (active_capture != nullptr) {
      // Only a Collector is ever active.
      auto& outer = static_cast<graph::Collector&>(*active_capture);
      for (std::int64_t k = 0; k < times && !steps_.empty(); ++k)
        outer.add_steps(steps_, k == 0 ? needs_ : graph::Needs());
      return {};
    }
    const std::scoped_lock lock(mutex_);
    const TraceScope traced("graph", name_);
    prepare();
    return replay_.run(times);
  }

  std::int64_t repeat(Recording& test, std::int64_t limit) {
    refuse_bad_run("Graph::run_until", limit);
    refuse_inside_capture("call run_until", "That waits for the device; call it on the finished graph");
    const std::scoped_lock lock(mutex_);
    const TraceScope traced("graph", name_);
    bind_progress(test);
    take_test(test);
    prepare();
    Progress progress{};
    fill(progress_, &progress.halt, sizeof(progress.halt));
    while (progress.halt == 0 && progress.runs < limit) {
      until_->run(std::min(limit - progress.runs, until_->next_batch(progress.runs)));
      download(progress_, &progress, sizeof(progress));
    }
    return progress.runs;
  }

 private:
  /// As Graph::run_until() fills it.
  struct Progress {
    std::int64_t halt;
    std::int64_t runs;
  };

  static void refuse_bad_run(std::string_view call, std::int64_t times) {
    refuse_after_fork();
    refuse_inside_lambda("run a graph");
    refuse_inside_host_function("run a graph");
    if (times < 0) throw ArgumentError(formatted("{}: the number of runs is {}, and cannot be negative", call, times));
  }

  /// Gives the test's own array its memory: where the arrays that it reads are, or else the graph's last.
  void bind_progress(Recording& test) {
    const View* beside = nullptr;
    for (const graph::Step& step : steps_) beside = step.touches.empty() ? beside : &step.touches[0].view;
    std::size_t own = 0;
    for (std::size_t number = 0; number < test.arrays.size(); ++number) {
      const BoundArray& array = test.arrays[number];
      if (array.partitioned)
        test.fail(
            "its test cannot use a PartitionedArray, since all members must stop together; reduce that into() a plain "
            "Array in the graph, and test the result");
      if (array.view.storage) beside = &array.view;
      if (!array.view.storage && array.shape == Shape{2}) own = number;
    }
    const Device device = beside != nullptr ? device_of(*beside) : current_device();
    if (!progress_.storage || device_of(progress_) != device)
      progress_ = allocate_result(device.state(), sizeof(Progress));
    test.bind(own, progress_);
  }

  /// Compiles the steps with this test after them, unless that was the last one too.
  void take_test(const Recording& test) {
    const auto is_same_array = [](const BoundArray& a, const BoundArray& b) { return graph::are_same(a.view, b.view); };
    std::string key;
    ir::append_key(test.module, key);
    if (until_ && key == test_key_ && test.numbers == test_->numbers && test.functions == test_->functions &&
        std::equal(test.arrays.begin(), test.arrays.end(), test_->arrays.begin(), is_same_array))
      return;
    until_.reset();
    graph::Collector collector(true, site_);
    collector.add_steps(steps_, {});
    {
      const CaptureScope scope(&collector);
      Recording loop = test;
      launch_loop(loop, 1, {});
    }
    until_.emplace(collector.take_steps(), site_, &progress_);
    test_needs_ = collector.needs();
    test_key_ = key;
    test_ = std::make_unique<Recording>(test);
  }

  void prepare() {
    for (const auto& parameter : needs_.parameters) parameter->publish();
    if (const std::uint64_t failures = spoilings(); failures != spoilings_seen_) {
      // What a failed run left in the graph's own memory would be refused for ever.
      const std::byte zero{};
      for (const graph::Needs* needs : {&std::as_const(needs_), &replay_.needs(), &std::as_const(test_needs_),
                                        until_ ? &until_->needs() : &test_needs_}) {
        for (const View& view : needs->scratch) fill(view, &zero, 1);
      }
      spoilings_seen_ = failures;
    }
  }

  CallSite site_;
  std::string name_;
  std::vector<graph::Step> steps_;
  graph::Needs needs_;
  std::uint64_t spoilings_seen_ = spoilings();
  graph::Replay replay_;

  std::mutex mutex_;  ///< Keeps the commands of one run together, since all runs share the temporaries.
  View progress_;
  std::unique_ptr<Recording> test_;
  std::string test_key_;
  graph::Needs test_needs_;
  std::optional<graph::Replay> until_;
};

std::shared_ptr<GraphState> capture_calls(const std::function<void()>& calls, CallSite site) {
  refuse_inside_lambda("call capture");
  refuse_inside_host_function("call capture");
  graph::Collector collector(true, site);
  {
    const CaptureScope scope(&collector);
    calls();
  }
  std::vector<graph::Step> steps = collector.take_steps();
  graph::drop_dead_fills(steps);
  steps = graph::fuse(std::move(steps), site);
  graph::drop_temporaries(steps, collector.lives());
  graph::Needs needs = collector.needs();
  std::set<const Storage*> used;
  for (const graph::Step& step : steps) {
    for (const graph::Touch& touch : step.touches) used.insert(touch.view.storage.get());
  }
  std::erase_if(needs.scratch, [&](const View& view) { return !used.contains(view.storage.get()); });
  return std::make_shared<GraphState>(std::move(steps), std::move(needs), site);
}

}  // namespace detail

Graph::Graph() : Graph(detail::capture_calls([] {}, {})) {}

Event Graph::run(std::int64_t times) const { return state_->run(times); }

std::int64_t Graph::repeat(detail::Recording& test, std::int64_t limit) const { return state_->repeat(test, limit); }

std::int64_t Graph::launches() const {
  std::int64_t count = 0;
  for (const auto& unit : state_->replay().units()) count += unit.stretch ? 1 : std::ssize(unit.commands);
  return count;
}

std::ostream& operator<<(std::ostream& stream, const Graph& graph) {
  return stream << detail::graph::to_graphviz(graph.state_->steps(), graph.state_->replay());
}

}  // namespace gridloom
