#include "record/recording.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "record/layout.hpp"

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
  nodes.clear();
  arguments.clear();
  patterns.clear();
  checked = false;
  open_.clear();
  scope_of_.clear();
  add({});
}

Recording& Recording::of(const Cell& cell) {
  if (active_recording == nullptr || active_recording->serial_ != cell.recording) {
    throw ArgumentError(
        "A device value escaped the lambda that made it, and has no meaning outside. To bring a result out, store it "
        "in an Array");
  }
  return *active_recording;
}

Cell Recording::add(const Node& node) {
  const auto id = static_cast<NodeId>(nodes.size());
  if (id >= max_nodes)
    fail(formatted("it has over {} operations. A C++ loop is recorded once for each pass; use for_", max_nodes));
  if (opens_scope(node.op) && open_.size() >= max_depth)
    fail(formatted("its branches and loops nest over {} deep", max_depth));
  if (opens_scope(node.op)) open_.push_back(id);
  nodes.push_back(node);
  scope_of_.push_back(open_.empty() ? 0 : open_.back());
  return {.bits = id, .recording = serial_, .scalar = node.scalar};
}

void Recording::close_scope() {
  nodes.push_back({.op = Op::end});
  scope_of_.push_back(open_.back());
  open_.pop_back();
}

void Recording::open_since(NodeId opener) {
  std::replace(scope_of_.begin() + opener, scope_of_.end(), open_.back(), opener);
  open_.push_back(opener);
}

std::size_t Recording::add_argument(const void* bytes, std::size_t size) {
  const std::size_t offset = (arguments.size() + size - 1) & ~(size - 1);
  if (offset != arguments.size()) arguments.resize(offset);
  arguments.append(static_cast<const char*>(bytes), size);
  return offset;
}

NodeId Recording::outer_node_of(const Cell& cell) {
  if (cell.on_host()) {
    const std::uint64_t detail = cell.constant ? cell.bits : add_argument(&cell.bits, to_size(size_of(cell.scalar)));
    return static_cast<NodeId>(
        add({.op = cell.constant ? Op::constant : Op::argument, .scalar = cell.scalar, .detail = detail}).bits);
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
  return static_cast<NodeId>(add({.op = Op::pack, .in = {list}, .detail = as_detail(&layout)}).bits);
}

void Recording::unpack(const Layout& layout, const Cell& whole, Cell* cells) {
  if (layout.scalar != Scalar::none) {
    *cells = whole;
    return;
  }
  std::uint16_t leaf = 0;
  for_each_leaf(layout, [&](Scalar scalar, std::size_t) {
    *cells++ = add({Op::field, scalar, leaf++, {static_cast<NodeId>(whole.bits)}, as_detail(&layout)});
  });
}

std::uint16_t Recording::array(const Indexed& indexed) {
  const auto partitioned = indexed.partitioned != nullptr ? *indexed.partitioned : nullptr;
  const auto found = std::find_if(arrays.begin(), arrays.end(), [&](const RecordedArray& known) {
    return known.view.storage == indexed.view.storage && known.view.offset == indexed.view.offset &&
           known.shape == indexed.shape && known.layout == &indexed.layout && known.partitioned == partitioned;
  });
  const auto number = static_cast<std::uint16_t>(found - arrays.begin());
  if (found == arrays.end()) {
    // OpenCL promises room for 128 pointers among a kernel's parameters.
    if (arrays.size() == 96) fail("a lambda can use at most 96 arrays and slices; index one array instead");
    arrays.push_back({indexed.view, indexed.shape, &indexed.layout,
                      add_argument(&indexed.view.offset, sizeof(std::int64_t)), false, partitioned});
    for (int axis = 0; axis < indexed.shape.rank(); ++axis) {
      const std::int64_t extent = indexed.shape[axis];
      add_argument(&extent, sizeof(extent));
    }
    if (partitioned) arguments.append(2 * sizeof(std::int64_t), '\0');
  }
  return number;
}

void Recording::bind(std::size_t number, const View& view, const Range& rows) {
  RecordedArray& array = arrays[number];
  array.view = view;
  const auto set = [&](int field, std::int64_t value) {
    std::memcpy(&arguments[array.arguments + to_size(field) * sizeof(value)], &value, sizeof(value));
  };
  // The kernel keeps the indices of the whole array, and its pointer is to where row 0 would lie.
  set(0, view.offset - (rows.size() == 0 ? 0 : view.bytes / rows.size() * rows.begin));
  if (!array.partitioned) return;
  set(array.shape.rank() + 1, rows.begin);
  set(array.shape.rank() + 2, rows.end);
}

NodeId Recording::whole_of(NodeId address) const {
  while (nodes[address].op == Op::subscript) address = nodes[address].in[0];
  return address;
}

RecordedArray* Recording::array_at(NodeId address) {
  address = whole_of(address);
  return nodes[address].op == Op::element ? &arrays[nodes[address].number] : nullptr;
}

int Recording::loop_depth() const {
  return static_cast<int>(open_.rend() -
                          std::find_if(open_.rbegin(), open_.rend(), [&](NodeId id) { return is_loop(nodes[id].op); }));
}

std::string Recording::where() const { return formatted("{} at {}:{}", what_, site_.file, site_.line); }

void Recording::fail(std::string_view problem) const { throw ArgumentError(formatted("{}: {}", where(), problem)); }

void refuse_inside_lambda(std::string_view action) {
  if (active_recording != nullptr) active_recording->fail(formatted("a lambda cannot {}", action));
}

std::span<const Node> Recording::function(int number) const {
  const auto starts = [](const Node& node) { return node.op == Op::function; };
  auto first = std::find_if(nodes.begin(), nodes.end(), starts);
  for (; number > 0; --number) first = std::find_if(first + 1, nodes.end(), starts);
  return {first, std::find_if(first + 1, nodes.end(), starts)};
}

bool Recording::is_at_own_point(const Node& element) const {
  const auto first = static_cast<NodeId>(
      std::find_if(nodes.begin(), nodes.end(), [](const Node& node) { return node.op == Op::input; }) - nodes.begin());
  const int rank = arrays[element.number].shape.rank();
  for (int axis = 0; axis < rank; ++axis) {
    const NodeId index = element.in[to_size(axis)];
    if (nodes[index].op != Op::input || index != first + static_cast<NodeId>(axis)) return false;
  }
  return true;
}

void refuse_stores(Recording& recording, int function, std::string_view name) {
  for (const Node& node : recording.function(function)) {
    if ((node.op == Op::store || node.op == Op::atomic) && recording.array_at(node.in[0]) != nullptr)
      recording.fail(formatted("{} must not store to an array, as it may run any number of times", name));
  }
}

std::vector<NodeId> items_of(std::span<const Node> nodes, NodeId list) {
  std::vector<NodeId> items;
  for (; list != 0; list = nodes[list].in[1]) items.push_back(nodes[list].in[0]);
  std::reverse(items.begin(), items.end());
  return items;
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
                     [](const RecordedArray& array) { return array.partitioned != nullptr; });
}

void Recorder::begin_function() {
  Recording::activate(recording_.get());
  recording_->add({.op = Op::function});
}

// NOLINTBEGIN(readability-make-member-function-const)
void Recorder::input(const char* name, const Layout& layout, Cell* cells) {
  recording_->unpack(layout, recording_->add({.op = Op::input, .scalar = layout.scalar, .detail = as_detail(name)}),
                     cells);
}

void Recorder::end_function(const Layout* result, const Cell* cells) {
  recording_->add(
      {.op = Op::end, .in = {result != nullptr ? recording_->pack(*result, cells) : 0}, .detail = as_detail(result)});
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
