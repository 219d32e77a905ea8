#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gridloom/stream.hpp>

#include "base/function_ref.hpp"
#include "driver/device_state.hpp"
#include "queue/allowance.hpp"

namespace gridloom::detail {

/// Holds a command's cl_event, for reading its profiling times. It is empty until the command is issued.
struct Stopwatch {
  cl::Event event;
};

/// The arguments that every clEnqueue function has. `event` may be null.
struct Placement {
  cl_command_queue queue;
  cl_uint waits;
  const cl_event* wait_list;
  cl_event* event;
};

/// Why a command failed.
struct Fault {
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): it is kept to be thrown later.
  Fault(std::exception_ptr cause, bool spoiling) : error(std::move(cause)), spoils(spoiling) {}

  std::shared_ptr<void> library;  ///< Keeps the code of the error's type loaded.
  std::exception_ptr error;
  /// True for a driver's failure: the output of this command, and of those already submitted behind it, is unreliable.
  bool spoils;
  std::atomic<bool> reported = false;
};

/// Wraps an exception from a user's host function, to tell it from a driver's failure. It spoils no results.
struct HostException {
  std::shared_ptr<void> library;
  std::exception_ptr thrown;
};

/// Puts a command on the driver's queue.
using Enqueue = std::function<void(const Placement&)>;

void enqueue_marker(const Placement& at);

/// Work for a Queue. At least one of `now` and `later` is set. Without `later` it cannot be held, so submit() blocks
/// until it can be issued.
struct Command {
  std::string_view label{};  ///< Its name in the trace. A command with no label is not traced.
  /// Enqueues the command during submit(), so it may refer to the caller's locals.
  std::optional<FunctionRef<void(const Placement&)>> now{};
  /// Returns a function that enqueues the command later, and so owns copies of all that it needs.
  std::optional<FunctionRef<Enqueue()>> later{};
  /// A host function: what `later` returns does the work itself, once all earlier commands are complete.
  bool on_host = false;
  /// A kernel's first launch. Some drivers compile then, and report a failure only through this command's own event.
  bool first_launch = false;
};

