/// \file
/// The meaning of each arithmetic operation, on the host.
#pragma once

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// One lane of an arithmetic node, whose first operand has the type `from`.
///
/// It never traps. Integers wrap, a shift's count is taken modulo the width as in OpenCL C, x / 0 is 0, x % 0 is x, and
/// a float beyond an integer's range converts to 0.
std::uint64_t evaluate(const Node& node, Scalar from, std::uint64_t a, std::uint64_t b = 0, std::uint64_t c = 0);

/// Appends the values of a module's derived slots to those of its given ones.
void derive_numbers(std::span<const Node> derived, std::vector<std::uint64_t>& numbers);

/// The first two words of Philox4x32-10, as loom_random_bits in random.cl.
std::uint64_t random_bits_of(std::uint64_t seed, std::uint64_t counter, std::uint64_t draw);

/// The upper half of the 128-bit product.
std::uint64_t high_product(std::uint64_t a, std::uint64_t b);

}  // namespace gridloom::detail::ir
