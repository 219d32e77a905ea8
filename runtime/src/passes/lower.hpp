/// \file
/// From a recorded module to the one that is written as OpenCL C.
#pragma once

#include <string_view>

#include "ir/lowered.hpp"
#include "passes/facts.hpp"

namespace gridloom::detail::ir {

/// The members are as in Quirks.
struct Target : Conditions {
  std::string_view sound_vector_math{};
  bool emulates_fma = false;
};

/// With GRIDLOOM_IR set, prints the module to standard error after each pass, under `title`.
Lowered lower(const Module& recorded, const Facts& facts, const Target& target, std::string_view title);

/// The names of the passes that a correct kernel can do without.
std::vector<std::string_view> optional_passes();

}  // namespace gridloom::detail::ir
