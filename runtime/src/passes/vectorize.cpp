#include "passes/vectorize.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/arithmetic.hpp"
#include "ir/builder.hpp"

namespace gridloom::detail::ir {
namespace {

class Vectorizer {
 public:
  Vectorizer(Module& module, const Variations& variations, int lanes, bool blends)
      : to_(module),
        variations_(variations),
        lanes_(lanes),
        blends_(blends),
        first_(identity_map(module)),
        all_(first_) {}

  void pass_of(Function loop, NodeId first) {
    first_[loop.begin] = first;
    all_[loop.begin] = counted_from(first);
    block(loop.begin + 1, loop.end, 0);
  }

  /// Copies the nodes [first, end). `mask` holds the lanes that reach them, of which there is at least one; 0 is all.
  void block(NodeId first, NodeId end, NodeId mask) {
    int guards = 0;
    for (NodeId id = first; id < end; ++id) {
      const Op op = to_[id].op;
      const int jumps = masked_jumps_;
      if (opens_scope(op)) {
        const NodeId last = to_.module().end_of(id);
        is_loop(op) ? loop(id, last, mask) : branch(id, last, mask);
        id = last;
      } else if ((op == Op::break_loop || op == Op::continue_loop) && loop_.in_pass != 0) {
        jump(op, mask);
      } else if (!is_global(op)) {
        plain(id, mask);
      }
      if (masked_jumps_ == jumps || id + 1 == end) continue;
      mask = both(mask, read(loop_.in_pass));
      open_branch(any(mask));
      ++guards;
    }
    for (; guards > 0; --guards) close();
  }

 private:
  /// The variables that hold the masks of a loop that the points may leave at different times.
  struct LoopMasks {
    NodeId in_loop = 0;
    NodeId in_pass = 0;
  };

  NodeId add_wide(Node node) {
    node.lanes = static_cast<std::uint8_t>(lanes_);
    return to_.add(node);
  }
  NodeId widened(NodeId value) { return add_wide({.op = Op::cast, .scalar = to_[value].scalar, .in = {value}}); }
  NodeId variable(NodeId first) { return add_wide({.op = Op::variable, .scalar = to_[first].scalar, .in = {first}}); }
  NodeId read(NodeId variable) { return add_wide({.op = Op::load, .scalar = to_[variable].scalar, .in = {variable}}); }
  void write(NodeId variable, NodeId value) {
    add_wide({.op = Op::store, .scalar = to_[variable].scalar, .in = {variable, value}});
  }
  NodeId both(NodeId mask, NodeId condition) {
    return mask != 0 ? to_.apply(Op::bit_and, mask, condition) : widened(condition);
  }
  NodeId any(NodeId mask) { return to_.add({.op = Op::any_lane, .scalar = Scalar::boolean, .in = {mask}}); }
  NodeId any_idle(NodeId mask) { return any(to_.apply(Op::logical_not, mask)); }
  void open_branch(NodeId condition, bool wanted = true) {
    to_.add({.op = Op::branch, .in = {condition}, .number = wanted ? 1U : 0U});
  }
  void close() { to_.add({.op = Op::end}); }

  void plain(NodeId id, NodeId mask) {
    const Node node = to_[id];
    if (variations_.of[id] != Variation::varying) {
      all_[id] = first_[id] = to_.add(renamed(node, first_));
      if (!variations_.is_uniform(id) && node.op != Op::element) all_[id] = counted_from(first_[id]);
    } else if (node.op == Op::variable) {
      declare(id);
    } else if (node.op == Op::load || node.op == Op::store) {
      all_[id] = to_[node.in[0]].op == Op::variable ? access_variable(node, mask) : access_element(node, mask);
    } else if (node.op != Op::element) {
      Node wide = renamed(node, all_);
      // An idle lane must not trap. A uniform divisor is one that some lane divides by, but -1 can still overflow.
      if (mask != 0 && is_division(node.op) && is_integer(node.scalar)) {
        wide.in[0] = to_.select(mask, wide.in[0], to_.integer(node.scalar, 0));
        if (!variations_.is_uniform(node.in[1])) wide.in[1] = to_.select(mask, wide.in[1], to_.integer(node.scalar, 1));
      }
      all_[id] = add_wide(wide);
    }
  }

