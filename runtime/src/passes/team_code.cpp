#include "passes/team_code.hpp"

#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"

namespace gridloom::detail::ir {

NodeId TeamCode::over(NodeId a, std::int64_t divisor) {
  return with_constant(Op::shift_right, a, std::countr_zero(to_size(divisor)));
}

std::optional<std::int64_t> TeamCode::known(NodeId id) {
  for (auto next = static_cast<NodeId>(ranges_.size()); next <= id; ++next) {
    const Node node = (*this)[next];
    Interval range = is_integer(node.scalar) ? range_of(module(), next, ranges_) : Interval{};
    if (node.op == Op::input && node.number == static_cast<std::uint32_t>(Input::lane)) range = {0, lanes_ - 1};
    if ((node.op == Op::less || node.op == Op::greater) && is_signed((*this)[node.in[0]].scalar)) {
      const Interval& lower = ranges_[node.in[node.op == Op::less ? 0 : 1]];
      const Interval& higher = ranges_[node.in[node.op == Op::less ? 1 : 0]];
      range = {lower.high < higher.low ? 1 : 0, lower.low < higher.high ? 1 : 0};
    }
    ranges_.push_back(range);
  }
  return ranges_[id].is_point() ? std::optional(ranges_[id].low) : std::nullopt;
}

void TeamCode::when(NodeId condition, FunctionRef<void()> body, bool wanted) {
  if (const auto holds = known(condition)) {
    if ((*holds != 0) == wanted) body();
    return;
  }
  add({.op = Op::branch, .in = {condition}, .number = wanted ? 1U : 0U});
  body();
  add({.op = Op::end});
}

void TeamCode::write_loop(NodeId end, LoopRole role, FunctionRef<void(NodeId)> body) {
  const Scalar scalar = (*this)[end].scalar;
  body(add({.op = Op::counted_loop,
            .scalar = scalar,
            .in = {integer(scalar, 0), end},
            .number = static_cast<std::uint32_t>(role)}));
  add({.op = Op::end});
}

void TeamCode::repeat(NodeId end, std::int64_t most_unrolled, FunctionRef<void(NodeId)> body) {
  const std::optional<std::int64_t> passes = known(end);
  if (!passes || *passes > most_unrolled) return write_loop(end, LoopRole::plain, body);
  for (std::int64_t pass = 0; pass < *passes; ++pass) body(integer((*this)[end].scalar, pass));
}

void TeamCode::spread(NodeId end, FunctionRef<void(NodeId)> body) {
  if (known(end) != 0) write_loop(cast(end, Scalar::i64), LoopRole::spread, body);
}

std::int64_t TeamCode::most_copies(NodeId loop, int width) const {
  constexpr std::int64_t most_cost = 2000;
  const NodeId end = from.end_of(loop);
  const auto repeats = [](const Node& node) { return is_loop(node.op) && role_of(node) != LoopRole::join; };
  if (std::any_of(&from[loop + 1], &from[end], repeats)) return 1;
  return std::clamp<std::int64_t>(most_cost / (width * cost_of(from, {loop, end})), 1, 8);
}

NodeId TeamCode::variable_like(NodeId old, const Leaves& first) {
  if (from[old].detail == 0) return variable(first[0]);
  const NodeId made = add({.op = Op::variable, .detail = from[old].detail});
  write_all(made, first);
  return made;
}

Leaves TeamCode::read_all(NodeId variable) {
  if ((*this)[variable].detail == 0) return {read(variable)};
  Leaves value;
  for_each_leaf(*from.types[(*this)[variable].detail], [&](Scalar scalar, std::size_t) {
    value.push_back(
        add({.op = Op::load, .scalar = scalar, .in = {variable}, .number = static_cast<std::uint32_t>(value.size())}));
  });
  return value;
}

void TeamCode::write_all(NodeId variable, const Leaves& value) {
  for (std::uint32_t leaf = 0; leaf < value.size(); ++leaf)
    add({.op = Op::store, .scalar = (*this)[value[leaf]].scalar, .in = {variable, value[leaf]}, .number = leaf});
}

NodeId TeamCode::exchange(NodeId value, NodeId source, bool is_near) {
  return add({.op = Op::exchange, .scalar = (*this)[value].scalar, .in = {value, source}, .number = is_near ? 1U : 0U});
}

NodeId TeamCode::passes_of(NodeId loop) {
  const Node node = renamed(from[loop], map);
  const NodeId end = select(apply(Op::less, node.in[0], node.in[1]), node.in[1], node.in[0]);
  return cast(apply(Op::subtract, end, node.in[0]), Scalar::i32);
}

void TeamCode::copy(NodeId first, NodeId end) {
  for (NodeId id = first; id < end; ++id) {
    const Node& node = from[id];
    if (role_of(node) == LoopRole::join) {
      copy(id + 1, from.end_of(id));
    } else if (is_group_loop(node)) {
      write_group_loop(*this, id, {.lane = number(0)});
    } else if (replaced.contains(id)) {
      map[id] = replaced.at(id);
    } else if (node.op != Op::none) {
      map[id] = add(renamed(node, map));
    }
    if (role_of(node) != LoopRole::plain) id = from.end_of(id);
  }
}

void TeamCode::copy_pass(NodeId loop, NodeId pass) {
  const Node node = renamed(from[loop], map);
  map[loop] =
      apply(Op::add, node.in[0], cast(pass, node.scalar, (*this)[pass].scalar == Scalar::i64 ? claim::narrow : 0),
            node.claims & claim::narrow);
  copy_body(loop);
}

void TeamCode::copy_body(NodeId loop) {
  const auto body = [&](NodeId /*pass*/) { copy(loop + 1, from.end_of(loop)); };
  has_own_jump(from, loop, Op::continue_loop) ? repeat(number(1), 0, body) : body(0);
}

}  // namespace gridloom::detail::ir
