#include "ir/module.hpp"

#include <algorithm>
#include <type_traits>

namespace gridloom::detail::ir {
namespace {

template <class Items>
requires std::has_unique_object_representations_v<typename Items::value_type>
void append_items(std::string& key, const Items& items) {
  key.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(items[0]));
}

}  // namespace

void Module::clear() {
  nodes.resize(1);
  types.resize(1);
  arrays.clear();
  slots.clear();
  derived.clear();
  patterns.clear();
}

std::uint32_t Module::intern(const Layout* layout) {
  const auto number = static_cast<std::uint32_t>(std::find(types.begin(), types.end(), layout) - types.begin());
  if (number == types.size()) types.push_back(layout);
  return number;
}

std::size_t Module::function_count() const {
  return static_cast<std::size_t>(
      std::count_if(nodes.begin(), nodes.end(), [](const Node& node) { return node.op == Op::function; }));
}

Function Module::function(std::size_t number) const {
  NodeId begin = 0;
  while (nodes[begin].op != Op::function || number-- > 0) ++begin;
  return {begin, end_of(begin)};
}

NodeId Module::end_of(NodeId opener) const {
  for (int depth = 1; depth > 0;) depth += depth_change(nodes[++opener].op);
  return opener;
}

std::vector<NodeId> Module::items_of(NodeId list) const {
  std::vector<NodeId> items;
  for (; list != 0; list = nodes[list].in[1]) items.push_back(nodes[list].in[0]);
  std::reverse(items.begin(), items.end());
  return items;
}

std::optional<std::int64_t> Module::integer_at(NodeId id) const {
  const Node& node = nodes[id];
  if (node.op != Op::constant || !is_integer(node.scalar)) return std::nullopt;
  return integer_value(node.scalar, node.bits());
}

bool Module::has(Op op) const {
  return std::any_of(nodes.begin(), nodes.end(), [&](const Node& node) { return node.op == op; });
}

void append_key(const Module& module, std::string& key) {
  append_items(key, std::array{module.nodes.size(), module.arrays.size(), module.types.size(), module.patterns.size()});
  append_items(key, module.nodes);
  append_items(key, module.arrays);
  // A type's address could be another's once a plugin is unloaded.
  for (const Layout* type : std::span(module.types).subspan(1)) append_items(key, std::array{type->fingerprint});
  for (const std::string& pattern : module.patterns) {
    append_items(key, std::array{pattern.size()});
    key += pattern;
  }
}

bool has_tally(const Tables& module) {
  return std::any_of(module.arrays.begin(), module.arrays.end(), [](const ArrayType& array) { return array.is_tally; });
}

std::vector<bool> live_nodes(const Module& module) {
  std::vector<bool> live(module.size());
  for (NodeId id = module.size() - 1; id > 0; --id) {
    if (!live[id] && !is_statement(module[id].op)) continue;
    live[id] = true;
    for (const NodeId operand : module[id].in) live[operand] = true;
  }
  live[0] = false;
  return live;
}

std::int64_t cost_of(const Module& module, Function function) {
  std::int64_t cost = 0;
  for (NodeId id = function.begin; id < function.end; ++id) cost += operation(module[id].op).cost;
  return cost;
}

}  // namespace gridloom::detail::ir
