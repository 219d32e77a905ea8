// docs/reductions.md gives the order: each tile of 1024 passes has 128 accumulators, which there are its lanes, and
// those and then the tiles are joined as one tree of adjacent pairs. Any aligned run of accumulators is a subtree of
// it. A step works out one such subtree, and the steps are joined as a binary counter carries.
#include "base/arithmetic.hpp"
#include "passes/team_code.hpp"

namespace gridloom::detail::ir {
namespace {

constexpr int row_length = 128;
constexpr int rows_in_tile = 8;
constexpr int tile_length = row_length * rows_in_tile;
/// The most steps that are complete subtrees and wait to be joined: one for each bit of a step's number.
constexpr std::size_t most_pending = 28;

const Layout& stack_of(Scalar scalar) {
  if (scalar == Scalar::f16) return layout_of<std::array<half, most_pending>>;
  if (scalar == Scalar::bf16) return layout_of<std::array<bfloat16, most_pending>>;
  const std::uint64_t zero = 0;
  return *visit_scalar(scalar, &zero, []<class T>(T) { return &layout_of<std::array<T, most_pending>>; });
}

class ReductionWriter {
 public:
  ReductionWriter(TeamCode& code, NodeId loop, const Team& team)
      : code_(code),
        loop_(loop),
        team_(team),
        parts_(parts_of_reduction(code.from, loop)),
        total_(code.map[parts_.total]),
        identity_(code.read_all(total_)),
        passes_(code.passes_of(loop)) {}

  void run() {
    if (team_.vectors) {
      join_steps(code_.over_rounded_up(passes_, tile_length), [&](NodeId tile) { return tile_in_vectors(tile); });
    } else {
      // A whole tile has 32 quads, and the last has one for each four passes of its first row.
      const NodeId rest = code_.at_most(code_.with_constant(Op::bit_and, passes_, tile_length - 1), row_length);
      const NodeId quads =
          code_.plus(code_.times(code_.over(passes_, tile_length), row_length / 4), code_.over_rounded_up(rest, 4));
      join_steps(code_.over_rounded_up(quads, team_.lanes), [&](NodeId step) {
        return across_team(quad(code_.plus(code_.times(step, team_.lanes), team_.lane)));
      });
    }
    Leaves result = code_.read_all(total_);
    for (NodeId& leaf : result) leaf = canonical(leaf);
    code_.write_all(total_, result);
    code_.map[parts_.total] = total_;
  }

 private:
  NodeId accumulator(const Leaves& first) { return code_.variable_like(parts_.total, first); }

  /// Joins one pass's term to an accumulator.
  void take(NodeId accumulator, NodeId pass) {
    code_.map[parts_.total] = accumulator;
    code_.copy_pass(loop_, pass);
  }

  Leaves join(const Leaves& a, const Leaves& b) {
    const NodeId total = code_.map[parts_.total] = accumulator(a);
    if (parts_.term != 0) code_.map[parts_.term] = accumulator(b);
    code_.copy(parts_.join + 1, code_.from.end_of(parts_.join));
    return code_.read_all(total);
  }

  NodeId canonical(NodeId value) {
    const Scalar scalar = code_[value].scalar;
    if (scalar != Scalar::f32 && scalar != Scalar::f64) return value;
    const NodeId nan = code_.add(constant_node(scalar, scalar == Scalar::f32 ? 0x7fc00000 : 0x7ff8000000000000));
    return code_.select(code_.apply(Op::not_equal, value, value), nan, value);
  }

