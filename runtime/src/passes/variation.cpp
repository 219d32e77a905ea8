#include "passes/variation.hpp"

#include <algorithm>

namespace gridloom::detail::ir {
namespace {

/// Whether consecutive integers stay so, and cannot wrap around between two points.
bool keeps_consecutive(const Module& module, const Node& node, Variation a, Variation b) {
  using enum Variation;
  const bool is_exact = node.scalar == Scalar::i64 || node.scalar == Scalar::i32 ||
                        (node.scalar == Scalar::u64 && node.has(claim::narrow));
  switch (node.op) {
    case Op::element: return a == consecutive;
    case Op::add: return is_exact && ((a == consecutive && b == uniform) || (a == uniform && b == consecutive));
    case Op::subtract: return is_exact && a == consecutive && b == uniform;
    case Op::cast:
      return is_exact && a == consecutive &&
             (node.has(claim::narrow) || width_of(node.scalar) >= width_of(module[node.in[0]].scalar));
    default: return false;
  }
}

Variation variation_of(const Module& module, const Node& node, const std::vector<Variation>& of,
                       const std::vector<bool>& written) {
  using enum Variation;
  const auto [a, b, c] = std::array{of[node.in[0]], of[node.in[1]], of[node.in[2]]};
  const bool has_effect = is_statement(node.op) && node.op < Op::break_loop;
  if (has_effect) return varying;
  // Each point has to see its own stores.
  if (const Node& whole = module[module.whole_of(node.in[0])];
      node.op == Op::load && whole.op == Op::element && written[whole.number])
    return varying;
  if (a == uniform && b == uniform && c == uniform) return uniform;
  if (node.op == Op::select && a == uniform && b == consecutive && c == consecutive) return consecutive;
  return keeps_consecutive(module, node, a, b) ? consecutive : varying;
}

/// Along a loop, if that is what `function` starts with. `written` has a flag for each array.
Variations find_variations(const Module& module, Function function, std::optional<Input> along, Points points,
                           const std::vector<bool>& written) {
  using enum Variation;
  Variations found{std::vector<Variation>(module.size()), {}};
  std::vector<Variation>& of = found.of;
  if (!along) of[function.begin] = consecutive;
  std::vector<bool> is_pure(module.size());  // It can be worked out before the body runs, with no risk.
  std::vector<NodeId> open;
  for (NodeId id = function.begin + 1; id < function.end; ++id) {
    const Node& node = module[id];
    const auto [a, b, c] = node.in;
    const auto pure = [&](NodeId operand) { return operand == 0 || is_global(module[operand].op) || is_pure[operand]; };
    is_pure[id] = node.op == Op::input || (is_arithmetic(node.op) && !is_division(node.op) && is_integer(node.scalar) &&
                                           pure(a) && pure(b) && pure(c));
    if (node.op == Op::input && static_cast<Input>(node.number) == along) {
      of[id] = points == Points::any ? varying : consecutive;
    } else if (points == Points::guarded && is_comparison(node.op) && is_pure[id] &&
               std::minmax(of[a], of[b]) == std::minmax(uniform, consecutive)) {
      found.guarded.push_back(id);
    } else {
      of[id] = variation_of(module, node, of, written);
    }
    if (opens_scope(node.op)) open.push_back(id);
    if (node.op == Op::end) open.pop_back();
    if (node.op != Op::break_loop && node.op != Op::continue_loop) continue;
    const auto loop = std::find_if(open.rbegin(), open.rend(), [&](NodeId scope) { return is_loop(module[scope].op); });
    if (std::any_of(open.rbegin(), loop, [&](NodeId scope) { return of[scope] != uniform; })) of[*loop] = varying;
  }
  return found;
}

}  // namespace

Variations variations_of(const Module& module, Function function, Input along, Points points) {
  std::vector<bool> written;
  for (const ArrayType& array : module.arrays) written.push_back(array.written);
  return find_variations(module, function, along, points, written);
}

Variations variations_of_passes(const Module& module, Function loop) {
  std::vector<bool> written(module.arrays.size());
  for (NodeId id = loop.begin; id < loop.end; ++id) {
    const Node& whole = module[module.whole_of(module[id].in[0])];
    if (module[id].op == Op::store && whole.op == Op::element) written[whole.number] = true;
  }
  return find_variations(module, loop, std::nullopt, Points::consecutive, written);
}

}  // namespace gridloom::detail::ir
