#include "passes/jam.hpp"

#include "base/arithmetic.hpp"
#include "ir/builder.hpp"
#include "passes/variation.hpp"

namespace gridloom::detail::ir {
namespace {

class Jammer {
 public:
  Jammer(Module& module, Function function, const Jam& jam)
      : to_(module),
        jam_(jam),
        variations_(variations_of(module, function, jam.along, Points::any)),
        maps_(to_size(jam.points), identity_map(module)) {}

  void run(Function function) {
    Node head = to_[function.begin];
    head.number = static_cast<std::uint32_t>(jam_.points);
    to_.add(head);
    for (NodeId id = function.begin + 1; id <= function.end; ++id) {
      const Node node = to_[id];
      if (variations_.is_uniform(id)) {
        copy(id, 0);
        for (std::vector<NodeId>& map : maps_) map[id] = maps_[0][id];
      } else if (node.op == Op::input) {
        spread_index(id);
      } else {
        const NodeId last = opens_scope(node.op) ? to_.module().end_of(id) : last_store_with(id);
        for (std::size_t point = 0; point < maps_.size(); ++point) {
          for (NodeId each = id; each <= last; ++each) copy(each, point);
        }
        id = last;
      }
    }
  }

 private:
  void copy(NodeId id, std::size_t point) {
    if (is_global(to_[id].op)) return;
    Node node = renamed(to_[id], maps_[point]);
    if (node.op == Op::result) node.number = static_cast<std::uint32_t>(point);
    maps_[point][id] = to_.add(node);
  }

  /// The stores to the members of one element stay together, so that they can become a wide one.
  [[nodiscard]] NodeId last_store_with(NodeId id) const {
    const auto is_same_store = [&](NodeId next) {
      return to_[next].op == Op::store && to_[next].in[0] == to_[id].in[0];
    };
    NodeId last = id;
    while (to_[id].op == Op::store && is_same_store(last + 1) && !variations_.is_uniform(last + 1)) ++last;
    return last;
  }

  void spread_index(NodeId id) {
    copy(id, 0);
    const NodeId apart =
        jam_.spaced
            ? to_.add({.op = Op::input, .scalar = Scalar::i64, .number = static_cast<std::uint32_t>(Input::apart)})
            : to_.integer(Scalar::i64, 1);
    for (std::size_t point = 1; point < maps_.size(); ++point)
      maps_[point][id] = to_.apply(Op::add, maps_[point - 1][id], apart, jam_.small_indices ? claim::narrow : 0);
  }

  Builder to_;
  Jam jam_;
  Variations variations_;
  std::vector<std::vector<NodeId>> maps_;  ///< For each point, its copy of each node.
};

}  // namespace

void append_jammed(Module& module, Function function, const Jam& jam) { Jammer(module, function, jam).run(function); }

}  // namespace gridloom::detail::ir
