#include "record/recording.hpp"

#include <algorithm>
#include <atomic>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/warning.hpp"
#include "ir/lowered.hpp"

namespace gridloom::detail {
namespace {

constexpr std::size_t max_depth = 250;  // Compilers stop at 256 brackets.

std::uint32_t next_serial() {
  static std::atomic<std::uint32_t> count;
  const std::uint32_t serial = ++count;
  return serial != 0 ? serial : ++count;
}

}  // namespace

thread_local constinit RecordingState* active_recording = nullptr;

void Recording::start(const char* what, CallSite site) {
  what_ = what;
  site_ = site;
  serial_ = next_serial();
  static_cast<RecordingState&>(*this) = {};
  module.clear();
  numbers.clear();
  checked = false;
  changed_copies.clear();
  effects.clear();
  open_.clear();
  closed_.clear();
  last_end_ = 0;
  tables_.clear();
}

void Recording::refuse_escaped_value() {
  throw ArgumentError(
      "A device value escaped the lambda that made it, and has no meaning outside. To bring a result out, store it in "
      "an Array");
}

void Recording::open_or_refuse(Op op) {
  if (module.size() >= max_nodes)
    fail(formatted("it has over {} operations. A C++ loop is recorded once for each pass; use range()", max_nodes));
  if (follows_path && op != Op::function) return;
  if (open_.size() >= max_depth) fail(formatted("its branches and loops nest over {} deep", max_depth));
  open_.push_back(module.size());
  ++depth;
}

void Recording::close_scope() {
  last_end_ = add_without_limit({.op = Op::end});
  while (!closed_.empty() && closed_.back().first > open_.back()) closed_.pop_back();
  closed_.push_back({open_.back(), last_end_});
  open_.pop_back();
  --depth;
}

void Recording::open_since(NodeId opener) {
  open_.push_back(opener);
  ++depth;
}

void Recording::give_result(const Layout& result, const Cell* cells) {
  add({.op = Op::result, .in = {pack(result, cells)}});
  module.nodes[open_.front()].detail = module.intern(&result);
}

Recording::Checkpoint Recording::checkpoint() const {
  return {module.size(),          module.types.size(), arrays.size(), numbers.size(),
          module.patterns.size(), functions.size(),    tables_.size()};
}

void Recording::roll_back(const Checkpoint& to) {
  restart_function(to.nodes, false, false);
  module.types.resize(to.types);
  module.arrays.resize(to.arrays);
  arrays.resize(to.arrays);
  module.slots.resize(to.numbers);
  numbers.resize(to.numbers);
  module.patterns.resize(to.patterns);
  functions.resize(to.functions);
  tables_.resize(to.tables);
}

void Recording::restart_function(NodeId first, bool along_path, bool tracking) {
  static_cast<RecordingState&>(*this) = {1, along_path, tracking};
  serial_ = next_serial();
  module.nodes.resize(first);
  effects.clear();
  open_.resize(1);
  closed_.clear();
  last_end_ = 0;
}

void Recording::append_code(std::span<const ir::Node> code, std::span<const Scalar> slots,
                            std::span<const std::uint64_t> values) {
  const NodeId shift = module.size() - 1;
  const auto first_slot = static_cast<std::uint32_t>(numbers.size());
  module.slots.insert(module.slots.end(), slots.begin(), slots.end());
  numbers.insert(numbers.end(), values.begin(), values.end());
  module.nodes.insert(module.nodes.end(), code.begin() + 1, code.end());
  for (ir::Node& node : std::span(module.nodes).subspan(shift + 1)) {
    for (NodeId& operand : node.in) operand += operand != 0 ? shift : 0;
    if (node.op == Op::argument) node.number += first_slot;
  }
}

void Recording::refuse_more_numbers() const {
  fail(formatted("it has over {} host numbers. Put a large table in an Array", max_nodes));
}

std::uint32_t Recording::add_table(Scalar scalar, std::span<const std::uint64_t> values) {
  // Every run along a path must find the same slots.
  for (const auto& [first, size] : std::span(tables_).first(follows_path ? tables_.size() : 0)) {
    if (size == values.size() && module.slots[first] == scalar &&
        std::equal(values.begin(), values.end(), &numbers[first]))
      return first;
  }
  tables_.emplace_back(static_cast<std::uint32_t>(numbers.size()), values.size());
  for (const std::uint64_t value : values) add_number(scalar, value);
  return tables_.back().first;
}

[[gnu::flatten]] NodeId Recording::node_of_number(Cell cell) {
  if (cell.scalar == Scalar::none) return 0;
  return cell.constant ? add_without_limit(ir::constant_node(cell.scalar, cell.bits))
                       : argument(cell.scalar, cell.bits);
}

NodeId Recording::older_node_of(Cell cell) const {
  const auto id = static_cast<NodeId>(cell.bits);
  const std::vector<Closed>& closed = of(cell).closed_;
  const auto scope =
      std::partition_point(closed.begin(), closed.end(), [&](const Closed& each) { return each.last < id; });
  if (scope != closed.end() && scope->first <= id)
    fail("a value escaped the branch, loop or lambda that made it. Declare a Var<T> outside, and assign to that");
  return id;
}

NodeId Recording::fresh_address(NodeId id) {
  ir::Node node = module[id];
  if (!ir::is_computed_address(node.op) || !path.is_before_last_stop(id)) return id;
  for (NodeId& operand : node.in) {
    const ir::Node each = module[operand];
    operand = ir::is_global(each.op) ? add_without_limit(each) : fresh_address(operand);
  }
  return static_cast<NodeId>(add(node).bits);
}

NodeId Recording::append(NodeId list, NodeId value) {
  return static_cast<NodeId>(add({.op = Op::list, .in = {value, list}}).bits);
}

NodeId Recording::pack(const Layout& layout, const Cell* cells) {
  if (layout.scalar != Scalar::none) return node_of(*cells);
  NodeId list = 0;
  for (const Cell& cell : std::span(cells, layout.leaves)) list = append(list, node_of(cell));
  return static_cast<NodeId>(add({.op = Op::pack, .in = {list}, .detail = module.intern(&layout)}).bits);
}

void Recording::unpack(const Layout& layout, const Cell& whole, Cell* cells) {
  if (layout.scalar != Scalar::none) {
    *cells = whole;
    return;
  }
  std::uint32_t leaf = 0;
  for_each_leaf(layout, [&](Scalar scalar, std::size_t) {
    *cells++ = add({.op = Op::field, .scalar = scalar, .in = {static_cast<NodeId>(whole.bits)}, .number = leaf++});
  });
}

std::uint32_t Recording::array(const Indexed& indexed) {
  const Partitioned* partitioned = indexed.partitioned != nullptr ? indexed.partitioned->get() : nullptr;
  const Strides* strides = indexed.strides;
  const auto count = static_cast<std::uint32_t>(arrays.size());
  for (std::uint32_t number = 0; number < count; ++number) {
    const BoundArray& known = arrays[number];
    if (known.view.storage == indexed.view.storage && known.view.offset == indexed.view.offset &&
        known.shape == indexed.shape && known.partitioned.get() == partitioned &&
        known.shared_level == indexed.shared_level && &module.element_type(number) == &indexed.layout &&
        (strides != nullptr ? known.strides == *strides : !known.strides))
      return number;
  }
  if (count == ir::max_arrays)
    fail(formatted("a lambda can use at most {} arrays and slices; index one array instead", ir::max_arrays));
  const auto add_size = [&](std::int64_t size) { return add_number(Scalar::i64, static_cast<std::uint64_t>(size)); };
  const int rank = indexed.shape.rank();
  arrays.push_back({indexed.view, indexed.shape, partitioned != nullptr ? *indexed.partitioned : nullptr});
  const ir::Spacing spacing = strides == nullptr                    ? ir::Spacing::dense
                              : strides->of[to_size(rank - 1)] == 1 ? ir::Spacing::rows
                                                                    : ir::Spacing::strided;
  const bool is_shared = indexed.shared_level >= 0;
  arrays.back().shared_level = indexed.shared_level;
  const std::int64_t first = is_shared ? round_up(indexed.shape.size() * to_index(indexed.layout.size),
                                                  std::max(ir::widest_access, to_index(indexed.layout.alignment)))
                                       : indexed.view.offset;
  module.arrays.push_back({module.intern(&indexed.layout), add_size(first), static_cast<std::uint8_t>(rank), spacing,
                           false, partitioned != nullptr, is_shared ? ir::Home::shared : ir::Home::global});
  for (int axis = 0; axis < rank + (partitioned != nullptr ? 2 : 0); ++axis)
    add_size(axis < rank ? indexed.shape[axis] : 0);
  if (strides != nullptr) {
    arrays.back().strides = *strides;
    add_size(strides->origin);
    for (int axis = 0; axis < rank; ++axis) add_size(strides->of[to_size(axis)]);
  }
  return count;
}

void Recording::bind(std::size_t number, const View& view, const Range& rows) {
  const ir::ArrayType& array = module.arrays[number];
  arrays[number].view = view;
  const auto set = [&](std::uint32_t slot, std::int64_t value) { numbers[slot] = static_cast<std::uint64_t>(value); };
  // The kernel keeps the indices of the whole array, and its pointer is to where row 0 would lie.
  set(array.first_slot, view.offset - (rows.size() == 0 ? 0 : view.bytes / rows.size() * rows.begin));
  if (!array.partitioned) return;
  set(array.extent_slot(array.rank), rows.begin);
  set(array.extent_slot(array.rank + 1), rows.end);
}

ir::ArrayType* Recording::array_at(NodeId address) {
  const ir::Node& whole = module[module.whole_of(address)];
  return whole.op == Op::element ? &module.arrays[whole.number] : nullptr;
}

Strided Recording::strided(std::size_t number) const {
  const BoundArray& array = arrays[number];
  return {array.view, array.shape, array.strides ? std::make_shared<Strides>(*array.strides) : nullptr,
          to_index(module.element_type(number).size)};
}

bool Recording::overlaps(std::size_t number, const View& view) const {
  return overlap(arrays[number].view, view) &&
         (!arrays[number].strides || overlap(strided(number), {view, view.bytes, nullptr, 1}));
}

bool Recording::overlaps(std::size_t number, std::size_t other) const {
  if (!arrays[other].strides) return overlaps(number, arrays[other].view);
  return overlap(arrays[number].view, arrays[other].view) && overlap(strided(number), strided(other));
}

const Layout& Recording::result_of(std::size_t function) const {
  return *module.types[module[module.function(function).begin].detail];
}

int Recording::loop_depth() const {
  return static_cast<int>(
      open_.rend() - std::find_if(open_.rbegin(), open_.rend(), [&](NodeId id) { return ir::is_loop(module[id].op); }));
}

std::string Recording::where() const { return formatted("{} at {}:{}", what_, site_.file, site_.line); }

void Recording::fail(std::string_view problem) const { throw ArgumentError(formatted("{}: {}", where(), problem)); }

void Recording::warn_once(std::string_view kind, const std::string& problem) const {
  if (is_first_warning(where().append(kind))) warn(where().c_str(), problem.c_str());
}

void refuse_inside_lambda(std::string_view action) {
  if (is_recording()) Recording::active()->fail(formatted("a lambda cannot {}", action));
}

}  // namespace gridloom::detail
