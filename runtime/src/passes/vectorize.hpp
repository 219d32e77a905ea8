/// \file
/// A CPU's wide form: a function of 8 or 16 points, in OpenCL C's vector types.
#pragma once

#include "passes/variation.hpp"

namespace gridloom::detail::ir {

/// Whether the function's only effects are stores, each point's to a place of its own, and it does not nest too deep.
bool can_vectorize(const Module& module, Function function, const Variations& variations);

/// For each node: whether it lies in a branch or loop that the points may take differently. There all lanes run every
/// statement that any needs, and a mask keeps the idle ones from having an effect.
std::vector<bool> masked_nodes(const Module& module, Function function, const Variations& variations);

/// Whether a load or store of an array's element goes a lane at a time even without a mask.
bool is_gathered(const Module& module, const Node& access, const Variations& variations);

/// Appends the function for all lanes. It takes the first point's index if the points are consecutive, and otherwise a
/// vector of indices. With `blends`, a masked store with claim::natural writes the idle lanes' elements back as they
/// were, which no other array may then share.
void append_vectorized(Module& module, Function function, const Variations& variations, int lanes, bool blends);

/// Appends the body of a loop for the passes from `first` on, which is a node.
void append_vector_pass(Module& module, Function loop, const Variations& variations, int lanes, NodeId first);

/// Appends the guard of Points::guarded, as a function of the first point's indices.
void append_guard(Module& module, Function function, const Variations& variations, int lanes);

}  // namespace gridloom::detail::ir
