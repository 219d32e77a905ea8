/// \file
/// One run of a pipeline. A step is one stage's call for one item. Threads take whichever step is ready, and none waits
/// inside a step for another, so one thread is enough.
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <thread>

#include "base/arithmetic.hpp"
#include "base/trace.hpp"
#include "pipeline/line.hpp"
#include "queue/capturing.hpp"
#include "queue/queue.hpp"

namespace gridloom::detail {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "it threw something that is not a std::exception";
  }
}

class Run {
 public:
  Run(Line& line, std::int64_t count, const RunOptions& options);
  PipelineReport finish();

 private:
  struct Progress {
    std::vector<Queue*> queues{};  ///< For a device stage: the timed one, and the plain one.
    std::int64_t next = 0;         ///< The first item that has not been started.
    std::int64_t active = 0;
    bool watched = false;  ///< A thread is blocked in watch(), on this stage's obstacle().
    double busy_seconds = 0;
    std::int64_t timed_items = 0;
    double timed_before = 0;  ///< The timed stream's busy time in earlier runs.
    /// For a device stage: `last` as it stood after each recent item, indexed by in_window().
    std::vector<Mark> marks{};
    Mark last{};
  };
  struct SlotState {
    std::int64_t item;
    std::size_t stage = 0;  ///< The stage that the item is in, or is waiting for.
    Mark launched{};        ///< The slot's latest device command, which is ordered after all its earlier ones.
  };
  struct Failure {
    std::size_t stage;
    std::exception_ptr error;  ///< Null for a cancellation.
  };

  /// A stage whose next step is ready. If there is none, the first of the `obstructed` stages, which wait only for a
  /// device.
  struct Choice {
    std::size_t stage = 0;
    bool ready = false;
    int obstructed = 0;
  };

  bool call_stage(std::size_t stage, std::int64_t item, Mark& launched);
  void work();
  [[nodiscard]] PipelineReport report() const;

  SlotState& slot_of(std::int64_t item) { return slots_[to_size(item % line_.depth)]; }
  [[nodiscard]] std::size_t in_window(std::int64_t item) const { return to_size(item % window_); }

  // The caller of these holds the mutex.
  [[nodiscard]] bool is_due(std::size_t stage);
  [[nodiscard]] Mark obstacle(std::size_t stage);
  void end_at(std::int64_t item, std::optional<Failure> failure);
  void note_device_failures();
  void take_step(std::size_t stage, std::unique_lock<std::mutex>& lock);
  void watch(std::size_t stage, std::unique_lock<std::mutex>& lock);
  bool is_sound(std::int64_t item);
  Choice choose();

  Line& line_;
  RunOptions options_;
  Clock::time_point start_ = Clock::now();
  /// The host launches at most this many items ahead of the device, which bounds the drivers' queues.
  std::int64_t window_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Progress> stages_;
  std::vector<SlotState> slots_;
  std::int64_t end_;
  std::optional<Failure> failure_;  ///< Of item `end_`.
  std::int64_t active_ = 0;         ///< Threads that are in a step, or watching.
  std::int64_t threads_ = 1;
};

Run::Run(Line& line, std::int64_t count, const RunOptions& options)
    : line_(line),
      options_(options),
      window_(2 * std::max<std::int64_t>(line.depth, 64)),
      stages_(line.stages.size()),
      end_(count) {
  for (std::int64_t item = 0; item < line.depth; ++item) slots_.push_back({item});
  line.streams.resize(stages_.size());
  for (std::size_t k = 0; k < stages_.size(); ++k) {
    const Stage& stage = line.stages[k];
    if (!stage.device) continue;
    // A stream remembers its failures.
    const auto has_failed = [](const Stream& stream) { return stream.queue()->first_failure() != 0; };
    if (!line.streams[k] || has_failed(line.streams[k]->timed) || has_failed(line.streams[k]->plain))
      line.streams[k] = {Stream(*stage.device, {.timing = true}), Stream(*stage.device)};
    stages_[k].queues = {line.streams[k]->timed.queue().get(), line.streams[k]->plain.queue().get()};
    for (const Queue* queue : stages_[k].queues) queue->set_name(stage.name);
    stages_[k].timed_before = stages_[k].queues[0]->busy_seconds();
    stages_[k].marks.resize(to_size(window_));
  }
}