  /// Whether a branch only updates a few variables, which is safe even if no lane takes it.
  [[nodiscard]] bool is_brief(NodeId opener, NodeId end) const {
    constexpr std::int64_t most_cost = 8;
    const Module& module = to_.module();
    return cost_of(module, {opener, end}) <= most_cost &&
           std::all_of(&module[opener + 1], &module[end], [&](const Node& node) {
             if (node.op == Op::load || node.op == Op::store) return module[node.in[0]].op == Op::variable;
             return is_global(node.op) || (is_arithmetic(node.op) && !is_division(node.op));
           });
  }

  void branch(NodeId id, NodeId end, NodeId mask) {
    const Node node = to_[id];
    if (variations_.is_uniform(id)) {
      to_.add(renamed(node, first_));
    } else {
      const NodeId condition = all_[node.in[0]];
      mask = both(mask, node.number != 0 ? condition : to_.apply(Op::logical_not, condition));
      // Skipping so little would cost more in mispredictions than it saves.
      if (is_brief(id, end)) return block(id + 1, end, mask);
      open_branch(any(mask));
    }
    block(id + 1, end, mask);
    close();
  }

  void loop(NodeId id, NodeId end, NodeId mask) {
    const LoopMasks outer = std::exchange(loop_, {});
    const int jumps = masked_jumps_;
    if (variations_.is_uniform(id)) {
      all_[id] = first_[id] = to_.add(renamed(to_[id], first_));
    } else {
      mask = open_masked_loop(id, mask);
    }
    block(id + 1, end, mask);
    close();
    loop_ = outer;
    masked_jumps_ = jumps;
  }

  /// Gives the mask at the start of each pass.
  NodeId open_masked_loop(NodeId id, NodeId mask) {
    const Node node = to_[id];
    loop_.in_loop = variable(mask != 0 ? mask : to_.integer(Scalar::boolean, 1));
    const bool has_own_indices = !variations_.is_uniform(node.in[0]) || !variations_.is_uniform(node.in[1]);
    const NodeId next = has_own_indices ? variable(all_[node.in[0]]) : 0;
    all_[id] = first_[id] = to_.add(has_own_indices ? Node{.op = Op::loop} : renamed(node, first_));
    mask = read(loop_.in_loop);
    if (has_own_indices) {
      all_[id] = read(next);
      mask = both(mask, to_.apply(Op::less, all_[id], all_[node.in[1]]));
      write(next, to_.apply(Op::add, all_[id], to_.cast(mask, node.scalar)));
    }
    open_branch(any(mask), false);
    to_.add({.op = Op::break_loop});
    close();
    loop_.in_pass = variable(mask);
    return mask;
  }

  void jump(Op op, NodeId mask) {
    const NodeId others = to_.apply(Op::logical_not, mask);
    write(loop_.in_pass, both(read(loop_.in_pass), others));
    if (op == Op::break_loop) write(loop_.in_loop, both(read(loop_.in_loop), others));
    ++masked_jumps_;
  }

  NodeId counted_from(NodeId first) {
    const Scalar scalar = to_[first].scalar;
    std::vector<NodeId> offsets(to_size(lanes_));
    for (std::size_t lane = 0; lane < offsets.size(); ++lane)
      offsets[lane] = to_.integer(scalar, static_cast<std::int64_t>(lane));
    // Only a user that has shown all the lanes to fit in an int takes the narrow form.
    return to_.apply(Op::add, first, to_.vector(offsets), is_wide_integer(scalar) ? claim::narrow : 0);
  }

  /// A struct or fixed array becomes a variable for each leaf.
  void declare(NodeId id) {
    const Node node = to_[id];
    std::vector<NodeId>& leaves = leaves_[id];
    if (node.detail == 0) return leaves.push_back(add_wide(renamed(node, all_)));
    for_each_leaf(*to_.module().types[node.detail], [&](Scalar scalar, std::size_t) {
      leaves.push_back(add_wide({.op = Op::variable, .scalar = scalar}));
    });
  }

  NodeId access_variable(const Node& node, NodeId mask) {
    const NodeId leaf = leaves_[node.in[0]][node.number];
    if (node.op == Op::load) return read(leaf);
    write(leaf, mask != 0 ? to_.select(mask, all_[node.in[1]], read(leaf)) : all_[node.in[1]]);
    return 0;
  }

