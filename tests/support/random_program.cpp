#include "support/random_program.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "base/arithmetic.hpp"

namespace test {

struct Mixed {
  std::int16_t small;
  std::array<std::uint32_t, 3> words;
  bool flag;
  float real;
};
GRIDLOOM_STRUCT(Mixed, small, words, flag, real);

using namespace gridloom;
using namespace gridloom::detail;
using enum Scalar;

/// Every choice is made in a statement of its own or a braced list, so that compilers agree on their order.
class RandomProgram::Writer {
 public:
  Writer(RandomProgram& program, std::uint64_t seed, int draw)
      : program_(program),
        to_(program.recording()),
        code_(seed),
        data_(seed * 64 + static_cast<std::uint64_t>(draw)),
        draw_(draw) {}

  void run() {
    make_space();
    for (int k = 0; k < 3; ++k) inputs_.push_back(make_array(any_layout()));
    for (int k = 0; k < 3; ++k) outputs_.push_back(make_array(any_layout()));
    if (one_in(3) && !outputs_[0].strides)
      outputs_.push_back(
          {outputs_[0].view, shape_.rank() == 1 ? Shape{1, shape_[0]} : Shape{shape_.size()}, outputs_[0].layout});
    counters_ = make_array(layout_of<std::uint32_t>);
    program_.recorder_.function<void>([&] {
      make_point();
      for (int k = 0; k < 6; ++k) statement(depth_, false);
      for (const Place& variable : std::vector(variables_)) store(own_element(outputs_[below(3)]), load(variable));
    });
  }

 private:
  /// A signed integer lies within 2^bits of 0, and a float within a million.
  struct Term {
    Cell cell;
    int bits = 64;
  };
  struct Place {
    NodeId address;
    const Layout* layout;
  };
  struct Data {
    View view;
    Shape shape;
    const Layout* layout = nullptr;
    std::shared_ptr<const Strides> strides{};
  };

