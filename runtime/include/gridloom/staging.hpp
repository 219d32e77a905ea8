/// \file
/// The ways in which a kernel that uses <gridloom/dma.cl> can run (docs/staging.md).
#pragma once

#include <string_view>
#include <vector>

#include <gridloom/stream.hpp>

namespace gridloom {

enum class Staging {
  automatic,    ///< The first of stagings().
  warps,        ///< NVIDIA: DMA work-items are warps of their own, on named barriers.
  cp_async,     ///< NVIDIA from Ampere on: compute work-items start copies that run without them.
  group_copy,   ///< async_work_group_copy for sequential and strided transfers, and `cooperative` for the others.
  cooperative,  ///< Compute work-items copy, between two barriers.
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(Staging staging);

/// Those that the device runs, its default first. Building a kernel with another throws BuildError.
[[nodiscard]] std::vector<Staging> stagings(const Device& device = current_device());

}  // namespace gridloom
