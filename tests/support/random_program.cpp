#include "support/random_program.hpp"

#include "support/random_terms.hpp"

namespace test {

class RandomProgram::Writer : public Terms {
 public:
  using Terms::Terms;

  void run() {
    const int depth = one_of({0, 1, 2, 2});
    program_.recorder_.function<void>([&] {
      make_point();
      for (int k = 0; k < 6; ++k) statement(depth, false);
      for (const Place& variable : std::vector(variables_)) store(own_element(outputs_[below(3)]), load(variable));
    });
  }

 private:
  /// In a regular program, a branch tests a host number or an edge of the space, which a CPU's vectors can follow.
  Cell condition() {
    if (!is_regular_) return value(boolean, 2).cell;
    if (one_in(2)) return one_in(2) ? host_number(boolean).cell : late_flag();
    const Cell& position = position_[below(to_size(shape_.rank()))];
    return comparison(position, number(i64, static_cast<std::int64_t>(drawn() % 20)));
  }

  void declare() {
    const Layout& layout = any_layout();
    const bool whole = layout.count != 0;
    const NodeId first = whole ? 0 : to_.node_of(value(layout.scalar, 1).cell);
    const auto address = static_cast<NodeId>(to_.add({.op = Op::variable,
                                                      .scalar = layout.scalar,
                                                      .in = {first},
                                                      .detail = whole ? to_.module.intern(&layout) : 0})
                                                 .bits);
    for (std::uint32_t leaf = 0; whole && leaf < layout.leaves; ++leaf) {
      const Scalar scalar = find_leaf(layout, leaf).first;
      to_.add({.op = Op::store, .scalar = scalar, .in = {address, to_.node_of(value(scalar, 0).cell)}, .number = leaf});
    }
    variables_.push_back({address, &layout});
  }

  /// As a while_ records it.
  void endless_loop(int depth) {
    const NodeId passes = to_.node_of(with(Op::modulo, value(u32, 1).cell, 4));
    const Place left{static_cast<NodeId>(to_.add({.op = Op::variable, .scalar = u32, .in = {passes}}).bits),
                     &layout_of<std::uint32_t>};
    scope({.op = Op::loop}, [&] {
      const Cell count = load(left).cell;
      scope({.op = Op::branch, .in = {to_.node_of(with(Op::equal, count, 0))}, .number = 1},
            [&] { to_.add({.op = Op::break_loop}); });
      store(left, {with(Op::subtract, count, 1)});
      for (int k = 0; k < 2; ++k) statement(depth - 1, true);
    });
  }

  void loop(int depth) {
    if (!is_regular_ && one_in(3)) return endless_loop(depth);
    const Scalar type = one_of({i32, i64});
    const NodeId begin = to_.node_of(number(type, static_cast<std::int64_t>(drawn() % 3) - 1));
    const Cell end = is_regular_ || one_in(2) ? number(type, static_cast<std::int64_t>(drawn() % 4))
                                              : with(Op::modulo, value(type, 1).cell, 4);
    scope({.op = Op::counted_loop, .scalar = type, .in = {begin, to_.node_of(end)}}, [&] {
      for (int k = 0; k < 3; ++k) statement(depth - 1, true);
    });
  }

  /// Loads most numbers of one element and stores them in another, both from any first one on, as wide accesses might.
  void copy_numbers() {
    const Place from = one_in(2) ? any_element(inputs_[below(3)], 1) : own_element(outputs_[below(outputs_.size())]);
    const Place to = own_element(outputs_[below(outputs_.size())]);
    const std::array first{below(8), below(8)};
    const bool in_turn = one_in(3);
    std::vector<Term> loaded;
    const auto leaf_of = [](const Place& place, std::size_t k) { return k % place.layout->leaves; };
    const auto store_next = [&](std::size_t k) {
      store(leaf_access(Op::store, to, leaf_of(to, first[1] + k)), loaded[k]);
    };
    for (std::size_t k = 0, count = 4 + below(6); k < count; ++k) {
      loaded.push_back({to_.add(leaf_access(Op::load, from, leaf_of(from, first[0] + k)))});
      if (in_turn) store_next(k);
    }
    for (std::size_t k = 0; k < loaded.size() && !in_turn; ++k) store_next(k);
  }

  void statement(int depth, bool in_loop) {
    const std::size_t kind = below(depth > 0 ? 9 : 6);
    if (kind == 0) return declare();
    if (kind == 3 && one_in(2)) return copy_numbers();
    if (kind == 1 && in_loop) {
      const Op jump = one_of({Op::break_loop, Op::continue_loop});
      return scope({.op = Op::branch, .in = {to_.node_of(condition())}, .number = 1}, [&] { to_.add({.op = jump}); });
    }
    if (kind == 2 && !is_regular_ && one_in(3)) {
      const NodeId address = any_element(counters_, 1).address;
      to_.array_at(address)->written = true;
      to_.add({.op = Op::atomic,
               .scalar = u32,
               .in = {address, to_.node_of(value(u32, 1).cell)},
               .detail = static_cast<std::uint32_t>(AtomicOp::add)});
    } else if (kind < 6) {
      const Term term = value(any_scalar(), 3);
      store(!variables_.empty() && one_in(2) ? variables_[below(variables_.size())]
                                             : own_element(outputs_[below(outputs_.size())]),
            term);
    } else if (kind == 6) {
      loop(depth);
    } else {
      const NodeId holds = to_.node_of(condition());
      for (std::uint32_t side = 0; side < kind - 6; ++side) {
        scope({.op = Op::branch, .in = {holds}, .number = 1 - side}, [&] {
          for (int k = 0; k < 2; ++k) statement(depth - 1, in_loop);
        });
      }
    }
  }
};

RandomProgram::RandomProgram(std::uint64_t seed, int draw) { Writer(*this, seed, draw).run(); }

std::vector<std::span<std::byte>> RandomProgram::arrays_in(Memory& memory) const {
  std::vector<std::span<std::byte>> arrays;
  for (const BoundArray& array : recording().arrays) {
    const auto holds = [&](const View& whole) { return whole.storage == array.view.storage; };
    const auto place = to_size(std::find_if(allocations_.begin(), allocations_.end(), holds) - allocations_.begin());
    arrays.push_back(std::span(memory[place]).subspan(to_size(array.view.offset), to_size(array.view.bytes)));
  }
  return arrays;
}

RandomProgram::Memory RandomProgram::download() const {
  Memory memory = initial_;
  for (std::size_t k = 0; k < memory.size(); ++k)
    detail::download(allocations_[k], memory[k].data(), allocations_[k].bytes);
  return memory;
}

}  // namespace test
