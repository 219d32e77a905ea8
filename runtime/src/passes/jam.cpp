#include "passes/jam.hpp"

#include <algorithm>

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

  std::vector<Schedule::Alignment> run(Function function) {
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
      } else if (jam_.packs && is_packable(to_.module(), node)) {
        pack(id);
      } else {
        const NodeId last = opens_scope(node.op) ? to_.module().end_of(id) : id;
        for (std::size_t point = 0; point < maps_.size(); ++point) {
          for (NodeId each = id; each <= last; ++each) copy(each, point);
        }
        id = last;
      }
    }
    return aligned_;
  }

 private:
  void copy(NodeId id, std::size_t point) {
    if (is_global(to_[id].op)) return;
    Node node = renamed(to_[id], maps_[point]);
    if (node.op == Op::result) node.number = static_cast<std::uint32_t>(point);
    maps_[point][id] = to_.add(node);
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

  void pack(NodeId id) {
    const Node access = to_[id];
    const std::int64_t size = size_of(access.scalar);
    const auto lanes = to_size(std::min<std::int64_t>(jam_.points, 16 / size));
    for (std::size_t first = 0; first < maps_.size(); first += lanes) {
      Node wide = renamed(access, maps_[first]);
      wide.lanes = static_cast<std::uint8_t>(lanes);
      wide.detail = 1;
      if (access.op == Op::store) {
        std::vector<NodeId> values;
        for (std::size_t k = 0; k < lanes; ++k) values.push_back(maps_[first + k][access.in[1]]);
        wide.in[1] = to_.vector(values);
      }
      const NodeId packed = to_.add(wide);
      for (std::size_t k = 0; access.op == Op::load && k < lanes; ++k)
        maps_[first + k][id] = to_.lanes(packed, static_cast<int>(k));
    }
    const std::uint32_t array = to_[access.in[0]].number;
    if (std::none_of(aligned_.begin(), aligned_.end(), [&](const auto& each) { return each.array == array; }))
      aligned_.push_back({array, size * static_cast<std::int64_t>(lanes)});
  }

  Builder to_;
  Jam jam_;
  Variations variations_;
  std::vector<std::vector<NodeId>> maps_;  ///< For each point, its copy of each node.
  std::vector<Schedule::Alignment> aligned_;
};

}  // namespace

bool is_packable(const Module& module, const Node& access) {
  const Node& element = module[access.in[0]];
  return (access.op == Op::load || access.op == Op::store) && element.op == Op::element &&
         module[element.in[0]].op == Op::input && module.element_type(element.number).count == 0;
}

std::vector<Schedule::Alignment> append_jammed(Module& module, Function function, const Jam& jam) {
  return Jammer(module, function, jam).run(function);
}

}  // namespace gridloom::detail::ir
