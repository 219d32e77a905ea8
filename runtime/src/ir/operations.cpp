#include "ir/operations.hpp"

#include <array>

namespace gridloom::detail::ir {
namespace {

constexpr Operation library(Op op, std::string_view name, int operands, int cost) {
  return {op, name, operands, Kind::library, {}, cost};
}
constexpr Operation free_of_cost(Op op, std::string_view name, int operands) {
  return {op, name, operands, Kind::special, {}, 0};
}

constexpr auto operations = std::to_array<Operation>({
    {Op::none, "none", 0},
    {Op::cast, "cast", 1},
    {Op::bit_cast, "bit_cast", 1},
    {Op::select, "select", 3},
    {Op::negate, "negate", 1, Kind::prefix, "-"},
    {Op::bit_not, "bit_not", 1, Kind::prefix, "~"},
    {Op::logical_not, "logical_not", 1, Kind::prefix, "!"},
    {Op::add, "add", 2, Kind::infix, "+"},
    {Op::subtract, "subtract", 2, Kind::infix, "-"},
    {Op::multiply, "multiply", 2, Kind::infix, "*"},
    {Op::divide, "divide", 2, Kind::infix, "/", 10},
    {Op::modulo, "modulo", 2, Kind::infix, "%", 10},
    {Op::bit_and, "bit_and", 2, Kind::infix, "&"},
    {Op::bit_or, "bit_or", 2, Kind::infix, "|"},
    {Op::bit_xor, "bit_xor", 2, Kind::infix, "^"},
    {Op::shift_left, "shift_left", 2, Kind::infix, "<<"},
    {Op::shift_right, "shift_right", 2, Kind::infix, ">>"},
    {Op::equal, "equal", 2, Kind::comparison, "=="},
    {Op::not_equal, "not_equal", 2, Kind::comparison, "!="},
    {Op::less, "less", 2, Kind::comparison, "<"},
    {Op::less_equal, "less_equal", 2, Kind::comparison, "<="},
    {Op::greater, "greater", 2, Kind::comparison, ">"},
    {Op::greater_equal, "greater_equal", 2, Kind::comparison, ">="},
    {Op::abs, "abs", 1, Kind::integer_function},
    {Op::popcount, "popcount", 1, Kind::integer_function},
    {Op::clz, "clz", 1, Kind::integer_function},
    {Op::mul_hi, "loom_mul_hi", 2, Kind::integer_function},
    {Op::random_bits, "loom_random_bits", 3, Kind::integer_function, {}, 60},
    {Op::sqrt, "sqrt", 1, Kind::exact_function, {}, 10},
    {Op::fabs, "fabs", 1, Kind::exact_function},
    {Op::fma, "fma", 3, Kind::exact_function},
    {Op::copysign, "copysign", 2, Kind::exact_function},
    {Op::fmin, "fmin", 2, Kind::exact_function},
    {Op::fmax, "fmax", 2, Kind::exact_function},
    {Op::floor, "floor", 1, Kind::rounding},
    {Op::ceil, "ceil", 1, Kind::rounding},
    {Op::trunc, "trunc", 1, Kind::rounding},
    {Op::round, "round", 1, Kind::rounding},
    {Op::rint, "rint", 1, Kind::rounding},
    {Op::isnan, "isnan", 1, Kind::predicate},
    {Op::isinf, "isinf", 1, Kind::predicate},
    {Op::isfinite, "isfinite", 1, Kind::predicate},
    {Op::signbit, "signbit", 1, Kind::predicate},
    library(Op::rsqrt, "rsqrt", 1, 15),
    library(Op::cbrt, "cbrt", 1, 25),
    library(Op::exp, "exp", 1, 15),
    library(Op::exp2, "exp2", 1, 15),
    library(Op::expm1, "expm1", 1, 30),
    library(Op::log, "log", 1, 20),
    library(Op::log2, "log2", 1, 30),
    library(Op::log10, "log10", 1, 30),
    library(Op::log1p, "log1p", 1, 45),
    library(Op::logb, "logb", 1, 10),
    library(Op::sin, "sin", 1, 30),
    library(Op::cos, "cos", 1, 30),
    library(Op::tan, "tan", 1, 50),
    library(Op::asin, "asin", 1, 35),
    library(Op::acos, "acos", 1, 35),
    library(Op::atan, "atan", 1, 40),
    library(Op::sinh, "sinh", 1, 40),
    library(Op::cosh, "cosh", 1, 40),
    library(Op::tanh, "tanh", 1, 55),
    library(Op::asinh, "asinh", 1, 85),
    library(Op::acosh, "acosh", 1, 75),
    library(Op::atanh, "atanh", 1, 65),
    library(Op::erf, "erf", 1, 35),
    library(Op::erfc, "erfc", 1, 70),
    library(Op::tgamma, "tgamma", 1, 250),
    library(Op::lgamma, "lgamma", 1, 230),
    library(Op::pow, "pow", 2, 80),
    library(Op::atan2, "atan2", 2, 50),
    library(Op::hypot, "hypot", 2, 35),
    library(Op::fmod, "fmod", 2, 35),
    library(Op::remainder, "remainder", 2, 40),
    library(Op::fdim, "fdim", 2, 3),
    library(Op::nextafter, "nextafter", 2, 12),
    free_of_cost(Op::argument, "argument", 0),
    free_of_cost(Op::constant, "constant", 0),
    free_of_cost(Op::input, "input", 0),
    {Op::table, "table", 1},
    free_of_cost(Op::field, "field", 1),
    free_of_cost(Op::list, "list", 2),
    free_of_cost(Op::pack, "pack", 1),
    {Op::tap, "tap", 3},
    free_of_cost(Op::pointer, "pointer", 0),
    free_of_cost(Op::lane, "lane", 1),
    {Op::vector, "vector", 1},
    {Op::any_lane, "any_lane", 1},
    {Op::load, "load", 1},
    {Op::row, "row", 2},
    {Op::element, "element", 2},
    {Op::subscript, "subscript", 2},
    free_of_cost(Op::variable, "variable", 1),
    {Op::store, "store", 2},
    {Op::atomic, "atomic", 3},
    {Op::call, "call", 1, Kind::special, {}, 40},
    {Op::print, "print", 1},
    {Op::check, "check", 3},
    {Op::barrier, "barrier", 0},
    {Op::exchange, "exchange", 2},
    free_of_cost(Op::result, "result", 1),
    {Op::break_loop, "break_loop", 0},
    {Op::continue_loop, "continue_loop", 0},
    free_of_cost(Op::function, "function", 0),
    {Op::branch, "branch", 1},
    {Op::loop, "loop", 0},
    {Op::counted_loop, "counted_loop", 2},
    free_of_cost(Op::end, "end", 0),
});

constexpr bool is_in_order() {
  for (std::size_t k = 0; k < operations.size(); ++k) {
    if (static_cast<std::size_t>(operations[k].op) != k) return false;
  }
  return operations.back().op == Op::end;
}
static_assert(is_in_order());

}  // namespace

const Operation& operation(Op op) { return operations[static_cast<std::size_t>(op)]; }

std::string_view name_of(AtomicOp op) {
  constexpr std::array names{"add", "sub", "min", "max", "exchange", "and", "or", "xor", "compare_exchange", "tally"};
  return names[static_cast<std::size_t>(op)];
}

std::string_view name_of(Input input) {
  constexpr std::array names{"i", "j", "k", "l", "m", "n", "a", "b", "value", "apart", "lane"};
  return names[static_cast<std::size_t>(input)];
}

}  // namespace gridloom::detail::ir
