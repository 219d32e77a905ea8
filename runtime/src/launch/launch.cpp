#include "launch/launch.hpp"

#include <variant>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "launch/samplers.hpp"
#include "memory/storage.hpp"
#include "record/recording.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

/// Sets a kernel's arguments in order, skipping those that are unchanged. The caller holds the kernel's mutex.
class Binder {
 public:
  explicit Binder(KernelState& kernel) : kernel_(kernel) {}

  void value(std::string_view bytes) {
    KernelState::Held& held = kernel_.held[next_];
    if (held.bytes != bytes) {
      held.bytes.clear();
      set(bytes.size(), bytes.data());
      held.bytes = bytes;
    }
    ++next_;
  }

  /// Null for a null pointer, or an array of no elements.
  void buffer(const Buffer* buffer) {
    KernelState::Held& held = kernel_.held[next_];
    if (buffer == nullptr || held.buffer_id != buffer->id) {
      held.buffer_id = 0;
      cl_mem handle = buffer != nullptr ? buffer->handle() : nullptr;
      set(sizeof(cl_mem), &handle);
      held.buffer_id = buffer != nullptr ? buffer->id : 0;
    }
    ++next_;
  }

  void local(std::size_t bytes) {
    set(bytes, nullptr);
    ++next_;
  }

  void sampler(const cl::Sampler& sampler) {
    set(sizeof(cl_sampler), &sampler());
    ++next_;
  }

 private:
  void set(std::size_t size, const void* value) const {
    const cl_int status = clSetKernelArg(kernel_.handle(), next_, size, value);
    if (status != CL_SUCCESS) {
      throw_status(status, formatted("pass {} to {}", to_string(kernel_.signature.parameters[next_]), kernel_.where));
    }
  }

  KernelState& kernel_;
  cl_uint next_ = 0;
};

/// Has Binder's interface, but stores the arguments for a held launch to set later.
class SavedArguments {
 public:
  explicit SavedArguments(std::size_t count) { saved_.reserve(count); }

  void value(std::string_view bytes) { saved_.emplace_back(std::string(bytes)); }
  void buffer(const Buffer* buffer) { saved_.emplace_back(buffer != nullptr ? *buffer : Buffer()); }
  void local(std::size_t bytes) { saved_.emplace_back(bytes); }
  void sampler(const cl::Sampler& sampler) { saved_.emplace_back(sampler); }

  void give_to(Binder binder) const {
    for (const auto& each : saved_) {
      if (const auto* bytes = std::get_if<std::string>(&each)) {
        binder.value(*bytes);
      } else if (const auto* memory = std::get_if<Buffer>(&each)) {
        binder.buffer(memory->id != 0 ? memory : nullptr);
      } else if (const auto* sampler = std::get_if<cl::Sampler>(&each)) {
        binder.sampler(*sampler);
      } else {
        binder.local(std::get<std::size_t>(each));
      }
    }
  }

 private:
  std::vector<std::variant<std::string, Buffer, cl::Sampler, std::size_t>> saved_;
};

/// An array's or an image's memory, else null.
const View* touched_memory(const Argument& argument) {
  return argument.image != nullptr ? &argument.image->pixels : argument.view;
}

/// OpenCL leaves a kernel's access undefined if the memory's flags forbid it.
void check_flags(const KernelState& kernel, const KernelParameter& parameter, const View& view) {
  if (!view.storage || (view.storage->flags() & (parameter.is_const ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)) == 0)
    return;
  throw ArgumentError(formatted("{} ({}): {}", kernel.where, to_string(parameter),
                                parameter.is_const
                                    ? "it reads an array whose buffer was made with CL_MEM_WRITE_ONLY; pass a clone()"
                                    : "it may write an array whose buffer was made with CL_MEM_READ_ONLY; pass a "
                                      "clone(), or declare the parameter const"));
}

const Buffer* buffer_of(const Argument& array, const KernelParameter& parameter) {
  if (array.kind == Argument::Kind::null) return nullptr;
  const View& view = *touched_memory(array);
  if (view.bytes == 0) return nullptr;
  const bool whole = array.kind != Argument::Kind::array || (view.offset == 0 && takes_whole(parameter, *view.storage));
  return whole ? &view.storage->buffer() : &view.storage->sub_buffer(range_of(view));
}

template <class Taker>
requires std::same_as<Taker, Binder> || std::same_as<Taker, SavedArguments>
void pass_arguments(const KernelState& kernel, std::span<const Argument> arguments, Taker& taker) {
  const KernelParameter* parameter = kernel.signature.parameters.data();
  for (const Argument& argument : arguments) {
    if (argument.kind == Argument::Kind::value) {
      const bool is_whole_space = argument.type == &space_type && kernel.has_outer_loops;
      taker.value({static_cast<const char*>(argument.value),
                   is_whole_space ? sizeof(DeviceSpace) : to_size(argument.type->size)});
    } else if (argument.kind == Argument::Kind::local) {
      taker.local(to_size(std::max<std::int64_t>(1, argument.local_count) * argument.type->size));
    } else if (argument.kind == Argument::Kind::sampler) {
      taker.sampler(sampler_for(kernel.device, *static_cast<const Sampler*>(argument.value)));
    } else {
      taker.buffer(buffer_of(argument, *parameter));
    }
    if (argument.kind == Argument::Kind::array_and_offset) {
      taker.value({reinterpret_cast<const char*>(&argument.view->offset), sizeof(argument.view->offset)});
      ++parameter;
    }
    ++parameter;
  }
}

