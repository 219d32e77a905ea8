#include "ir/evaluate.hpp"

#include <bit>
#include <cmath>
#include <concepts>
#include <cstring>

namespace gridloom::detail::ir {
namespace {

template <class T>
std::uint64_t bits_of(T value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(value));
  return bits;
}

template <std::floating_point T>
T real_of(std::uint64_t bits) {
  T value{};
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

template <class T>
bool compared(Op op, T a, T b) {
  switch (op) {
    case Op::equal: return a == b;
    case Op::not_equal: return a != b;
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::greater: return a > b;
    default: return a >= b;
  }
}

template <class T>
std::uint64_t converted(T value, Scalar to) {
  if (to == Scalar::boolean) return bits_of(value != 0);
  if (to == Scalar::f32) return bits_of(static_cast<float>(value));
  if (to == Scalar::f64) return bits_of(static_cast<double>(value));
  if (is_short_float(to)) return to == Scalar::f16 ? half(value).bits() : bfloat16(value).bits();
  if constexpr (std::floating_point<T>) {
    if (!(value >= -0x1p63 && value < 0x1p64)) return 0;
    if (value < 0) return converted(static_cast<std::int64_t>(value), to);
  }
  return wrapped(to, static_cast<std::uint64_t>(value));
}

template <std::floating_point T>
std::uint64_t evaluate_real(const Node& node, T a, T b, T c) {
  if (is_comparison(node.op)) return bits_of(compared(node.op, a, b));
  if (operation(node.op).kind == Kind::library) return bits_of(own_math(node.op, a, b));
#define GRIDLOOM_CASE(name, ...) \
  case Op::name: return bits_of(std::name(__VA_ARGS__));
  // clang-format off
  switch (node.op) {
    case Op::negate: return bits_of(-a);
    case Op::add: return bits_of(a + b);
    case Op::subtract: return bits_of(a - b);
    case Op::multiply: return bits_of(a * b);
    case Op::divide: return bits_of(a / b);
    GRIDLOOM_CASE(sqrt, a) GRIDLOOM_CASE(fabs, a) GRIDLOOM_CASE(fma, a, b, c) GRIDLOOM_CASE(copysign, a, b)
    GRIDLOOM_CASE(fmin, a, b) GRIDLOOM_CASE(fmax, a, b) GRIDLOOM_CASE(floor, a) GRIDLOOM_CASE(ceil, a)
    GRIDLOOM_CASE(trunc, a) GRIDLOOM_CASE(round, a) GRIDLOOM_CASE(rint, a) GRIDLOOM_CASE(isnan, a)
    GRIDLOOM_CASE(isinf, a) GRIDLOOM_CASE(isfinite, a) GRIDLOOM_CASE(signbit, a)
    default: return converted(a, node.scalar);
  }
    // clang-format on
#undef GRIDLOOM_CASE
}

/// Before it is cut to the result's width.
std::uint64_t evaluate_integer(Op op, Scalar type, std::uint64_t a, std::uint64_t b) {
  const std::int64_t x = integer_value(type, a);
  const std::int64_t y = integer_value(type, b);
  const int width = width_of(type);
  const int count = static_cast<int>(b & 63) & (width - 1);
  const auto quotient = [&]() -> std::uint64_t {
    if (b == 0) return 0;
    if (!is_signed(type)) return a / b;
    return y == -1 ? 0 - a : static_cast<std::uint64_t>(x / y);
  };
  switch (op) {
    case Op::negate: return 0 - a;
    case Op::bit_not: return ~a;
    case Op::logical_not: return a ^ 1;
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return quotient();
    case Op::modulo: return a - quotient() * b;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shift_left: return a << count;
    case Op::shift_right: return is_signed(type) ? static_cast<std::uint64_t>(x >> count) : a >> count;
    case Op::abs: return is_signed(type) && x < 0 ? 0 - a : a;
    case Op::popcount: return bits_of(std::popcount(a));
    case Op::clz: return bits_of(std::countl_zero(a) - (64 - width));
    case Op::mul_hi: return width == 64 ? high_product(a, b) : a * b >> width;
    default: return bits_of(is_signed(type) ? compared(op, x, y) : compared(op, a, b));
  }
}

}  // namespace

std::uint64_t evaluate(const Node& node, Scalar from, std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  if (node.op == Op::select) return a != 0 ? b : c;
  if (node.op == Op::bit_cast || (node.op == Op::cast && from == node.scalar)) return a;
  if (node.op == Op::random_bits) return random_bits_of(a, b, c);
  if (is_short_float(from)) return converted(short_float_value(from, a), node.scalar);
  if (from == Scalar::f32) return evaluate_real(node, real_of<float>(a), real_of<float>(b), real_of<float>(c));
  if (from == Scalar::f64) return evaluate_real(node, real_of<double>(a), real_of<double>(b), real_of<double>(c));
  if (node.op != Op::cast) return wrapped(node.scalar, evaluate_integer(node.op, from, a, b));
  return is_signed(from) ? converted(integer_value(from, a), node.scalar) : converted(a, node.scalar);
}

void derive_numbers(std::span<const Node> derived, std::vector<std::uint64_t>& numbers) {
  const std::size_t given = numbers.size();
  numbers.resize(given + derived.size());
  const auto value = [&](NodeId id) { return numbers[given + id]; };
  for (std::size_t id = 1; id < derived.size(); ++id) {
    const Node& node = derived[id];
    const auto [a, b, c] = node.in;
    numbers[given + id] = node.op == Op::argument   ? numbers[node.number]
                          : node.op == Op::constant ? node.bits()
                                                    : evaluate(node, derived[a].scalar, value(a), value(b), value(c));
  }
}

std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t half = UINT32_MAX;
  const std::uint64_t middle = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & half) * (b >> 32) + (middle & half)) >> 32);
}

std::uint64_t random_bits_of(std::uint64_t seed, std::uint64_t counter, std::uint64_t draw) {
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  std::array words{low(counter), low(counter >> 32), low(draw), low(draw >> 32)};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {low(second >> 32) ^ words[1] ^ (low(seed) + round * 0x9E3779B9), low(second),
             low(first >> 32) ^ words[3] ^ (low(seed >> 32) + round * 0xBB67AE85), low(first)};
  }
  return words[0] | std::uint64_t{words[1]} << 32;
}

}  // namespace gridloom::detail::ir
