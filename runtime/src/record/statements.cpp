#include "record/statements.hpp"

#include <algorithm>

#include <gridloom/build_options.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "base/text.hpp"
#include "record/layout.hpp"

namespace gridloom::detail {
namespace {

/// Some drivers print %% as it stands, so a % becomes one more of the `arguments`.
std::string printf_literal(std::string_view text, std::string& arguments) {
  std::string result;
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && !contains("\"\\?", {&c, 1});
    if (c == '%') arguments += R"(, "%")";
    result += c == '%' ? "%s"
              : plain  ? std::string(1, c)
                       : formatted("\\{:03o}", static_cast<unsigned>(static_cast<unsigned char>(c)));
  }
  return result;
}

}  // namespace

std::string StatementWriter::run(Function function) {
  for (NodeId id = function.begin + 1; id < function.end; ++id) {
    if (!analysis_.is_live(id)) continue;
    is_statement(nodes_[id].op) ? statement(id) : value(id);
  }
  if (const NodeId result = nodes_[function.end].in[0]; result != 0)
    line(formatted("{}{};", style_.result, text(result)));
  return std::move(code_);
}

void StatementWriter::line(std::string_view text) {
  code_.append(to_size(2 * indent_), ' ').append(text) += '\n';
  last_closed_ = 0;
}

const std::string& StatementWriter::text(NodeId id) const { return values_[id].text; }
std::string StatementWriter::operand(NodeId id) const {
  return values_[id].compound ? formatted("({})", text(id)) : text(id);
}
std::string StatementWriter::leaf(const Node& access) const {
  return text(access.in[0]) + path_to(*values_[access.in[0]].layout, access.number);
}

std::string StatementWriter::name(NodeId id, char prefix) {
  return values_[id].text = formatted("{}{}", prefix, names_++);
}

void StatementWriter::define(NodeId id, const std::string& text, bool compound) {
  if (is_inline(id)) {
    values_[id] = {text, compound};
  } else if (analysis_.is_used(id)) {
    line(formatted("const {} {} = {};", value_type(recording_, nodes_[id]), name(id), text));
  } else {
    line(text + ';');
  }
}

std::string StatementWriter::joined(NodeId list) const {
  std::string result;
  for (const NodeId item : items_of(nodes_, list)) result += formatted("{}{}", result.empty() ? "" : ", ", text(item));
  return result;
}

void StatementWriter::check(NodeId index, const std::string& extent) {
  if (!style_.on_fault.empty())
    line(
        formatted("if (loom_out_of_range({}, {}, {}faults)) {}", text(index), extent, style_.context, style_.on_fault));
}

void StatementWriter::operation(NodeId id) {
  const Node& node = nodes_[id];
  if (analysis_.needs_vector_call(node)) {
    const auto widened = [&](NodeId input) {
      return formatted("({}{})({})", opencl_name(node.scalar), analysis_.sound_lanes(node), text(input));
    };
    return define(id, fill_pattern(node, widened) + ".s0", false);
  }
  const bool call = is_call(node);
  const std::string result = fill_pattern(node, [&](NodeId input) { return call ? text(input) : operand(input); });
  if (analysis_.needs_guard(node)) {
    const char* whole = node.scalar == Scalar::f32 ? "0x1p23f" : "0x1p52";
    return define(id, formatted("fabs({0}) < {1} ? {2} : {0}", operand(node.in[0]), whole, result), true);
  }
  // The type of a built-in's result, or of a ?: of small integers, may differ from the node's, and overloads would see.
  const bool small = node.scalar != Scalar::boolean && size_of(node.scalar) < 4;
  if (is_inline(id) && !is_float(node.scalar) && (call || small)) {
    return define(id, formatted("({})({})", opencl_name(node.scalar), result), false);
  }
  define(id, result, !call);
}

std::string StatementWriter::flat_index(const Node& element, FunctionRef<std::string(NodeId)> index) const {
  std::string flat = index(element.in[0]);
  for (std::size_t axis = 1; axis < 3 && element.in[axis] != 0; ++axis) {
    flat = formatted("LOOM_AT({}, {}args.a{}_extent{}, {})", flat, style_.context, element.number, axis,
                     index(element.in[axis]));
  }
  return flat;
}

void StatementWriter::element(NodeId id) {
  const Node& node = nodes_[id];
  const RecordedArray& array = recording_.arrays[node.number];
  for (std::size_t axis = 0; axis < to_size(array.shape.rank()); ++axis) {
    check(node.in[axis], formatted("{}args.a{}_extent{}", style_.context, node.number, axis));
  }
  if (array.partitioned && !style_.on_fault.empty()) {
    line(formatted("if (loom_out_of_reach({0}, {1}args.a{2}_begin, {1}args.a{2}_end, {1}faults)) {3}", text(node.in[0]),
                   style_.context, node.number, style_.on_fault));
  }
  const std::string index = flat_index(node, [&](NodeId input) { return text(input); });
  const bool packed = std::any_of(style_.packed.begin(), style_.packed.end(),
                                  [&](const PackedArray& each) { return each.number == node.number; });
  values_[id] = {packed ? formatted("a{}_four[lane]", node.number)
                        : formatted("{}a{}[{}]{}", style_.context, node.number, index, contents_of(*array.layout)),
                 false, array.layout};
}

void StatementWriter::pack(NodeId id) {
  const Layout& layout = *nodes_[id].pointer<Layout>();
  line(formatted("{} {};", stored_type(layout), name(id)));
  std::size_t leaf = 0;
  for (const NodeId item : items_of(nodes_, nodes_[id].in[0])) {
    line(formatted("{}{}{} = {};", text(id), contents_of(layout), path_to(layout, leaf++), text(item)));
  }
}

