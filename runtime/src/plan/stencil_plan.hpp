/// \file
/// How a stencil's volume is cut into blocks. An image counts as a volume whose planes are its rows.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <gridloom/tuning.hpp>

namespace gridloom::detail {

/// Something for each axis: x, y and z.
using Triple = std::array<std::int64_t, 3>;

/// Which neighbours a stencil reads.
struct Footprint {
  std::int64_t taps = 0;
  Triple reach{};
  /// The first plane, counted from the point's, in which it reads more than the point's own column.
  std::int64_t first_wide_plane = INT64_MAX;
  bool shifts_other_rows = false;  ///< It reads along x in another row than the point's.
  bool dynamic = false;            ///< Some offsets are known only to the device.
};

/// A work-group takes a tile of the plane through a run of planes.
struct StagedStencil {
  Triple block;
  std::int64_t depth;  ///< Planes on their way.
  std::int64_t kept;   ///< Earlier planes that stay in local memory.
};

/// Nothing where tiles do not fit, or would not pay.
std::optional<StagedStencil> plan_staged_stencil(const Triple& extents, const Footprint& footprint,
                                                 std::int64_t element_bytes, const Capabilities& device,
                                                 const StencilTuning& tuning);

/// One work-item of a CPU takes a block.
struct BlockedStencil {
  Triple block;
  std::int64_t padded_width;  ///< If not 0, each row of the block is copied, with its boundary, to a buffer this long.
};

BlockedStencil plan_blocked_stencil(const Triple& extents, const Footprint& footprint, std::int64_t element_bytes,
                                    const Capabilities& device, const StencilTuning& tuning);

}  // namespace gridloom::detail
