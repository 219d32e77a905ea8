/// \file
/// The fewest loops that copy one strided array to another.
#pragma once

#include <cstdint>
#include <vector>

#include <gridloom/space.hpp>

namespace gridloom::detail {

/// Its strides are in bytes.
struct CopyLoop {
  std::int64_t count;
  std::int64_t from;
  std::int64_t to;
};

struct CopyPlan {
  /// From the largest stride in the target to the smallest. Those strides are positive, so the copy starts at the
  /// target's lowest byte.
  std::vector<CopyLoop> loops;
  std::int64_t from;  ///< The offset of the source's byte that is copied first.
  std::int64_t run;   ///< How many bytes lie side by side in both, and are copied at each pass of the innermost loop.

  /// How many it copies in all.
  [[nodiscard]] std::int64_t bytes() const;
  /// The bitwise OR of all its strides and sizes, but for `from`, which depends on where the source lies.
  [[nodiscard]] std::int64_t alignment_bits() const;
};

/// `axes` has no count of 0, and `from` is the byte of the source's first element.
CopyPlan plan_copy(std::vector<CopyLoop> axes, std::int64_t from, std::int64_t element_size);

}  // namespace gridloom::detail
