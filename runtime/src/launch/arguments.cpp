#include "launch/arguments.hpp"

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/scalar.hpp"
#include "base/text.hpp"
#include "launch/launch.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

/// Why an argument does not fit: what follows "got ..." in the message.
struct Mismatch {
  std::string advice;
};

std::string describe(const Type& type) {
  return type.scalar == Scalar::none ? formatted("a struct of {} bytes", type.size)
                                     : std::string(cpp_name(type.scalar));
}

std::string describe(const Argument& argument) {
  std::string type = describe(*argument.type);
  if (argument.kind == Argument::Kind::local) return formatted("Local<{}>", type);
  if (argument.view != nullptr) return formatted("Array<{}{}>", argument.read_only ? "const " : "", type);
  if (argument.type->scalar == Scalar::none) return type;
  return visit_scalar(argument.type->scalar, argument.value,
                      [&](auto value) { return formatted("the {} {}", type, value); });
}

std::string wanted_element(const DeviceType& type) {
  if (type.size == 0) return "T";
  return describe({type.lanes == 1 ? type.scalar : Scalar::none, type.size});
}

bool elements_fit(const DeviceType& wanted, const Type& given) {
  if (wanted.size == 0) return true;
  if (given.scalar == Scalar::none) {
    return given.size == wanted.size &&
           (wanted.scalar == Scalar::none || wanted.scalar == Scalar::f16 || wanted.lanes > 1);
  }
  if (wanted.lanes == 3) return false;
  return given.scalar == wanted.scalar || (given.scalar == Scalar::u16 && wanted.scalar == Scalar::f16) ||
         (given.scalar == Scalar::boolean && size_of(wanted.scalar) == 1);
}

void check_array(const Parameter& parameter, const Argument& argument, const Capabilities& device) {
  const DeviceType& type = parameter.type;
  if (argument.view == nullptr || !elements_fit(type, *argument.type)) {
    throw Mismatch{formatted("pass Array<{}>{}", wanted_element(type),
                             type.lanes == 3 ? ", as a 3-vector takes the room of 4" : "")};
  }
  if (argument.read_only && !parameter.is_const)
    throw Mismatch{"declare the parameter const, or pass an array that may be written"};
  const View& view = *argument.view;
  if (type.size > argument.type->size && view.bytes % type.size != 0) {
    throw Mismatch{formatted("its size must be a multiple of {} elements", type.lanes)};
  }
  if (view.bytes != 0 && (address_of(view) & (type.alignment - 1)) != 0) {
    throw Mismatch{formatted("it must start at a multiple of {} bytes", type.alignment)};
  }
  if (parameter.kind == Parameter::Kind::constant && view.bytes > device.constant_memory_bytes) {
    throw Mismatch{formatted("it holds {}, but constant memory holds {}; declare it global const",
                             byte_count(view.bytes), byte_count(device.constant_memory_bytes))};
  }
}

/// Checks a Local argument, and returns `used` plus its bytes.
std::int64_t check_local(const Parameter& parameter, const Argument& argument, std::int64_t used,
                         const Capabilities& device) {
  if (argument.kind != Argument::Kind::local || !elements_fit(parameter.type, *argument.type)) {
    throw Mismatch{formatted("pass Local<{}>{{count}}", wanted_element(parameter.type))};
  }
  if (argument.local_count < 0 || argument.local_count > (device.local_memory_bytes - used) / argument.type->size) {
    throw Mismatch{formatted("its count is {}, but the device's {} of local memory leave room for 0 to {}",
                             argument.local_count, byte_count(device.local_memory_bytes),
                             (device.local_memory_bytes - used) / argument.type->size)};
  }
  return used + argument.local_count * argument.type->size;
}

void check_count(const KernelState& kernel, bool has_space, std::size_t given) {
  const Signature& signature = kernel.signature;
  if (has_space != signature.takes_space()) {
    throw ArgumentError(formatted("{}: {}", kernel.where,
                                  has_space
                                      ? "its first parameter is not a loom_space; add one, or launch it with a Grid"
                                      : "its first parameter is a loom_space; launch it with a Space, not a Grid"));
  }
  const std::size_t wanted = signature.parameters.size() - (has_space ? 1 : 0);
  if (given != wanted) {
    throw ArgumentError(formatted("{}: takes {} argument{}{}, but got {}. It is {}", kernel.where, wanted,
                                  wanted == 1 ? "" : "s", has_space ? " after the space" : "", given,
                                  to_string(signature)));
  }
  if (kernel.own_local_bytes > kernel.device.capabilities.local_memory_bytes) {
    throw ArgumentError(formatted("{}: it declares {} of local memory, but {} has {}", kernel.where,
                                  byte_count(kernel.own_local_bytes), kernel.device.name,
                                  byte_count(kernel.device.capabilities.local_memory_bytes)));
  }
}

