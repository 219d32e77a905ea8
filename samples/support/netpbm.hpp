/// \file
/// Netpbm's PBM, PGM and PPM files, plain or raw, with any maxval. stb misreads most of these, and libnetpbm reports
/// errors through a global jump buffer, which threads cannot share.
#pragma once

#include <string_view>

#include "support/image.hpp"

namespace sample {

/// Whether a file that starts so is one. Five bytes are enough to tell.
bool is_netpbm(std::string_view start);

/// The file's first image, as grey from 0 to 255. Throws a std::runtime_error that gives the cause.
Image decode_netpbm(std::string_view file);

}  // namespace sample
