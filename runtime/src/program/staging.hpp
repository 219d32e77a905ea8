/// \file
/// The host's part in dma.cl.
#pragma once

#include <string>
#include <string_view>

#include <gridloom/staging.hpp>

#include "program/source.hpp"

namespace gridloom::detail {

/// The macros that tell dma.cl its lowering; nothing for a source that does not include it. Throws BuildError if the
/// device cannot run the one that is asked for.
std::string staging_prelude(const Device& device, std::string_view name, const Texts& texts, Staging staging);

/// Gives each kernel that follows declarations of DMA objects its work-group size, and those objects in its body.
/// An #include may lie between them. Line numbers stay as they are.
void declare_dma_objects(Texts& texts);

}  // namespace gridloom::detail