bool Run::is_due(std::size_t stage) {
  const Progress& progress = stages_[stage];
  const SlotState& slot = slot_of(progress.next);
  return progress.next < end_ && progress.active < line_.stages[stage].workers && slot.item == progress.next &&
         slot.stage == stage;
}

// The device command that must complete before this stage's next step: for a host stage, the slot's last one; for a
// device stage, one that keeps the host within `window_` of the device.
Mark Run::obstacle(std::size_t stage) {
  const Progress& progress = stages_[stage];
  if (progress.queues.empty()) return slot_of(progress.next).launched;
  // Wait only once per half window, so that the device always has work queued.
  const std::int64_t half = window_ / 2;
  if (progress.next < window_ || progress.next % half != 0) return {};
  return progress.marks[in_window(progress.next - half - 1)];
}

void Run::end_at(std::int64_t item, std::optional<Failure> failure) {
  if (item > end_ || (item == end_ && !(failure && failure_ && failure->stage < failure_->stage))) return;
  end_ = item;
  failure_ = std::move(failure);
}

// Drivers do not reliably propagate failures through events, so the host checks for them before it uses any result.
void Run::note_device_failures() {
  for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
    const Progress& progress = stages_[stage];
    const std::int64_t launched = progress.next - progress.active;
    for (Queue* queue : progress.queues) {
      const std::uint64_t position = queue->first_failure();
      if (position == 0) continue;
      const auto reaches_it = [&](const Mark& mark) { return mark.queue.get() == queue && mark.position >= position; };
      std::int64_t item = std::max<std::int64_t>(0, launched - window_);
      while (item < launched && !reaches_it(progress.marks[in_window(item)])) ++item;
      try {
        queue->wait_for_command(position);
      } catch (...) {
        end_at(item, Failure{stage, std::current_exception()});
      }
    }
  }
}

// Whether the item's earlier device work succeeded. That work is complete, but its status may not have been read yet.
bool Run::is_sound(std::int64_t item) {
  for (const Progress& progress : stages_) {
    for (Queue* queue : progress.queues) queue->look_at_finished();
  }
  note_device_failures();
  return item < end_;
}

bool Run::call_stage(std::size_t stage, std::int64_t item, Mark& launched) {
  const Stage& declared = line_.stages[stage];
  const TraceScope traced("stage", declared.name, item);
  if (!declared.device) return declared.work(item);
  // No other thread touches these fields while the stage has a step under way.
  Progress& progress = stages_[stage];
  const bool timed = item < 16 || item % 61 == 0 || tracing();
  progress.timed_items += timed ? 1 : 0;
  const StreamScope on(timed ? line_.streams[stage]->timed : line_.streams[stage]->plain);
  Queue& queue = *on.stream().queue();
  const std::uint64_t before = queue.last_position();
  queue.defer_wait(launched);
  queue.defer_wait(progress.last);
  const bool exists = declared.work(item);
  if (const std::uint64_t last = queue.end(); last != before) launched = progress.last = {on.stream().queue(), last};
  return exists;
}

void Run::take_step(std::size_t stage, std::unique_lock<std::mutex>& lock) {
  Progress& progress = stages_[stage];
  const std::int64_t item = progress.next++;
  SlotState& slot = slot_of(item);
  Mark launched = progress.queues.empty() ? Mark{} : slot.launched;
  ++progress.active;
  ++active_;
  if (threads_ > 1) changed_.notify_one();
  lock.unlock();

  const Clock::time_point start = Clock::now();
  bool exists = false;
  std::optional<Failure> failure;
  try {
    exists = call_stage(stage, item, launched);
  } catch (...) {
    failure = {stage, std::current_exception()};
  }
  const double seconds = seconds_since(start);

  lock.lock();
  --progress.active;
  --active_;
  progress.busy_seconds += seconds;
  if (!progress.queues.empty()) progress.marks[in_window(item)] = progress.last;
  if (!exists) return end_at(item, std::move(failure));
  slot.launched = std::move(launched);
  if (++slot.stage == stages_.size()) slot = {item + line_.depth, 0, slot.launched};
}