  /// The subtree of four adjacent accumulators, which one lane works out.
  Leaves quad(NodeId number) {
    constexpr int quads_in_tile = row_length / 4;
    const NodeId first = code_.plus(code_.times(code_.over(number, quads_in_tile), tile_length),
                                    code_.times(code_.with_constant(Op::bit_and, number, quads_in_tile - 1), 4));
    const NodeId left = code_.apply(Op::subtract, passes_, first);
    const NodeId whole_rows = code_.at_most(
        code_.over_rounded_up(code_.at_least(code_.with_constant(Op::add, left, -3), 0), row_length), rows_in_tile);
    std::array<NodeId, 4> totals{};
    for (NodeId& total : totals) total = accumulator(identity_);
    const auto pass_at = [&](NodeId row, std::size_t k) {
      return code_.with_constant(Op::add, code_.plus(first, code_.times(row, row_length)), to_index(k));
    };
    code_.repeat(whole_rows, [&](NodeId row) {
      for (std::size_t k = 0; k < 4; ++k) take(totals.at(k), pass_at(row, k));
    });
    const NodeId is_cut = code_.apply(Op::less, pass_at(whole_rows, 0), passes_);
    code_.when(code_.apply(Op::bit_and, is_cut, code_.with_constant(Op::less, whole_rows, rows_in_tile)), [&] {
      for (std::size_t k = 0; k < 3; ++k) {
        const NodeId pass = pass_at(whole_rows, k);
        code_.when(code_.apply(Op::less, pass, passes_), [&] { take(totals.at(k), pass); });
      }
    });
    const auto pair = [&](std::size_t k) {
      const Leaves lower = code_.read_all(totals.at(k));
      return join(lower, code_.read_all(totals.at(k + 1)));
    };
    const Leaves lower = pair(0);
    return join(lower, pair(2));
  }

  /// The subtree of all lanes' values, in every lane. Only the first of a run has each join's sides in order.
  Leaves across_team(Leaves value) {
    const auto from_lane = [&](NodeId source, bool is_near) {
      Leaves other = value;
      for (NodeId& leaf : other) leaf = code_.exchange(leaf, source, is_near);
      return other;
    };
    const auto join_runs = [&](int length) {
      for (int distance = 1; distance < length; distance *= 2)
        value = join(value, from_lane(code_.with_constant(Op::bit_xor, team_.lane, distance), true));
    };
    if (team_.lanes == 1) return value;
    join_runs(std::min(team_.lanes, warp_lanes));
    if (const int warps = team_.lanes / warp_lanes; warps > 1) {
      value = from_lane(code_.times(code_.with_constant(Op::bit_and, team_.lane, warps - 1), warp_lanes), false);
      join_runs(warps);
    }
    return from_lane(code_.with_constant(Op::bit_and, team_.lane, -warp_lanes), true);
  }

  /// A tile's subtree on a CPU. Its accumulators lie in an array for each leaf, with the tree's levels after them.
  Leaves tile_in_vectors(NodeId tile) {
    const std::vector<std::uint32_t> arrays = scratch_arrays(2 * row_length + 8);
    const auto place = [&](std::size_t leaf, NodeId index) {
      return code_.add({.op = Op::element, .in = {index}, .number = arrays[leaf], .detail = 1});
    };
    const auto load = [&](NodeId index) {
      Leaves value = identity_;
      for (std::size_t leaf = 0; leaf < value.size(); ++leaf)
        value[leaf] = code_.add({.op = Op::load, .scalar = code_[value[leaf]].scalar, .in = {place(leaf, index)}});
      return value;
    };
    const auto store = [&](NodeId index, const Leaves& value) {
      for (std::size_t leaf = 0; leaf < value.size(); ++leaf) code_.write(place(leaf, index), value[leaf]);
    };
    const auto wide = [&](NodeId number) { return code_.cast(number, Scalar::i64); };
    const auto spread = [&](NodeId count, FunctionRef<void(NodeId)> body) {
      code_.repeat(wide(count), body, LoopRole::spread);
    };

    const NodeId first = code_.times(tile, tile_length);
    const NodeId length = code_.at_most(code_.apply(Op::subtract, passes_, first), tile_length);
    const NodeId used = code_.at_most(length, row_length);
    spread(used, [&](NodeId k) { store(k, identity_); });
    code_.repeat(code_.over_rounded_up(length, row_length), [&](NodeId row) {
      const NodeId before = code_.times(row, row_length);
      const NodeId start = wide(code_.plus(first, before));
      spread(code_.at_most(code_.apply(Op::subtract, length, before), row_length), [&](NodeId k) {
        const NodeId total = accumulator(load(k));
        take(total, code_.plus(start, k));
        store(k, code_.read_all(total));
      });
    });

    const NodeId level = code_.variable(code_.integer(Scalar::i64, 0));
    const NodeId count = code_.variable(used);
    const NodeId levels =
        code_.apply(Op::subtract, code_.number(32), code_.apply(Op::clz, code_.with_constant(Op::add, used, -1)));
    code_.repeat(levels, [&](NodeId /*pass*/) {
      const NodeId from = code_.read(level);
      const NodeId values = code_.read(count);
      const NodeId pairs = code_.over_rounded_up(values, 2);
      const NodeId to = code_.plus(from, wide(code_.times(pairs, 2)));
      code_.when(code_.apply(Op::less, values, code_.times(pairs, 2)),
                 [&] { store(code_.plus(from, wide(values)), identity_); });
      spread(pairs, [&](NodeId k) {
        const NodeId lower = code_.plus(from, code_.times(k, 2));
        const Leaves left = load(lower);
        store(code_.plus(to, k), join(left, load(code_.with_constant(Op::add, lower, 1))));
      });
      code_.write(level, to);
      code_.write(count, pairs);
    });
    return load(code_.read(level));
  }

