#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace gridloom::detail {

/// Zeroed host memory, aligned for any OpenCL type. A large request uses no physical pages until they are touched. With
/// `dense`, meaning that most of it will be touched, it asks for huge pages. Throws OutOfMemory.
std::shared_ptr<std::byte> allocate_host(std::int64_t bytes, bool dense);

}  // namespace gridloom::detail
