#include "emit/walks.hpp"

#include "ir/accesses.hpp"

namespace gridloom::detail::ir {
namespace {

NodeId without_casts(const Module& module, NodeId id) {
  while (module[id].op == Op::cast) id = module[id].in[0];
  return id;
}

}  // namespace

std::set<std::uint32_t> arrays_walked_by(const Module& module, NodeId loop, Input point) {
  const auto index_of = [&](NodeId element) { return without_casts(module, module[element].in[0]); };
  const Node& start = module[without_casts(module, module[loop].in[0])];
  if (start.op != Op::load || module[start.in[0]].op != Op::element) return {};
  const Node& row = module[index_of(start.in[0])];
  if (row.op != Op::input || static_cast<Input>(row.number) != point) return {};
  std::set<std::uint32_t> arrays;
  for_each_access(module, {loop, module.end_of(loop)}, [&](const ArrayAccess& access) {
    if (access.always && access.op == Op::load && index_of(access.element) == loop) arrays.insert(access.array);
  });
  return arrays;
}

}  // namespace gridloom::detail::ir
