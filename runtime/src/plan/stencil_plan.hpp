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
  /// The lowest z offset at which it reads with a nonzero x or y offset.
  std::int64_t first_wide_plane = INT64_MAX;
  bool shifts_other_rows = false;  ///< It reads with a nonzero x offset in a row other than the point's.
  bool dynamic = false;            ///< Some offsets are known only to the device.
};

/// A GPU's plan: each work-group sweeps one xy tile through consecutive planes, staging them in local memory.
struct StagedStencil {
  Triple block;
  std::int64_t depth;  ///< How many planes are being loaded at once.
  std::int64_t kept;   ///< Earlier planes that stay in local memory.
};

/// Nothing if the tiles do not fit in local memory, or staging would not be faster.
std::optional<StagedStencil> plan_staged_stencil(const Triple& extents, const Footprint& footprint,
                                                 std::int64_t element_bytes, const Capabilities& device,
                                                 const StencilTuning& tuning);

/// A CPU's plan: each work-item computes one cache-sized block.
struct BlockedStencil {
  Triple block;
  std::int64_t padded_width;  ///< If not 0, each row of the block is copied, with its boundary, to a buffer this long.
};

BlockedStencil plan_blocked_stencil(const Triple& extents, const Footprint& footprint, std::int64_t element_bytes,
                                    const Capabilities& device, const StencilTuning& tuning);

}  // namespace gridloom::detail
