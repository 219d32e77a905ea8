/// \file
/// gridloom beside other OpenCL code. This is the only header that includes OpenCL's own.
///
/// adopt() retains what it is given. Handles that are handed out are not retained for the caller.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

#include <gridloom/array.hpp>
#include <gridloom/error.hpp>
#include <gridloom/program.hpp>

namespace gridloom {

namespace detail {
View adopt_buffer(const Device& device, cl_mem buffer, std::int64_t bytes);
cl_mem expose_buffer(const View& view);
}  // namespace detail

namespace interop {

/// A Device that works in the caller's context, which it keeps until the program ends.
[[nodiscard]] Device adopt(cl_context context, cl_device_id device);

/// A Stream that submits to the caller's queue, which must be in-order. Its device is the queue's.
[[nodiscard]] Stream adopt(cl_command_queue queue);

/// The start of a buffer of `device`'s context, as an Array. What buffer() says of ordering holds for it.
/// A launch or a host access that the buffer's CL_MEM_* flags forbid throws ArgumentError.
template <Storable T, int Rank = 1>
[[nodiscard]] Array<T, Rank> adopt(const Device& device, cl_mem buffer, const Shape& shape) {
  return {detail::adopt_buffer(device, buffer, detail::checked_bytes(shape, Rank, sizeof(T))), shape};
}

/// A program that has been built for `device`, with -cl-kernel-arg-info. Its kernels are checked and ordered as any
/// are, but run only on that device, with a Grid, and on slices that can be passed as sub-buffers.
/// Throws ArgumentError if the driver does not tell its kernels' parameters.
[[nodiscard]] Program adopt(const Device& device, cl_program program);

/// One kernel of such a program. Launches neither use nor change the arguments that are set on `kernel`.
[[nodiscard]] Kernel adopt(const Device& device, cl_kernel kernel);

/// The completion of a command or user event of any context. Null counts as complete. If it fails, waiting for the
/// result throws DeviceError, and so does reading what a stream computed after waiting for it.
/// A thread waits for it meanwhile, so it must complete before the program ends.
[[nodiscard]] Event adopt(cl_event event);

[[nodiscard]] cl_context context(const Device& device);
[[nodiscard]] cl_device_id device_id(const Device& device);
[[nodiscard]] cl_command_queue queue(const Stream& stream);

/// The program's build for `device`, which is valid for as long as `program` is. It may have been made from a binary.
[[nodiscard]] cl_program program(const Program& program, const Device& device = current_device());

/// A new kernel object with no arguments set, which gridloom's launches do not disturb. It is the caller's to release.
[[nodiscard]] cl_kernel retained_kernel(const Kernel& kernel, const Device& device = current_device());

/// A driver's event that completes no earlier than `event`, or null if that is known to be complete.
/// It is the caller's to release. An event of several launches is waited for here.
[[nodiscard]] cl_event retained_event(const Event& event);

/// The allocation that holds `array`, from offset(array) on; null for an allocation of no bytes.
///
/// gridloom cannot see what other code does with it, so from here on it keeps no host copy of that allocation, and
/// every host access first waits for current_stream(). Commands that the caller puts on that stream's queue are
/// thereby ordered with gridloom's. For other streams, or to keep host access cheap, use enqueue() instead.
template <Storable T, int Rank>
[[nodiscard]] cl_mem buffer(const Array<T, Rank>& array) {
  return detail::expose_buffer(array.view());
}

/// Where `array` starts in its buffer, in elements.
template <Storable T, int Rank>
[[nodiscard]] std::int64_t offset(const Array<T, Rank>& array) {
  if (array.view().offset % std::int64_t{sizeof(T)} != 0)
    throw ArgumentError(
        "offset: this reinterpreted array does not start at a whole element of its buffer; use its clone()");
  return array.view().offset / std::int64_t{sizeof(T)};
}

/// An array, and what foreign commands do with it.
struct Use {
  template <Storable T, int Rank>
  Use(const Array<T, Rank>& array, Access how) : view(array.view()), access(how), read_only(std::is_const_v<T>) {}

  detail::View view;
  Access access;
  bool read_only;
};

/// Runs `commands(queue, buffers)`, which puts OpenCL commands on the current stream's queue, and orders them with all
/// other work on `uses` as if they were one kernel. `buffers[k]` is the allocation of `uses[k]`.
/// `commands` must not call gridloom, other than offset() and an array's extents.
Event enqueue(const std::vector<Use>& uses,
              const std::function<void(cl_command_queue, const std::vector<cl_mem>&)>& commands);

}  // namespace interop
}  // namespace gridloom
