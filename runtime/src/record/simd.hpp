/// \file
/// A loop's body for eight points at once, in OpenCL C's vector types. A CPU's compiler does not do that by itself for
/// a body with math functions or inner loops.
#pragma once

#include <string>

#include "record/analysis.hpp"

namespace gridloom::detail {

/// The whole loop, for the contiguous traversal. Empty where the compiler needs no help, or neighbouring points may
/// take different branches, or the body has an effect other than a store.
std::string write_simd_loop(const Recording& recording, const Analysis& analysis, Function function, int rank,
                            bool fast_math);

}  // namespace gridloom::detail