/// An in-order queue whose commands have positions, counted from 1. Creating a cl_event costs about as much as a
/// launch, so a position stands in for one, and a command gets a real event only if something is likely to wait for it.
///
/// Drivers cannot be trusted to wait for the host or for another device. So a command that needs such a wait, and every
/// command behind it, is held on the host. The queue's stream thread, which exists only while there are held commands,
/// issues them in order.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  static std::shared_ptr<Queue> create(DeviceState& device, bool timing);
  /// Wraps a user's cl_command_queue. Adopting the same handle again returns the same Queue.
  static std::shared_ptr<Queue> adopt(DeviceState& device, const cl::CommandQueue& handle);
  /// Destroys the queues that nothing refers to, and that have no unfinished work and no failure left to report.
  static void forget_finished();

  /// Runs a command after this queue's earlier ones and after `after`.
  Event submit(std::span<const Mark> after, const Command& command);

  /// An event for all commands so far, including any that others have put on the handle.
  Event record(std::span<const Mark> after = {});

  /// Makes the next command wait for a mark too. Unlike record(), this costs no command of its own.
  void defer_wait(const Mark& mark);

  /// Reserves a position for a command whose dependencies are not known yet. Neither it nor any later command is issued
  /// until admit().
  Event park(const Command& command);
  /// Supplies a parked command's dependencies. Call it in the order of park(). A null `enqueue` stands for a marker.
  void admit(std::uint64_t position, std::vector<Mark> after, Enqueue enqueue);
  [[nodiscard]] bool is_admitted(std::uint64_t position) const { return position < parked_from_; }
  [[nodiscard]] bool is_parked() const { return parked_from_ != UINT64_MAX; }
  /// Blocks until the driver has been given the command.
  void wait_until_issued(std::uint64_t position);

  [[nodiscard]] std::uint64_t last_position() const { return last_; }
  /// An Event for the last command, with no profiling times.
  [[nodiscard]] Event last_event() { return Event({shared_from_this(), last_}); }

  /// A flushed cl_event that completes no earlier than `position`, or null if that is known to be complete.
  cl::Event event_for(std::uint64_t position);

  /// Waits for `position`, then throws the first failure up to it that has not been reported yet.
  void wait(std::uint64_t position);
  /// As wait(), but if this command itself failed or is spoiled, it throws on every call.
  void wait_for_command(std::uint64_t position);
  /// Waits for `position`. A command's failure is only noted, for a later wait() to throw.
  void settle(std::uint64_t position);
  /// As settle(), but returns false if the queue makes no progress for `patience` and may be waiting for the caller.
  [[nodiscard]] bool settle_unless_stuck(std::uint64_t position, std::chrono::milliseconds patience);
  /// Whether the command is complete. It asks the driver, and does not wait for the command.
  [[nodiscard]] bool poll(std::uint64_t position);

  /// Back-pressure: waits if thousands of commands are unfinished or held, so that memory stays bounded.
  void keep_pace();
  /// Whether a wait would neither block nor throw, judged without asking the driver.
  [[nodiscard]] bool known_done(std::uint64_t position) const {
    return position <= done_ && position < unvetted_from_ && unthrown_ == 0;
  }
  /// The position of the first command that is known to have failed, or 0.
  [[nodiscard]] std::uint64_t first_failure() const;

  /// The known driver failure that makes this command's output unreliable, or null.
  [[nodiscard]] std::shared_ptr<Fault> spoiler(std::uint64_t position) const;

  /// Notes that the user may now enqueue foreign commands, which have no position, directly on handle().
  void share_with_foreign_code();
  /// A position that follows all work so far, foreign commands included.
  [[nodiscard]] std::uint64_t end() { return foreign_ ? record().mark().position : last_.load(); }

  /// As end(), but before any parked commands, since those may be waiting for the caller.
  [[nodiscard]] std::uint64_t end_of_admitted() { return std::min(end(), parked_from_ - 1); }

  /// Notes the success or failure of the commands that have finished, without waiting for the others.
  void look_at_finished();
  /// On a queue with timing, the total run time of the commands and host functions known to have finished.
  [[nodiscard]] double busy_seconds();
  /// For the trace.
  void set_name(std::string_view name) const;

  [[nodiscard]] DeviceState& device() const { return device_; }
  [[nodiscard]] cl_command_queue handle() const { return handle_(); }

  /// For exit and shutdown(): waits for all but parked commands, and prints any failure that was never reported.
  void drain();

 private:
  /// A command that has a cl_event. The queue is in order, so its completion implies that of all earlier commands.
  struct Milestone {
    std::uint64_t position;
    cl::Event event;
    std::string label{};
    double enqueued_at = 0;  ///< By the trace's clock.
  };
  /// A driver's failure, and the positions [first, last] whose output it has made unreliable.
  struct Spoiled {
    std::uint64_t first;
    std::uint64_t last;
    std::shared_ptr<Fault> fault;
  };

  /// Command `position` of this queue waits for command `awaited` of another. Drivers do not reliably propagate a
  /// failure along such a wait, so vet() does.
  struct Upstream {
    std::uint64_t position;
    std::weak_ptr<Queue> queue;
    std::uint64_t awaited;
  };
  /// A command that has a position, but has not been issued yet.
  struct Held {
    std::uint64_t position;
    std::string label;
    bool on_host;
    bool first_launch;
    std::shared_ptr<Stopwatch> stopwatch;
    bool admitted = false;
    std::vector<Mark> after{};
    Enqueue enqueue{};
  };
  using Lock = std::unique_lock<std::mutex>;

  Queue(DeviceState& device, cl::CommandQueue handle, bool timing, bool profiling);
  static std::shared_ptr<Queue> enlist(DeviceState& device, const cl::CommandQueue& handle, bool timing,
                                       bool profiling);
  static void make_room_for_another();

  void keep_driver_short();
  void forget_finished_waits();
  [[nodiscard]] bool must_hold_for(const Mark& mark) const;
  /// The cl_events that a command here must wait for. It blocks on any mark for which must_hold_for() is true.
  std::vector<cl::Event> events_for(std::span<const Mark> after);
  void work_off_held();
  /// Runs a held command, and returns its failure or null.
  std::shared_ptr<Fault> try_held(const Held& held);
  void run_held(const Held& held);
  /// Whether every failure has been reported, by this queue or by another that inherited it.
  [[nodiscard]] bool all_reported() const;
  /// Inherits the failures of other queues' commands that those up to `position` depend on, waiting for them if needed.
  void vet(std::uint64_t position);
  std::vector<std::exception_ptr> take_unreported(std::uint64_t position);

  // The caller of these holds `mutex_`.
  void issue(std::uint64_t position, std::string_view label, const std::vector<cl::Event>& after,
             FunctionRef<void(const Placement&)> enqueue, Stopwatch* stopwatch, bool first_launch);
  void wait_until_issued(Lock& lock, std::uint64_t position);
  Held& hold(const Command& command);
  void start_worker();
  const Milestone* milestone_from(std::uint64_t position);
  /// Drops finished milestones, and advances `done_`. The caller has already waited for positions up to `awaited`.
  void retire_finished(std::uint64_t awaited = 0);
  void account_for(const Milestone& milestone);
  void retire_now_and_then();
  /// One of the commands from `first` to `position` has failed.
  void note_failure(std::uint64_t first, std::uint64_t position, std::shared_ptr<Fault> fault);
  void note_upstream(std::uint64_t position, std::span<const Mark> after);
  Event submit_after(std::span<const Mark> after, const Command& command);
  void settle(Lock& lock, std::uint64_t position);

  static constexpr int eager_run = 32;
  static constexpr std::uint64_t pace = 1024;  ///< At least one command in this many gets a cl_event.

  DeviceState& device_;
  ContextUser context_user_{device_};
  cl::CommandQueue handle_;
  bool timing_;
  bool profiling_;  ///< For timing, or for the trace.
  int track_;
  std::atomic<bool> foreign_ = false;
  std::atomic<bool> has_failures_ = false;
  std::atomic<int> unthrown_ = 0;
  std::atomic<bool> has_deferred_waits_ = false;
  std::atomic<std::uint64_t> last_ = 0;
  std::atomic<std::uint64_t> issued_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<std::uint64_t> parked_from_ = UINT64_MAX;
  std::atomic<std::uint64_t> unvetted_from_ = UINT64_MAX;
  std::atomic<std::uint64_t> spoilings_seen_ = 0;
  Allowance in_driver_;
  Allowance held_back_;

  std::mutex mutex_;
  std::condition_variable progress_;    ///< Signalled as held commands are issued.
  int eager_ = eager_run;               ///< How many of the next commands get a cl_event.
  std::uint64_t wake_at_ = UINT64_MAX;  ///< The lowest position that a thread awaits on `progress_`.
  bool working_ = false;
  std::uint64_t drained_at_ = UINT64_MAX;
  double busy_seconds_ = 0;
  double traced_until_ = 0;
  std::deque<Milestone> milestones_;
  std::size_t retire_at_ = 64;
  std::deque<Held> held_;
  std::vector<Mark> deferred_waits_;
  std::deque<Upstream> upstream_;
  std::uint64_t vetted_ = 0;  ///< How many entries have been removed from `upstream_`.

  mutable std::mutex failures_mutex_;  ///< Guards the members below. No other mutex is taken while it is held.
  std::vector<Spoiled> spoiled_;
  std::map<std::uint64_t, std::shared_ptr<Fault>> thrown_;  ///< By position: the failures that spoil nothing.
  /// Failures of both kinds that no wait has reached yet.
  std::multimap<std::uint64_t, std::shared_ptr<Fault>> unpassed_;
};

