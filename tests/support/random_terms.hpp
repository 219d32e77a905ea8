/// \file
/// A random program's expressions, and the elements that they load and store.
#pragma once

#include "support/random_setting.hpp"

namespace test {

class RandomProgram::Terms : public Setting {
 public:
  using Setting::Setting;

 protected:
  /// A signed integer lies within 2^bits of 0, and a float within a million.
  struct Term {
    Cell cell;
    int bits = 64;
  };
  struct Place {
    NodeId address;
    const Layout* layout;
  };

  static Cell number(Scalar scalar, std::int64_t value) { return convert(host_cell(value), scalar); }
  static Cell apply(Op op, const Cell& a, const Cell& b = {}, const Cell& c = {}) {
    const bool is_bool = ir::is_comparison(op) || ir::operation(op).kind == ir::Kind::predicate;
    return record_operation(op, is_bool ? boolean : op == Op::popcount || op == Op::clz ? i32 : a.scalar, a, b, c);
  }
  static Cell with(Op op, const Cell& a, std::int64_t b) { return apply(op, a, number(a.scalar, b)); }
  static Cell clamped(const Cell& value, std::int64_t low, std::int64_t high) {
    const Cell above = choose(with(Op::less, value, low), number(value.scalar, low), value);
    return choose(with(Op::greater, above, high), number(value.scalar, high), above);
  }
  static Term as(const Term& term, Scalar to) {
    const Scalar from = term.cell.scalar;
    if (from == to) return term;
    if (is_short_float(from)) return as({convert(term.cell, f32)}, to);
    if (is_short_float(to)) return {convert(clamped(as(term, from == f64 ? f64 : f32).cell, -60000, 60000), to)};
    if (is_float(from) && to != boolean && !is_float(to))
      return {convert(clamped(term.cell, ir::is_signed(to) ? -100 : 0, 100), to), 7};
    if (is_float(to) && !is_float(from) && term.bits > 19) return {clamped(convert(term.cell, to), -1000000, 1000000)};
    const int bits = std::min(term.bits, ir::width_of(from));
    const bool keeps_value = bits < ir::width_of(to) - 1 && (ir::is_signed(to) || !ir::is_signed(from));
    return {convert(term.cell, to), keeps_value ? bits : ir::width_of(to)};
  }

  void make_point() {
    const Space& space = program_.space_;
    for (int axis = 0; axis < space.rank(); ++axis)
      program_.recorder_.input(static_cast<Input>(axis), layout_of<std::int64_t>, &position_[to_size(axis)]);
    for (int axis = 0; axis < space.rank(); ++axis) {
      Cell& position = position_[to_size(axis)];
      known_.push_back({position, is_plain_[to_size(axis)] ? 8 : 34});
      if (!is_plain_[to_size(axis)])
        position = with(Op::divide, with(Op::subtract, position, space[axis].begin), space[axis].step);
    }
  }

  Place element(const Data& array, std::span<const Cell> indices) {
    const std::uint32_t number =
        to_.array({array.view, array.shape, *array.layout, false, nullptr, array.strides.get()});
    NodeId address = 0;
    for (const Cell& index : indices) {
      const Op op = &index == &indices.back() ? Op::element : Op::row;
      address = static_cast<NodeId>(to_.add({.op = op, .in = {to_.node_of(index), address}, .number = number}).bits);
    }
    return {address, array.layout};
  }

  Place own_element(const Data& array) {
    if (array.shape == shape_) return element(array, std::span(position_).first(to_size(shape_.rank())));
    Cell flat = position_[0];
    for (int axis = 1; axis < shape_.rank(); ++axis)
      flat = apply(Op::add, with(Op::multiply, flat, shape_[axis]), position_[to_size(axis)]);
    const std::array indices{number(i32, 0), flat};
    return element(array, std::span(indices).last(to_size(array.shape.rank())));
  }

  /// The point's own, a neighbour's in the ways that people write those, or any.
  Cell index_along(int axis, int depth) {
    const std::int64_t n = shape_[axis];
    const std::size_t way = below(is_regular_ ? 7 : 9);
    if (way < 2) return position_[to_size(axis)];
    if (way > 6) return with(Op::modulo, value(one_of({u32, u64}), depth - 1).cell, n);
    const auto shift = static_cast<std::int64_t>(drawn() % 3) - 1;
    const Cell own = convert(position_[to_size(axis)], way == 2 ? one_of({i64, i32, u64}) : one_of({i64, i32}));
    if (way == 2) return with(Op::modulo, with(Op::add, own, n + shift), n);
    const Cell near = with(Op::add, own, shift);
    if (way == 3) return with(Op::modulo, with(Op::add, near, n), n);
    if (way == 4) return with(Op::modulo, with(Op::add, with(Op::modulo, near, n), n), n);
    return way == 5 ? clamped(near, 0, n - 1) : number(i32, n - 1);
  }