// Later stages come first, as they free slots.
Run::Choice Run::choose() {
  if (line_.cancelled) end_at(stages_[0].next, Failure{0, nullptr});
  Choice choice;
  for (std::size_t stage = stages_.size(); stage-- > 0;) {
    if (!is_due(stage) || stages_[stage].watched) continue;
    const Mark mark = obstacle(stage);
    if (mark.queue && !mark.queue->poll(mark.position)) {
      if (choice.obstructed++ == 0) choice.stage = stage;
    } else if (!mark.queue || is_sound(stages_[stage].next)) {
      return {stage, true, 0};
    }
  }
  return choice;
}

void Run::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    Choice choice;
    try {
      choice = choose();
    } catch (...) {
      // Polling the driver failed. The item at fault is unknown, so blame the oldest unfinished one.
      end_at(stages_.back().next, Failure{stages_.size() - 1, std::current_exception()});
      continue;
    }
    if (choice.ready) {
      take_step(choice.stage, lock);
    } else if (choice.obstructed > 1 && threads_ - active_ == 1) {
      // The last free thread must not block on one of several obstacles, since another may clear first. So it polls.
      changed_.wait_for(lock, std::chrono::microseconds(50));
    } else if (choice.obstructed > 0) {
      watch(choice.stage, lock);
    } else if (active_ > 0) {
      changed_.wait(lock);
    } else {
      changed_.notify_all();
      return;
    }
  }
}

void Run::watch(std::size_t stage, std::unique_lock<std::mutex>& lock) {
  const Mark mark = obstacle(stage);
  stages_[stage].watched = true;
  ++active_;
  changed_.notify_one();
  lock.unlock();
  mark.queue->settle(mark.position);
  lock.lock();
  stages_[stage].watched = false;
  --active_;
}

PipelineReport Run::finish() {
  std::int64_t useful = 0;
  for (const Stage& stage : line_.stages) useful += stage.device ? 0 : stage.workers;
  if (std::any_of(line_.stages.begin(), line_.stages.end(), [](const Stage& stage) { return stage.device; })) ++useful;
  const std::int64_t wanted = std::min({options_.threads != 0 ? options_.threads : useful, line_.depth, end_});
  // Helper threads inherit the caller's StreamScope, so that host stages see the same device and stream on any thread.
  const StreamScope* scope = innermost_scope();
  std::vector<std::thread> helpers;
  helpers.reserve(to_size(wanted));
  try {
    for (const std::scoped_lock lock(mutex_); threads_ < wanted; ++threads_) {
      helpers.emplace_back([this, scope] {
        innermost_scope() = scope;
        work();
      });
    }
  } catch (const std::system_error&) {
    // Carry on with fewer threads: even one can complete the run.
  }
  work();
  for (std::thread& helper : helpers) helper.join();
  for (const Progress& progress : stages_) {
    for (Queue* queue : progress.queues) queue->settle(queue->last_position());
  }
  note_device_failures();

  if (failure_ && !failure_->error)
    throw Cancelled(line_.stages[0].name, end_, "cancelled",
                    std::make_exception_ptr(Error("The pipeline was cancelled")));
  if (failure_)
    throw PipelineError(line_.stages[failure_->stage].name, end_, describe(failure_->error), failure_->error);
  return report();
}

PipelineReport Run::report() const {
  PipelineReport report{.items = end_, .seconds = seconds_since(start_)};
  for (std::size_t k = 0; k < stages_.size(); ++k) {
    const Progress& progress = stages_[k];
    double busy = progress.busy_seconds / static_cast<double>(line_.stages[k].workers);
    if (progress.timed_items > 0) {
      const double timed = progress.queues[0]->busy_seconds() - progress.timed_before;
      busy = std::max(busy, timed * static_cast<double>(progress.next) / static_cast<double>(progress.timed_items));
    }
    report.stages.push_back({line_.stages[k].name, busy, std::max(0.0, report.seconds - busy)});
  }
  report.bottleneck = std::max_element(report.stages.begin(), report.stages.end(), [](const auto& a, const auto& b) {
                        return a.busy_seconds < b.busy_seconds;
                      })->name;
  return report;
}

}  // namespace

PipelineReport run_items(Line& line, std::int64_t count, const RunOptions& options) {
  refuse_inside_capture("run a pipeline", "Capture the calls of a stage, and have the stage run that graph");
  return Run(line, count, options).finish();
}

}  // namespace gridloom::detail
