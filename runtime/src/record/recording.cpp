#include "record/recording.hpp"

#include <algorithm>
#include <atomic>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

constexpr NodeId max_nodes = 1 << 20;
constexpr std::size_t max_depth = 250;  // Compilers stop at 256 brackets.

thread_local Recording* active_recording = nullptr;

/// Allocating a recording's lists would cost a small launch more than filling them does.
std::atomic<Recording*> spare_recording;

std::uint32_t next_serial() {
  static std::atomic<std::uint32_t> count;
  const std::uint32_t serial = ++count;
  return serial != 0 ? serial : ++count;
}

}  // namespace

bool is_recording() { return active_recording != nullptr; }
Recording* Recording::active() { return active_recording; }
void Recording::activate(Recording* recording) { active_recording = recording; }

void Recording::start(const char* what, CallSite site) {
  what_ = what;
  site_ = site;
  serial_ = next_serial();
  module.clear();
  numbers.clear();
  checked = false;
  open_.clear();
  scope_of_.assign(1, 0);
}

Recording& Recording::of(const Cell& cell) {
  if (active_recording == nullptr || active_recording->serial_ != cell.recording) {
    throw ArgumentError(
        "A device value escaped the lambda that made it, and has no meaning outside. To bring a result out, store it "
        "in an Array");
  }
  return *active_recording;
}

Cell Recording::add(const ir::Node& node) {
  const NodeId id = module.size();
  if (id >= max_nodes)
    fail(formatted("it has over {} operations. A C++ loop is recorded once for each pass; use for_", max_nodes));
  if (ir::opens_scope(node.op) && open_.size() >= max_depth)
    fail(formatted("its branches and loops nest over {} deep", max_depth));
  if (ir::opens_scope(node.op)) open_.push_back(id);
  module.nodes.push_back(node);
  scope_of_.push_back(open_.empty() ? 0 : open_.back());
  return {.bits = id, .recording = serial_, .scalar = node.scalar};
}

void Recording::close_scope() {
  module.nodes.push_back({.op = Op::end});
  scope_of_.push_back(open_.back());
  open_.pop_back();
}

void Recording::open_since(NodeId opener) {
  std::replace(scope_of_.begin() + opener, scope_of_.end(), open_.back(), opener);
  open_.push_back(opener);
}

void Recording::end_function(const Layout* result, const Cell* cells) {
  if (result != nullptr) {
    add({.op = Op::result, .in = {pack(*result, cells)}});
    module.nodes[open_.back()].detail = module.intern(result);
  }
  close_scope();
}

std::uint32_t Recording::add_number(Scalar scalar, std::uint64_t bits) {
  if (numbers.size() >= max_nodes)
    fail(formatted("it has over {} host numbers. Put a large table in an Array", max_nodes));
  module.slots.push_back(scalar);
  numbers.push_back(bits);
  return static_cast<std::uint32_t>(numbers.size() - 1);
}

NodeId Recording::outer_node_of(const Cell& cell) {
  if (cell.on_host()) {
    const ir::Node node =
        cell.constant
            ? ir::constant_node(cell.scalar, cell.bits)
            : ir::Node{.op = Op::argument, .scalar = cell.scalar, .number = add_number(cell.scalar, cell.bits)};
    return static_cast<NodeId>(add(node).bits);
  }
  const auto id = static_cast<NodeId>(cell.bits);
  if (std::find(open_.rbegin(), open_.rend(), of(cell).scope_of_[id]) == open_.rend()) {
    fail("a value escaped the branch, loop or lambda that made it. Declare a Var<T> outside, and assign to that");
  }
  return id;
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
  const auto count = static_cast<std::uint32_t>(arrays.size());
  for (std::uint32_t number = 0; number < count; ++number) {
    const BoundArray& known = arrays[number];
    if (known.view.storage == indexed.view.storage && known.view.offset == indexed.view.offset &&
        known.shape == indexed.shape && known.partitioned.get() == partitioned &&
        &module.element_type(number) == &indexed.layout)
      return number;
  }
  if (count == max_arrays)
    fail(formatted("a lambda can use at most {} arrays and slices; index one array instead", max_arrays));
  const auto add_size = [&](std::int64_t size) { return add_number(Scalar::i64, static_cast<std::uint64_t>(size)); };
  const int rank = indexed.shape.rank();
  arrays.push_back({indexed.view, indexed.shape, partitioned != nullptr ? *indexed.partitioned : nullptr});
  module.arrays.push_back({module.intern(&indexed.layout), add_size(indexed.view.offset),
                           static_cast<std::uint16_t>(rank), false, partitioned != nullptr});
  for (int axis = 0; axis < rank + (partitioned != nullptr ? 2 : 0); ++axis)
    add_size(axis < rank ? indexed.shape[axis] : 0);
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

bool Recording::writes_to(const View& view, std::size_t except) const {
  for (std::size_t number = 0; number < arrays.size(); ++number) {
    if (number != except && module.arrays[number].written && overlap(arrays[number].view, view)) return true;
  }
  return false;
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

void refuse_inside_lambda(std::string_view action) {
  if (active_recording != nullptr) active_recording->fail(formatted("a lambda cannot {}", action));
}

Recorder::Recorder(const char* what, CallSite site) {
  refuse_inside_lambda("start another; use for_, or a Space of more dimensions");
  recording_.reset(spare_recording.exchange(nullptr));
  if (!recording_) recording_ = std::make_unique<Recording>();
  recording_->start(what, site);
}

Recorder::~Recorder() {
  Recording::activate(nullptr);
  recording_->arrays.clear();
  recording_->functions.clear();
  recording_.reset(spare_recording.exchange(recording_.release()));
}

bool Recorder::uses_partitioned_arrays() const {
  return std::any_of(recording_->arrays.begin(), recording_->arrays.end(),
                     [](const BoundArray& array) { return array.partitioned != nullptr; });
}

void Recorder::begin_function() {
  Recording::activate(recording_.get());
  recording_->add({.op = Op::function});
}

// NOLINTBEGIN(readability-make-member-function-const)
void Recorder::input(Input which, const Layout& layout, Cell* cells) {
  const std::uint32_t type = layout.count != 0 ? recording_->module.intern(&layout) : 0;
  const Cell whole = recording_->add(
      {.op = Op::input, .scalar = layout.scalar, .number = static_cast<std::uint32_t>(which), .detail = type});
  recording_->unpack(layout, whole, cells);
}

void Recorder::end_function(const Layout* result, const Cell* cells) {
  recording_->end_function(result, cells);
  Recording::activate(nullptr);
}
// NOLINTEND(readability-make-member-function-const)

void check_rank(const Recorder& recorder, const Space& space, int rank) {
  if (space.rank() != rank) {
    recorder.recording().fail(formatted("the space has rank {}, but the lambda takes {} {}", space.rank(), rank,
                                        rank == 1 ? "index" : "indices"));
  }
}

}  // namespace gridloom::detail
