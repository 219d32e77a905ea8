// Outside its group loops, all lanes of a team take the same way through the code, so a barrier there cannot diverge.
// All of them load, and the first alone stores.
#include <algorithm>
#include <bitset>

#include "ir/builder.hpp"
#include "ir/group_loops.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

/// The arrays that some code touches.
struct Touches {
  using Arrays = std::bitset<max_arrays>;
  Arrays read;
  Arrays written;
  Arrays written_by_first;

  Touches& operator|=(const Touches& other) {
    read |= other.read;
    written |= other.written;
    written_by_first |= other.written_by_first;
    return *this;
  }

  [[nodiscard]] bool race_with(const Touches& later) const {
    return ((later.read & (written | written_by_first)) | (later.written & (read | written | written_by_first)) |
            (later.written_by_first & (read | written)))
        .any();
  }
};

class BarrierFinder {
 public:
  BarrierFinder(const Module& module, bool overlapping)
      : module_(module), barriers_(module.size()), live_(live_nodes(module)) {
    for (std::size_t number = 0; number < std::min(module.arrays.size(), max_arrays); ++number)
      may_overlap_[number] = overlapping && module.arrays[number].home == Home::global;
  }

  /// For each node: whether a barrier goes before it.
  std::vector<bool> run() {
    walk(1, module_.size(), {});
    return std::move(barriers_);
  }

 private:
  /// `pending` is what may have been touched since the last barrier. Gives the same for the end of the nodes.
  Touches walk(NodeId first, NodeId end, Touches pending) {
    for (NodeId id = first; id < end; ++id) {
      const Node& node = module_[id];
      const NodeId last = opens_scope(node.op) ? module_.end_of(id) : id;
      if (opens_scope(node.op) && !is_group_loop(node)) {
        pending |= is_loop(node.op) ? walk_loop(id, last, pending) : walk(id + 1, last, pending);
      } else if (node.op == Op::barrier) {
        pending = {};
      } else if (node.op == Op::break_loop || node.op == Op::continue_loop) {
        at_jumps_ |= pending;
      } else {
        const Touches touches = touches_of(id, last);
        if (barriers_[id] || pending.race_with(touches)) {
          barriers_[id] = true;
          pending = {};
        }
        pending |= touches;
      }
      id = last;
    }
    return pending;
  }

  /// A pass follows what came before the loop, or another pass. More barriers only leave less pending, so a second walk
  /// finds all that the first one's end needs.
  Touches walk_loop(NodeId loop, NodeId end, Touches pending) {
    constexpr int deepest_walked_twice = 8;
    const Touches outer = std::exchange(at_jumps_, {});
    if (++depth_ > deepest_walked_twice) {
      pending |= touches_of(loop, end);
    } else {
      pending |= walk(loop + 1, end, pending);
      pending |= at_jumps_;
    }
    Touches after = walk(loop + 1, end, pending);
    --depth_;
    return after |= std::exchange(at_jumps_, outer);
  }

  [[nodiscard]] Touches touches_of(NodeId first, NodeId last) const {
    Touches touches;
    Touches::Arrays& written = first == last ? touches.written_by_first : touches.written;
    const auto note = [&](Touches::Arrays& arrays, std::size_t number) {
      if (module_.arrays[number].home == Home::ring) return;  // It came with barriers of its own.
      arrays |= may_overlap_[number] ? may_overlap_ : Touches::Arrays().set(number);
    };
    for (NodeId id = first; id <= last; ++id) {
      const Node& node = module_[id];
      if (const Node& whole = module_[module_.whole_of(node.in[0])];
          live_[id] && is_memory_access(node.op) && whole.op == Op::element)
        note(node.op == Op::load ? touches.read : written, whole.number);
      if (node.op != Op::call) continue;
      for (const NodeId item : module_.items_of(node.in[0])) {
        if (module_[item].op == Op::pointer)
          note(module_[item].detail != 0 ? touches.read : written, module_[item].number);
      }
    }
    return touches;
  }

  const Module& module_;
  std::vector<bool> barriers_;
  std::vector<bool> live_;
  Touches::Arrays may_overlap_;
  Touches at_jumps_;  ///< Of the innermost loop.
  int depth_ = 0;
};

}  // namespace

Module synchronize(const Module& module, const Context& context) {
  if (context.target.lanes() == 1) return module;
  const std::vector<bool> barriers = BarrierFinder(module, context.target.overlapping).run();
  return rewrite(module, [&](Builder& to, NodeId id, const Node& node) {
    if (barriers[id]) to.add({.op = Op::barrier});
    return to.add(node);
  });
}

}  // namespace gridloom::detail::ir
