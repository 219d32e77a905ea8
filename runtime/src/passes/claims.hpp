/// \file
/// From the intervals of one launch to the claims of ir/module.hpp.
#pragma once

#include "ir/ranges.hpp"

namespace gridloom::detail::ir {

/// Which arrays' indices are better worked out in 32 bits.
enum class Addressing : std::uint8_t {
  none,
  several_axes,  ///< Where a function is given its index in 64 bits, narrowing it only hides which loads are adjacent.
  all,
};

/// For each node, the claims that are true and that some pass can use. A claim that nothing uses could only fail.
std::vector<Claims> useful_claims(const Module& module, std::span<const std::uint64_t> numbers,
                                  const IndexRanges& indices, const std::vector<bool>& live, Addressing addressing);

/// Drops the claims that this launch does not bear out.
void weaken_claims(std::vector<Claims>& claims, const Module& module, std::span<const std::uint64_t> numbers,
                   const IndexRanges& indices);

}  // namespace gridloom::detail::ir
