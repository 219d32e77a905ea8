#include "record/simd.hpp"

#include <algorithm>
#include <optional>

#include <gridloom/build_options.hpp>

#include "base/format.hpp"
#include "base/scalar.hpp"
#include "base/text.hpp"
#include "record/layout.hpp"
#include "record/statements.hpp"

namespace gridloom::detail {
namespace {

constexpr int width = 8;

/// How a node's value changes from one point to the next along the innermost loop.
enum class Variation : std::uint8_t { uniform, consecutive, varying };
using Variations = std::vector<Variation>;

/// With fast math the compiler may reorder an inner loop, and vectorizes that instead.
bool compiler_needs_help(const Node& node, bool fast_math) {
  constexpr std::string_view instructions =
      " sqrt abs fabs fma copysign fmin fmax as_float as_double as_uint as_ulong ";
  return (is_loop(node.op) && !fast_math) || (is_call(node) && !calls_one_of(node, instructions));
}

Variation variation_of(const Node& node, const Variations& of) {
  using enum Variation;
  const auto [a, b, c] = std::array{of[node.in[0]], of[node.in[1]], of[node.in[2]]};
  if (node.op == Op::variable) return varying;
  if (a == uniform && b == uniform && c == uniform) return uniform;
  const bool shifted =
      (a == consecutive && b == uniform && (pattern_of(node) == "{} + {}" || pattern_of(node) == "{} - {}")) ||
      (a == uniform && b == consecutive && pattern_of(node) == "{} + {}");
  const bool along_row =
      node.op == Op::element && (node.in[1] == 0   ? a == consecutive
                                 : node.in[2] == 0 ? a == uniform && b == consecutive
                                                   : a == uniform && b == uniform && c == consecutive);
  return shifted || along_row ? consecutive : varying;
}

/// Nothing if the function does not suit.
std::optional<Variations> classify(const Recording& recording, const Analysis& analysis, Function function,
                                   NodeId index, bool fast_math) {
  Variations of(recording.nodes.size(), Variation::uniform);
  bool worthwhile = false;
  for (NodeId id = function.begin + 1; id < function.end; ++id) {
    const Node& node = recording.nodes[id];
    of[id] = id == index ? Variation::consecutive : variation_of(node, of);
    if (!analysis.is_live(id)) continue;
    const bool varies = of[id] != Variation::uniform;
    if (node.op == Op::subscript || node.op == Op::atomic || node.op == Op::call || node.op == Op::print ||
        (varies && (opens_scope(node.op) || is_random(node))) ||
        (node.op == Op::store && of[node.in[0]] == Variation::uniform)) {
      return std::nullopt;
    }
    worthwhile = worthwhile || compiler_needs_help(node, fast_math);
  }
  return worthwhile ? std::optional(of) : std::nullopt;
}

/// A bool is a mask: an int of -1 or 0.
std::string vector_type(Scalar scalar) {
  return formatted("{}{}", opencl_name(scalar == Scalar::boolean ? Scalar::i32 : scalar), width);
}

class SimdWriter : public StatementWriter {
 public:
  SimdWriter(const Recording& recording, const Analysis& analysis, const BodyStyle& style, const Variations& variations,
             bool consecutive)
      : StatementWriter(recording, analysis, style), variations_(variations), consecutive_(consecutive) {}

 private:
  [[nodiscard]] bool is_uniform(NodeId id) const { return variations_[id] == Variation::uniform; }

  [[nodiscard]] std::string as_vector(NodeId id) const {
    if (!is_uniform(id)) return text(id);
    const Scalar scalar = nodes_[id].scalar;
    return formatted("({})({}{})", vector_type(scalar), scalar == Scalar::boolean ? "-(int)" : "", operand(id));
  }

  /// One lane of a value, as a number.
  [[nodiscard]] std::string lane_of(NodeId id, int lane) const {
    if (is_uniform(id)) return operand(id);
    return formatted("{}{}.s{}", nodes_[id].scalar == Scalar::boolean ? "-" : "", text(id), lane);
  }

  [[nodiscard]] static std::string converted(const std::string& vector, Scalar from, Scalar to) {
    if (from == to) return vector;
    if (to == Scalar::boolean) return formatted("convert_{}({} != ({})0)", vector_type(to), vector, vector_type(from));
    return formatted("convert_{}({}{})", vector_type(to), from == Scalar::boolean ? "-" : "", vector);
  }

  /// A math function's value, from calls that each take one lane or four.
  [[nodiscard]] std::string call_in_parts(const Node& node, int lanes) const {
    std::string parts;
    for (int first = 0; first < width; first += lanes) {
      parts += (first == 0 ? "" : ", ") + fill_pattern(node, [&](NodeId input) {
                 return lanes == 1 ? lane_of(input, first)
                                   : formatted("({}).{}", as_vector(input), first == 0 ? "lo" : "hi");
               });
    }
    return formatted("({})({})", vector_type(node.scalar), parts);
  }