std::array<std::size_t, 3> sizes(const Shape& shape) {
  return {to_size(shape[0]), to_size(shape[1]), to_size(shape[2])};
}

void enqueue_kernel(const KernelState& kernel, const Grid& grid, const Placement& at) {
  const cl_int status = clEnqueueNDRangeKernel(
      at.queue, kernel.handle(), static_cast<cl_uint>(grid.global.rank()),
      grid.offset.rank() != 0 ? sizes(grid.offset).data() : nullptr, sizes(grid.global).data(),
      grid.local.rank() != 0 ? sizes(grid.local).data() : nullptr, at.waits, at.wait_list, at.event);
  if (status != CL_SUCCESS) {
    throw_status(status, formatted("launch {} with {} work-items in groups of {}", kernel.where, to_string(grid.global),
                                   to_string(grid.local)));
  }
}

Enqueue held_launch(KernelState& kernel, const Grid& grid, std::span<const Argument> arguments) {
  SavedArguments saved(kernel.held.size());
  pass_arguments(kernel, arguments, saved);
  return [shared = kernel.shared_from_this(), grid, saved = std::move(saved)](const Placement& at) {
    const std::scoped_lock lock(shared->mutex);
    saved.give_to(Binder(*shared));
    enqueue_kernel(*shared, grid, at);
  };
}

}  // namespace

bool takes_whole(const KernelParameter& parameter, const Storage& storage) {
  return parameter.kind != KernelParameter::Kind::constant ||
         storage.size() <= storage.device().capabilities.constant_memory_bytes;
}

DeviceState& device_for(std::span<const Argument> arguments, std::string_view where) {
  refuse_after_fork();
  const View* first = nullptr;
  for (const Argument& argument : arguments) {
    const View* view = touched_memory(argument);
    if (view == nullptr || !view->storage) continue;
    if (first == nullptr) first = view;
    common_device(std::array{Use{first, false}, Use{view, false}}, where);
  }
  return first != nullptr ? first->storage->device() : current_device().state();
}

Event launch(KernelState& kernel, const Grid& grid, std::span<const Argument> arguments) {
  const int rank = grid.global.rank();
  for (int d = 0; d < rank; ++d) {
    if (grid.global[d] == 0) return {};
  }
  if (const Capabilities& has = kernel.device.capabilities;
      kernel.own_local_bytes > std::max(has.local_memory_bytes, kernel.device.quirks.declarable_local_bytes) ||
      grid.local.size() > std::max(has.max_group_size, kernel.device.quirks.requirable_group_size)) {
    throw DeviceError(formatted("{} needs {} bytes of local memory and groups of {}, which {} does not have",
                                kernel.where, kernel.own_local_bytes, to_string(grid.local), kernel.device.name));
  }
  std::vector<Use> uses;
  uses.reserve(arguments.size());
  std::size_t parameter = 0;
  for (const Argument& argument : arguments) {
    if (const View* view = touched_memory(argument)) {
      check_flags(kernel, kernel.signature.parameters[parameter], *view);
      uses.push_back({view, !kernel.signature.parameters[parameter].is_const, argument.overwrites});
    }
    // The device's mutex, which creating a sampler may take, comes before the queue's.
    if (argument.kind == Argument::Kind::sampler)
      sampler_for(kernel.device, *static_cast<const Sampler*>(argument.value));
    parameter += argument.kind == Argument::Kind::array_and_offset ? 2 : 1;
  }
  if (active_capture != nullptr) {
    refuse_inside_lambda("launch, fill or copy; do that before it");
    active_capture->add_launch(kernel, grid, arguments, uses);
    return {};
  }
  const auto now = [&](const Placement& at) {
    const std::scoped_lock lock(kernel.mutex);
    Binder binder(kernel);
    pass_arguments(kernel, arguments, binder);
    enqueue_kernel(kernel, grid, at);
  };
  const auto later = [&] { return held_launch(kernel, grid, arguments); };
  const bool first = !kernel.launched && !kernel.launched.exchange(true);
  return submit(kernel.device, uses, {.label = kernel.where, .now = now, .later = later, .first_launch = first});
}

LoopPlan plan_launch(const KernelState& kernel, const Space& space) {
  LoopPlan plan =
      plan_loop(space, kernel.traversal, kernel.device.capabilities, kernel.limits, tuning(Device(kernel.device)).loop);
  // Allow eight loop iterations for each point.
  if (const std::int64_t limit = kernel.device.quirks.loop_limit / 8;
      limit != 0 && space.size() / std::max<std::int64_t>(1, plan.grid.global.size()) > limit) {
    throw DeviceError(formatted("{}: {} runs at most {} points in a work-item; ask for more groups", kernel.where,
                                kernel.device.name, limit));
  }
  return plan;
}

LoopPlan plan_runs(const KernelState& kernel, const Space& space) {
  LoopPlan plan = plan_launch(kernel, space);
  if (space.group_size() == 0 && space.group_count() == 0)
    plan.grid.global[0] = with_spare_item(plan.grid.global[0], kernel.device.capabilities);
  return plan;
}

}  // namespace gridloom::detail
