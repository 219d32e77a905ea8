#include <algorithm>

#include "passes/team_code.hpp"

namespace gridloom::detail::ir {
namespace {

/// Whether a lane should take four adjacent passes, whose accesses the pack pass can then join.
bool suits_quads(const Module& module, NodeId loop) {
  constexpr std::int64_t most_cost = 150;
  const NodeId end = module.end_of(loop);
  const auto hinders = [&](const Node& node) {
    return opens_scope(node.op) || node.op == Op::atomic || node.op == Op::call || node.op == Op::print ||
           (node.op == Op::element && !module.arrays[node.number].aligned_rows);
  };
  return role_of(module[loop]) == LoopRole::spread && module.integer_at(module[loop].in[0]) == 0 &&
         cost_of(module, {loop, end}) <= most_cost && std::none_of(&module[loop + 1], &module[end], hinders);
}

bool has_reduction(const Module& module) {
  return std::any_of(module.nodes.begin(), module.nodes.end(),
                     [](const Node& node) { return role_of(node) == LoopRole::reduce; });
}

/// A loop over a Space splits its pass's number by the length of a row. This makes it a loop over rows again.
void write_by_rows(TeamCode& code, NodeId loop) {
  const Module& from = code.from;
  const NodeId end = from.end_of(loop);
  const auto splits = [&](const Node& node) { return is_division(node.op) && node.in[0] == loop; };
  const NodeId length = code.add(from[std::find_if(&from[loop], &from[end], splits)->in[1]]);
  const auto write_row = [&](NodeId row) {
    const auto write_pass = [&](NodeId column) {
      for (NodeId id = loop; id < end; ++id) {
        if (splits(from[id])) code.replaced[id] = from[id].op == Op::divide ? row : column;
      }
      code.copy_body(loop);
    };
    code.spread(length, write_pass);
  };
  code.repeat(code.apply(Op::divide, code.map[from[loop].in[1]], length), 0, write_row);
}

/// Writes the code outside the group loops, which all lanes of a team run alike.
class TeamWriter {
 public:
  TeamWriter(const Module& from, Module& to, const Target& target)
      : from_(from), code_(from, to, target.lanes()), overlapping_(target.overlapping) {
    team_.lanes = target.lanes();
    team_.vectors = target.contiguous && target.purpose == Purpose::loop && !target.checked && !target.punned;
  }

  void run() {
    for (NodeId id = 1; id < from_.size(); ++id) {
      const Node& node = from_[id];
      if (is_group_loop(node)) {
        write_group_loop(code_, id, team_);
        id = from_.end_of(id);
      } else if (team_.lanes > 1 && is_for_first_lane(node)) {
        write_for_first_lane(id);
      } else {
        code_.copy(id, id + 1);
      }
      if (node.op != Op::function) continue;
      team_.lane =
          team_.lanes == 1
              ? code_.number(0)
              : code_.add({.op = Op::input, .scalar = Scalar::i32, .number = static_cast<std::uint32_t>(Input::lane)});
    }
  }

 private:
  /// What has an effect runs once. So does a load that other points' writes could make differ between lanes.
  [[nodiscard]] bool is_for_first_lane(const Node& node) const {
    if (node.op == Op::call) {
      const std::vector<NodeId> items = from_.items_of(node.in[0]);
      return node.detail == 0 || std::any_of(items.begin(), items.end(), [&](NodeId item) {
               return from_[item].op == Op::pointer && from_[item].detail == 0;
             });
    }
    if (!is_memory_access(node.op)) return node.op == Op::print;
    const Node& whole = from_[from_.whole_of(node.in[0])];
    if (whole.op != Op::element) return false;
    const ArrayType& array = from_.arrays[whole.number];
    return node.op != Op::load || (array.home == Home::global && (array.written || overlapping_));
  }

  void write_for_first_lane(NodeId id) {
    const Node& node = from_[id];
    const Layout* whole = node.op == Op::call && node.scalar == Scalar::none ? from_.types[node.detail] : nullptr;
    Leaves results;
    const auto declare = [&](Scalar scalar, std::size_t /*offset*/) {
      results.push_back(code_.variable(code_.add(constant_node(scalar, 0))));
    };
    if (whole != nullptr) for_each_leaf(*whole, declare);
    if (node.scalar != Scalar::none && node.op != Op::store && is_used_[id]) declare(node.scalar, 0);
    code_.when(code_.with_constant(Op::equal, team_.lane, 0), [&] {
      const NodeId done = code_.add(renamed(node, code_.map));
      for (std::uint32_t leaf = 0; leaf < results.size(); ++leaf) {
        const Node field{.op = Op::field, .scalar = code_[results[leaf]].scalar, .in = {done}, .number = leaf};
        code_.write(results[leaf], whole != nullptr ? code_.add(field) : done);
      }
    });
    for (NodeId& result : results)
      result = code_.exchange(code_.read(result), code_.number(0), team_.lanes <= warp_lanes);
    if (whole != nullptr) {
      code_.map[id] = code_.add({.op = Op::pack, .in = {code_.list(results)}, .detail = node.detail});
    } else if (!results.empty()) {
      code_.map[id] = results[0];
    }
  }

  static std::vector<bool> used_nodes(const Module& module) {
    std::vector<bool> used(module.size());
    for (const Node& node : module.nodes) {
      for (const NodeId operand : node.in) used[operand] = true;
    }
    return used;
  }

  const Module& from_;
  TeamCode code_;
  Team team_;
  bool overlapping_;
  std::vector<bool> is_used_ = used_nodes(from_);
};

}  // namespace

void write_group_for(TeamCode& code, NodeId loop, const Team& team) {
  if (team.vectors && role_of(code.from[loop]) == LoopRole::spread_rows) return write_by_rows(code, loop);
  const NodeId passes = code.passes_of(loop);
  if (team.vectors) return code.spread(passes, [&](NodeId pass) { code.copy_pass(loop, pass); });
  // Neighbouring lanes take neighbouring units, of one pass or four.
  const auto share_out = [&](NodeId first, NodeId units, int width) {
    code.repeat(code.over_rounded_up(code.apply(Op::subtract, units, team.lane), team.lanes),
                code.most_copies(loop, width), [&](NodeId turn) {
                  const NodeId start =
                      code.plus(first, code.times(code.plus(code.times(turn, team.lanes), team.lane), width));
                  for (int k = 0; k < width; ++k) code.copy_pass(loop, code.with_constant(Op::add, start, k));
                });
  };
  if (team.lanes == 1 || !suits_quads(code.from, loop)) return share_out(code.number(0), passes, 1);
  if (code.known(passes) && has_reduction(code.from)) {
    // A lane takes the passes that it has in a reduction, so what it loaded or worked out there is still at hand.
    return code.repeat(code.over_rounded_up(quads_in(code, passes), team.lanes),
                       most_unrolled_steps(code, loop, passes), [&](NodeId step) {
                         write_quad(code, loop, passes, code.plus(code.times(step, team.lanes), team.lane),
                                    [&](std::size_t /*k*/, NodeId pass) { code.copy_pass(loop, pass); });
                       });
  }
  const NodeId quads = code.over(passes, 4);
  share_out(code.number(0), quads, 4);
  share_out(code.times(quads, 4), code.with_constant(Op::bit_and, passes, 3), 1);
}

Module distribute(const Module& module, const Context& context) {
  if (!has_teams(module)) return module;
  Module distributed = without_nodes(module);
  TeamWriter(module, distributed, context.target).run();
  return distributed;
}

}  // namespace gridloom::detail::ir
