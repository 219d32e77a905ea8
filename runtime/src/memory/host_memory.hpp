#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace gridloom::detail {

/// Zeroed host memory, aligned for any OpenCL type. A large request costs nothing until it is touched, and gets huge
/// pages if it is `dense`: to be touched all over. Throws OutOfMemory.
std::shared_ptr<std::byte> allocate_host(std::int64_t bytes, bool dense);

}  // namespace gridloom::detail
