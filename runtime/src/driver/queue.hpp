#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include <gridloom/stream.hpp>

#include "base/function_ref.hpp"
#include "driver/device_state.hpp"

namespace gridloom::detail {

/// The driver's record of when a command ran.
struct Stopwatch {
  cl::Event event;
};

/// Puts a command on the driver's queue, and stores its event through the second argument unless that is null.
using Enqueue = FunctionRef<void(cl_command_queue, cl_event*)>;

/// An in-order queue whose commands are numbered from 1. A number stands in for a driver's event, which costs about as
/// much as the launch itself, so events are made only where something is likely to wait for them.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  static std::shared_ptr<Queue> create(DeviceState& device, bool timing);
  /// The same Queue for the same handle.
  static std::shared_ptr<Queue> adopt(DeviceState& device, const cl::CommandQueue& handle);

  /// Runs a command after this queue's earlier ones and after `after`, which are marks of this device.
  Event submit(std::span<const Mark> after, Enqueue enqueue);

  /// An event for all commands so far, including any that others have put on the handle.
  Event record(std::span<const Mark> after = {});

  /// The event of the last command, without its times.
  [[nodiscard]] Event last_event() { return Event({shared_from_this(), last_}); }

  /// A driver's event that completes no earlier than `position`, sent on its way. Null if that is known to be done.
  cl::Event event_for(std::uint64_t position);

  /// Throws DeviceError if the command failed, or an earlier one whose failure has not been thrown yet.
  void wait(std::uint64_t position);
  [[nodiscard]] bool poll(std::uint64_t position);
  /// Whether a wait would neither block nor throw, judged without asking the driver.
  [[nodiscard]] bool known_done(std::uint64_t position) const { return position <= done_ && !has_failures_; }

  /// From here on, the handle may hold commands that have no number.
  void share_with_foreign_code() { foreign_ = true; }
  /// The position to wait for, to wait for everything.
  [[nodiscard]] std::uint64_t end() { return foreign_ ? record().mark().position : last_.load(); }

  [[nodiscard]] DeviceState& device() const { return device_; }
  [[nodiscard]] cl_command_queue handle() const { return handle_(); }
  [[nodiscard]] bool timing() const { return timing_; }

 private:
  struct Milestone {
    std::uint64_t position;
    cl::Event event;
  };
  struct Failure {
    std::uint64_t position;
    cl_int status;
    bool thrown;
  };

  Queue(DeviceState& device, cl::CommandQueue handle, bool timing)
      : device_(device), handle_(std::move(handle)), timing_(timing) {}
  static std::shared_ptr<Queue> enlist(DeviceState& device, const cl::CommandQueue& handle, bool timing);

  // These need the mutex.
  const Milestone* milestone_from(std::uint64_t position);
  void retire_finished();
  void throw_failure(std::uint64_t position);

  static constexpr int eager_run = 32;

  DeviceState& device_;
  cl::CommandQueue handle_;
  bool timing_;
  std::atomic<bool> foreign_ = false;
  std::atomic<bool> has_failures_ = false;
  std::atomic<std::uint64_t> last_ = 0;
  std::atomic<std::uint64_t> done_ = 0;

  std::mutex mutex_;
  int eager_ = eager_run;  ///< How many more commands get an event of their own.
  std::deque<Milestone> milestones_;
  std::vector<Failure> failures_;
};

inline bool known_done(const Mark& mark) { return !mark.queue || mark.queue->known_done(mark.position); }
void wait_for(std::span<const Mark> marks);

void wait_for_queues(DeviceState& device);

/// Whether the process has begun to exit, after which some drivers crash on a new command.
[[nodiscard]] bool exiting();

}  // namespace gridloom::detail
