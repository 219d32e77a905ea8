/// \file
/// Making images, and copying them to and from arrays.
#include <algorithm>
#include <array>

#include <gridloom/error.hpp>
#include <gridloom/image.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "base/type_name.hpp"
#include "memory/image_format.hpp"
#include "memory/pool.hpp"
#include "memory/storage.hpp"
#include "record/recording.hpp"
#include "stream/submit.hpp"

namespace gridloom::detail {
namespace {

/// Width, height and depth.
using PixelRegion = std::array<std::size_t, 3>;

constexpr PixelRegion first_pixel{};

PixelRegion region_of(const Shape& shape) {
  PixelRegion region{1, 1, 1};
  for (int axis = 0; axis < shape.rank(); ++axis) region.at(to_size(shape.rank() - 1 - axis)) = to_size(shape[axis]);
  return region;
}

void check_image_shape(const DeviceState& device, const Shape& shape, int rank) {
  const Capabilities& has = device.capabilities;
  if (!has.images)
    throw DeviceError(formatted("Image: {} has no images; use an Array, or another device", device.name));
  if (shape.rank() != rank) {
    throw ArgumentError(formatted("Image<{0}>: the shape {1} has {2} extents; pass {0}, with the width last", rank,
                                  to_string(shape), shape.rank()));
  }
  Shape most = shape;
  for (int axis = 0; axis < rank; ++axis) {
    const std::size_t dimension = to_size(rank - 1 - axis);
    most[axis] = rank == 3 ? has.max_image_shape_3d.at(dimension) : has.max_image_shape_2d.at(dimension);
  }
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] < 1)
      throw ArgumentError(
          formatted("Image<{}>: the shape is {}; each extent must be at least 1", rank, to_string(shape)));
    if (shape[axis] > most[axis]) {
      throw DeviceError(formatted("Image<{}>: the shape is {}, but {} allows at most {}; split it, or use an Array",
                                  rank, to_string(shape), device.name, to_string(most)));
    }
  }
}

bool has_format(DeviceState& device, int rank, const ImageFormat& format, cl_mem_flags flags) {
  const std::vector<ImageFormat> formats = supported_formats(device, rank, flags);
  return std::find(formats.begin(), formats.end(), format) != formats.end();
}

/// The widest access for kernels that the device has for this format.
cl_mem_flags flags_for(DeviceState& device, int rank, const ImageFormat& format) {
  if (has_format(device, rank, format, CL_MEM_READ_WRITE)) return CL_MEM_READ_WRITE;
  if (has_format(device, rank, format, CL_MEM_READ_ONLY)) return CL_MEM_READ_ONLY;
  std::string near;
  for (const ImageFormat& other : supported_formats(device, rank, CL_MEM_READ_ONLY)) {
    if (other.order == format.order || other.type == format.type) near += (near.empty() ? "" : ", ") + to_string(other);
  }
  throw DeviceError(formatted("Image<{0}>: {1} has no format {2}{3}{4}. image_formats({0}) lists all that it has", rank,
                              device.name, to_string(format), near.empty() ? "" : "; the nearest are ", near));
}

Block create_image(DeviceState& device, const Shape& shape, const ImageFormat& format, cl_mem_flags flags) {
  const DriverCall call;
  const cl_image_format codes = to_opencl(format);
  const PixelRegion region = region_of(shape);
  cl_image_desc description{};
  description.image_type = image_type(shape.rank());
  description.image_width = region[0];
  description.image_height = shape.rank() >= 2 ? region[1] : 0;
  description.image_depth = shape.rank() == 3 ? region[2] : 0;
  cl_int status = CL_SUCCESS;
  cl::Buffer handle(clCreateImage(device.context()(), flags, &codes, &description, nullptr, &status));
  check(status == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status, "allocate an image");
  Block block;
  block.buffer = Buffer(std::move(handle), device.quirks);
  block.bytes = shape.size() * pixel_bytes(format);
  block.flags = flags;
  return block;
}

void zero_pixels(const ImageState& image) {
  const auto later = [&]() -> Enqueue {
    return [memory = image.pixels.storage->buffer(), region = region_of(image.shape)](const Placement& at) {
      const cl_uint4 zeros{};
      check(clEnqueueFillImage(at.queue, memory.handle(), &zeros, first_pixel.data(), region.data(), at.waits,
                               at.wait_list, at.event),
            "fill an image");
    };
  };
  submit(image.pixels.storage->device(), std::array{Use{&image.pixels, true, true}}, {.label = "fill", .later = later});
}

