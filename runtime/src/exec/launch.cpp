#include "exec/launch.hpp"

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

/// Sets a kernel's parameters in turn, but not those that already hold the value.
class Binder {
 public:
  /// `buffers`, unless it is null, gets a handle to each buffer.
  Binder(const KernelState& kernel, cl_kernel handle, std::span<KernelState::Held> held, std::vector<Buffer>* buffers)
      : kernel_(kernel), handle_(handle), held_(held), buffers_(buffers) {}

  void value(const void* bytes, std::size_t size) {
    const std::string_view wanted(static_cast<const char*>(bytes), size);
    KernelState::Held& held = held_[next_];
    if (held.bytes != wanted) {
      held.bytes.clear();
      set(size, bytes);
      held.bytes = wanted;
    }
    ++next_;
  }

  /// Null for an array of no elements.
  void buffer(const Buffer* buffer) {
    KernelState::Held& held = held_[next_];
    if (buffer != nullptr && buffers_ != nullptr) buffers_->push_back(*buffer);
    if (buffer == nullptr || held.buffer_id != buffer->id) {
      held.buffer_id = 0;
      cl_mem handle = buffer != nullptr ? buffer->handle() : nullptr;
      set(sizeof(cl_mem), &handle);
      held.buffer_id = buffer != nullptr ? buffer->id : 0;
    }
    ++next_;
  }

  /// Whether the next parameter can be given this allocation. A driver holds a whole buffer to the limit of `constant`.
  [[nodiscard]] bool takes_whole(const Storage& storage) const {
    return kernel_.signature.parameters[next_].kind != Parameter::Kind::constant ||
           storage.size() <= kernel_.device.capabilities.constant_memory_bytes;
  }

  void local(std::int64_t bytes) {
    set(to_size(bytes), nullptr);
    ++next_;
  }

 private:
  void set(std::size_t size, const void* value) const {
    const cl_int status = clSetKernelArg(handle_, next_, size, value);
    if (status != CL_SUCCESS) {
      throw_status(status, formatted("pass {} to {}", to_string(kernel_.signature.parameters[next_]), kernel_.where));
    }
  }

  const KernelState& kernel_;
  cl_kernel handle_;
  std::span<KernelState::Held> held_;
  std::vector<Buffer>* buffers_;
  cl_uint next_ = 0;
};

void bind_arguments(Binder binder, std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    const View* view = argument.view;
    switch (argument.kind) {
      case Argument::Kind::value: binder.value(argument.value, to_size(argument.type->size)); break;
      case Argument::Kind::local:
        binder.local(std::max<std::int64_t>(1, argument.local_count) * argument.type->size);
        break;
      case Argument::Kind::array:
        binder.buffer(view->bytes == 0 ? nullptr
                      : view->offset == 0 && binder.takes_whole(*view->storage)
                          ? &view->storage->buffer()
                          : &view->storage->sub_buffer(range_of(*view)));
        break;
      case Argument::Kind::whole_array:
      case Argument::Kind::array_and_offset:
        binder.buffer(view->bytes == 0 ? nullptr : &view->storage->buffer());
        if (argument.kind == Argument::Kind::array_and_offset) binder.value(&view->offset, sizeof(view->offset));
        break;
    }
  }
}

std::array<std::size_t, 3> sizes(const Shape& shape) {
  return {to_size(shape[0]), to_size(shape[1]), to_size(shape[2])};
}

void enqueue_kernel(cl_kernel kernel, const Grid& grid, std::string_view where, const Placement& at) {
  const cl_int status = clEnqueueNDRangeKernel(
      at.queue, kernel, static_cast<cl_uint>(grid.global.rank()),
      grid.offset.rank() != 0 ? sizes(grid.offset).data() : nullptr, sizes(grid.global).data(),
      grid.local.rank() != 0 ? sizes(grid.local).data() : nullptr, at.waits, at.wait_list, at.event);
  if (status != CL_SUCCESS) {
    throw_status(status, formatted("launch {} with {} work-items in groups of {}", where, to_string(grid.global),
                                   to_string(grid.local)));
  }
}

/// A launch that is held back gets a kernel object of its own, which keeps its arguments.
Enqueue held_launch(const KernelState& kernel, const Grid& grid, std::span<const Argument> arguments) {
  const cl::Kernel handle = kernel.new_handle();
  std::vector<KernelState::Held> held(kernel.held.size());
  std::vector<Buffer> buffers;
  bind_arguments({kernel, handle(), held, &buffers}, arguments);
  return
      [handle, grid, buffers, where = kernel.where](const Placement& at) { enqueue_kernel(handle(), grid, where, at); };
}

}  // namespace

DeviceState& device_for(std::span<const Argument> arguments, std::string_view where) {
  const View* first = nullptr;
  for (const Argument& argument : arguments) {
    if (argument.view == nullptr || !argument.view->storage) continue;
    if (first == nullptr) first = argument.view;
    common_device(std::array{Use{first, false}, Use{argument.view, false}}, where);
  }
  return first != nullptr ? first->storage->device() : current_device().state();
}

Event launch(KernelState& kernel, const Grid& grid, std::span<const Argument> arguments) {
  const int rank = grid.global.rank();
  for (int d = 0; d < rank; ++d) {
    if (grid.global[d] == 0) return {};
  }
  if (const Capabilities& has = kernel.device.capabilities;
      kernel.own_local_bytes > has.local_memory_bytes || grid.local.size() > has.max_group_size) {
    throw DeviceError(formatted("{} needs {} bytes of local memory and groups of {}, which {} does not have",
                                kernel.where, kernel.own_local_bytes, to_string(grid.local), kernel.device.name));
  }
  std::vector<Use> uses;
  uses.reserve(arguments.size());
  std::size_t parameter = 0;
  for (const Argument& argument : arguments) {
    if (argument.view != nullptr)
      uses.push_back({argument.view, !kernel.signature.parameters[parameter].is_const, argument.overwrites});
    parameter += argument.kind == Argument::Kind::array_and_offset ? 2 : 1;
  }
  const auto now = [&](const Placement& at) {
    const std::scoped_lock lock(kernel.mutex);
    bind_arguments({kernel, kernel.handle(), kernel.held, nullptr}, arguments);
    enqueue_kernel(kernel.handle(), grid, kernel.where, at);
  };
  const auto later = [&] { return held_launch(kernel, grid, arguments); };
  const bool first = !kernel.launched && !kernel.launched.exchange(true);
  return submit(kernel.device, uses, {.label = kernel.where, .now = now, .later = later, .watched = first});
}

LoopPlan plan_launch(const KernelState& kernel, const Space& space) {
  LoopPlan plan =
      plan_loop(space, kernel.traversal, kernel.device.capabilities, kernel.limits, tuning(Device(kernel.device)).loop);
  // Each point takes up to eight iterations.
  if (const std::int64_t limit = kernel.device.quirks.loop_limit / 8;
      limit != 0 && space.size() / std::max<std::int64_t>(1, plan.grid.global.size()) > limit) {
    throw DeviceError(formatted("{}: {} runs at most {} points in a work-item; ask for more groups", kernel.where,
                                kernel.device.name, limit));
  }
  return plan;
}

std::int64_t address_of(const View& view) {
  if (!view.storage) return 0;
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(view.storage->host_address())) + view.offset;
}

}  // namespace gridloom::detail
