/// \file
/// Images and samplers, for the `image1d_t`, `image2d_t`, `image3d_t` and `sampler_t` parameters of kernels.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <gridloom/array.hpp>

namespace gridloom {

/// A pixel's channels, in the order in which they lie in an array.
enum class ChannelOrder : std::uint8_t { r, a, rg, ra, rgba, bgra, argb, intensity, luminance };

/// How a channel is stored. Kernels see `unorm` as floats in [0, 1] and `snorm` in [-1, 1]. They use read_imageui() for
/// `uint`, read_imagei() for `int`, and read_imagef() for the rest.
enum class ChannelType : std::uint8_t {
  unorm8,
  unorm16,
  snorm8,
  snorm16,
  uint8,
  uint16,
  uint32,
  int8,
  int16,
  int32,
  float16,
  float32,
};

struct ImageFormat {
  ChannelOrder order = ChannelOrder::rgba;
  ChannelType type = ChannelType::float32;

  friend bool operator==(const ImageFormat&, const ImageFormat&) = default;
};

/// For example "rgba unorm8".
[[nodiscard]] std::string to_string(const ImageFormat& format);

/// The formats that an Image of this rank may have. Empty for a device without images.
[[nodiscard]] std::vector<ImageFormat> image_formats(int rank, const Device& device = current_device());

/// The argument for a `sampler_t` parameter: how a kernel reads between an image's pixels, and outside it.
struct Sampler {
  /// `clamp` gives the border colour. The last two need normalized coordinates.
  enum class Addressing : std::uint8_t { none, clamp_to_edge, clamp, repeat, mirrored_repeat };
  enum class Filter : std::uint8_t { nearest, linear };

  bool normalized = false;  ///< Coordinates run from 0 to 1, rather than counting pixels.
  Addressing addressing = Addressing::clamp_to_edge;
  Filter filter = Filter::nearest;
};

namespace detail {

struct ImageState {
  View pixels;  ///< Stands for the whole image in the ordering of commands. It cannot be used as an array.
  Shape shape;
  ImageFormat format;
  bool allows_read_write = false;  ///< One kernel may both read and write it.
};

ImageState make_image(const Device& device, const Shape& shape, int rank, const ImageFormat& format);

Event copy_to_image(const View& from, const Type& element, const ImageState& to);
Event copy_from_image(const ImageState& from, const View& to, const Type& element);
void upload_image(const void* from, std::int64_t bytes, const Type& element, const ImageState& to);
void download_image(const ImageState& from, void* to, std::int64_t bytes, const Type& element);

/// The elements of a contiguous host range.
template <class R>
using RangeElement = std::remove_const_t<typename decltype(std::span(std::declval<R&>()))::element_type>;

}  // namespace detail

/// A shared handle to pixels in a device's own layout, which kernels reach through OpenCL's image functions.
///
/// As for an Array, the shape runs from outermost to innermost, so it is {height, width} or {depth, height, width}, and
/// the last handle may be dropped while a kernel still uses the pixels.
template <int Rank>
requires(Rank >= 1 && Rank <= 3) class Image {
 public:
  static constexpr int rank = Rank;

  /// No pixels. It can only be assigned to.
  Image() = default;

  /// Zeroed pixels. Throws DeviceError if the device has no images, or none of this format or size; ArgumentError for
  /// an extent below 1; and OutOfMemory.
  Image(const Shape& shape, const ImageFormat& format) : Image(current_device(), shape, format) {}
  Image(const Device& device, const Shape& shape, const ImageFormat& format)
      : state_(detail::make_image(device, shape, Rank, format)) {}

  [[nodiscard]] const Shape& shape() const { return state_.shape; }
  [[nodiscard]] const ImageFormat& format() const { return state_.format; }
  /// Of the pixels in an array, with no padding.
  [[nodiscard]] std::int64_t size_bytes() const { return state_.pixels.bytes; }
  [[nodiscard]] Device device() const { return detail::device_of(state_.pixels); }
  [[nodiscard]] const detail::ImageState& state() const { return state_; }

 private:
  detail::ImageState state_;
};

/// Sets all pixels from an array in row-major order, with no conversion. An element is one channel, as `float` is for
/// `float32`, or one pixel: a vector of channels, a struct, or an unsigned integer that packs integer channels.
/// It does not wait, unless they are on different devices.
template <Storable T, int ArrayRank, int Rank>
Event copy(const Array<T, ArrayRank>& from, const Image<Rank>& to) {
  return detail::copy_to_image(detail::dense(from).view(), detail::type_of<std::remove_const_t<T>>, to.state());
}

/// Copies all pixels to such an array.
template <int Rank, Storable T, int ArrayRank>
requires(!std::is_const_v<T>) Event copy(const Image<Rank>& from, const Array<T, ArrayRank>& to) {
  return detail::write_densely(to, Access::overwrite, [&](const Array<T, ArrayRank>& out) {
    return detail::copy_from_image(from.state(), out.view(), detail::type_of<T>);
  });
}

/// Sets all pixels from host values, which may be changed as soon as it returns.
template <class R, int Rank>
requires Storable<detail::RangeElement<const R>>
void copy(const R& from, const Image<Rank>& to) {
  const std::span values(from);
  detail::upload_image(values.data(), detail::to_index(values.size_bytes()),
                       detail::type_of<detail::RangeElement<const R>>, to.state());
}

/// Copies all pixels into host memory, and waits for it.
template <int Rank, class R>
requires Storable<detail::RangeElement<R>> && WritableHostRangeOf<R, detail::RangeElement<R>>
void copy(const Image<Rank>& from, R&& to) {
  const std::span values(to);
  detail::download_image(from.state(), values.data(), detail::to_index(values.size_bytes()),
                         detail::type_of<detail::RangeElement<R>>);
}

}  // namespace gridloom
