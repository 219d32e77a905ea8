#include "launch/arguments.hpp"

#include <gridloom/error.hpp>
#include <gridloom/image.hpp>

#include "base/format.hpp"
#include "base/scalar.hpp"
#include "base/text.hpp"
#include "base/type_name.hpp"
#include "launch/launch.hpp"
#include "memory/storage.hpp"
#include "queue/capturing.hpp"

namespace gridloom::detail {
namespace {

/// Why an argument does not fit: what follows "got ..." in the message.
struct Mismatch {
  std::string advice;
};

bool is_one_number(const Type& type) { return type.scalar != Scalar::none && type.lanes == 1; }

std::string describe(const Argument& argument) {
  if (argument.kind == Argument::Kind::null) return "nullptr";
  if (argument.kind == Argument::Kind::sampler) return "a Sampler";
  if (const ImageState* image = argument.image) {
    return image->pixels.storage ? formatted("an Image<{}> of {}", image->shape.rank(), to_string(image->format))
                                 : "an empty Image";
  }
  std::string type = type_name(*argument.type);
  if (argument.kind == Argument::Kind::local) return formatted("Local<{}>", type);
  if (argument.view != nullptr) return formatted("Array<{}{}>", argument.read_only ? "const " : "", type);
  if (!is_one_number(*argument.type) || is_short_float(argument.type->scalar)) return type;
  return visit_scalar(argument.type->scalar, argument.value,
                      [&](auto value) { return formatted("the {} {}", type, value); });
}

std::string wanted_element(const DeviceType& type) {
  return type.size == 0 ? "T" : type_name({type.scalar, type.size, type.lanes});
}

bool elements_fit(const DeviceType& wanted, const Type& given) {
  if (wanted.size == 0) return true;
  if (given.scalar == Scalar::none) {
    return given.size == wanted.size &&
           (wanted.scalar == Scalar::none || wanted.scalar == Scalar::f16 || wanted.lanes > 1);
  }
  if (given.lanes > 1) {
    // Sizes are compared rather than lanes, because cl_float3 is cl_float4.
    if (given.size != wanted.size) return false;
    if (wanted.scalar == Scalar::none) return true;
  } else if (wanted.lanes == 3) {
    return false;
  }
  return given.scalar == wanted.scalar || (given.scalar == Scalar::u16 && wanted.scalar == Scalar::f16) ||
         (is_short_float(given.scalar) && wanted.scalar == Scalar::u16) ||
         (given.scalar == Scalar::boolean && size_of(wanted.scalar) == 1);
}

void check_sampler(const Argument& argument) {
  if (argument.kind != Argument::Kind::sampler) throw Mismatch{"pass a Sampler"};
  const auto& sampler = *static_cast<const Sampler*>(argument.value);
  if (sampler.addressing > Sampler::Addressing::mirrored_repeat || sampler.filter > Sampler::Filter::linear)
    throw Mismatch{"its addressing or its filter is no enumerator"};
  if (sampler.addressing >= Sampler::Addressing::repeat && !sampler.normalized)
    throw Mismatch{"an addressing that repeats needs normalized coordinates; set .normalized = true"};
}

/// `earlier` holds the arguments before this one.
void check_image(const Signature& signature, std::span<const Argument> earlier, const Argument& argument) {
  const KernelParameter& parameter = signature.parameters[earlier.size()];
  const int rank = parameter.image_rank();
  if (rank == 0) throw Mismatch{"gridloom passes images only to image1d_t, image2d_t and image3d_t, with no typedef"};
  const ImageState* image = argument.image;
  if (image == nullptr || !image->pixels.storage || image->shape.rank() != rank)
    throw Mismatch{formatted("pass an Image<{}>", rank)};
  const Storage& storage = *image->pixels.storage;
  if (!parameter.is_const && (storage.flags() & CL_MEM_READ_ONLY) != 0)
    throw Mismatch{formatted("kernels on {} can only read that format; use another", storage.device().name)};
  if (parameter.is_read_write_image() && !image->allows_read_write) {
    throw Mismatch{formatted("{} has no read_write images of that format; read one image and write another",
                             storage.device().name)};
  }
  for (std::size_t k = 0; k < earlier.size(); ++k) {
    const KernelParameter& other = signature.parameters[k];
    if (earlier[k].image != nullptr && earlier[k].image->pixels.storage == image->pixels.storage &&
        other.is_const != parameter.is_const) {
      throw Mismatch{
          formatted("it is also passed as {}, and OpenCL leaves that undefined; pass two images", to_string(other))};
    }
  }
}

void check_array(const KernelParameter& parameter, const Argument& argument, const Capabilities& device) {
  const DeviceType& type = parameter.type;
  if (argument.view == nullptr || !elements_fit(type, *argument.type)) {
    throw Mismatch{formatted("pass Array<{}>{}", wanted_element(type),
                             type.lanes == 3 ? ", as a 3-vector takes the room of 4" : "")};
  }
  if (argument.strided) {
    throw Mismatch{
        "it is a view that is not dense, which a pointer cannot describe. Pass its clone(), or enclosing(view) and, "
        "for a loom_mapping, mapping_of(view)"};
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
  if (parameter.kind == KernelParameter::Kind::constant && view.bytes > device.constant_memory_bytes) {
    throw Mismatch{formatted("it holds {}, but constant memory holds {}; declare it global const",
                             byte_count(view.bytes), byte_count(device.constant_memory_bytes))};
  }
}

/// Checks a Local argument, and returns `used` plus its bytes.
std::int64_t check_local(const KernelParameter& parameter, const Argument& argument, std::int64_t used,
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
    const KernelParameter& parameter = kernel.signature.parameters[list_.size()];
    try {
      if (parameter.kind == KernelParameter::Kind::value) {
        add_value(parameter, argument);
        continue;
      }
      if (parameter.kind == KernelParameter::Kind::local) {
        local_bytes = check_local(parameter, argument, local_bytes, device);
      } else if (parameter.is_sampler()) {
        if (!device.images) throw Mismatch{formatted("{} has no images or samplers", kernel.device.name)};
        check_sampler(argument);
      } else if (parameter.kind == KernelParameter::Kind::opaque) {
        check_image(kernel.signature, list_, argument);
      } else if (argument.kind != Argument::Kind::null) {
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
    const KernelParameter& parameter = signature.parameters[k];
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

void CheckedArguments::add_value(const KernelParameter& parameter, const Argument& argument) {
  const DeviceType& wanted = parameter.type;
  const bool numeric = wanted.scalar != Scalar::none && wanted.scalar != Scalar::f16 && wanted.lanes == 1;
  const auto fits = [&](const Type& type) {
    return numeric ? is_one_number(type) : wanted.size == 0 || (type.size == wanted.size && elements_fit(wanted, type));
  };
  if (argument.kind == Argument::Kind::sampler && wanted.scalar == Scalar::none)
    throw Mismatch{"gridloom passes samplers only to sampler_t, with no typedef"};
  if (argument.kind != Argument::Kind::value || !fits(*argument.type))
    throw Mismatch{formatted("pass {}{}", numeric ? "one " : "", wanted_element(wanted))};
  const Type& given = *argument.type;
  if (!numeric || given.scalar == wanted.scalar) return list_.push_back(argument);
  if (argument.parameter != nullptr && active_capture != nullptr)
    throw Mismatch{formatted("a graph does not convert a Parameter; pass a Parameter<{}>", cpp_name(wanted.scalar))};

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
  static constexpr std::int64_t no_offset = 0;
  for (std::size_t k = 0, count = list_.size(); k < count; ++k) {
    if (list_[k].kind == Argument::Kind::null) list_.push_back(value_argument(no_offset));
    if (list_[k].view == nullptr) continue;
    list_[k].kind = Argument::Kind::whole_array;
    list_.push_back(value_argument(list_[k].origin != nullptr ? *list_[k].origin : list_[k].view->offset));
  }
}

}  // namespace gridloom::detail