  NodeId access_element(const Node& node, NodeId mask) {
    if (is_gathered(to_.module(), node, variations_))
      return to_.module().arrays[to_[node.in[0]].number].home == Home::scratch ? load_alternate(node)
                                                                               : access_by_lanes(node, mask);
    if (mask == 0) return add_wide(renamed(node, all_));
    if (blends_ && node.has(claim::natural)) {
      const NodeId old =
          add_wide({.op = Op::load, .scalar = node.scalar, .in = {all_[node.in[0]]}, .number = node.number});
      if (node.op == Op::load) return old;
      Node store = renamed(node, all_);
      store.in[1] = to_.select(mask, store.in[1], old);
      return add_wide(store);
    }
    // Neighbouring points mostly go the same way, and then one access serves them all.
    const NodeId loaded = node.op == Op::load ? add_wide({.op = Op::variable, .scalar = node.scalar}) : 0;
    const NodeId is_partial = any_idle(mask);
    for (const bool partial : {false, true}) {
      open_branch(is_partial, partial);
      const NodeId value = partial ? access_by_lanes(node, mask) : add_wide(renamed(node, all_));
      if (loaded != 0) write(loaded, value);
      close();
    }
    return loaded != 0 ? read(loaded) : 0;
  }

  /// A reduction's tree reads every second element of its scratch array, at an even index or one more.
  NodeId load_alternate(const Node& node) {
    Node element = to_[node.in[0]];
    const Node index = to_[element.in[0]];
    const std::int64_t constant = index.op == Op::add ? to_.module().integer_at(index.in[1]).value_or(0) : 0;
    const NodeId sum = to_.lanes(all_[constant != 0 ? index.in[0] : element.in[0]], 0);
    const NodeId even = to_.with_constant(Op::add, sum, constant & ~1);
    std::vector<NodeId> parts;
    for (const int first : {0, lanes_}) {
      element.in[0] = to_.with_constant(Op::add, even, first);
      const NodeId both = add_wide({.op = Op::load, .scalar = node.scalar, .in = {to_.add(element)}});
      for (int lane = static_cast<int>(constant & 1); lane < lanes_; lane += 2) parts.push_back(to_.lanes(both, lane));
    }
    return to_.vector(parts);
  }

  /// Each idle lane gets the largest index of the others, which is safe to load from.
  NodeId with_idle_lanes_redirected(NodeId indices, NodeId mask) {
    NodeId largest = to_.select(mask, indices, to_.integer(Scalar::i64, 0));
    for (int half = lanes_ / 2; half > 0; half /= 2) {
      const auto [low, high] = std::array{to_.lanes(largest, 0, half), to_.lanes(largest, half, half)};
      largest = to_.select(to_.apply(Op::less, low, high), high, low);
    }
    return to_.select(mask, indices, largest);
  }

  /// A term that all lanes share is added last, so that a loop need not take the other out of its vector at each pass.
  NodeId index_in_lane(NodeId index, int lane) {
    if (variations_.of[index] == Variation::consecutive) return to_.with_constant(Op::add, first_[index], lane);
    const Node sum = to_[index];
    if (sum.op != Op::add || variations_.is_uniform(sum.in[0]) == variations_.is_uniform(sum.in[1]))
      return to_.lanes(all_[index], lane);
    const NodeId left = to_.lanes(all_[sum.in[0]], lane);
    return to_.apply(Op::add, left, to_.lanes(all_[sum.in[1]], lane), sum.claims);
  }

  NodeId access_by_lanes(const Node& node, NodeId mask) {
    Node element = to_[node.in[0]];
    const NodeId index = element.in[0];
    const bool redirects = mask != 0 && node.op == Op::load && !variations_.is_uniform(index);
    const NodeId indices = redirects ? with_idle_lanes_redirected(all_[index], mask) : all_[index];
    const bool skips = mask != 0 && node.op == Op::store;
    std::vector<NodeId> parts(to_size(lanes_));
    for (int lane = 0; lane < lanes_; ++lane) {
      if (skips) open_branch(to_.lanes(mask, lane));
      element.in[0] = redirects ? to_.lanes(indices, lane) : index_in_lane(index, lane);
      Node one = node;
      one.in = {to_.add(element), to_.lanes(all_[node.in[1]], lane)};
      parts[static_cast<std::size_t>(lane)] = to_.add(one);
      if (skips) close();
    }
    return node.op == Op::load ? to_.vector(parts) : 0;
  }

