#include "emit/emitter.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/scalar.hpp"
#include "emit/declarations.hpp"
#include "emit/expressions.hpp"
#include "emit/statements.hpp"
#include "ir/accesses.hpp"

namespace gridloom::detail::ir {
namespace {

/// For example ", long i, long8 j".
std::string index_parameters(int rank, std::string_view innermost_type = "long") {
  std::string text;
  for (int axis = 0; axis < rank; ++axis)
    text += formatted(", {} {}", axis + 1 < rank ? "long" : innermost_type, name_of(static_cast<Input>(axis)));
  return text;
}

/// For each array: whether it is only read, by a load that a compiler might merge with one from a written array.
///
/// NVIDIA's compiler makes one load of those on the two sides of a branch. If one side's array is `const restrict`, it
/// takes the merged load for read-only, and may then move it past a store to the other's element.
std::vector<bool> mergeable_with_written(const Module& module) {
  std::vector<bool> found(module.arrays.size());
  if (!module.has(Op::branch)) return found;
  // The sizes of the loads from written arrays, as bits: of all, and of those that may be skipped.
  std::int64_t all = 0;
  std::int64_t conditional = 0;
  const auto for_each_load = [&](bool written, const auto& visit) {
    for_each_access(module, [&](const ArrayAccess& access) {
      if (access.op == Op::load && module.arrays[access.array].written == written)
        visit(access, size_of(module[access.node].scalar));
    });
  };
  for_each_load(true, [&](const ArrayAccess& load, std::int64_t size) {
    all |= size;
    if (!load.always) conditional |= size;
  });
  for_each_load(false, [&](const ArrayAccess& load, std::int64_t size) {
    if (((load.always ? conditional : all) & size) != 0) found[load.array] = true;
  });
  return found;
}

}  // namespace

std::map<std::size_t, Wrapper> Emitter::wrappers() const {
  std::map<std::size_t, Wrapper> all;
  for (const Node& node : module_.nodes) {
    if (node.op != Op::call || all.contains(node.number)) continue;
    Wrapper& wrapper = all[node.number] = {formatted("loom_call_{}", node.number), type_in_call(module_, node), {}};
    for (const NodeId item : module_.items_of(node.in[0]))
      wrapper.parameters.push_back(type_in_call(module_, module_[item]));
  }
  return all;
}

std::string Emitter::includes() const {
  std::string text = "#include <algorithms/lambda.cl>\n";
  if (module_.has(Op::subscript) || module_.has(Op::call)) text += "#undef LOOM_PROMISE\n#define LOOM_PROMISE enable\n";
  if (module_.has(Op::atomic)) text += "#include <gridloom/atomic.cl>\n";
  if (module_.has(Op::atomic) && conditions_.has_teams) text += "#include <algorithms/local_atomic.cl>\n";
  if (conditions_.team != 0)
    text +=
        formatted("#define LOOM_TEAM_LANES {}\n#define LOOM_MOST_TEAMS {}\n#include <algorithms/lambda_team.cl>\n",
                  conditions_.lanes(), schedule_.teams_in_step ? std::max(1, small_group / conditions_.lanes()) : 1);
  if (has_tally(module_))
    text += formatted("#define LOOM_COPIES {:d}\n#include <algorithms/tally.cl>\n", conditions_.copies_tallies);
  if (std::any_of(module_.nodes.begin(), module_.nodes.end(), [](const Node& node) { return is_own_math(node.op); }))
    text += "#include <gridloom/math.cl>\n";
  if (module_.has(Op::random_bits)) text += "#include <gridloom/random.cl>\n";
  if (std::any_of(module_.nodes.begin(), module_.nodes.end(),
                  [](const Node& node) { return is_short_float(node.scalar); }))
    text += "#include <algorithms/short_floats.cl>\n";
  return text;
}

std::string Emitter::context() const {
  std::string text = formatted("{}\n{}", includes(), declare_types({module_.types.begin() + 1, module_.types.end()}));
  for (const auto& [number, wrapper] : wrappers()) {
    std::string types;
    for (const std::string& type : wrapper.parameters) types += (types.empty() ? "" : ", ") + type;
    text += formatted("LOOM_INLINE {} {}({});\n", wrapper.result, wrapper.name, types.empty() ? "void" : types);
  }
  const std::string_view arguments = in_buffer_ ? "global const loom_arguments*" : "loom_arguments";
  std::string members = formatted("  loom_space space;\n  {} args;\n", arguments);
  std::string parameters = formatted("loom_space space, {} {}given", arguments, in_buffer_ ? "restrict " : "");
  std::string values = "LOOM_AFTER_CONSTANTS(space), given";
  const std::vector<bool> mergeable =
      conditions_.merges_loads ? mergeable_with_written(module_) : std::vector<bool>(module_.arrays.size());
  for (std::size_t number = 0; number < module_.arrays.size(); ++number) {
    const ArrayType& array = module_.arrays[number];
    const std::string space = formatted("{}{}", address_space_of(array), array.written ? "" : " const");
    std::string element = stored_type(module_.element_type(number));
    if (conditions_.punned) {
      text += formatted("typedef {} __attribute__((may_alias)) loom_punned_{};\n", element, number);
      element = formatted("loom_punned_{}", number);
    }
    const std::string pointer = formatted("{} {}*", space, element);
    members += formatted("  {} a{};\n", pointer, number);
    if (array.is_declared()) {
      values += formatted(", a{}_buffer", number);
      continue;
    }
    std::string offset = formatted("given{}{}", in_buffer_ ? "->" : ".", block_.member(Scalar::i64, array.first_slot));
    // With restrict, a compiler may move an access across the barrier by which lanes pass it on.
    const bool is_passed_on = array.written && conditions_.lanes() > 1;
    const std::string_view qualifier = conditions_.overlapping || is_passed_on || mergeable[number] ? "" : "restrict ";
    if (array.home == Home::shared) {
      // A driver aligns local memory for the parameter's type.
      parameters += formatted(", local ulong16* {}a{}_buffer", qualifier, number);
      offset = conditions_.team != 0 ? formatted("(uint){} * loom_own_team", offset) : "0";
      values += formatted(", ({})((local char*)a{}_buffer + {})", pointer, number, offset);
    } else {
      parameters += formatted(", {} char* {}a{}_buffer", space, qualifier, number);
      values += formatted(", ({})(a{}_buffer + {})", pointer, number, offset);
    }
  }
  if (conditions_.team != 0) {
    members += "  local ulong* slots;\n";
    values += ", loom_slots";
  }
  if (conditions_.checked) {
    members += "  global long* faults;\n";
    parameters += ", global long* faults";
    values += ", faults";
  }
  std::string tallies;
  for (std::size_t number = 0; number < module_.arrays.size() && conditions_.copies_tallies; ++number) {
    if (!module_.arrays[number].is_tally) continue;
    const std::size_t digits = module_.element_type(number).size / 8 - 1;
    members += formatted("  loom_copy copy{};\n", number);
    parameters += formatted(", LOOM_COPY_PARAMETERS({})", number);
    values += formatted(", LOOM_COPY({}, {})", number, digits);
    tallies += formatted(" X({}, {})", number, digits);
  }
  if (!tallies.empty()) text += formatted("#define LOOM_TALLIES(X){}\n", tallies);
  return formatted(
      "{}{}\ntypedef struct {{\n{}}} loom_context;\n#define LOOM_PARAMETERS {}\n#define LOOM_CONTEXT {{{}}}\n\n", text,
      block_.declaration(), members, parameters, values);
}

std::string Emitter::function(std::size_t number, std::string_view name, std::string_view more_parameters,
                              std::string_view fallback) const {
  const Function body = module_.function(number);
  const Node& head = module_[body.begin];
  const bool returns = head.detail != 0 && head.number <= 1;
  const std::string type = returns ? type_of_value(module_, head) : "void";
  const std::string on_fault = !returns           ? "return;"
                               : fallback.empty() ? formatted("return ({}){{0}};", type)
                                                  : formatted("return {};", fallback);
  // Pieces cost a GPU more, as what they share leaves its registers.
  const NodeId largest_whole = conditions_.always_in_pieces ? 0 : conditions_.contiguous ? 1500 : 5000;
  return write_function(
      module_, body,
      {name, formatted("LOOM_INLINE {} {}(const loom_context* c{})", type, name, more_parameters),
       in_buffer_ ? "c->args->" : "c->args.", block_, on_fault, largest_whole,
       conditions_.contiguous ? std::optional(static_cast<Input>(conditions_.rank - 1)) : std::nullopt});
}

std::string Emitter::alignment_test() const {
  std::string text = "#define LOOM_IS_PACKED(c, first) (true";
  for (const auto& [array, bytes] : schedule_.aligned)
    text += formatted(" && LOOM_IS_ALIGNED((c)->a{} + (first), {})", array, bytes);
  return text + ")\n";
}

std::string Emitter::scratch_declarations() const {
  std::string text = "#define LOOM_SCRATCH";
  for (std::size_t number = 0; number < module_.arrays.size(); ++number) {
    const ArrayType& array = module_.arrays[number];
    if (!array.is_declared()) continue;
    text += formatted(" {} {} a{}_buffer[{}]{};", address_space_of(array), stored_type(module_.element_type(number)),
                      number, array.first_slot, array.aligned_rows ? " __attribute__((aligned(16)))" : "");
  }
  return text + '\n';
}

std::string Emitter::loop_functions() const {
  const int rank = conditions_.rank;
  const bool spaced = schedule_.form == Schedule::Form::spaced;
  const bool in_teams = conditions_.team != 0;
  std::string text = context() + function(0, "loom_point", index_parameters(rank) + (in_teams ? ", int lane" : ""));
  if (schedule_.several != 0)
    text += function(schedule_.several, "loom_points", index_parameters(rank) + (spaced ? ", long apart" : ""));
  if (schedule_.guard != 0) text += function(schedule_.guard, "loom_guard", index_parameters(rank));
  if (schedule_.gathered != 0)
    text +=
        function(schedule_.gathered, "loom_gathered", index_parameters(rank, formatted("long{}", schedule_.points)));
  const auto define = [&](std::string_view name, auto value) {
    text += formatted("#define LOOM_{} {:d}\n", name, value);
  };
  define("RANK", rank);
  define("UNIT_STEP", schedule_.unit_step);
  text += scratch_declarations();
  if (in_teams) return text;
  define("POINTS", schedule_.points);
  if (conditions_.contiguous) {
    define("ASKS_DRIVER", schedule_.advice == Schedule::Advice::vectorize);
    define("ASKS_FOR_SIXTEEN", schedule_.advice == Schedule::Advice::vectorize_by_sixteen);
    define("CURBS_DRIVER", schedule_.advice == Schedule::Advice::refrain);
    define("GUARDED", schedule_.guard != 0);
    define("GATHERS", schedule_.gathered != 0);
  } else {
    define("SPACED", spaced);
    define("FEW_GROUPS", conditions_.few_groups);
    define("WALKS", !schedule_.walked.empty());
    define("SMALL_INDICES", schedule_.small_indices);
    text += alignment_test();
  }
  return text;
}

std::string Emitter::loop_program() const {
  return formatted("{}#include <algorithms/lambda_{}loop.cl>\n", loop_functions(),
                   conditions_.team != 0 ? "team_" : "");
}

std::string finish_function(const Layout& layout, std::string_view name, std::string_view type) {
  std::string text = formatted("LOOM_INLINE {0} {1}(const loom_context* c, {0} value) {{\n", type, name);
  std::size_t leaf = 0;
  for_each_leaf(layout, [&](Scalar scalar, std::size_t) {
    const std::string path = contents_of(layout) + path_to(layout, leaf++);
    if (is_float(scalar) && !is_short_float(scalar))
      text += formatted("  value{0} = LOOM_CANONICAL(value{0});\n", path);
  });
  return text + "  return value;\n}\n\n";
}

std::string Emitter::reduction_program() const {
  const Layout& layout = *module_.types[module_[module_.function(0).begin].detail];
  std::string fields;
  std::size_t leaf = 0;
  for_each_leaf(layout, [&](Scalar scalar, std::size_t) {
    const std::string path = contents_of(layout) + path_to(layout, leaf);
    fields += formatted(" X({}, leaf{}, {})", stored_type({.scalar = scalar}), leaf++, path);
  });
  std::string text = formatted(
      "{}typedef {} loom_value;\n#define LOOM_FIELDS(X){}\n#define LOOM_RANK {}\n#define LOOM_UNIT_STEP {:d}\n\n",
      context(), stored_type(layout), fields, +conditions_.rank, schedule_.unit_step);
  text += function(0, "loom_identity", "");
  text += function(1, "loom_map", index_parameters(3), "loom_identity(c)");
  text += function(2, "loom_join", ", loom_value a, loom_value b", "loom_identity(c)");
  text += finish_function(layout);
  if (schedule_.several != 0) {
    text += formatted("#define LOOM_ADJACENT {}\n{}{}", schedule_.points, alignment_test(),
                      function(schedule_.several, "loom_map_adjacent", ", long i, loom_value* results"));
  }
  return text + "#include <algorithms/lambda_reduction.cl>\n";
}

}  // namespace gridloom::detail::ir