  Place any_element(const Data& array, int depth) {
    std::vector<Cell> indices(to_size(shape_.rank()));
    for (int axis = 0; axis < shape_.rank(); ++axis) indices[to_size(axis)] = index_along(axis, depth);
    return element(array, indices);
  }

  /// A node that loads or stores one number of a place.
  ir::Node access(Op op, Place place) {
    if (place.layout == &layout_of<Mixed> && !is_regular_ && one_in(3)) {
      const Layout& words = *place.layout->members[1].layout;
      const NodeId index = to_.node_of(with(Op::modulo, value(u32, 0).cell, 3));
      const Cell item = to_.add(
          {.op = Op::subscript, .in = {place.address, index}, .number = 1, .detail = to_.module.intern(&words)});
      place = {static_cast<NodeId>(item.bits), words.item};
    }
    return leaf_access(op, place, below(place.layout->leaves));
  }
  static ir::Node leaf_access(Op op, const Place& place, std::size_t leaf) {
    return {.op = op,
            .scalar = find_leaf(*place.layout, leaf).first,
            .in = {place.address},
            .number = static_cast<std::uint32_t>(leaf)};
  }
  Term load(const Place& place) { return {to_.add(access(Op::load, place))}; }
  void store(const Place& place, const Term& term) { store(access(Op::store, place), term); }
  void store(ir::Node node, const Term& term) {
    node.in[1] = to_.node_of(as(term, node.scalar).cell);
    if (ir::ArrayType* array = to_.array_at(node.in[0])) array->written = true;
    to_.add(node);
  }

  Term host_number(Scalar type) {
    const bool small = one_in(2);
    Term term{number_from(type, drawn())};
    if (small && ir::is_signed(type)) term = {number(type, static_cast<std::int64_t>(drawn() % 9) - 4), 3};
    if (one_in(3)) {
      term = {number_from(type, code_())};
      term.cell.constant = true;
    }
    // As a node, so that the host works nothing out while it records.
    term.cell = record_operation(Op::cast, type, term.cell);
    return term;
  }

  Term leaf(int depth) {
    switch (below(depth > 0 ? 7 : 3)) {
      case 0: return host_number(any_scalar());
      case 1:
      case 2: return known_[below(known_.size())];
      case 3: return load(own_element(outputs_[below(outputs_.size())]));
      case 4: return variables_.empty() ? look_up(depth) : load(variables_[below(variables_.size())]);
      default: return load(any_element(inputs_[below(inputs_.size())], depth));
    }
  }

  Term look_up(int depth) {
    const Scalar type = any_scalar();
    const NodeId index = to_.node_of(with(Op::modulo, value(i32, depth - 1).cell, 7));
    const auto first = static_cast<std::uint32_t>(to_.numbers.size());
    for (int k = 0; k < 5; ++k) to_.add_number(type, number_from(type, drawn()).bits);
    return {to_.add({.op = Op::table, .scalar = type, .in = {index}, .number = first, .detail = 5})};
  }

  Term quotient(const Term& a, int depth) {
    const Scalar type = a.cell.scalar;
    const Op op = one_of({Op::divide, Op::modulo});
    if (one_in(4))
      return {apply(op, a.cell, with(Op::add, with(Op::bit_and, value(type, depth - 1).cell, 1023), 1)), a.bits};
    Cell divisor = number_from(type, drawn());
    if (const std::int64_t value = ir::integer_value(type, divisor.bits); value == 0 || value == -1)
      divisor = number(type, 1);
    return {apply(op, a.cell, divisor), a.bits};
  }

  Term integer(Scalar type, int depth) {
    const int width = ir::width_of(type);
    const Scalar bits_type = width == 32 ? u32 : u64;
    const Term a = value(type, depth - 1);
    switch (below(8)) {
      case 0:
      case 1: return quotient(a, depth);
      case 2: {
        const Cell count = one_in(2) ? number(type, static_cast<std::int64_t>(drawn() % 32))
                                     : with(Op::bit_and, value(type, 0).cell, width - 1);
        if (one_in(2)) return {apply(Op::shift_right, a.cell, count), a.bits};
        return {apply(Op::shift_left, a.cell, count)};
      }
      case 3: {
        if (one_in(8)) return as({apply(Op::random_bits, as(a, u64).cell, number(u64, 1), number(u64, 2))}, type);
        if (one_in(3))
          return as({apply(one_of({Op::popcount, Op::clz}), convert(a.cell, one_of({u8, u16, u32, u64}))), 7}, type);
        if (one_in(4)) return {record_operation(Op::bit_cast, type, value(width == 32 ? f32 : u64, depth - 1).cell)};
        const Op op = a.bits < width - 1 ? one_of({Op::negate, Op::abs, Op::bit_not}) : Op::bit_not;
        return {apply(op, a.cell), ir::is_signed(type) ? a.bits + 1 : width};
      }
      default: {
        const Term b = one_in(2) ? host_number(type) : value(type, depth - 1);
        const Op op = one_of({Op::add, Op::add, Op::subtract, Op::multiply, Op::bit_and, Op::bit_or, Op::bit_xor});
        const int bits = op == Op::multiply ? a.bits + b.bits : std::max(a.bits, b.bits) + 1;
        if (ir::is_signed(type) && bits < width - 1) return {apply(op, a.cell, b.cell), bits};
        return {convert(apply(op, convert(a.cell, bits_type), convert(b.cell, bits_type)), type)};
      }
    }
  }