  std::size_t below(std::size_t count) { return code_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  /// The same in most draws.
  std::uint64_t drawn() {
    const std::uint64_t usual = code_();
    return draw_ > 0 && data_() % 6 == 0 ? data_() : usual;
  }

  static const Layout& layout_of_number(Scalar scalar) {
    const std::uint64_t zero = 0;
    return *visit_scalar(scalar, &zero, []<class T>(T) { return &layout_of<T>; });
  }
  Scalar any_real() { return one_in(2) && current_device().capabilities().fp64 ? f64 : f32; }
  Scalar any_integer() { return one_of({i32, u32, i64, i64, u64}); }
  Scalar any_scalar() {
    return one_in(3) ? any_real() : one_in(2) ? any_integer() : one_of({boolean, i8, u8, i16, u16});
  }
  const Layout& any_layout() {
    if (one_in(10)) return one_in(2) ? layout_of<half> : layout_of<bfloat16>;
    return one_in(6) ? layout_of<Mixed> : layout_of_number(any_scalar());
  }

  void make_space() {
    const int rank = one_of({1, 1, 1, 2, 2, 3, 3, one_of({4, 5, 6})});
    std::array<Range, max_rank> loops;
    for (int axis = 0; axis < rank; ++axis) {
      const std::uint64_t most = rank == 1 ? 150 : axis + 1 == rank ? 28 : rank > 3 ? 3 : axis == 0 ? 10 : 4;
      const auto count = static_cast<std::int64_t>(1 + data_() % most);
      shape_.push_back(count);
      const bool plain = is_plain_[to_size(axis)] = !one_in(4);
      const std::uint64_t choice = drawn();
      const std::int64_t begin =
          plain ? 0 : std::array<std::int64_t, 5>{1, -7, 900, INT32_MAX - 9, 1LL << 33}[choice % 5];
      const std::int64_t step = plain ? 1 : std::array{1, 1, -1, 3}[choice / 5 % 4];
      loops[to_size(axis)] = {begin, begin + count * step, step};
    }
    program_.space_ = Space(std::span(loops).first(to_size(rank)));
  }

  /// Those of a view whose axes are in any order, with gaps, and perhaps reversed. Gives how many elements it spans.
  std::int64_t make_strides(Strides& strides) {
    std::vector<int> axes(to_size(shape_.rank()));
    std::iota(axes.rbegin(), axes.rend(), 0);
    if (one_in(3)) std::swap(axes[0], axes[below(axes.size())]);
    std::int64_t spanned = 1;
    for (const int axis : axes) {
      const std::uint64_t choice = drawn();
      const std::int64_t stride =
          spanned + (spanned == 1 && choice % 4 < 2 ? 0 : static_cast<std::int64_t>(choice % 3));
      const bool reversed = choice / 12 % 4 == 0;
      strides.of[to_size(axis)] = reversed ? -stride : stride;
      strides.origin += reversed ? (shape_[axis] - 1) * stride : 0;
      spanned += (shape_[axis] - 1) * stride;
    }
    return spanned;
  }

  Data make_array(const Layout& layout) {
    // Some start at an element that no wide access can.
    const std::size_t skipped = drawn() % 8 == 0 ? layout.size : 0;
    const auto strides = has_views_ && one_in(2) ? std::make_shared<Strides>() : nullptr;
    const std::int64_t spanned = strides ? make_strides(*strides) : shape_.size();
    std::vector<std::byte>& bytes = program_.initial_.emplace_back(skipped + to_size(spanned) * layout.size);
    for (std::size_t at = 0; at < bytes.size(); at += layout.size) {
      for_each_leaf(layout, [&](Scalar scalar, std::size_t offset) {
        const Cell value = number_from(scalar, data_());
        std::memcpy(&bytes[at + offset], &value.bits, to_size(size_of(scalar)));
      });
    }
    const View& whole =
        program_.allocations_.emplace_back(allocate_copy(current_device(), bytes.data(), std::ssize(bytes)));
    return {whole.part(to_index(skipped), whole.bytes - to_index(skipped)), shape_, &layout, strides};
  }

  static Cell number_from(Scalar scalar, std::uint64_t random) {
    const std::int64_t value = static_cast<std::int64_t>(random) >> std::array{0, 33, 52, 61, 62}[random % 5];
    if (scalar == boolean) return host_cell((random & 64) != 0);
    return convert(
        is_float(scalar) ? host_cell(static_cast<double>(value % 4000) / (random % 3 == 0 ? 7 : 2)) : host_cell(value),
        scalar);
  }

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
    if (place.layout->count != 0 && !is_regular_ && one_in(3)) {
      const Layout& words = *place.layout->members[1].layout;
      const NodeId index = to_.node_of(with(Op::modulo, value(u32, 0).cell, 3));
      const Cell item = to_.add(
          {.op = Op::subscript, .in = {place.address, index}, .number = 1, .detail = to_.module.intern(&words)});
      place = {static_cast<NodeId>(item.bits), words.item};
    }
    const auto leaf = static_cast<std::uint32_t>(below(place.layout->leaves));
    return {.op = op, .scalar = find_leaf(*place.layout, leaf).first, .in = {place.address}, .number = leaf};
  }
  Term load(const Place& place) { return {to_.add(access(Op::load, place))}; }
  void store(const Place& place, const Term& term) {
    ir::Node node = access(Op::store, place);
    node.in[1] = to_.node_of(as(term, node.scalar).cell);
    if (ir::ArrayType* array = to_.array_at(place.address)) array->written = true;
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

  /// In a regular program, a branch tests a host number or an edge of the space, which a CPU's vectors can follow.
  Cell condition() {
    if (!is_regular_) return value(boolean, 2).cell;
    if (one_in(2)) return one_in(2) ? host_number(boolean).cell : late_flag();
    const Cell& position = position_[below(to_size(shape_.rank()))];
    return comparison(position, number(i64, static_cast<std::int64_t>(drawn() % 20)));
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

  void statement(int depth, bool in_loop) {
    const std::size_t kind = below(depth > 0 ? 9 : 6);
    if (kind == 0) return declare();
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

  RandomProgram& program_;
  Recording& to_;
  std::mt19937_64 code_;
  std::mt19937_64 data_;
  int draw_;
  bool is_regular_ = one_in(2);
  bool has_views_ = one_in(4);
  int depth_ = one_of({0, 1, 2, 2});
  Shape shape_;
  std::array<bool, max_rank> is_plain_{};
  std::array<Cell, max_rank> position_{};  ///< Along each loop, counted from 0.
  std::vector<Data> inputs_;
  std::vector<Data> outputs_;
  Data counters_;
  std::vector<Term> known_;
  std::vector<Place> variables_;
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