inline bool known_done(const Mark& mark) { return !mark.queue || mark.queue->known_done(mark.position); }
/// Waits for all the marks, and only then throws any failure.
void wait_for(std::span<const Mark> marks);

/// A process-wide count of spoiling failures. While it is unchanged, so is every result of Queue::spoiler().
[[nodiscard]] std::uint64_t spoilings();
void count_spoiling();

/// Adds a mark to a list that has at most one for each queue.
void add_mark(std::vector<Mark>& marks, const Mark& mark);

void wait_for_queues(DeviceState& device);
/// Queue::drain() for every queue.
void drain_queues();

/// Blocks until the queues' own threads have ended, as each does once its queue is drained.
void wait_for_stream_threads();

/// Notes that the user has enqueued foreign commands, which may wait for cl_events that the user has yet to complete.
void expect_foreign_commands();
[[nodiscard]] bool has_foreign_commands();

/// Whether a host function is running, a queue is parked, or there are foreign commands: any of these may be waiting
/// for the user's next step.
[[nodiscard]] bool work_may_wait_for_user();

/// Whether any queue has held commands. An unnecessary dependency between queues could then deadlock.
[[nodiscard]] bool any_queue_holds();

/// Inside a stream's host function, throws an ArgumentError which says that `action` cannot be done there.
void refuse_inside_host_function(std::string_view action);

/// This thread's innermost StreamScope, or null.
const StreamScope*& innermost_scope();

/// The queue of current_stream(device).
Queue& current_queue(DeviceState& device);

}  // namespace gridloom::detail
