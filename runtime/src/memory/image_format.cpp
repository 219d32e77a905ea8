#include "memory/image_format.hpp"

#include <algorithm>
#include <array>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/scalar.hpp"

namespace gridloom {
namespace detail {
namespace {

struct OrderFacts {
  std::string_view name;
  cl_channel_order code;
  std::int64_t channels;
};

struct ChannelFacts {
  std::string_view name;
  cl_channel_type code;
  Scalar scalar;
};

// Both tables are in the order of the enumerators.
constexpr std::array<OrderFacts, 9> channel_orders{{{"r", CL_R, 1},
                                                    {"a", CL_A, 1},
                                                    {"rg", CL_RG, 2},
                                                    {"ra", CL_RA, 2},
                                                    {"rgba", CL_RGBA, 4},
                                                    {"bgra", CL_BGRA, 4},
                                                    {"argb", CL_ARGB, 4},
                                                    {"intensity", CL_INTENSITY, 1},
                                                    {"luminance", CL_LUMINANCE, 1}}};

constexpr std::array<ChannelFacts, 12> channel_types{{{"unorm8", CL_UNORM_INT8, Scalar::u8},
                                                      {"unorm16", CL_UNORM_INT16, Scalar::u16},
                                                      {"snorm8", CL_SNORM_INT8, Scalar::i8},
                                                      {"snorm16", CL_SNORM_INT16, Scalar::i16},
                                                      {"uint8", CL_UNSIGNED_INT8, Scalar::u8},
                                                      {"uint16", CL_UNSIGNED_INT16, Scalar::u16},
                                                      {"uint32", CL_UNSIGNED_INT32, Scalar::u32},
                                                      {"int8", CL_SIGNED_INT8, Scalar::i8},
                                                      {"int16", CL_SIGNED_INT16, Scalar::i16},
                                                      {"int32", CL_SIGNED_INT32, Scalar::i32},
                                                      {"float16", CL_HALF_FLOAT, Scalar::f16},
                                                      {"float32", CL_FLOAT, Scalar::f32}}};

template <class Facts, std::size_t Count, class Enum>
const Facts& row_of(const std::array<Facts, Count>& table, Enum value, std::string_view what) {
  const auto index = static_cast<std::size_t>(value);
  if (index >= Count) throw ArgumentError(formatted("ImageFormat: {} is no {}", index, what));
  return table[index];
}

const OrderFacts& order_of(const ImageFormat& format) { return row_of(channel_orders, format.order, "ChannelOrder"); }
const ChannelFacts& channel_of(const ImageFormat& format) { return row_of(channel_types, format.type, "ChannelType"); }

}  // namespace

cl_image_format to_opencl(const ImageFormat& format) { return {order_of(format).code, channel_of(format).code}; }
std::int64_t channel_count(const ImageFormat& format) { return order_of(format).channels; }
Scalar channel_scalar(const ImageFormat& format) { return channel_of(format).scalar; }
std::int64_t pixel_bytes(const ImageFormat& format) { return channel_count(format) * size_of(channel_scalar(format)); }

cl_mem_object_type image_type(int rank) {
  if (rank == 1) return CL_MEM_OBJECT_IMAGE1D;
  return rank == 2 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D;
}

std::vector<ImageFormat> supported_formats(DeviceState& device, int rank, cl_mem_flags flags) {
  if (!device.capabilities.images || (flags == kernel_read_and_write && device.predates_opencl_2())) return {};
  const DriverCall call;
  std::vector<cl::ImageFormat> listed;
  check(device.context().getSupportedImageFormats(flags, image_type(rank), &listed), "list the formats of images");
  std::vector<ImageFormat> formats;
  for (std::size_t order = 0; order < channel_orders.size(); ++order) {
    for (std::size_t type = 0; type < channel_types.size(); ++type) {
      const auto is_this = [&](const cl::ImageFormat& each) {
        return each.image_channel_order == channel_orders[order].code &&
               each.image_channel_data_type == channel_types[type].code;
      };
      if (std::any_of(listed.begin(), listed.end(), is_this))
        formats.push_back({static_cast<ChannelOrder>(order), static_cast<ChannelType>(type)});
    }
  }
  return formats;
}

}  // namespace detail

std::string to_string(const ImageFormat& format) {
  return formatted("{} {}", detail::order_of(format).name, detail::channel_of(format).name);
}

std::vector<ImageFormat> image_formats(int rank, const Device& device) {
  if (rank < 1 || rank > 3) throw ArgumentError(formatted("image_formats: the rank is {}; pass 1, 2 or 3", rank));
  return detail::supported_formats(device.state(), rank, CL_MEM_READ_ONLY);
}

}  // namespace gridloom
