/// \file
/// In a checked run, finds the first operation of the process whose results may differ between devices or runs.
#pragma once

#include <string>

#include "driver/device_state.hpp"
#include "program/source_files.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

/// True in a checked run, until one has been named.
bool watches_bits();

/// Prints a warning, unless another operation came first or `reason` is empty.
void note_other_bits(const std::string& where, const std::string& reason);

/// These give the reason and the remedy, or nothing.
std::string source_of_other_bits(const Recording& recording, bool fast_math, const DeviceFacts& device);
std::string source_of_other_bits(SourceFiles& program, bool fast_math);

}  // namespace gridloom::detail
