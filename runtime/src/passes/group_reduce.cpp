// docs/reductions.md gives the order: each tile of 1024 passes has 128 accumulators, which there are its lanes, and
// those and then the tiles are joined as one tree of adjacent pairs. Any aligned run of accumulators is a subtree of
// it. A step works out one such subtree, and the steps are joined as a binary counter carries.
#include <bit>

#include "base/arithmetic.hpp"
#include "passes/team_code.hpp"

namespace gridloom::detail::ir {
namespace {

constexpr int row_length = 128;
constexpr int rows_in_tile = 8;
constexpr int tile_length = row_length * rows_in_tile;
constexpr int quads_in_tile = row_length / 4;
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
      join_steps(code_.over_rounded_up(quads_in(code_, passes_), team_.lanes), [&](NodeId step) {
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
    std::array<NodeId, 4> totals{};
    for (NodeId& total : totals) total = accumulator(identity_);
    write_quad(code_, loop_, passes_, number, [&](std::size_t k, NodeId pass) { take(totals.at(k), pass); });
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
    const std::vector<std::uint32_t> arrays = scratch_arrays(2 * row_length);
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

    const NodeId first = code_.times(tile, tile_length);
    const NodeId length = code_.at_most(code_.apply(Op::subtract, passes_, first), tile_length);
    const NodeId used = code_.at_most(length, row_length);
    const NodeId whole_rows = code_.over(length, row_length);
    const auto take_row = [&](NodeId total, NodeId row, NodeId k) {
      take(total, code_.plus(wide(code_.plus(first, code_.times(row, row_length))), k));
    };
    code_.spread(used, [&](NodeId k) {
      const NodeId total = accumulator(identity_);
      code_.repeat(whole_rows, code_.most_copies(loop_, 4), [&](NodeId row) { take_row(total, row, k); });
      store(k, code_.read_all(total));
    });
    code_.spread(code_.with_constant(Op::bit_and, length, row_length - 1), [&](NodeId k) {
      const NodeId total = accumulator(load(k));
      take_row(total, whole_rows, k);
      store(k, code_.read_all(total));
    });

    const auto start_of = [&](NodeId level) {
      const NodeId all = code_.number(2 * row_length);
      return wide(code_.apply(Op::subtract, all, code_.apply(Op::shift_right, all, level)));
    };
    // With identities up to a power of two, each level is whole vectors, down to the last few values.
    constexpr int last_few = 8;
    const NodeId all_levels = bits_in(code_.with_constant(Op::add, code_.at_least(used, last_few), -1));
    const NodeId width = code_.apply(Op::shift_left, code_.number(1), all_levels);
    code_.spread(code_.apply(Op::subtract, width, used),
                 [&](NodeId k) { store(code_.plus(wide(used), k), identity_); });
    const NodeId levels = code_.with_constant(Op::add, all_levels, -std::countr_zero(unsigned{last_few}));
    code_.repeat(levels, 4, [&](NodeId level) {
      const NodeId next = code_.with_constant(Op::add, level, 1);
      const NodeId from = start_of(level);
      const NodeId to = start_of(next);
      code_.spread(code_.times(code_.apply(Op::shift_right, code_.over(width, last_few), next), last_few),
                   [&](NodeId k) {
                     const NodeId lower = code_.plus(from, code_.times(k, 2));
                     const Leaves left = load(lower);
                     store(code_.plus(to, k), join(left, load(code_.with_constant(Op::add, lower, 1))));
                   });
    });
    std::vector<Leaves> values;
    values.reserve(2 * last_few - 1);
    for (int k = 0; k < last_few; ++k) values.push_back(load(code_.with_constant(Op::add, start_of(levels), k)));
    for (std::size_t k = 0; k + 1 < values.size(); k += 2) values.push_back(join(values[k], values[k + 1]));
    return values.back();
  }

  NodeId bits_in(NodeId number) { return code_.apply(Op::subtract, code_.number(32), code_.apply(Op::clz, number)); }

  std::vector<std::uint32_t> scratch_arrays(std::uint32_t length) {
    Module& module = code_.module();
    std::vector<std::uint32_t> numbers;
    for (const NodeId leaf : identity_) {
      numbers.push_back(static_cast<std::uint32_t>(module.arrays.size()));
      module.arrays.push_back({.type = module.intern(&layout_of_number(code_[leaf].scalar)),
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
    code_.repeat(steps, most_unrolled_steps(code_, loop_, passes_), [&](NodeId step) {
      code_.write_all(total_, subtree_of(step));
      const NodeId next = code_.with_constant(Op::add, step, 1);
      const NodeId is_last = code_.apply(Op::equal, next, steps);
      // The last step takes in all that waits. Any other takes in the entries that adding 1 carries through.
      const NodeId levels =
          bits_in(code_.select(is_last, step, code_.apply(Op::bit_and, step, code_.apply(Op::bit_not, next))));
      code_.repeat(levels, 1, [&](NodeId level) {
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

NodeId quads_in(TeamCode& code, NodeId passes) {
  const NodeId last_row = code.at_most(code.with_constant(Op::bit_and, passes, tile_length - 1), row_length);
  return code.plus(code.times(code.over(passes, tile_length), quads_in_tile), code.over_rounded_up(last_row, 4));
}

std::int64_t most_unrolled_steps(TeamCode& code, NodeId loop, NodeId passes) {
  return code.known(passes).value_or(tile_length) <= row_length ? std::min<std::int64_t>(code.most_copies(loop, 4), 2)
                                                                : 1;
}

void write_quad(TeamCode& code, NodeId loop, NodeId passes, NodeId quad, FunctionRef<void(std::size_t, NodeId)> take) {
  const NodeId first = code.plus(code.times(code.over(quad, quads_in_tile), tile_length),
                                 code.times(code.with_constant(Op::bit_and, quad, quads_in_tile - 1), 4));
  const NodeId beyond_three = code.with_constant(Op::add, code.apply(Op::subtract, passes, first), -3);
  const NodeId whole_rows =
      code.at_most(code.over_rounded_up(code.at_least(beyond_three, 0), row_length), rows_in_tile);
  const auto pass_at = [&](NodeId row, std::size_t k) {
    return code.with_constant(Op::add, code.plus(first, code.times(row, row_length)), to_index(k));
  };
  const auto take_row = [&](NodeId row) {
    for (std::size_t k = 0; k < 4; ++k) take(k, pass_at(row, k));
  };
  const auto take_cut_row = [&] {
    for (std::size_t k = 0; k < 3; ++k) {
      const NodeId pass = pass_at(whole_rows, k);
      code.when(code.apply(Op::less, pass, passes), [&] { take(k, pass); });
    }
  };
  const NodeId is_whole = code.with_constant(Op::greater, whole_rows, rows_in_tile - 1);
  const std::int64_t most = code.most_copies(loop, 4);
  const bool splits = most == rows_in_tile && code.known(passes);
  // With no branch between a tile's rows, all its loads are in flight at once.
  if (splits) code.when(is_whole, [&] { code.repeat(code.number(rows_in_tile), most, take_row); });
  if (!splits) code.repeat(whole_rows, most, take_row);
  const auto take_rest = [&] {
    if (splits) code.repeat(whole_rows, most, take_row);
    if (code.known(code.with_constant(Op::bit_and, passes, 3)) != 0) take_cut_row();
  };
  code.when(is_whole, take_rest, false);
}

void write_group_reduce(TeamCode& code, NodeId loop, const Team& team) { ReductionWriter(code, loop, team).run(); }

}  // namespace gridloom::detail::ir
