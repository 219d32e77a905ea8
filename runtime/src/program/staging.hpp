/// \file
/// The host's part in dma.cl.
#pragma once

#include <string>
#include <string_view>

#include <gridloom/staging.hpp>

#include "program/source.hpp"

namespace gridloom::detail {

/// The #defines that select dma.cl's Staging, or an empty string if the source does not include it. Throws BuildError
/// if the device cannot run the requested one.
std::string staging_prelude(const Device& device, std::string_view name, const Texts& texts, Staging staging);

/// For each kernel that follows declarations of DMA objects, inserts its reqd_work_group_size, and defines the objects
/// at the start of its body. An #include may lie between the declarations and the kernel. Line numbers stay as they
/// are.
void declare_dma_objects(Texts& texts);

}  // namespace gridloom::detail
