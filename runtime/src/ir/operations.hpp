/// \file
/// The table of operations.
#pragma once

#include <cstdint>
#include <string_view>

#include <gridloom/detail/operation.hpp>

namespace gridloom::detail::ir {

/// How an operation is typed and written, and how far a driver can be trusted with it.
enum class Kind : std::uint8_t {
  special,
  prefix,
  infix,
  comparison,
  integer_function,
  exact_function,  ///< It has one right answer, which a processor finds in a few instructions.
  rounding,        ///< As exact, but taken from kernels_cl/math, since a driver's may be slow or wrong.
  predicate,       ///< From a float to a bool.
  library,         ///< A function of kernels_cl/math, for which fast math takes the driver's.
};

struct Operation {
  Op op;
  std::string_view name;  ///< For a function, also its name in OpenCL C, or the stem of that.
  int operands;           ///< At most.
  Kind kind = Kind::special;
  std::string_view symbol{};
  int cost = 1;  ///< Roughly, in instructions.
};

const Operation& operation(Op op);
std::string_view name_of(AtomicOp op);
std::string_view name_of(Input input);

/// Whether the result follows from the operands' numbers alone, as evaluate() works it out.
constexpr bool is_arithmetic(Op op) { return op > Op::none && op < Op::argument; }
/// Whether its code is in kernels_cl/math.
inline bool is_own_math(Op op) { return operation(op).kind == Kind::library || operation(op).kind == Kind::rounding; }
constexpr bool is_comparison(Op op) { return op >= Op::equal && op <= Op::greater_equal; }
constexpr bool is_division(Op op) { return op == Op::divide || op == Op::modulo; }
/// These belong to no scope: any later node may use them.
constexpr bool is_global(Op op) { return op == Op::argument || op == Op::constant; }
constexpr bool is_memory_access(Op op) { return op == Op::load || op == Op::store || op == Op::atomic; }
constexpr bool is_computed_address(Op op) { return op >= Op::row && op <= Op::subscript; }
constexpr bool is_statement(Op op) { return op >= Op::variable; }
constexpr bool opens_scope(Op op) { return op >= Op::function && op < Op::end; }
constexpr bool is_loop(Op op) { return op == Op::loop || op == Op::counted_loop; }
/// By how much the number of open scopes changes.
constexpr int depth_change(Op op) { return opens_scope(op) ? 1 : op == Op::end ? -1 : 0; }

}  // namespace gridloom::detail::ir
