/// \file
/// Finds the inner loops that go along a row of a sparse structure, such as `for (k = starts[i]; k < starts[i + 1];
/// ++k)`. The next points go on from there, but with so many other loads between that a CPU's own prefetching falls
/// behind.
#pragma once

#include <set>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// The arrays that each pass of a counted loop reads at the loop's index. None unless its start is read at the point's
/// own index, which is the input `point`.
std::set<std::uint32_t> arrays_walked_by(const Module& module, NodeId loop, Input point);

}  // namespace gridloom::detail::ir
