#include <gridloom/shutdown.hpp>

#include "base/system.hpp"
#include "queue/capturing.hpp"
#include "queue/queue.hpp"
#include "record/recording.hpp"

namespace gridloom {

bool shutdown() {
  using namespace detail;
  // A forked child must not call the driver, even to release.
  if (driver_is_off_limits()) return false;
  refuse_inside_lambda("shut down");
  refuse_inside_host_function("shut down");
  refuse_wait_inside_capture();
  const std::vector<DeviceState*> states = DeviceState::all();
  for (DeviceState* device : states) wait_for_queues(*device);
  drain_queues();
  wait_for_stream_threads();
  close_unused_libraries();
  for (DeviceState* device : states) device->release_parts();
  Queue::forget_finished();
  bool all_closed = true;
  for (DeviceState* device : states) all_closed = device->close_if_unused() && all_closed;
  return all_closed;
}

}  // namespace gridloom