  [[nodiscard]] std::string operation_text(const Node& node) const {
    if (const int lanes = analysis_.sound_lanes(node); lanes != width) return call_in_parts(node, lanes);
    if (contains(pattern_of(node), "?")) {
      const std::int64_t size = node.scalar == Scalar::boolean ? 4 : size_of(node.scalar);
      const char* mask = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long";
      return formatted("select({}, {}, convert_{}{}({}))", as_vector(node.in[2]), as_vector(node.in[1]), mask, width,
                       as_vector(node.in[0]));
    }
    std::string result = fill_pattern(node, [&](NodeId input) { return as_vector(input); });

    if (result.starts_with("as_")) result.insert(result.find('('), std::to_string(width));
    const bool same_type = is_float(node.scalar) || (!is_call(node) && node.scalar != Scalar::boolean);
    return same_type ? result : formatted("convert_{}({})", vector_type(node.scalar), result);
  }

  [[nodiscard]] const Layout& layout_at(const Node& access) const {
    return *recording_.arrays[nodes_[access.in[0]].number].layout;
  }

  [[nodiscard]] bool is_contiguous(const Node& access) const {
    return consecutive_ && variations_[access.in[0]] == Variation::consecutive && layout_at(access).count == 0;
  }

  /// The memory that one lane of a load or store touches.
  [[nodiscard]] std::string place(const Node& access, int lane) const {
    const Node& element = nodes_[access.in[0]];
    const Layout& layout = layout_at(access);
    return formatted("a{}[{}]{}{}", element.number,
                     flat_index(element, [&](NodeId index) { return lane_of(index, lane); }), contents_of(layout),
                     path_to(layout, access.number));
  }

  [[nodiscard]] static Scalar stored(Scalar scalar) { return scalar == Scalar::boolean ? Scalar::u8 : scalar; }

  [[nodiscard]] std::string load_text(const Node& node) const {
    if (nodes_[node.in[0]].op == Op::variable) return formatted("{}_{}", text(node.in[0]), node.number);
    std::string lanes;
    for (int lane = 0; lane < width; ++lane) lanes += formatted("{}{}", lane == 0 ? "" : ", ", place(node, lane));
    const std::string loaded = is_contiguous(node) ? formatted("vload{}(0, &{})", width, place(node, 0))
                                                   : formatted("({})({})", vector_type(stored(node.scalar)), lanes);
    return converted(loaded, stored(node.scalar), node.scalar);
  }

  void value(NodeId id) override {
    const Node& node = nodes_[id];
    if (is_uniform(id) || node.op == Op::input) return StatementWriter::value(id);
    if (node.op == Op::element) return;
    const std::string expression = node.op == Op::load ? load_text(node)
                                   : node.op == Op::cast
                                       ? converted(text(node.in[0]), nodes_[node.in[0]].scalar, node.scalar)
                                       : operation_text(node);
    line(formatted("const {} {} = {};", vector_type(node.scalar), name(id), expression));
  }

  void statement(NodeId id) override {
    const Node& node = nodes_[id];
    if (node.op == Op::variable) {
      name(id, 'x');
      int leaf = 0;
      for_each_leaf(*node.pointer<Layout>(), [&](Scalar scalar, std::size_t) {
        line(formatted("{} {}_{}{};", vector_type(scalar), text(id), leaf++,
                       node.in[0] != 0 ? formatted(" = {}", as_vector(node.in[0])) : ""));
      });
    } else if (node.op != Op::store) {
      StatementWriter::statement(id);
    } else if (nodes_[node.in[0]].op == Op::variable) {
      line(formatted("{}_{} = {};", text(node.in[0]), node.number, as_vector(node.in[1])));
    } else if (is_contiguous(node)) {
      line(formatted("vstore{}({}, 0, &{});", width, converted(as_vector(node.in[1]), node.scalar, stored(node.scalar)),
                     place(node, 0)));
    } else {
      for (int lane = 0; lane < width; ++lane)
        line(formatted("{} = {};", place(node, lane), lane_of(node.in[1], lane)));
    }
  }

  const Variations& variations_;
  bool consecutive_;  ///< Whether the eight indices are known to be.
};

}  // namespace

std::string write_simd_loop(const Recording& recording, const Analysis& analysis, Function function, int rank,
                            bool fast_math) {
  const NodeId index = function.begin + static_cast<NodeId>(rank);
  const std::optional<Variations> variations = classify(recording, analysis, function, index, fast_math);
  if (!variations) return {};
  std::string text = formatted("  LOOM_FOR_EIGHTS(space, {}) {{\n", rank);
  for (int d = 1; d < rank; ++d) {
    text += formatted("    const long {} = LOOM_INDEX_(space, {}, loom_at.{});\n",
                      recording.nodes[index - static_cast<NodeId>(d)].pointer<char>(), d, d == 1 ? 'y' : 'z');
  }
  // A scattered store is a statement for each lane, and a load inside those would see the earlier lanes' stores.
  const BodyStyle style{.indent = 3, .inlines = false};
  return formatted(
      "{0}    if (LOOM_EIGHT_ARE_CONSECUTIVE(space)) {{\n      const long8 {1} = LOOM_EIGHT_FROM(space.begin[0] + "
      "loom_x);\n{2}"
      "    }} else {{\n      const long8 {1} = LOOM_EIGHT_INDICES(space);\n{3}    }}\n  }}\n",
      text, recording.nodes[index].pointer<char>(),
      SimdWriter(recording, analysis, style, *variations, true).run(function),
      SimdWriter(recording, analysis, style, *variations, false).run(function));
}

}  // namespace gridloom::detail
