/// \file
/// The opcodes of a recorded lambda. runtime/src/ir/module.hpp says what each one's operands are.
#pragma once

#include <cstdint>

namespace gridloom::detail {

// clang-format off
enum class Op : std::uint8_t {
  none,
  // Operators. Their operands all have one type, but for a select's condition.
  cast, bit_cast, select, negate, bit_not, logical_not,
  add, subtract, multiply, divide, modulo, bit_and, bit_or, bit_xor, shift_left, shift_right,
  equal, not_equal, less, less_equal, greater, greater_equal,
  // Functions of integers.
  abs, popcount, clz, mul_hi, random_bits,
  // Functions of <cmath>, and rsqrt.
  sqrt, fabs, fma, copysign, fmin, fmax,
  floor, ceil, trunc, round, rint,
  isnan, isinf, isfinite, signbit,
  rsqrt, cbrt, exp, exp2, expm1, log, log2, log10, log1p, logb, sin, cos, tan, asin, acos, atan,
  sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, tgamma, lgamma,
  pow, atan2, hypot, fmod, remainder, fdim, nextafter,
  // Other values.
  argument, constant, input, table, field, list, pack, tap, pointer, lane, vector, any_lane, load,
  // Addresses.
  row, element, subscript,
  // Statements.
  variable, store, atomic, call, print, check, barrier, exchange, result, break_loop, continue_loop,
  // Statements that open a scope, and the one that closes it.
  function, branch, loop, counted_loop, end,
};

/// `tally` adds its first value to the cell of a Tally, whose bound is its second, and gives nothing.
enum class AtomicOp : std::uint8_t { add, sub, min, max, exchange, bit_and, bit_or, bit_xor, compare_exchange, tally };
// clang-format on

/// A function from rsqrt to nextafter, with the bits that a device gives. One with a single operand ignores `y`.
float own_math(Op op, float x, float y = 0);
double own_math(Op op, double x, double y = 0);

/// The parameters that a recorded function can have.
enum class Input : std::uint8_t {
  i,  ///< The indices of a space, outermost first.
  j,
  k,
  l,  ///< A kernel never has these three; see launch/merge_loops.hpp.
  m,
  n,
  a,  ///< The two sides of a join.
  b,
  value,
  apart,  ///< In a function of several points: the distance between their indices.
  lane,   ///< Which work-item of a point's team this is.
};

/// What a counted_loop is for. runtime/src/ir/group_loops.hpp describes the last four.
enum class LoopRole : std::uint8_t {
  plain,
  join,
  spread,
  spread_rows,  ///< It counts through a Space, and its index is only ever divided by the length of a row.
  reduce,
};

}  // namespace gridloom::detail
