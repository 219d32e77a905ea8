#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

/// For a in [0, 2^31) and d in [1, 2^31). With s = ceil(log2(d)), the factor ceil(2^(31 + s) / d) has 32 bits, and is
/// too large by less than 2^-31 of itself, which cannot carry a product past a whole number (Granlund and Montgomery).
NodeId natural_quotient(Builder& to, NodeId a, NodeId d) {
  const auto extended = [&](NodeId id) { return to.cast(to.cast(id, Scalar::u32), Scalar::u64); };
  const NodeId below = to.with_constant(Op::subtract, to.cast(d, Scalar::u32), 1);
  const NodeId zeros = to.add({.op = Op::clz, .scalar = Scalar::i32, .in = {below}});
  const NodeId shift = extended(to.apply(Op::subtract, to.integer(Scalar::i32, 63), zeros));
  const NodeId power = to.apply(Op::shift_left, to.integer(Scalar::u64, 1), shift);
  const NodeId rounded_up = to.apply(Op::add, power, extended(below));
  const NodeId factor = extended(to.apply(Op::divide, rounded_up, extended(d)));
  return to.cast(to.apply(Op::shift_right, to.apply(Op::multiply, extended(a), factor), shift), to[a].scalar);
}

/// The high half of a * floor(max / d) is the quotient, or one less.
NodeId unsigned_quotient(Builder& to, NodeId a, NodeId d) {
  const NodeId estimate = to.apply(Op::mul_hi, a, to.apply(Op::divide, to.integer(to[a].scalar, -1), d));
  const NodeId rest = to.apply(Op::subtract, a, to.apply(Op::multiply, estimate, d));
  return to.apply(Op::add, estimate, to.cast(to.apply(Op::greater_equal, rest, d), to[a].scalar));
}

NodeId signed_quotient(Builder& to, NodeId a, NodeId d) {
  const Scalar type = to[a].scalar;
  const Scalar bits = type == Scalar::i32 ? Scalar::u32 : Scalar::u64;
  // A sign is all ones or all zeros.
  const auto sign_of = [&](NodeId id) {
    return to.cast(to.with_constant(Op::shift_right, id, width_of(type) - 1), bits);
  };
  // Written with the signs, a size would become an intrinsic that Oclgrind lacks.
  const auto magnitude = [&](NodeId id) { return to.cast(to.apply(Op::abs, id), bits); };
  const NodeId a_sign = sign_of(a);
  const NodeId sign = to.apply(Op::bit_xor, a_sign, sign_of(d));
  const NodeId a_size = magnitude(a);
  const NodeId size = unsigned_quotient(to, a_size, magnitude(d));
  return to.cast(to.apply(Op::subtract, to.apply(Op::bit_xor, size, sign), sign), type);
}

}  // namespace

// The reciprocals depend on host numbers alone, so the lift pass moves them to the host.
Module divide(const Module& module, const Context& /*context*/) {
  const std::vector<bool> on_host = host_integers(module);
  return rewrite(module, [&](Builder& to, NodeId id, const Node& node) {
    const auto [a, d, unused] = node.in;
    // A driver does as much for a constant.
    if (!is_division(node.op) || on_host[id] || !on_host[module[id].in[1]] || to[d].op == Op::constant)
      return to.add(node);
    const NodeId quotient = node.has(claim::natural) ? natural_quotient(to, a, d)
                            : is_signed(node.scalar) ? signed_quotient(to, a, d)
                                                     : unsigned_quotient(to, a, d);
    return node.op == Op::divide ? quotient : to.apply(Op::subtract, a, to.apply(Op::multiply, quotient, d));
  });
}

}  // namespace gridloom::detail::ir