  Builder to_;
  const Variations& variations_;
  int lanes_;
  bool blends_;
  std::vector<NodeId> first_;  ///< For a node that is uniform or consecutive: its value at the first point.
  std::vector<NodeId> all_;    ///< Its value at all points, which for a uniform one has a single lane.
  std::map<NodeId, std::vector<NodeId>> leaves_;
  LoopMasks loop_;        ///< Of the innermost loop. Empty if all lanes leave that together.
  int masked_jumps_ = 0;  ///< How many of its jumps have been copied.
};

/// Whether a comparison gives the same with its consecutive operand at each of the points.
NodeId is_steady(Builder& to, const Node& comparison, std::size_t consecutive, int lanes) {
  const NodeId first = comparison.in[consecutive];
  const NodeId bound = comparison.in[1 - consecutive];
  const NodeId last = to.with_constant(Op::add, first, lanes - 1);
  if (comparison.op == Op::equal || comparison.op == Op::not_equal) {
    const NodeId below = to.apply(Op::less, bound, first);
    return to.apply(Op::bit_or, below, to.apply(Op::greater, bound, last));
  }
  Node at_last = comparison;
  at_last.in[consecutive] = last;
  const NodeId at_first = to.add(comparison);
  return to.apply(Op::equal, at_first, to.add(at_last));
}

}  // namespace

std::vector<bool> masked_nodes(const Module& module, Function function, const Variations& variations) {
  std::vector<bool> masked(module.size());
  for (NodeId id = function.begin; id < function.end; ++id) {
    if (!opens_scope(module[id].op) || variations.is_uniform(id)) continue;
    for (const NodeId end = module.end_of(id); id < end;) masked[++id] = true;
  }
  return masked;
}

bool can_vectorize(const Module& module, Function function, const Variations& variations) {
  // Each jump under a mask nests the rest of its loop one level deeper, and compilers stop at 256 brackets.
  constexpr int most_nesting = 100;
  int nesting = 0;
  for (NodeId id = function.begin + 1; id < function.end; ++id) {
    const Node& node = module[id];
    nesting += node.op == Op::break_loop || node.op == Op::continue_loop ? 1 : depth_change(node.op);
    if (nesting > most_nesting) return false;
    if (node.op == Op::subscript || node.op == Op::atomic || node.op == Op::call || node.op == Op::print ||
        (node.op == Op::store && variations.is_uniform(node.in[0])))
      return false;
  }
  return true;
}

bool is_gathered(const Module& module, const Node& access, const Variations& variations) {
  const Node& element = module[access.in[0]];
  return element.op == Op::element &&
         (variations.of[access.in[0]] != Variation::consecutive || module.element_type(element.number).count != 0);
}

void append_vectorized(Module& module, Function function, const Variations& variations, int lanes, bool blends) {
  Vectorizer(module, variations, lanes, blends).block(function.begin, function.end + 1, 0);
}

void append_vector_pass(Module& module, Function loop, const Variations& variations, int lanes, NodeId first) {
  Vectorizer(module, variations, lanes, false).pass_of(loop, first);
}

void append_guard(Module& module, Function function, const Variations& variations, int lanes) {
  std::vector<bool> needed(module.size());
  for (const NodeId id : variations.guarded) needed[id] = true;
  for (NodeId id = function.end; id > function.begin; --id) {
    for (const NodeId operand : module[id].in) needed[operand] = needed[operand] || needed[id];
  }
  Builder to(module);
  std::vector<NodeId> map = identity_map(module);
  to.add({.op = Op::function, .detail = module.intern(&layout_of<bool>)});
  for (NodeId id = function.begin; id < function.end; ++id) {
    if (needed[id] && !is_global(to[id].op)) map[id] = to.add(renamed(to[id], map));
  }
  NodeId all = to.integer(Scalar::boolean, 1);
  for (const NodeId id : variations.guarded)
    all = to.apply(Op::bit_and, all, is_steady(to, to[map[id]], variations.is_uniform(to[id].in[0]) ? 1 : 0, lanes));
  to.add({.op = Op::result, .in = {all}});
  to.add({.op = Op::end});
}

}  // namespace gridloom::detail::ir
