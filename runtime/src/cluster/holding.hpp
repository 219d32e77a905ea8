/// \file
/// A member's memory for some cells of an array, and copies between parts of it and a dense buffer.
#pragma once

#include <map>
#include <span>

#include <gridloom/detail/view.hpp>

#include "plan/division.hpp"

namespace gridloom::detail {

/// The cells of a region, in row-major order.
struct Holding {
  View memory;
  Region region;

  [[nodiscard]] std::int64_t cell_bytes() const { return region.empty() ? 0 : memory.bytes / region.size(); }
  /// From the first cell of a part to its last.
  [[nodiscard]] View span_of(const Region& part) const;
  [[nodiscard]] bool is_dense(const Region& part) const { return part.empty() || region.span_of(part) == part.size(); }
};

/// By local member.
using Holdings = std::map<int, Holding>;

/// A part of a holding, and the byte of a buffer from which on its cells lie side by side.
struct Packed {
  Region part;
  std::int64_t at;
};

// Each takes one launch, however many the parts are. The buffer is on the holding's device.
void pack(const Holding& from, std::span<const Packed> parts, const View& buffer);
void unpack(const View& buffer, std::span<const Packed> parts, const Holding& to);

/// Copies a part between two runs of host memory, each of which holds a region in row-major order.
void copy_on_host(const std::byte* from, const Region& source, std::byte* to, const Region& target, const Region& part,
                  std::int64_t cell_bytes);

}  // namespace gridloom::detail