  std::vector<std::uint32_t> scratch_arrays(std::uint32_t length) {
    Module& module = code_.module();
    std::vector<std::uint32_t> numbers;
    for (const NodeId leaf : identity_) {
      numbers.push_back(static_cast<std::uint32_t>(module.arrays.size()));
      module.arrays.push_back({.type = module.intern(stack_of(code_[leaf].scalar).item),
                               .first_slot = length,
                               .rank = 1,
                               .written = true,
                               .home = Home::scratch});
    }
    return numbers;
  }

  /// Leaves the tree of all steps in the total. Entry k of a stack is a subtree of 2^k steps, wherever bit k of the
  /// number of finished steps is set.
  void join_steps(NodeId steps, FunctionRef<Leaves(NodeId)> subtree_of) {
    std::vector<Node> entries;
    for (const NodeId leaf : identity_) {
      const std::uint32_t type = code_.module().intern(&stack_of(code_[leaf].scalar));
      entries.push_back({.op = Op::subscript, .in = {code_.add({.op = Op::variable, .detail = type})}, .detail = type});
    }
    const auto entry = [&](std::size_t leaf, NodeId level) {
      Node address = entries[leaf];
      address.in[1] = level;
      return code_.add(address);
    };
    const auto bits_in = [&](NodeId number) {
      return code_.apply(Op::subtract, code_.number(32), code_.apply(Op::clz, number));
    };
    code_.repeat(steps, [&](NodeId step) {
      code_.write_all(total_, subtree_of(step));
      const NodeId next = code_.with_constant(Op::add, step, 1);
      const NodeId is_last = code_.apply(Op::equal, next, steps);
      // The last step takes in all that waits. Any other takes in the entries that adding 1 carries through.
      const NodeId levels =
          bits_in(code_.select(is_last, step, code_.apply(Op::bit_and, step, code_.apply(Op::bit_not, next))));
      code_.repeat(levels, [&](NodeId level) {
        const NodeId bit = code_.with_constant(Op::bit_and, code_.apply(Op::shift_right, step, level), 1);
        code_.when(code_.with_constant(Op::not_equal, bit, 0), [&] {
          Leaves waiting = identity_;
          for (std::size_t leaf = 0; leaf < waiting.size(); ++leaf)
            waiting[leaf] =
                code_.add({.op = Op::load, .scalar = code_[waiting[leaf]].scalar, .in = {entry(leaf, level)}});
          code_.write_all(total_, join(waiting, code_.read_all(total_)));
        });
      });
      const auto push = [&] {
        const Leaves value = code_.read_all(total_);
        for (std::size_t leaf = 0; leaf < value.size(); ++leaf) code_.write(entry(leaf, levels), value[leaf]);
      };
      code_.when(is_last, push, false);
    });
  }

  TeamCode& code_;
  NodeId loop_;
  const Team& team_;
  Reducing parts_;
  NodeId total_;
  Leaves identity_;
  NodeId passes_;
};

}  // namespace

void write_group_reduce(TeamCode& code, NodeId loop, const Team& team) { ReductionWriter(code, loop, team).run(); }

}  // namespace gridloom::detail::ir
