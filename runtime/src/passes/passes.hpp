/// \file
/// The passes, each in the file of its name. None changes what a module computes. lower.cpp gives their order.
#pragma once

#include "passes/lower.hpp"

namespace gridloom::detail::ir {

/// What a pass knows beside the module.
struct Context {
  const Target& target;
  const Facts& facts;
  Schedule& schedule;
};

/// Writes the facts' claims into the nodes of a recorded module.
Module assume(const Module& module, const Context& context);
/// Keeps the side of `&&`, `||` or a select that C++ would skip from loading out of range or dividing by zero.
Module defer(const Module& module, const Context& context);
/// In checked mode, compares each index with its extent.
Module check(const Module& module, const Context& context);
/// Gives each element one index, which counts through all its axes.
Module flatten(const Module& module, const Context& context);
/// Turns the host numbers that hold still into constants, and lets equal ones share a slot.
Module specialize(const Module& module, const Context& context);
/// Has a loop over tiles load them some passes ahead, into rings in local memory.
Module stage(const Module& module, const Context& context);
/// Puts a barrier wherever a team's lanes could otherwise race.
Module synchronize(const Module& module, const Context& context);
/// Shares the passes of group loops among a team's lanes, and leaves the other effects to its first. On a CPU it leaves
/// loops for the next pass.
Module distribute(const Module& module, const Context& context);
/// Takes the passes of those loops eight or sixteen at a time.
Module vectorize_loops(const Module& module, const Context& context);
/// Works out integer constants, simplifies around them, and takes the branches that they decide. Floats' constants are
/// left to the driver, whose rounding the host need not share.
Module fold(const Module& module, const Context& context);
/// Computes each common subexpression once, and repeats no load whose memory cannot have changed.
Module share(const Module& module, const Context& context);
/// Removes dead code: unused values, variables that are never read, and scopes that do nothing.
Module prune(const Module& module, const Context& context);
/// Turns a modulo that only wraps an index around its extent into a comparison and a subtraction.
Module wrap(const Module& module, const Context& context);
/// Writes out the passes of short innermost loops, so that they share loads and addresses.
Module unroll(const Module& module, const Context& context);
/// Chooses the schedule, and adds the functions of several points that it needs.
Module widen(const Module& module, const Context& context);
/// Joins loads or stores of neighbouring numbers into one of up to 16 bytes, where the address is known to be aligned
/// for that: the members of a struct, a short row, and the elements of adjacent points.
Module pack(const Module& module, const Context& context);
/// Splits a 32-bit address into a part that follows the point and one that the host can work out. Neighbouring
/// elements then share the first, which saves a GPU instructions and registers.
Module rebase(const Module& module, const Context& context);
/// Computes in 32 bits where the claims allow.
Module narrow(const Module& module, const Context& context);
/// Multiplies by a reciprocal in place of dividing by a host integer.
Module divide(const Module& module, const Context& context);
/// Cuts a call on a vector into parts of trusted_lanes().
Module split_math(const Module& module, const Context& context);
/// Moves what does not change out of inner loops.
Module hoist(const Module& module, const Context& context);
/// Moves integer arithmetic on host numbers to the host.
Module lift(const Module& module, const Context& context);

/// How many lanes of an operation may share a call. Only fast math uses a driver's functions, whose vector forms may be
/// wrong.
int trusted_lanes(const Node& node, const Target& target);

/// Intel's processors take longer over a square root of sixteen floats than over two of eight.
bool prefers_eight_lanes(const Module& module, Function code, const Target& target);

/// For each node: whether it is an integer that follows from host numbers alone.
std::vector<bool> host_integers(const Module& module);

}  // namespace gridloom::detail::ir
