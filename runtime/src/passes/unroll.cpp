#include "ir/builder.hpp"
#include "ir/group_loops.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

/// Of all a loop's passes together, and of all that unrolling adds to a module.
constexpr std::int64_t most_unrolled_cost = 600;
constexpr std::int64_t most_added_cost = 3000;

class Unroller {
 public:
  Unroller(const Module& from, Module& to) : from_(from), to_(to), map_(from.size()) {}

  void copy(NodeId first, NodeId end) {
    for (NodeId id = first; id < end; ++id) {
      if (const std::int64_t passes = passes_to_unroll(id)) {
        unroll(id, passes);
        id = from_.end_of(id);
      } else if (from_[id].op != Op::none) {
        map_[id] = to_.add(renamed(from_[id], map_));
      }
    }
  }

 private:
  /// 0 for any node but a short loop with constant bounds, and with no jump or other loop in it.
  [[nodiscard]] std::int64_t passes_to_unroll(NodeId id) const {
    if (from_[id].op != Op::counted_loop || is_group_loop(from_[id])) return 0;
    const auto begin = from_.integer_at(from_[id].in[0]);
    const auto end = from_.integer_at(from_[id].in[1]);
    if (!begin || !end || *begin < INT32_MIN || *end > INT32_MAX || *begin >= *end) return 0;
    if (!is_signed(from_[id].scalar) && *begin < 0) return 0;
    const NodeId last = from_.end_of(id);
    for (NodeId inner = id + 1; inner < last; ++inner) {
      const Op op = from_[inner].op;
      if (is_loop(op) || op == Op::break_loop || op == Op::continue_loop) return 0;
    }
    const std::int64_t cost = (*end - *begin) * cost_of(from_, {id, last});
    return cost <= most_unrolled_cost && added_ + cost <= most_added_cost ? *end - *begin : 0;
  }

  void unroll(NodeId id, std::int64_t passes) {
    const NodeId last = from_.end_of(id);
    added_ += passes * cost_of(from_, {id, last});
    for (std::int64_t pass = 0; pass < passes; ++pass) {
      map_[id] = to_.integer(from_[id].scalar, from_.integer_at(from_[id].in[0]).value_or(0) + pass);
      copy(id + 1, last);
    }
  }

  const Module& from_;
  Builder to_;
  std::vector<NodeId> map_;
  std::int64_t added_ = 0;
};

}  // namespace

Module unroll(const Module& module, const Context& /*context*/) {
  Module unrolled = without_nodes(module);
  Unroller(module, unrolled).copy(1, module.size());
  return unrolled;
}

}  // namespace gridloom::detail::ir
