#include "stream/interop.hpp"

#include <map>

#include <gridloom/error.hpp>
#include <gridloom/interop.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "memory/storage.hpp"
#include "queue/capturing.hpp"
#include "stream/submit.hpp"

namespace gridloom {
namespace detail {
namespace {

/// The devices and arrays whose OpenCL handles user code has seen. Adopting such a handle returns the existing object.
struct Shared {
  std::mutex mutex;
  std::vector<DeviceState*> devices;
  std::map<cl_mem, std::weak_ptr<Storage>> storages;
  std::size_t sweep_at = 0;  ///< The size at which expired `storages` are next removed.
};

void remember(const std::shared_ptr<Storage>& storage, Shared& shared) {
  shared.storages[storage->buffer().handle()] = storage;
  if (shared.storages.size() < shared.sweep_at) return;
  std::erase_if(shared.storages, [](const auto& known) { return known.second.expired(); });
  shared.sweep_at = 2 * shared.storages.size();
}

Mark foreign_work(DeviceState& device) { return current_queue(device).record().mark(); }

/// Throws DeviceError if its command failed.
void wait_for_foreign(const cl::Event& event) {
  const cl_int waited = event.wait();
  // Some drivers report a failure only in the event's status.
  if (const auto status = info<cl_int>(event, CL_EVENT_COMMAND_EXECUTION_STATUS, "query an event"); status < 0)
    throw DeviceError(formatted("An adopted event failed with {}", status_name(status)), status);
  check(waited, "wait for an adopted event");
}

}  // namespace

void remember(DeviceState& device) {
  auto& shared = immortal<Shared>();
  const std::scoped_lock lock(shared.mutex);
  std::erase(shared.devices, &device);
  shared.devices.push_back(&device);
}

void require_handle(const void* handle, std::string_view what) {
  refuse_after_fork();
  if (handle == nullptr) throw ArgumentError(formatted("adopt: the {} is null", what));
}

void require_context(const Device& device, cl_context context, std::string_view what) {
  if (context == device.state().context()()) return;
  throw ArgumentError(
      formatted("adopt: the {} is of another context than {}; adopt that context first", what, device.name()));
}

View adopt_buffer(const Device& device, cl_mem buffer, std::int64_t bytes) {
  require_handle(buffer, "buffer");
  const cl::Buffer handle(buffer, true);
  if (info<cl_mem_object_type>(handle, CL_MEM_TYPE, "query a buffer") != CL_MEM_OBJECT_BUFFER) {
    throw ArgumentError(
        "adopt: the memory object is an image or a pipe, not a buffer; copy its contents into an Array inside "
        "interop::enqueue");
  }
  require_context(device, info<cl_context>(handle, CL_MEM_CONTEXT, "query a buffer"), "buffer");
  const std::int64_t size = to_index(info<std::size_t>(handle, CL_MEM_SIZE, "query a buffer"));
  if (bytes > size)
    throw ArgumentError(formatted("adopt: the shape needs {} bytes, but the buffer has {}", bytes, size));

  auto& shared = immortal<Shared>();
  const std::scoped_lock lock(shared.mutex);
  if (const std::shared_ptr<Storage> storage = shared.storages[buffer].lock()) {
    if (bytes > storage->size())
      throw ArgumentError(
          formatted("adopt: the shape needs {} bytes, but the buffer's array has {}", bytes, storage->size()));
    return {storage, 0, bytes};
  }
  Block block;
  block.buffer = Buffer(handle, device.state().quirks);
  block.bytes = size;
  block.flags = info<cl_mem_flags>(handle, CL_MEM_FLAGS, "query a buffer");
  auto storage = std::make_shared<Storage>(device.state(), std::move(block), size, Storage::Origin::adopted);
  storage->expose(foreign_work);
  remember(storage, shared);
  return {std::move(storage), 0, bytes};
}

cl_mem expose_buffer(const View& view) {
  if (!view.storage) return nullptr;
  view.storage->expose(foreign_work);
  auto& shared = immortal<Shared>();
  const std::scoped_lock lock(shared.mutex);
  remember(view.storage, shared);
  return view.storage->buffer().handle();
}

}  // namespace detail

namespace interop {

namespace cl = detail::cl;

Device adopt(cl_context context, cl_device_id device) {
  detail::require_handle(context, "context");
  detail::require_handle(device, "device");
  auto& shared = detail::immortal<detail::Shared>();
  const std::scoped_lock lock(shared.mutex);
  for (detail::DeviceState* known : shared.devices) {
    if (known->handle() == device && known->has_context(context)) return Device(*known);
  }
  const cl::Context handle(context, true);
  const auto members = detail::info<std::vector<cl::Device>>(handle, CL_CONTEXT_DEVICES, "query a context");
  if (std::none_of(members.begin(), members.end(), [&](const cl::Device& member) { return member() == device; })) {
    throw ArgumentError("adopt: the device does not belong to the context");
  }
  detail::DeviceState& state = detail::DeviceState::create(detail::query_device(cl::Device(device, true)), handle);
  shared.devices.push_back(&state);
  return Device(state);
}

Stream adopt(cl_command_queue queue) {
  detail::require_handle(queue, "queue");
  const cl::CommandQueue handle(queue, true);
  const Device device = adopt(detail::info<cl_context>(handle, CL_QUEUE_CONTEXT, "query a queue"),
                              detail::info<cl_device_id>(handle, CL_QUEUE_DEVICE, "query a queue"));
  return Stream(detail::Queue::adopt(device.state(), handle));
}

// Drivers disagree on what a failed event does to the commands that wait for it, and cannot wait across contexts. So
// the host waits, as the only command of a new stream.
Event adopt(cl_event event) {
  if (event == nullptr) return {};
  detail::refuse_after_fork();
  detail::refuse_wait_inside_capture();
  const cl::Event handle(event, true);
  if (detail::info<cl_int>(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, "query an event") == CL_COMPLETE) {
    detail::wait_for_foreign(handle);
    return {};
  }
  const auto later = [&]() -> detail::Enqueue {
    return [handle](const detail::Placement& /*at*/) { detail::wait_for_foreign(handle); };
  };
  const StreamScope on{Stream()};
  return submit(current_device().state(), {}, {.label = "adopted event", .later = later, .on_host = true});
}

cl_context context(const Device& device) {
  detail::remember(device.state());
  return device.state().context()();
}

cl_device_id device_id(const Device& device) { return device.state().handle(); }

cl_command_queue queue(const Stream& stream) {
  detail::remember(stream.queue()->device());
  stream.queue()->share_with_foreign_code();
  return stream.queue()->handle();
}

cl_event retained_event(const Event& event) {
  const detail::Mark& mark = event.mark();
  if (!mark.queue) {
    event.wait();
    return nullptr;
  }
  cl::Event handle = mark.queue->event_for(mark.position);
  return std::exchange(handle(), nullptr);
}

Event enqueue(const std::vector<Use>& uses,
              const std::function<void(cl_command_queue, const std::vector<cl_mem>&)>& commands) {
  std::vector<detail::Use> tracked;
  std::vector<cl_mem> buffers;
  for (const Use& use : uses) {
    if (use.read_only && use.access != Access::read) {
      throw ArgumentError(formatted("enqueue: array {} is read-only, but is to be written", tracked.size() + 1));
    }
    tracked.push_back({&use.view, use.access != Access::read, use.access == Access::overwrite});
    buffers.push_back(use.view.storage ? use.view.storage->buffer().handle() : nullptr);
  }
  detail::DeviceState* device = common_device(tracked, "enqueue");
  detail::expect_foreign_commands();
  // Whatever `commands` has enqueued before it throws must still be tracked.
  std::exception_ptr failure;
  const auto now = [&](const detail::Placement& at) {
    detail::enqueue_marker({at.queue, at.waits, at.wait_list, nullptr});
    try {
      commands(at.queue, buffers);
    } catch (...) {
      failure = std::current_exception();
    }
    detail::enqueue_marker({at.queue, 0, nullptr, at.event});
  };
  Event event = submit(device != nullptr ? *device : current_device().state(), tracked, {.now = now});
  if (failure) std::rethrow_exception(failure);
  return event;
}

}  // namespace interop
}  // namespace gridloom
