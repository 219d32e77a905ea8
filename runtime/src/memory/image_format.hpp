/// \file
/// An ImageFormat in OpenCL's terms, and the formats that a driver has.
#pragma once

#include <cstdint>
#include <vector>

#include <gridloom/image.hpp>

#include "driver/device_state.hpp"

namespace gridloom::detail {

/// OpenCL 2.0's CL_MEM_KERNEL_READ_AND_WRITE, which the headers of 1.2 lack.
inline constexpr cl_mem_flags kernel_read_and_write = 1U << 12U;

// These throw ArgumentError for a value that is no enumerator.

cl_image_format to_opencl(const ImageFormat& format);
std::int64_t channel_count(const ImageFormat& format);
Scalar channel_scalar(const ImageFormat& format);
std::int64_t pixel_bytes(const ImageFormat& format);

cl_mem_object_type image_type(int rank);

/// The formats that kernels can use as `flags` says.
std::vector<ImageFormat> supported_formats(DeviceState& device, int rank, cl_mem_flags flags);

}  // namespace gridloom::detail
