#include <algorithm>
#include <functional>

#include <gridloom/error.hpp>
#include <gridloom/stream.hpp>

#include "queue/capturing.hpp"
#include "queue/chores.hpp"
#include "queue/parking.hpp"

namespace gridloom {
namespace {

using detail::innermost_scope;

struct DefaultQueue {
  explicit DefaultQueue(detail::DeviceState& device) : queue(detail::Queue::create(device, false)) {}

  std::shared_ptr<detail::Queue> queue;
};

std::int64_t nanoseconds(const std::shared_ptr<const detail::Stopwatch>& stopwatch, cl_profiling_info moment) {
  if (!stopwatch) throw ArgumentError("This event has no times: use a Stream made with StreamOptions{.timing = true}");
  if (stopwatch->event() == nullptr)
    throw ArgumentError("This event has no times: it is of a host function; use record()");
  cl_ulong time = 0;
  detail::check(stopwatch->event.getProfilingInfo(moment, &time), "read an event's time");
  return static_cast<std::int64_t>(time);
}

}  // namespace

detail::Queue& detail::current_queue(DeviceState& device) {
  for (const StreamScope* scope = innermost_scope(); scope != nullptr; scope = scope->outer()) {
    if (&scope->stream().queue()->device() == &device) return *scope->stream().queue();
  }
  return *device.part<DefaultQueue>().queue;
}

void Device::wait() const {
  detail::refuse_wait_inside_capture();
  detail::wait_for_queues(*state_);
}

Event::Event(std::vector<Event> parts) {
  if (parts.size() == 1) *this = std::move(parts[0]);
  if (parts.size() > 1) parts_ = std::make_shared<const std::vector<Event>>(std::move(parts));
}

void Event::wait() const {
  detail::refuse_wait_inside_capture();
  if (parts_) std::for_each(parts_->begin(), parts_->end(), std::mem_fn(&Event::wait));
  if (mark_.queue) mark_.queue->wait_for_command(mark_.position);
}

bool Event::done() const {
  detail::refuse_wait_inside_capture();
  if (parts_) return std::all_of(parts_->begin(), parts_->end(), std::mem_fn(&Event::done));
  if (mark_.queue && !mark_.queue->poll(mark_.position)) return false;
  detail::run_due_chores();
  return true;
}

double Event::seconds() const {
  detail::refuse_wait_inside_capture();
  if (!mark_.queue && !parts_) return 0;
  if (mark_.queue) mark_.queue->device().warn_of_defects();
  wait();
  return 1e-9 * static_cast<double>(nanoseconds(stopwatch_, CL_PROFILING_COMMAND_END) -
                                    nanoseconds(stopwatch_, CL_PROFILING_COMMAND_START));
}

double Event::seconds_since(const Event& earlier) const {
  if (mark_.queue && earlier.mark_.queue && &mark_.queue->device() != &earlier.mark_.queue->device()) {
    throw ArgumentError("seconds_since: the events are on two devices, whose clocks differ");
  }
  wait();
  earlier.wait();
  return 1e-9 * static_cast<double>(nanoseconds(stopwatch_, CL_PROFILING_COMMAND_END) -
                                    nanoseconds(earlier.stopwatch_, CL_PROFILING_COMMAND_END));
}

Stream::Stream(StreamOptions options) : Stream(current_device(), options) {}
Stream::Stream(const Device& device, StreamOptions options)
    : queue_(detail::Queue::create(device.state(), options.timing)) {}

Device Stream::device() const { return Device(queue_->device()); }
Event Stream::record() const {
  detail::refuse_wait_inside_capture();
  detail::refuse_inside_host_function("record an event");
  detail::pass_gate();
  queue_->keep_pace();
  return queue_->record();
}
void Stream::wait() const {
  detail::refuse_wait_inside_capture();
  queue_->wait(queue_->end());
}

void Stream::wait(const Event& event) const {
  detail::refuse_wait_inside_capture();
  detail::refuse_inside_host_function("wait");
  detail::refuse_after_fork();
  if (event.parts_) std::for_each(event.parts_->begin(), event.parts_->end(), [&](const Event& part) { wait(part); });
  if (!known_done(event.mark())) wait_when_known(*queue_, [mark = event.mark()] { return mark; });
}

StreamScope::StreamScope(Stream stream) : stream_(std::move(stream)), outer_(std::exchange(innermost_scope(), this)) {}
StreamScope::~StreamScope() { innermost_scope() = outer_; }

Device current_device() {
  return innermost_scope() != nullptr ? innermost_scope()->stream().device() : default_device();
}
Stream current_stream(const Device& device) { return Stream(detail::current_queue(device.state()).shared_from_this()); }

}  // namespace gridloom
