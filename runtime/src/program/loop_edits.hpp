/// \file
/// Analyses and edits of the LOOM_FOR loops in users' kernels. The edits keep line numbers.
#pragma once

#include <string>
#include <string_view>

namespace gridloom::detail {

/// Makes the compiler refuse a `return` or a barrier that is written inside LOOM_FOR or LOOM_DMA_FOR. Either would mean
/// one thing on a CPU and another on a GPU.
std::string refuse_unportable_loops(std::string_view text);

/// In each LOOM_FOR that has no branch, adds prefetches for the global arrays that it reads at the loop's index.
std::string add_prefetches(std::string_view text);

/// Bit r is set if the kernel's own body holds a LOOM_FOR of rank r. 0 if it may have none, or #if or #include hides
/// a part of it.
unsigned loop_ranks(std::string_view text, std::string_view kernel);

}  // namespace gridloom::detail