void StatementWriter::value(NodeId id) {
  const Node& node = nodes_[id];
  const auto* layout = node.pointer<Layout>();
  switch (node.op) {
    case Op::argument: values_[id].text = formatted("{}args.s{}", style_.context, node.detail); break;
    case Op::constant:
      values_[id].text = literal(node.scalar, &node.detail);
      if (size_of(node.scalar) < 4) values_[id].text.insert(0, formatted("({})", opencl_name(node.scalar)));
      break;
    case Op::input: values_[id].text = node.pointer<char>(); break;
    case Op::field: values_[id].text = text(node.in[0]) + contents_of(*layout) + path_to(*layout, node.number); break;
    case Op::pure: operation(id); break;
    case Op::cast: define(id, formatted("({}){}", opencl_name(node.scalar), operand(node.in[0])), false); break;
    case Op::load: define(id, leaf(node), false); break;
    case Op::pointer: values_[id].text = formatted("{}a{}", style_.context, node.number); break;
    case Op::pack: pack(id); break;
    case Op::tap:
      define(id, formatted("loom_tap(window, {}, {}, {})", text(node.in[0]), text(node.in[1]), text(node.in[2])),
             false);
      break;
    case Op::element: element(id); break;
    case Op::subscript:
      check(node.in[1], std::to_string(layout->count));
      values_[id] = {formatted("{}{}[{}]", text(node.in[0]), path_to(*values_[node.in[0]].layout, node.number, layout),
                               text(node.in[1])),
                     false, layout->item};
      break;
    default: break;
  }
}

void StatementWriter::print(const Node& node) {
  std::string_view rest = recording_.patterns[node.detail];
  std::string pattern;
  std::string arguments;
  for (const NodeId item : items_of(nodes_, node.in[0])) {
    const Scalar scalar = nodes_[item].scalar;
    const std::size_t gap = rest.find("{}");
    pattern += printf_literal(rest.substr(0, gap), arguments);
    pattern += scalar == Scalar::f32 ? "%.9g" : scalar == Scalar::f64 ? "%.17g" : scalar == Scalar::u64 ? "%lu" : "%ld";
    arguments += formatted(", {}{}", is_float(scalar) || scalar == Scalar::u64 ? "" : "(long)", operand(item));
    rest.remove_prefix(gap + 2);
  }
  pattern += printf_literal(rest, arguments);
  line(formatted(R"(printf("{}\n"{});)", pattern, arguments));
}

void StatementWriter::open(NodeId id, const std::string& head) {
  line(head + " {");
  ++indent_;
  scopes_.push_back(id);
}

void StatementWriter::branch(NodeId id) {
  const Node& node = nodes_[id];
  const Node& before = nodes_[last_closed_];
  if (before.op == Op::branch && before.in == node.in && before.number != node.number) {
    code_.resize(code_.size() - to_size(2 * indent_ + 2));
    return open(id, "} else");
  }
  open(id, node.number != 0 ? formatted("if ({})", text(node.in[0])) : formatted("if (!{})", operand(node.in[0])));
}

void StatementWriter::counted_loop(NodeId id) {
  const Node& node = nodes_[id];
  open(id, formatted("for ({0} {1} = {2}; {1} < {3}; ++{1})", opencl_name(node.scalar), name(id, 'n'), text(node.in[0]),
                     text(node.in[1])));
}

void StatementWriter::statement(NodeId id) {
  const Node& node = nodes_[id];
  switch (node.op) {
    case Op::variable: {
      const Layout& layout = *node.pointer<Layout>();
      line(formatted("{} {}{}{};", stored_type(layout), name(id, 'x'), node.in[0] != 0 ? " = " : "", text(node.in[0])));
      values_[id] = {text(id) + contents_of(layout), false, &layout};
      break;
    }
    case Op::store: line(formatted("{} = {};", leaf(node), text(node.in[1]))); break;
    case Op::atomic:
      define(id,
             formatted("loom_atomic_{}_{}(&{}, {}{}{})", node.pointer<char>(), opencl_name(node.scalar), leaf(node),
                       text(node.in[1]), node.in[2] != 0 ? ", " : "", text(node.in[2])),
             false);
      break;
    case Op::call: define(id, formatted("loom_call_{}({})", node.number, joined(node.in[0])), false); break;
    case Op::print: print(node); break;
    case Op::break_loop: line("break;"); break;
    case Op::continue_loop: line("continue;"); break;
    case Op::branch: branch(id); break;
    case Op::loop: open(id, "for (;;)"); break;
    case Op::counted_loop: counted_loop(id); break;
    default:
      --indent_;
      line("}");
      last_closed_ = scopes_.back();
      scopes_.pop_back();
  }
}

std::string fill_pattern(const Node& node, FunctionRef<std::string(NodeId)> operand) {
  std::string_view pattern = node.pointer<char>();
  std::string result;
  for (std::size_t k = 0; k < 3 && node.in[k] != 0; ++k) {
    const std::size_t gap = pattern.find("{}");
    result.append(pattern.substr(0, gap)).append(operand(node.in[k]));
    pattern.remove_prefix(gap + 2);
  }
  return result.append(pattern);
}

std::string write_statements(const Recording& recording, const Analysis& analysis, Function function,
                             const BodyStyle& style) {
  return StatementWriter(recording, analysis, style).run(function);
}

std::string value_type(const Recording& recording, const Node& node) {
  if (node.op == Op::pointer)
    return formatted("global {}{}*", node.detail != 0 ? "const " : "",
                     stored_type(*recording.arrays[node.number].layout));
  if (node.scalar == Scalar::none && node.detail != 0) return stored_type(*node.pointer<Layout>());
  return std::string(opencl_name(node.scalar));
}

}  // namespace gridloom::detail
