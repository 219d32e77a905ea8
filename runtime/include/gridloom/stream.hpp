#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <gridloom/device.hpp>

namespace gridloom {

namespace detail {
class Queue;
struct Stopwatch;

/// A place in a queue: the command with this number, and all before it.
struct Mark {
  std::shared_ptr<Queue> queue;
  std::uint64_t position = 0;
};
}  // namespace detail

/// The completion of a command. It is a light token, free to drop; one made by the default constructor is complete.
class Event {
 public:
  Event() = default;
  explicit Event(detail::Mark mark, std::shared_ptr<const detail::Stopwatch> stopwatch = nullptr)
      : mark_(std::move(mark)), stopwatch_(std::move(stopwatch)) {}

  /// The completion of all of these, which may be of any devices. With more than one it has no times.
  explicit Event(std::vector<Event> parts);

  /// Blocks until the command has finished. Throws DeviceError if it failed.
  void wait() const;

  /// Whether the command has finished, without blocking.
  [[nodiscard]] bool done() const;

  /// Waits, and gives the time that the command ran on the device: 0 if there was nothing to run.
  /// Throws ArgumentError unless its stream has StreamOptions::timing.
  [[nodiscard]] double seconds() const;

  /// Waits, and gives the device time from the end of `earlier` to the end of this. Both need timing, on one device.
  [[nodiscard]] double seconds_since(const Event& earlier) const;

  /// For an event of several parts, the mark's queue is null.
  [[nodiscard]] const detail::Mark& mark() const { return mark_; }

 private:
  friend class Stream;

  detail::Mark mark_;
  std::shared_ptr<const detail::Stopwatch> stopwatch_;
  std::shared_ptr<const std::vector<Event>> parts_;
};

struct StreamOptions {
  bool timing = false;  ///< Lets events tell device time, for a microsecond or two a command.
};

/// A shared handle to a line of commands that run in order on one device. Streams run side by side, and a command
/// waits by itself for those of other streams that touch the same memory. Work outlives its stream's last handle.
class Stream {
 public:
  /// A new stream on current_device().
  Stream() : Stream(StreamOptions{}) {}
  explicit Stream(StreamOptions options);
  explicit Stream(const Device& device, StreamOptions options = {});
  explicit Stream(std::shared_ptr<detail::Queue> queue) : queue_(std::move(queue)) {}

  [[nodiscard]] Device device() const;

  /// An event for everything given to this stream so far. Like a launch, it waits if thousands of commands are
  /// unfinished.
  [[nodiscard]] Event record() const;

  /// Blocks until everything given to this stream so far has finished.
  void wait() const;

  /// Holds later commands back until `event`, which may be of any device. It never blocks.
  void wait(const Event& event) const;

  [[nodiscard]] const std::shared_ptr<detail::Queue>& queue() const { return queue_; }
  friend bool operator==(const Stream&, const Stream&) = default;

 private:
  std::shared_ptr<detail::Queue> queue_;
};

/// While it lives, this thread's work on the stream's device goes to that stream, and new arrays and programs go to
/// that device. Scopes nest.
class StreamScope {
 public:
  explicit StreamScope(Stream stream);
  ~StreamScope();
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

  [[nodiscard]] const Stream& stream() const { return stream_; }
  /// The scope around this one, or null.
  [[nodiscard]] const StreamScope* outer() const { return outer_; }

 private:
  Stream stream_;
  const StreamScope* outer_;
};

/// The device of this thread's innermost StreamScope, else default_device().
[[nodiscard]] Device current_device();

/// The stream of this thread's innermost StreamScope on `device`, else the device's default stream, which all threads
/// share.
[[nodiscard]] Stream current_stream(const Device& device = current_device());

}  // namespace gridloom