  Term real(Scalar type, int depth) {
    const auto [a, b] = std::array{value(type, depth - 1).cell, value(type, depth - 1).cell};
    const Capabilities& device = current_device().capabilities();
    // No product of numbers this coarse is denormal.
    const auto coarse = [&](const Cell& x) {
      return device.denormals ? x : with(Op::subtract, with(Op::add, x, 1), 1);
    };
    switch (device.exact_division ? below(6) : 2 + below(4)) {
      case 0: return {apply(Op::divide, a, with(Op::add, apply(Op::fabs, b), 1))};
      case 1: return {apply(Op::sqrt, apply(Op::fabs, a))};
      case 2: return {apply(one_of({Op::negate, Op::floor, Op::ceil, Op::trunc, Op::round, Op::rint}), a)};
      case 3:
        return {one_in(2) ? apply(Op::copysign, a, b) : clamped(coarse(apply(Op::fma, a, b, a)), -1000000, 1000000)};
      default: return {clamped(coarse(apply(one_of({Op::add, Op::subtract, Op::multiply}), a, b)), -1000000, 1000000)};
    }
  }

  Cell comparison(const Cell& a, const Cell& b) {
    return apply(one_of({Op::equal, Op::not_equal, Op::less, Op::less_equal, Op::greater, Op::greater_equal}), a, b);
  }

  Term truth(int depth) {
    if (one_in(8)) return {apply(one_of({Op::signbit, Op::isfinite}), value(any_real(), depth - 1).cell), 1};
    if (one_in(8)) return {late_flag(), 1};
    if (one_in(8)) return {apply(Op::logical_not, value(boolean, depth - 1).cell), 1};
    const Scalar type = one_in(4) ? boolean : one_in(3) ? any_real() : any_integer();
    const auto [a, b] = std::array{value(type, depth - 1).cell, value(type, depth - 1).cell};
    return {type == boolean ? apply(one_of({Op::bit_and, Op::bit_or}), a, b) : comparison(a, b), 1};
  }

  Term value(Scalar type, int depth) {
    Term term;
    if (depth <= 0 || one_in(4)) {
      term = as(leaf(depth), type);
    } else if (one_in(8)) {
      const auto [condition, a, b] =
          std::array{value(boolean, depth - 1), value(type, depth - 1), value(type, depth - 1)};
      term = {choose(condition.cell, a.cell, b.cell), std::max(a.bits, b.bits)};
    } else if (is_short_float(type)) {
      term = as(value(any_real(), depth), type);
    } else {
      term = type == boolean  ? truth(depth)
             : is_float(type) ? real(type, depth)
                              : as(integer(ir::width_of(type) < 32 ? i32 : type, depth), type);
    }
    if (one_in(3)) known_.push_back(term);
    return term;
  }

  /// A flag that the passes find to be constant only after they have removed a branch.
  Cell late_flag() {
    const Cell variable = to_.add({.op = Op::variable, .scalar = boolean, .in = {to_.node_of(host_cell(false))}});
    const Place flag{static_cast<NodeId>(variable.bits), &layout_of<bool>};
    scope({.op = Op::branch, .in = {to_.node_of(cell_of(constant(true)))}, .number = 1},
          [&] { store(flag, host_number(boolean)); });
    return load(flag).cell;
  }

  template <std::invocable Body>
  void scope(const ir::Node& opener, const Body& body) {
    const std::size_t terms = known_.size();
    const std::size_t variables = variables_.size();
    const Cell index = to_.add(opener);
    if (opener.op == Op::counted_loop) known_.push_back({index, 8});
    body();
    to_.close_scope();
    known_.resize(terms);
    variables_.resize(variables);
  }

  Recording& to_ = program_.recording();
  std::array<Cell, max_rank> position_{};  ///< Along each loop, counted from 0.
  std::vector<Term> known_;
  std::vector<Place> variables_;
};

}  // namespace test
