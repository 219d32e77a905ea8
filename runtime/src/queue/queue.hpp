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

/// The driver's record of when a command ran.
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
  /// Whether the driver failed, so that nothing is known of what the command and those given after it have written.
  bool spoils;
  std::atomic<bool> reported = false;
};

/// Carries what a user's host function threw, which spoils nothing.
struct HostException {
  std::shared_ptr<void> library;
  std::exception_ptr thrown;
};

/// Puts a command on the driver's queue.
using Enqueue = std::function<void(const Placement&)>;

void enqueue_marker(const Placement& at);

/// At least one of `now` and `later` is given. Without `later`, a command that must be held back blocks its caller.
struct Command {
  std::string_view label{};  ///< For the trace, which leaves out a command with none.
  std::optional<FunctionRef<void(const Placement&)>> now{};
  /// Gives a function that owns all it needs.
  std::optional<FunctionRef<Enqueue()>> later{};
  bool on_host = false;  ///< That function does the work itself, once all before it is complete.
  /// A kernel's first launch. Some drivers compile then, and tell only the command's own event if that fails.
  bool first_launch = false;
};

/// An in-order queue whose commands are numbered from 1. A number stands in for a driver's event, which costs about as
/// much as the launch itself, so events are made only where something is likely to wait for them.
///
/// A driver cannot be trusted to wait for the host or for another device, so such a command, and all that depend on it,
/// are held back. A thread of the queue's own, which lives only as long as there are any, issues them in turn.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  static std::shared_ptr<Queue> create(DeviceState& device, bool timing);
  /// The same Queue for the same handle.
  static std::shared_ptr<Queue> adopt(DeviceState& device, const cl::CommandQueue& handle);
  /// Destroys the queues that have no handle, no unfinished work and no failure that may still be asked for.
  static void forget_finished();

  /// Runs a command after this queue's earlier ones and after `after`.
  Event submit(std::span<const Mark> after, const Command& command);

  /// An event for all commands so far, including any that others have put on the handle.
  Event record(std::span<const Mark> after = {});

  /// Makes the next command wait for a mark too. Unlike record(), this costs no command of its own.
  void defer_wait(const Mark& mark);

  /// Takes a position for a command whose dependencies are not known yet. Nothing from there on is issued until
  /// admit().
  Event park(const Command& command);
  /// In the order of park(). A null `enqueue` stands for a marker.
  void admit(std::uint64_t position, std::vector<Mark> after, Enqueue enqueue);
  [[nodiscard]] bool is_admitted(std::uint64_t position) const { return position < parked_from_; }
  [[nodiscard]] bool is_parked() const { return parked_from_ != UINT64_MAX; }
  /// Blocks until the driver has been given the command.
  void wait_until_issued(std::uint64_t position);

  [[nodiscard]] std::uint64_t last_position() const { return last_; }
  /// The event of the last command, without its times.
  [[nodiscard]] Event last_event() { return Event({shared_from_this(), last_}); }

  /// A driver's event that completes no earlier than `position`, sent on its way. Null if that is known to be done.
  cl::Event event_for(std::uint64_t position);

  /// Throws the first failure up to there that has not been thrown yet.
  void wait(std::uint64_t position);
  /// The same, but it throws that very command's failure every time.
  void wait_for_command(std::uint64_t position);
  /// Waits, and leaves any failure to wait().
  void settle(std::uint64_t position);
  /// The same, but it gives false if nothing moves for that long while the work may be waiting for the caller.
  [[nodiscard]] bool settle_unless_stuck(std::uint64_t position, std::chrono::milliseconds patience);
  [[nodiscard]] bool poll(std::uint64_t position);

  /// Waits if thousands of commands are in the driver or held back, so that memory stays bounded.
  void keep_pace();
  /// Whether a wait would neither block nor throw, judged without asking the driver.
  [[nodiscard]] bool known_done(std::uint64_t position) const {
    return position <= done_ && position < unvetted_from_ && unthrown_ == 0;
  }
  /// The position of the first command that is known to have failed, or 0.
  [[nodiscard]] std::uint64_t first_failure() const;

  /// The failure that is known to have spoiled this command's results, or null.
  [[nodiscard]] std::shared_ptr<Fault> spoiler(std::uint64_t position) const;

  /// From here on, the handle may hold commands that have no number.
  void share_with_foreign_code();
  /// The position to wait for, to wait for everything.
  [[nodiscard]] std::uint64_t end() { return foreign_ ? record().mark().position : last_.load(); }

  /// The same, but for parked commands, which may wait for the caller.
  [[nodiscard]] std::uint64_t end_of_admitted() { return std::min(end(), parked_from_ - 1); }

  /// Learns the outcome of the commands that have finished.
  void look_at_finished();
  /// With timing: the time of the commands and host functions that are known to have finished.
  [[nodiscard]] double busy_seconds();
  /// For the trace.
  void set_name(std::string_view name) const;

  [[nodiscard]] DeviceState& device() const { return device_; }
  [[nodiscard]] cl_command_queue handle() const { return handle_(); }

  /// Finishes what can be finished, before the process ends.
  void drain();

 private:
  struct Milestone {
    std::uint64_t position;
    cl::Event event;
    std::string label{};
    double enqueued_at = 0;  ///< By the trace's clock.
  };
  /// A failure of the driver's, and the commands whose results it has cost.
  struct Spoiled {
    std::uint64_t first;
    std::uint64_t last;
    std::shared_ptr<Fault> fault;
  };

  /// A command of another queue that one of this queue's waits for. Drivers do not pass a failure on.
  struct Upstream {
    std::uint64_t position;
    std::weak_ptr<Queue> queue;
    std::uint64_t awaited;
  };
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
  /// The events that a command on this queue must wait for. It blocks for marks that must_hold_for().
  std::vector<cl::Event> events_for(std::span<const Mark> after);
  void work_off_held();
  /// Gives how it failed, or null.
  std::shared_ptr<Fault> try_held(const Held& held);
  void run_held(const Held& held);
  /// Whether every failure has been reported, by this queue or by another that took it over.
  [[nodiscard]] bool all_reported() const;
  /// Takes over the failures of what the commands up to there waited for, and waits for that if need be.
  void vet(std::uint64_t position);
  std::vector<std::exception_ptr> take_unreported(std::uint64_t position);

  // These need the mutex.
  void issue(std::uint64_t position, std::string_view label, const std::vector<cl::Event>& after,
             FunctionRef<void(const Placement&)> enqueue, Stopwatch* stopwatch, bool first_launch);
  void wait_until_issued(Lock& lock, std::uint64_t position);
  Held& hold(const Command& command);
  void start_worker();
  const Milestone* milestone_from(std::uint64_t position);
  /// The host has just waited for the commands up to `awaited`.
  void retire_finished(std::uint64_t awaited = 0);
  void account_for(const Milestone& milestone);
  void retire_now_and_then();
  /// One of the commands from `first` to `position` has failed.
  void note_failure(std::uint64_t first, std::uint64_t position, std::shared_ptr<Fault> fault);
  void note_upstream(std::uint64_t position, std::span<const Mark> after);
  Event submit_after(std::span<const Mark> after, const Command& command);
  void settle(Lock& lock, std::uint64_t position);

  static constexpr int eager_run = 32;
  static constexpr std::uint64_t pace = 1024;  ///< At least every command of this many has an event.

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
  std::condition_variable progress_;    ///< Of held commands.
  int eager_ = eager_run;               ///< How many more commands get an event of their own.
  std::uint64_t wake_at_ = UINT64_MAX;  ///< The first position that anyone is waiting there for.
  bool working_ = false;
  std::uint64_t drained_at_ = UINT64_MAX;
  double busy_seconds_ = 0;
  double traced_until_ = 0;
  std::deque<Milestone> milestones_;
  std::size_t retire_at_ = 64;
  std::deque<Held> held_;
  std::vector<Mark> deferred_waits_;
  std::deque<Upstream> upstream_;
  std::uint64_t vetted_ = 0;  ///< How many of those have gone.

  mutable std::mutex failures_mutex_;  ///< No other is taken while this is held.
  std::vector<Spoiled> spoiled_;
  std::map<std::uint64_t, std::shared_ptr<Fault>> thrown_;         ///< By position: the failures that spoil nothing.
  std::multimap<std::uint64_t, std::shared_ptr<Fault>> unpassed_;  ///< Those of both that no wait has gone over.
};

