#include "emit/expressions.hpp"

#include <gridloom/build_options.hpp>

#include "base/format.hpp"
#include "emit/declarations.hpp"

namespace gridloom::detail::ir {
namespace {

std::string number_type(Scalar scalar, int lanes) {
  if (is_short_float(scalar)) scalar = Scalar::u16;
  if (lanes == 1) return std::string(opencl_name(scalar));
  return formatted("{}{}", opencl_name(scalar == Scalar::boolean ? Scalar::i32 : scalar), lanes);
}

std::string selection(const Node& node, std::span<const Named> operands) {
  const std::string if_true = broadcast(operands[1], node.lanes);
  const std::string if_false = broadcast(operands[2], node.lanes);
  if (operands[0].node.lanes == 1) return formatted("{} ? {} : {}", operands[0].text, if_true, if_false);
  const int width = node.scalar == Scalar::boolean ? 32 : width_of(node.scalar);
  const char* mask = width == 8 ? "char" : width == 16 ? "short" : width == 32 ? "int" : "long";
  return formatted("select({}, {}, convert_{}{}({}))", if_false, if_true, mask, +node.lanes, operands[0].text);
}

std::string some_lanes(const Node& node, std::string_view vector) {
  const bool is_bool = node.scalar == Scalar::boolean && node.lanes == 1;
  return formatted("{}.s{}{}", vector, std::string_view("0123456789abcdef").substr(node.number, node.lanes),
                   is_bool ? " != 0" : "");
}

}  // namespace

std::string type_of_value(const Module& module, const Node& node) {
  if (node.scalar != Scalar::none) return number_type(node.scalar, node.lanes);
  return node.detail != 0 ? stored_type(*module.types[node.detail]) : "void";
}

std::string_view address_space_of(const ArrayType& array) {
  return array.home == Home::global ? "global" : array.home == Home::scratch ? "private" : "local";
}

std::string type_in_call(const Module& module, const Node& node) {
  const bool is_pointer = node.op == Op::pointer;
  if (!is_pointer && (node.scalar != Scalar::none || node.detail == 0)) return type_of_value(module, node);
  const Layout& layout = is_pointer ? module.element_type(node.number) : *module.types[node.detail];
  std::string type = layout.scalar == Scalar::f16 ? "half" : vector_type(layout);
  if (type.empty()) type = stored_type(layout);
  return is_pointer ? formatted("global {}{}*", node.detail != 0 ? "const " : "", type) : type;
}

std::string broadcast(const Named& value, int lanes) {
  if (value.node.lanes == lanes) return std::string(value.text);
  const Scalar scalar = value.node.scalar;
  return formatted("({})({}{})", number_type(scalar, lanes), scalar == Scalar::boolean ? "-(int)" : "", value.text);
}

std::string converted(std::string_view text, int lanes, Scalar from, Scalar to) {
  if (from == to) return std::string(text);
  if (is_short_float(from) || is_short_float(to)) {
    // These are in short_floats.cl.
    const auto call = [&](std::string_view verb, std::string_view type, std::string_view operand) {
      return formatted("loom_{}_{}_{}({})", verb, type, lanes == 1 ? "" : std::to_string(lanes), operand);
    };
    if (is_short_float(from)) return converted(call("from", cpp_name(from), text), lanes, Scalar::f32, to);
    return call("to", cpp_name(to),
                from == Scalar::f64 ? call("to", "odd", text) : converted(text, lanes, from, Scalar::f32));
  }
  if (lanes == 1) return formatted("({}){}", opencl_name(to), text);
  if (to == Scalar::boolean) return formatted("convert_int{}({} != ({})0)", lanes, text, number_type(from, lanes));
  return formatted("convert_{}({}{})", number_type(to, lanes), from == Scalar::boolean ? "-" : "", text);
}

std::string expression(const Node& node, std::span<const Named> operands) {
  if (node.op == Op::select) return selection(node, operands);
  if (node.op == Op::lane) return some_lanes(node, operands[0].text);
  const Operation& what = operation(node.op);
  const std::string type = number_type(node.scalar, node.lanes);
  std::string text = broadcast(operands[0], node.lanes);
  if (node.op == Op::cast) return converted(text, node.lanes, operands[0].node.scalar, node.scalar);
  if (node.op == Op::bit_cast) return formatted("as_{}({})", type, text);
  if (what.kind == Kind::prefix) return formatted("{}{}", what.symbol, text);
  for (const Named& operand : operands.subspan(1))
    text +=
        formatted("{} {}", what.symbol.empty() ? "," : formatted(" {}", what.symbol), broadcast(operand, node.lanes));
  if (is_own_math(node.op)) return formatted("loom_{}_{}({})", what.name, type, text);
  if (what.symbol.empty()) text = formatted("{}({})", what.name, text);
  // These have another type in OpenCL C, and a vector is not converted by itself.
  const bool differs =
      what.kind == Kind::comparison || what.kind == Kind::predicate || what.kind == Kind::integer_function;
  return differs && node.lanes > 1 ? formatted("convert_{}({})", type, text) : text;
}

}  // namespace gridloom::detail::ir
