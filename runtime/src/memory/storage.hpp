#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include <gridloom/detail/view.hpp>

#include "memory/block.hpp"

namespace gridloom::detail {

inline Interval range_of(const View& view) { return {view.offset, view.offset + view.bytes}; }

/// An allocation. It tracks where each byte's current value is: on the device, on the host, or both.
///
/// The host works on the mirror: a host copy, or on a CPU the memory itself. Bytes in `readable_` are up to date in the
/// mirror, and no command is writing them. Bytes in `owned_` are up to date only in the mirror, and no command is using
/// them at all.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  enum class Origin { pool, result, pinned, borrowed, borrowed_read_only, adopted, image };

  /// `borrowed` is the user's memory, which serves as the mirror.
  Storage(DeviceState& device, Block block, std::int64_t bytes, Origin origin, std::byte* borrowed = nullptr);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// Makes the shared handle to a borrowed or pinned Storage, whose destructor waits for the commands that use it. A
  /// stream thread must not wait, so if one drops the last handle, destruction is deferred to a chore. `ended` is
  /// called after destruction.
  static std::shared_ptr<Storage> share_host_memory(std::unique_ptr<Storage> storage, std::function<void()> ended = {});

  [[nodiscard]] DeviceState& device() const { return device_; }
  [[nodiscard]] std::int64_t size() const { return bytes_; }
  [[nodiscard]] const Buffer& buffer() const { return block_.buffer; }
  /// The memory itself, where the host can address it.
  [[nodiscard]] std::byte* host_address() const { return block_.host; }
  /// Whether the buffer is a page-locked staging area, which commands must reach through host_address().
  [[nodiscard]] bool pinned() const { return origin_ == Origin::pinned; }

  [[nodiscard]] cl_mem_flags flags() const { return block_.flags; }
  /// Throws ArgumentError if the flags forbid the host this access.
  void check_host_access(Access access) const;

  [[nodiscard]] bool borrowed() const { return origin_ == Origin::borrowed || origin_ == Origin::borrowed_read_only; }

  // For commands. The caller holds the mutex from before_command() until after_command().

  std::mutex& mutex() { return mutex_; }
  /// Uploads the host's changes to `range`, and adds to `after` the commands that this one must wait for. Throws
  /// DeviceError if it would read poisoned bytes.
  void before_command(Interval range, Access access, const Queue& queue, std::vector<Mark>& after);
  /// Adds the command to the hazards. Returns true if it conflicts with an open HostSpan: the caller must then unlock
  /// and call refresh_open_spans().
  [[nodiscard]] bool after_command(Interval range, Access access, const Mark& mark);
  /// Notes that this thread has parked a command on `range`. Until unpark(), its host accesses may have to wait for it.
  void park(Interval range, bool writes, const Mark& mark);
  void unpark(const Mark& mark);
  const Buffer& sub_buffer(Interval range) { return detail::sub_buffer(block_, range); }

  // For host access. These lock the mutex, and release it while they wait for commands.

  void refresh_open_spans();
  void read(Interval range, void* to);
  void write(Interval range, const void* from);
  /// As read() and write(), but they also mirror the neighbouring bytes of `view`, so that nearby accesses are cheap.
  void read_element(Interval view, Interval element, void* to);
  void write_element(Interval view, Interval element, const void* from);
  static std::shared_ptr<void> open(const View& view, Access access);

  /// Notes that foreign commands may now use the buffer. `foreign_work` returns a mark that follows all of them so far.
  void expose(Mark (*foreign_work)(DeviceState&));
  [[nodiscard]] bool exposed() {
    const Lock lock(mutex_);
    return foreign_work_ != nullptr;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct OpenSpan {
    Interval range;
    bool writes;
  };

  struct ParkedUse {
    Interval range;
    bool writes;
    Mark mark;
    std::thread::id thread;
  };

  /// Checks a host access and locks the mutex for it, after waiting for any parked commands that must precede it.
  Lock lock_for_host(Interval range, Access access);
  void wait_for_commands(Lock& lock, Interval range, bool writes);
  std::byte* acquire(Lock& lock, Interval range, Access access);
  /// The part of acquire() that follows the wait.
  std::byte* fetch(Interval range, Access access);
  void send_owned(Interval range);
  void stop_mirroring(Interval range);
  [[nodiscard]] bool is_open(Interval range, bool writes) const;
  [[nodiscard]] Interval window(Interval view, Interval element);

  // In storage_end.cpp.
  /// The commands that must be complete before this is destroyed.
  std::vector<Mark> last_uses();
  static void end_when_unused(Storage* storage, const std::function<void()>& ended);
  void take_back_from_device();
  void release();

  DeviceState& device_;
  ContextUser context_user_{device_};
  Block block_;
  std::int64_t bytes_;
  Origin origin_;

  std::mutex mutex_;
  std::byte* mirror_;
  std::shared_ptr<std::byte> own_mirror_;
  IntervalSet readable_;
  IntervalSet owned_;
  std::list<OpenSpan> open_spans_;
  std::list<ParkedUse> parked_;
  Mark (*foreign_work_)(DeviceState&) = nullptr;
};

/// A number with the same alignment as the view's start: its host address if it has one, else its offset.
inline std::int64_t address_of(const View& view) {
  if (!view.storage) return 0;
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(view.storage->host_address())) + view.offset;
}

}  // namespace gridloom::detail
