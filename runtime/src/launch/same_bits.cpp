#include "launch/same_bits.hpp"

#include <algorithm>
#include <atomic>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/warning.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

std::atomic<bool> has_named_one = false;

constexpr const char* fast_math_reason = "it is built with fast_math";

/// Those whose last bits OpenCL C leaves to the driver.
bool is_inexact_builtin(std::string_view name) {
  constexpr std::string_view names =
      " acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt cos cosh cospi erf erfc exp exp10 exp2"
      " expm1 hypot lgamma lgamma_r log log10 log1p log2 mad pow pown powr rootn rsqrt sin sincos sinh sinpi tan tanh"
      " tanpi tgamma cross distance dot length normalize mix smoothstep degrees radians ";
  return name.starts_with("native_") || name.starts_with("half_") || name.starts_with("fast_") ||
         contains(names, formatted(" {} ", name));
}

std::string reason_for_atomic(const ir::Node& node, bool is_used) {
  const auto op = static_cast<AtomicOp>(node.detail);
  if (op == AtomicOp::tally) return {};
  if (is_float(node.scalar) && (op == AtomicOp::add || op == AtomicOp::sub))
    return formatted("its atomic_{} rounds floating-point sums in no set order; add to a Tally", ir::name_of(op));
  if (is_used || op == AtomicOp::exchange || op == AtomicOp::compare_exchange)
    return formatted("what its atomic_{} gives or leaves depends on the order of the points", ir::name_of(op));
  return {};
}

std::string reason_for_arithmetic(const ir::Node& node, const DeviceFacts& device) {
  if (node.scalar != Scalar::f32 || !ir::is_arithmetic(node.op) || node.op == Op::select || node.op == Op::bit_cast)
    return {};
  const ir::Operation& operation = ir::operation(node.op);
  const bool divides = node.op == Op::divide || node.op == Op::sqrt;
  if (divides && !device.capabilities.exact_division)
    return formatted("its {} of floats needs exact_division, which {} lacks", operation.name, device.name);
  if (!device.capabilities.denormals)
    return formatted("its {} of floats may meet subnormal ones, and {} lacks denormals", operation.name, device.name);
  return {};
}

}  // namespace

bool watches_bits() { return !has_named_one && is_set("GRIDLOOM_CHECK"); }

void note_other_bits(const std::string& where, const std::string& reason) {
  if (reason.empty() || has_named_one.exchange(true)) return;
  warn(where.c_str(),
       ("this is the first operation that may give other bits on another device or run: " + reason).c_str());
}

std::string source_of_other_bits(const Recording& recording, bool fast_math, const DeviceFacts& device) {
  if (fast_math) return fast_math_reason;
  const ir::Module& module = recording.module;
  const std::vector<bool> live = ir::live_nodes(module);
  std::vector<bool> is_used(module.size());
  for (NodeId id = 1; id < module.size(); ++id) {
    for (const NodeId operand : module[id].in) is_used[operand] = is_used[operand] || live[id];
  }
  for (NodeId id = 1; id < module.size(); ++id) {
    const ir::Node& node = module[id];
    std::string reason;
    if (node.op == Op::atomic) {
      reason = reason_for_atomic(node, is_used[id]);
    } else if (node.op == Op::call) {
      reason = source_of_other_bits(*recording.functions[node.number]->program, false);
    } else if (live[id]) {
      reason = reason_for_arithmetic(node, device);
    }
    if (!reason.empty()) return reason;
  }
  return {};
}

std::string source_of_other_bits(SourceFiles& program, bool fast_math) {
  if (fast_math) return fast_math_reason;
  std::string reason;
  bool has_floats = false;
  bool never_fuses = false;
  for (const SourceFile* file : program.users_files()) {
    for_each_level(file->text, [&](Tokens tokens) {
      for (std::size_t k = 0; k < tokens.size(); ++k) {
        const std::string_view word = tokens[k].text;
        has_floats = has_floats || word.starts_with("float") || word.starts_with("double");
        never_fuses = never_fuses || (tokens[k].kind == Token::Kind::directive && contains(word, "FP_CONTRACT") &&
                                      contains(word, "OFF"));
        if (!reason.empty() || !is(tokens, k + 1, "(")) continue;
        if (is_inexact_builtin(word) && definitions_of(tokens, word).empty())
          reason = formatted("{} calls the driver's {}; <gridloom/math.cl> has functions that agree", file->name, word);
        for (const std::string_view name : {"add_float", "sub_float", "add_double", "sub_double"}) {
          if (word == formatted("loom_atomic_{}", name))
            reason = formatted("{} calls {}, which rounds sums in no set order", file->name, word);
        }
      }
    });
  }
  if (!reason.empty() || !has_floats || never_fuses) return reason;
  return formatted("a driver may fuse the products and sums of {}; start it with #pragma OPENCL FP_CONTRACT OFF",
                   program.main().name);
}

}  // namespace gridloom::detail
