/// \file
/// What the distribute pass writes with: copies of a module's code, and the small pieces that go around them.
#pragma once

#include <map>
#include <vector>

#include "base/function_ref.hpp"
#include "ir/builder.hpp"
#include "ir/group_loops.hpp"
#include "ir/ranges.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

/// A value, as a node for each of its leaves.
using Leaves = std::vector<NodeId>;

/// Who runs a group loop.
struct Team {
  int lanes = 1;
  NodeId lane = 0;       ///< An int.
  bool vectors = false;  ///< It has one lane, and leaves loops for vectorize_loops.
};

/// Numbers are ints unless a comment says otherwise. `old` ones are nodes of the module that is copied.
class TeamCode : public Builder {
 public:
  TeamCode(const Module& old, Module& to, int lanes) : Builder(to), from(old), map(old.size()), lanes_(lanes) {}

  /// The value of an integer that is the same for every lane and every launch.
  std::optional<std::int64_t> known(NodeId id);

  NodeId number(std::int64_t value) { return integer(Scalar::i32, value); }
  NodeId plus(NodeId a, NodeId b) { return apply(Op::add, a, b); }
  NodeId times(NodeId a, std::int64_t b) { return with_constant(Op::multiply, a, b); }
  /// For a divisor that is a power of two.
  NodeId over(NodeId a, std::int64_t divisor);
  NodeId over_rounded_up(NodeId a, std::int64_t divisor) {
    return over(with_constant(Op::add, a, divisor - 1), divisor);
  }
  NodeId at_most(NodeId a, std::int64_t most) { return select(with_constant(Op::less, a, most), a, number(most)); }
  NodeId at_least(NodeId a, std::int64_t least) {
    return select(with_constant(Op::greater, a, least), a, number(least));
  }

  /// With a known condition it writes no branch.
  void when(NodeId condition, FunctionRef<void()> body, bool wanted = true);
  /// Calls `body(index)` inside a loop from 0, or for each pass in turn if they are known to be at most
  /// `most_unrolled`.
  void repeat(NodeId end, std::int64_t most_unrolled, FunctionRef<void(NodeId)> body);
  /// A loop of long indices whose passes may run in any order.
  void spread(NodeId end, FunctionRef<void(NodeId)> body);

  /// A variable of a number, and its use.
  NodeId variable(NodeId first) { return add({.op = Op::variable, .scalar = (*this)[first].scalar, .in = {first}}); }
  NodeId read(NodeId variable) { return add({.op = Op::load, .scalar = (*this)[variable].scalar, .in = {variable}}); }
  void write(NodeId address, NodeId value) {
    add({.op = Op::store, .scalar = (*this)[value].scalar, .in = {address, value}});
  }
  /// The same for one of the type of an old variable, which may be a struct.
  NodeId variable_like(NodeId old, const Leaves& first);
  Leaves read_all(NodeId variable);
  void write_all(NodeId variable, const Leaves& value);

  /// The value that another lane has. `is_near` if that lies in the same aligned run of 32; otherwise it must be the
  /// first of a run.
  NodeId exchange(NodeId value, NodeId source, bool is_near);

  /// How many passes an old loop has.
  NodeId passes_of(NodeId loop);
  /// How many times its body may be written out for `width` passes.
  [[nodiscard]] std::int64_t most_copies(NodeId loop, int width) const;
  /// Copies the old nodes [first, end) for a single lane.
  void copy(NodeId first, NodeId end);
  /// Copies an old loop's body, for the pass of this number.
  void copy_pass(NodeId loop, NodeId pass);
  /// The same, once `map` holds the loop's index.
  void copy_body(NodeId loop);

  const Module& from;
  std::vector<NodeId> map;
  std::map<NodeId, NodeId> replaced;  ///< Old nodes that are not copied, and what stands for them.

 private:
  void write_loop(NodeId end, LoopRole role, FunctionRef<void(NodeId)> body);

  int lanes_;
  std::vector<Interval> ranges_{{0, 0}};  ///< Of the first new nodes.
};

/// A reduction's order gives each lane quads: four adjacent accumulators, with their passes.
NodeId quads_in(TeamCode& code, NodeId passes);
/// How many of a team's steps through those may be written out. A lane then has few enough values to keep them all.
std::int64_t most_unrolled_steps(TeamCode& code, NodeId loop, NodeId passes);
/// Calls `take(k, pass)` where a quad's accumulator k is to take a pass of an old loop, in their order.
void write_quad(TeamCode& code, NodeId loop, NodeId passes, NodeId quad, FunctionRef<void(std::size_t, NodeId)> take);

/// These write an old group loop for a team.
void write_group_for(TeamCode& code, NodeId loop, const Team& team);
void write_group_reduce(TeamCode& code, NodeId loop, const Team& team);

inline void write_group_loop(TeamCode& code, NodeId loop, const Team& team) {
  const bool reduces = role_of(code.from[loop]) == LoopRole::reduce && parts_of_reduction(code.from, loop).total != 0;
  reduces ? write_group_reduce(code, loop, team) : write_group_for(code, loop, team);
}

}  // namespace gridloom::detail::ir