/// Whether the array can be passed neither as its buffer nor as a sub-buffer, so that the kernel needs an offset
/// parameter.
bool needs_offset(const Argument& array, const DeviceState& device) {
  const std::int64_t offset = array.view->offset;
  if (array.origin != nullptr && *array.origin != offset) return true;
  if (array.view->bytes == 0 || offset == 0) return false;
  return device.quirks.sub_buffers_race || (offset & (device.base_alignment - 1)) != 0;
}

}  // namespace

CheckedArguments::CheckedArguments(const KernelState& kernel, const DeviceSpace* space,
                                   std::span<const Argument> given) {
  check_count(kernel, space != nullptr, given.size());
  const Capabilities& device = kernel.device.capabilities;
  list_.reserve(given.size() + 1);
  if (space != nullptr) list_.push_back(space_argument(*space));
  std::int64_t local_bytes = kernel.own_local_bytes;
  for (const Argument& argument : given) {
    const Parameter& parameter = kernel.signature.parameters[list_.size()];
    try {
      if (parameter.kind == Parameter::Kind::opaque) throw Mismatch{"gridloom passes no images or samplers"};
      if (parameter.kind == Parameter::Kind::value) {
        add_value(parameter, argument);
        continue;
      }
      if (parameter.kind == Parameter::Kind::local) {
        local_bytes = check_local(parameter, argument, local_bytes, device);
      } else {
        check_array(parameter, argument, device);
        with_offsets_ = with_offsets_ || needs_offset(argument, kernel.device);
      }
      list_.push_back(argument);
    } catch (const Mismatch& mismatch) {
      throw ArgumentError(formatted("{}, argument {} ({}): got {}; {}", kernel.where, &argument - given.data() + 1,
                                    to_string(parameter), describe(argument), mismatch.advice));
    }
  }
  if (!kernel.device.quirks.shares_buffers && writes_through_two_buffers(kernel.signature)) with_offsets_ = true;
  if (!with_offsets_) return;
  copy_large_constants(kernel.signature);
  append_offsets();
}

// OpenCL leaves it undefined to write while using both a buffer and its sub-buffer, or two sub-buffers that overlap.
bool CheckedArguments::writes_through_two_buffers(const Signature& signature) const {
  for (std::size_t k = 0; k < list_.size(); ++k) {
    const View* slice = list_[k].view;
    const Parameter& parameter = signature.parameters[k];
    if (slice == nullptr || slice->bytes == 0 || (slice->offset == 0 && takes_whole(parameter, *slice->storage)))
      continue;
    for (std::size_t other = 0; other < list_.size(); ++other) {
      const View* view = list_[other].view;
      if (other != k && view != nullptr && view->storage == slice->storage &&
          !(parameter.is_const && signature.parameters[other].is_const) &&
          (view->offset == 0 || overlap(*view, *slice)))
        return true;
    }
  }
  return false;
}

// With offsets, a parameter receives the whole allocation. If that is too large for `constant` memory, copy the slice
// out.
void CheckedArguments::copy_large_constants(const Signature& signature) {
  for (std::size_t k = 0; k < list_.size(); ++k) {
    Argument& argument = list_[k];
    const View* slice = argument.view;
    if (slice == nullptr || slice->bytes == 0 || takes_whole(signature.parameters[k], *slice->storage)) continue;
    const Copied& copied =
        copied_.emplace_back(Copied{allocate(device_of(*slice), slice->bytes, Contents::uninitialized),
                                    argument.origin != nullptr ? *argument.origin - slice->offset : 0});
    copy(*slice, copied.view);
    argument.view = &copied.view;
    argument.origin = &copied.origin;
  }
}

void CheckedArguments::add_value(const Parameter& parameter, const Argument& argument) {
  const DeviceType& wanted = parameter.type;
  const Type& given = *argument.type;
  const bool numeric = wanted.scalar != Scalar::none && wanted.scalar != Scalar::f16 && wanted.lanes == 1;
  if (argument.kind != Argument::Kind::value ||
      (numeric ? given.scalar == Scalar::none
               : wanted.size != 0 && (given.size != wanted.size || !elements_fit(wanted, given)))) {
    throw Mismatch{formatted("pass {}{}", numeric ? "one " : "", wanted_element(wanted))};
  }
  if (!numeric || given.scalar == wanted.scalar) return list_.push_back(argument);

  converted_.reserve(list_.capacity());  // The list points into it.
  Converted& converted = converted_.emplace_back(Converted{{wanted.scalar, wanted.size}, 0});
  if (!convert_keeping_value(given.scalar, argument.value, wanted.scalar, &converted.bits)) {
    throw Mismatch{is_float(given.scalar) && !is_float(wanted.scalar)
                       ? "pass an integer"
                       : formatted("{} cannot hold that value", cpp_name(wanted.scalar))};
  }
  list_.push_back({.type = &converted.type, .value = &converted.bits});
}

void CheckedArguments::append_offsets() {
  for (std::size_t k = 0, count = list_.size(); k < count; ++k) {
    if (list_[k].view == nullptr) continue;
    list_[k].kind = Argument::Kind::whole_array;
    list_.push_back(value_argument(list_[k].origin != nullptr ? *list_[k].origin : list_[k].view->offset));
  }
}

}  // namespace gridloom::detail