bool holds_pixels(const Type& element, const ImageFormat& format) {
  const Scalar channel = channel_scalar(format);
  const bool whole_pixel = element.size == pixel_bytes(format);
  if (element.scalar == Scalar::none) return whole_pixel || (channel == Scalar::f16 && element.size == 2);
  if (element.scalar == channel || (element.scalar == Scalar::u16 && channel == Scalar::f16))
    return element.lanes == 1 || whole_pixel;
  const bool is_unsigned =
      element.scalar == Scalar::u16 || element.scalar == Scalar::u32 || element.scalar == Scalar::u64;
  return whole_pixel && is_unsigned && element.lanes == 1 && channel_count(format) > 1 && !is_float(channel);
}

void check_image_copy(const ImageState& image, const Type& element, std::int64_t bytes) {
  if (!image.pixels.storage) throw ArgumentError("copy: the Image is empty; make it with a shape and a format");
  const ImageFormat& format = image.format;
  if (!holds_pixels(element, format)) {
    const Scalar channel = channel_scalar(format);
    const std::int64_t count = channel_count(format);
    throw ArgumentError(formatted("copy: the image is {}, but each element is {}; use {}{}", to_string(format),
                                  type_name(element), cpp_name(channel),
                                  count == 1 ? "" : " or " + type_name({channel, pixel_bytes(format), count})));
  }
  if (bytes != image.pixels.bytes) {
    throw ArgumentError(formatted("copy: an image of {} pixels of {} needs {} elements of {}, but got {}",
                                  to_string(image.shape), to_string(format), image.pixels.bytes / element.size,
                                  type_name(element), bytes / element.size));
  }
}

/// Whether one command can copy between them. Otherwise the pixels pass through staging_for() the image.
bool is_within_reach(const View& array, const ImageState& image) {
  return &array.storage->device() == &image.pixels.storage->device() && array.offset % pixel_bytes(image.format) == 0;
}

View staging_for(const ImageState& image) {
  return allocate(device_of(image.pixels), image.pixels.bytes, Contents::uninitialized);
}

enum class Towards { image, array };

Event copy_pixels(const View& array, const ImageState& image, Towards target) {
  const bool in = target == Towards::image;
  const auto later = [&]() -> Enqueue {
    return [in, buffer = array.storage->buffer(), offset = to_size(array.offset),
            pixels = image.pixels.storage->buffer(), region = region_of(image.shape)](const Placement& at) {
      check(in ? clEnqueueCopyBufferToImage(at.queue, buffer.handle(), pixels.handle(), offset, first_pixel.data(),
                                            region.data(), at.waits, at.wait_list, at.event)
               : clEnqueueCopyImageToBuffer(at.queue, pixels.handle(), buffer.handle(), first_pixel.data(),
                                            region.data(), offset, at.waits, at.wait_list, at.event),
            "copy an image");
    };
  };
  return submit(array.storage->device(), std::array{Use{&array, !in, !in}, Use{&image.pixels, in, in}},
                {.label = "copy", .later = later});
}

}  // namespace

ImageState make_image(const Device& device, const Shape& shape, int rank, const ImageFormat& format) {
  refuse_inside_lambda("make an Image");
  DeviceState& state = device.state();
  check_image_shape(state, shape, rank);
  const std::int64_t bytes = checked_bytes(shape, rank, pixel_bytes(format));
  const cl_mem_flags flags = flags_for(state, rank, format);
  const bool allows_read_write = has_format(state, rank, format, kernel_read_and_write);
  Block block = pool_of(state).take_new(bytes, [&] { return create_image(state, shape, format, flags); });
  const View pixels{std::make_shared<Storage>(state, std::move(block), bytes, Storage::Origin::image), 0, bytes};
  ImageState image{pixels, shape, format, allows_read_write};
  zero_pixels(image);
  return image;
}

Event copy_to_image(const View& from, const Type& element, const ImageState& to) {
  check_image_copy(to, element, from.bytes);
  if (is_within_reach(from, to)) return copy_pixels(from, to, Towards::image);
  const View staging = staging_for(to);
  copy(from, staging);
  return copy_pixels(staging, to, Towards::image);
}

Event copy_from_image(const ImageState& from, const View& to, const Type& element) {
  check_image_copy(from, element, to.bytes);
  if (is_within_reach(to, from)) return copy_pixels(to, from, Towards::array);
  const View staging = staging_for(from);
  copy_pixels(staging, from, Towards::array);
  return copy(staging, to);
}

void upload_image(const void* from, std::int64_t bytes, const Type& element, const ImageState& to) {
  check_image_copy(to, element, bytes);
  copy_pixels(allocate_copy(device_of(to.pixels), from, bytes), to, Towards::image);
}

void download_image(const ImageState& from, void* to, std::int64_t bytes, const Type& element) {
  check_image_copy(from, element, bytes);
  const View staging = staging_for(from);
  copy_pixels(staging, from, Towards::array);
  download(staging, to, bytes);
}

}  // namespace gridloom::detail