inline bool known_done(const Mark& mark) { return !mark.queue || mark.queue->known_done(mark.position); }
/// Throws only once all are complete.
void wait_for(std::span<const Mark> marks);

/// How many failures have cost results. It grows whenever spoiler() gains an answer.
[[nodiscard]] std::uint64_t spoilings();
void count_spoiling();

/// Adds a mark to a list that has at most one for each queue.
void add_mark(std::vector<Mark>& marks, const Mark& mark);

void wait_for_queues(DeviceState& device);
/// Queue::drain() for every queue.
void drain_queues();

/// Blocks until the queues' own threads have ended, as each does once its queue is drained.
void wait_for_stream_threads();

/// Says that the user has put commands on a queue, which may wait for events of the user's own.
void expect_foreign_commands();
[[nodiscard]] bool has_foreign_commands();

/// Whether a host function is running, a queue is parked, or there are foreign commands: any of these may be waiting
/// for the user's next step.
[[nodiscard]] bool work_may_wait_for_user();

/// Whether any queue holds commands back. A needless dependency between queues could then be a deadlock.
[[nodiscard]] bool any_queue_holds();

/// Inside a stream's host function, throws an ArgumentError which says that `action` cannot be done there.
void refuse_inside_host_function(std::string_view action);

/// This thread's innermost StreamScope, or null.
const StreamScope*& innermost_scope();

/// The queue of current_stream(device).
Queue& current_queue(DeviceState& device);

}  // namespace gridloom::detail
