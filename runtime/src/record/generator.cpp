#include "record/generator.hpp"

#include <algorithm>
#include <map>

#include <gridloom/build_options.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "record/layout.hpp"
#include "record/simd.hpp"

namespace gridloom::detail {

Generator::Generator(const Recording& recording, Conditions conditions, VectorMath math)
    : recording_(recording),
      conditions_(conditions),
      analysis_(recording, conditions.checked, math, conditions.fast_math) {}

std::string Generator::arguments_struct() const {
  std::map<std::size_t, std::string> members;
  std::size_t end = 0;
  for (std::size_t number = 0; number < recording_.arrays.size(); ++number) {
    const RecordedArray& array = recording_.arrays[number];
    std::string& member = members[array.arguments] = formatted("long a{}_offset", number);
    for (int axis = 0; axis < array.shape.rank(); ++axis) member += formatted(", a{}_extent{}", number, axis);
    if (array.partitioned) member += formatted(", a{0}_begin, a{0}_end", number);
    end = array.arguments + 8 * to_size(1 + array.shape.rank() + (array.partitioned ? 2 : 0));
  }
  for (NodeId id = 1; id < recording_.nodes.size(); ++id) {
    const Node& node = recording_.nodes[id];
    if (node.op != Op::argument) continue;
    end = std::max(end, static_cast<std::size_t>(node.detail) + to_size(size_of(node.scalar)));
    // A double that nothing reads must not keep the kernel from a device without doubles.
    const bool unread_double = node.scalar == Scalar::f64 && !analysis_.is_used(id);
    members[node.detail] =
        formatted("{} s{}", stored_type({.scalar = unread_double ? Scalar::u64 : node.scalar}), node.detail);
  }
  std::string text = "typedef struct {\n";
  for (const auto& [offset, member] : members) text += formatted("  {};\n", member);
  // Some drivers leave a struct's last padding out of a parameter's size.
  if (const std::size_t padding = recording_.arguments.size() - end; padding != 0)
    text += formatted("  char unused[{}];\n", padding);
  return text + "} __attribute__((aligned(8))) loom_arguments;\n";
}

std::map<std::size_t, Wrapper> Generator::wrappers() const {
  std::map<std::size_t, Wrapper> all;
  for (const Node& node : recording_.nodes) {
    if (node.op != Op::call || all.contains(node.number)) continue;
    Wrapper& wrapper = all[node.number] = {formatted("loom_call_{}", node.number), value_type(recording_, node), {}};
    for (const NodeId item : items_of(recording_.nodes, node.in[0]))
      wrapper.parameters.push_back(value_type(recording_, recording_.nodes[item]));
  }
  return all;
}

std::string Generator::external_functions() const {
  std::string text;
  for (const auto& [number, wrapper] : wrappers()) {
    std::string types;
    for (const std::string& type : wrapper.parameters) types += (types.empty() ? "" : ", ") + type;
    text += formatted("LOOM_INLINE {} {}({});\n", wrapper.result, wrapper.name, types.empty() ? "void" : types);
  }
  return text;
}

std::string Generator::preamble() const {
  const auto any_node = [&](const auto& predicate) {
    return std::any_of(recording_.nodes.begin(), recording_.nodes.end(), predicate);
  };
  const bool straight = !any_node([](const Node& node) { return is_loop(node.op); });
  std::string text =
      formatted("#define LOOM_STRAIGHT {:d}\n#define LOOM_HUGE_ARRAYS {:d}\n#include <algorithms/lambda.cl>\n",
                straight, conditions_.huge_arrays);
  if (any_node([](const Node& node) { return node.op == Op::atomic; })) text += "#include <gridloom/atomic.cl>\n";
  if (any_node(is_random)) {
    text += "#include <gridloom/random.cl>\n";
  }
  return formatted("{}\n{}{}{}\n", text, declare_types(analysis_.layouts()), external_functions(), arguments_struct());
}

std::string Generator::pointer_type(std::size_t array) const {
  return formatted("global {}{}*", recording_.arrays[array].written ? "" : "const ",
                   stored_type(*recording_.arrays[array].layout));
}

std::string Generator::array_pointer(std::size_t array, std::string_view arguments) const {
  return formatted("({0})(a{1}_buffer + {2}a{1}_offset)", pointer_type(array), array, arguments);
}

std::string Generator::parameters(std::string_view separator) const {
  std::string text =
      conditions_.arguments_in_buffer ? "global const loom_arguments* restrict given" : "loom_arguments given";
  for (std::size_t number = 0; number < recording_.arrays.size(); ++number) {
    text += formatted(",{}global {}char* {}a{}_buffer", separator, recording_.arrays[number].written ? "" : "const ",
                      conditions_.overlapping ? "" : "restrict ", number);
  }
  if (conditions_.checked) text += formatted(",{}global long* faults", separator);
  return text;
}

std::vector<PackedArray> Generator::packed_arrays(Function function) const {
  return conditions_.checked || conditions_.overlapping ? std::vector<PackedArray>()
                                                        : analysis_.packed_arrays(function);
}

std::string Generator::packs_are_aligned(std::span<const PackedArray> packed, std::string_view context,
                                         std::string_view first) const {
  std::string text;
  for (const PackedArray& array : packed) {
    text += formatted(" && LOOM_IS_ALIGNED({}a{} + {}, {})", context, array.number, first,
                      4 * recording_.arrays[array.number].layout->size);
  }
  return text;
}

std::string Generator::four_points(Function function, const BodyStyle& style) const {
  const std::string margin(to_size(2 * (style.indent - 1)), ' ');
  std::string before;
  std::string after;
  for (const PackedArray& array : style.packed) {
    const std::string type = stored_type(*recording_.arrays[array.number].layout);
    const std::string operands = formatted("({0}, a{2}_four, {1}a{2} + first);\n", type, style.context, array.number);
    before += formatted("{}{} a{}_four[4];\n", margin, type, array.number);
    if (array.loaded) before += formatted("{}LOOM_LOAD_FOUR{}", margin, operands);
    if (array.stored) after += formatted("{}LOOM_STORE_FOUR{}", margin, operands);
  }
  return formatted("{1}{0}LOOM_EACH(lane, 4) {{\n{0}  const long i = first + lane;\n{2}{0}}}\n{3}", margin, before,
                   write_statements(recording_, analysis_, function, style), after);
}

std::string Generator::loop_program(int rank) const {
  const Function body = analysis_.functions()[0];
  // PoCL's work-items share one copy of a struct parameter, so a kernel must not change it.
  std::string text = formatted(
      "{}kernel void loom_lambda(\n    loom_space whole,\n    {}) {{\n  loom_space space = whole;\n  const "
      "loom_arguments args = {}given;\n",
      preamble(), parameters("\n    "), conditions_.arguments_in_buffer ? "*" : "");
  for (std::size_t number = 0; number < recording_.arrays.size(); ++number) {
    text += formatted("  {} const a{} = {};\n", pointer_type(number), number, array_pointer(number, "args."));
  }
  if (const std::vector<PackedArray> packed = rank == 1 ? packed_arrays(body) : std::vector<PackedArray>();
      !packed.empty()) {
    text += formatted(
        "#if !LOOM_CONTIGUOUS\n  if (loom_suits_fours(space){}) {{\n    LOOM_FOR_FOURS(space, first) {{\n{}    }}\n"
        "    space = loom_after_fours(space);\n  }}\n#endif\n",
        packs_are_aligned(packed, "", "space.begin[0]"), four_points(body, {.indent = 4, .packed = packed}));
  }
  constexpr std::array loops{"LOOM_FOR(space, i)", "LOOM_FOR_2D(space, i, j)", "LOOM_FOR_3D(space, i, j, k)"};
  std::string loop = formatted(
      "  {} {{\n{}  }}\n", loops.at(to_size(rank - 1)),
      write_statements(recording_, analysis_, body, {.indent = 2, .on_fault = conditions_.checked ? "return;" : ""}));
  if (const std::string wide =
          conditions_.checked ? "" : write_simd_loop(recording_, analysis_, body, rank, conditions_.fast_math);
      !wide.empty()) {
    loop = formatted("#if !LOOM_CONTIGUOUS\n{}#else\n{}#endif\n", loop, wide);
  }
  return text + loop + "}\n";
}

std::string Generator::context() const {
  const bool indirect = conditions_.arguments_in_buffer;
  std::string members = "  loom_space space;\n  loom_arguments args;\n";
  std::string values = indirect ? "space, *given" : "space, given";
  for (std::size_t number = 0; number < recording_.arrays.size(); ++number) {
    members += formatted("  {} a{};\n", pointer_type(number), number);
    values += formatted(", {}", array_pointer(number, indirect ? "given->" : "given."));
  }
  if (conditions_.checked) {
    members += "  global long* faults;\n";
    values += ", faults";
  }
  return formatted(
      "{}typedef struct {{\n{}}} loom_context;\n#define LOOM_PARAMETERS loom_space space, {}\n#define LOOM_CONTEXT "
      "{{{}}}\n\n",
      preamble(), members, parameters(" "), values);
}

std::string Generator::function(std::size_t number, std::string_view name, std::string_view more_parameters) const {
  const Function body = analysis_.functions().at(number);
  const auto* layout = recording_.nodes[body.end].pointer<Layout>();
  const std::string type = layout != nullptr ? stored_type(*layout) : "void";
  const std::string on_fault = !conditions_.checked ? ""
                               : layout != nullptr  ? formatted("return ({}){{0}};", type)
                                                    : "return;";
  return formatted(
      "LOOM_INLINE {} {}(const loom_context* c{}) {{\n{}}}\n\n", type, name, more_parameters,
      write_statements(recording_, analysis_, body, {.context = "c->", .result = "return ", .on_fault = on_fault}));
}

std::string finish_function(const Layout& layout) {
  std::string text = "LOOM_INLINE loom_value loom_finish(const loom_context* c, loom_value value) {\n";
  std::size_t leaf = 0;
  for_each_leaf(layout, [&](Scalar scalar, std::size_t) {
    const std::string path = contents_of(layout) + path_to(layout, leaf++);
    if (is_float(scalar)) text += formatted("  value{0} = LOOM_CANONICAL(value{0});\n", path);
  });
  return text + "  return value;\n}\n\n";
}

std::string Generator::reduction_program(int rank, bool unit_step) const {
  const std::vector<Function>& functions = analysis_.functions();
  const Layout& layout = *recording_.nodes[functions[0].end].pointer<Layout>();
  std::string fields;

  std::size_t leaf = 0;
  for_each_leaf(layout, [&](Scalar scalar, std::size_t) {
    const std::string path = contents_of(layout) + path_to(layout, leaf);
    fields += formatted(" X({}, leaf{}, {})", stored_type({.scalar = scalar}), leaf++, path);
  });
  std::string text = formatted(
      "{}typedef {} loom_value;\n#define LOOM_FIELDS(X){}\n#define LOOM_RANK {}\n#define LOOM_UNIT_STEP {:d}\n\n",
      context(), stored_type(layout), fields, rank, unit_step);
  const auto define = [&](std::string_view name, std::string_view more_parameters, const std::string& body) {
    text += formatted("LOOM_INLINE loom_value {}(const loom_context* c{}) {{\n{}}}\n\n", name, more_parameters, body);
  };
  const BodyStyle style{
      .context = "c->", .result = "return ", .on_fault = conditions_.checked ? "return loom_identity(c);" : ""};
  define("loom_identity", "", write_statements(recording_, analysis_, functions[0], style));
  define("loom_map", ", long i, long j, long k", write_statements(recording_, analysis_, functions[1], style));
  define("loom_join", ", loom_value a, loom_value b", write_statements(recording_, analysis_, functions[2], style));
  text += finish_function(layout);
  if (const std::vector<PackedArray> packed =
          rank == 1 && unit_step ? packed_arrays(functions[1]) : std::vector<PackedArray>();
      !packed.empty()) {
    text += formatted(
        "#define LOOM_FOURS_ARE_ALIGNED(c, first) (true{})\nLOOM_INLINE void loom_map_four(const loom_context* c, long "
        "first, loom_value* four) {{\n{}}}\n\n",
        packs_are_aligned(packed, "c->", "(first)"),
        four_points(functions[1], {.indent = 2, .context = "c->", .result = "four[lane] = ", .packed = packed}));
  }
  return text + "#include <algorithms/lambda_reduction.cl>\n";
}

}  // namespace gridloom::detail
