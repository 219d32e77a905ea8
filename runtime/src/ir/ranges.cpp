#include "ir/ranges.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/evaluate.hpp"

namespace gridloom::detail::ir {
namespace {

/// Larger bounds count as unknown, so that no sum of two overflows.
constexpr std::int64_t largest_bound = std::int64_t{1} << 61;

bool is_known(const Interval& range) { return range.within(-largest_bound, largest_bound); }
std::int64_t magnitude(const Interval& range) { return std::max(-range.low, range.high); }

Interval whole_range(Scalar scalar) {
  if (scalar == Scalar::boolean) return {0, 1};
  if (!is_integer(scalar) || is_wide_integer(scalar)) return {};
  const std::int64_t count = std::int64_t{1} << width_of(scalar);
  return is_signed(scalar) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

/// The range itself, unless some of it would wrap around in this type.
Interval in_type(const Interval& range, Scalar scalar) {
  const Interval whole = whole_range(scalar);
  return is_known(range) && range.within(scalar == Scalar::u64 ? 0 : whole.low, whole.high) ? range : whole;
}

Interval point_of(Scalar scalar, std::uint64_t bits) {
  const std::int64_t value = integer_value(scalar, bits);
  return {value, value};
}

/// For an operation that is monotonic in each operand.
template <class F>
Interval over_corners(const Interval& a, const Interval& b, const F& f) {
  const auto [low, high] = std::minmax({f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
  return {low, high};
}

Interval product_range(const Interval& a, const Interval& b) {
  if (static_cast<double>(magnitude(a)) * static_cast<double>(magnitude(b)) > 0x1p61) return {};
  return over_corners(a, b, [](std::int64_t x, std::int64_t y) { return x * y; });
}

/// Only the operands' known ranges reach this.
Interval binary_range(Op op, Scalar scalar, const Interval& a, const Interval& b) {
  const bool shifts = b.within(0, width_of(scalar) - 3);
  switch (op) {
    case Op::add: return {a.low + b.low, a.high + b.high};
    case Op::subtract: return {a.low - b.high, a.high - b.low};
    case Op::multiply: return product_range(a, b);
    case Op::divide:
      return b.low > 0 ? over_corners(a, b, [](std::int64_t x, std::int64_t y) { return x / y; }) : Interval{};
    case Op::shift_left:
      return shifts ? product_range(a, {std::int64_t{1} << b.low, std::int64_t{1} << b.high}) : Interval{};
    case Op::shift_right:
      return shifts ? over_corners(a, b, [](std::int64_t x, std::int64_t y) { return x >> y; }) : Interval{};
    case Op::bit_or:
    case Op::bit_xor:
      if (a.low < 0 || b.low < 0) return {};
      return {0,
              static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::max(a.high, b.high)) + 1)) - 1};
    default: return {};
  }
}

Interval arithmetic_range(const Node& node, Scalar from, const Interval& a, const Interval& b, const Interval& c) {
  if (node.op == Op::select) {
    if (a.is_point()) return a.low != 0 ? b : c;
    return {std::min(b.low, c.low), std::max(b.high, c.high)};
  }
  if (!is_integer(from)) return {};
  if (a.is_point() && b.is_point() && c.is_point()) {
    // A device may give anything for this.
    if (is_division(node.op) && b.low == 0) return {};
    const auto bits = [&](const Interval& point) { return wrapped(from, static_cast<std::uint64_t>(point.low)); };
    return point_of(node.scalar, evaluate(node, from, bits(a), bits(b), bits(c)));
  }
  switch (node.op) {
    case Op::cast: return a;
    case Op::popcount:
    case Op::clz: return {0, 64};
    case Op::bit_and:
      if (a.low < 0 && b.low < 0) return {};
      return {0, std::min(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX)};
    case Op::modulo:
      if (b.low <= 0) return {};
      if (a.within(1 - b.low, b.low - 1) && (is_signed(from) || a.low >= 0)) return a;
      return {is_signed(from) && a.low < 0 ? 1 - b.high : 0, b.high - 1};
    default: break;
  }
  if (!is_known(a) || !is_known(b)) return {};
  if (node.op == Op::negate) return {-a.high, -a.low};
  if (node.op == Op::abs) return {0, magnitude(a)};
  return binary_range(node.op, node.scalar, a, b);
}

/// One side of a select, with what its condition says of it. That is what bounds a min or a max.
Interval side_range(const Module& module, const Node& select, std::size_t side, std::span<const Interval> ranges) {
  Interval range = ranges[select.in[side]];
  const Node& test = module[select.in[0]];
  if (select.op != Op::select || (test.op != Op::less && test.op != Op::greater) || select.scalar == Scalar::u64)
    return range;
  const std::size_t lower = (test.op == Op::less) == (side == 1) ? 0 : 1;
  if (select.in[side] == test.in[lower])
    range.high = std::clamp(ranges[test.in[1 - lower]].high, range.low, range.high);
  if (select.in[side] == test.in[1 - lower]) range.low = std::clamp(ranges[test.in[lower]].low, range.low, range.high);
  return range;
}

}  // namespace

Interval range_of(const Module& module, NodeId id, std::span<const Interval> ranges) {
  const Node& node = module[id];
  const Interval& a = ranges[node.in[0]];
  const Interval& b = ranges[node.in[1]];
  Interval range;
  if (is_arithmetic(node.op)) {
    range = arithmetic_range(node, module[node.in[0]].scalar, a, side_range(module, node, 1, ranges),
                             side_range(module, node, 2, ranges));
  } else if (node.op == Op::constant) {
    range = point_of(node.scalar, node.bits());
  } else if (node.op == Op::counted_loop && is_known(a) && is_known(b)) {
    range = {a.low, std::max(a.low, b.high - 1)};
  }
  return in_type(range, node.scalar);
}

std::vector<Interval> ranges_of(const Module& module, std::span<const std::uint64_t> numbers,
                                const IndexRanges& indices) {
  std::vector<Interval> ranges(module.size());
  ranges[0] = {0, 0};
  for (NodeId id = 1; id < module.size(); ++id) {
    const Node& node = module[id];
    if (!is_integer(node.scalar)) continue;
    if (node.op == Op::argument) {
      ranges[id] = in_type(point_of(node.scalar, numbers[node.number]), node.scalar);
    } else if (node.op == Op::input && node.number < indices.size()) {
      ranges[id] = in_type(indices[node.number], node.scalar);
    } else {
      ranges[id] = range_of(module, id, ranges);
    }
  }
  return ranges;
}

}  // namespace gridloom::detail::ir
