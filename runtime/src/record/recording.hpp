/// \file
/// What a lambda did when it was run with symbolic values: a module, which is its code, and bindings, which are the
/// arrays and host numbers of this launch.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gridloom/detail/recorder.hpp>

#include "ir/module.hpp"
#include "record/leaf.hpp"
#include "record/path_run.hpp"

namespace gridloom::detail {

using ir::NodeId;

struct ParameterState;

struct BoundArray {
  View view;
  Shape shape;
  /// If set, the view is a member's once that is bound.
  std::shared_ptr<Partitioned> partitioned{};
  std::optional<Strides> strides{};  ///< Unless it is dense.
  int shared_level = -1;             ///< As Indexed's.
  /// If set, the array is the one number of a captured Parameter, and is bound once the device is known.
  std::shared_ptr<ParameterState> parameter{};

  /// As detail::place_of(), for indices that are in range.
  [[nodiscard]] std::int64_t place_of(const std::int64_t* indices) const {
    return detail::place_of(shape, strides ? &*strides : nullptr, indices);
  }
};

class SourceFiles;

/// A function of a user's program.
struct ExternalFunction {
  std::string name;
  std::shared_ptr<SourceFiles> program;
  std::string digest;  ///< The same only for programs that mean the same.
};

class Recording : public RecordingState {
 public:
  /// Starts afresh, in the memory of the last use.
  void start(const char* what, CallSite site);

  /// The one that this thread is in the middle of, or null.
  static Recording* active() { return static_cast<Recording*>(active_recording); }
  /// The one that a device's cell belongs to. Throws ArgumentError if that has ended.
  static Recording& of(Cell cell) {
    if (active() == nullptr || active()->serial_ != cell.recording) refuse_escaped_value();
    return *active();
  }
  /// It differs for each run of a lambda.
  [[nodiscard]] std::uint32_t serial() const { return serial_; }

  // A node that is built in memory and then copied whole stalls a processor, and would double a launch's recording.
  [[gnu::always_inline]] Cell add(const ir::Node& node) {
    if (module.nodes.size() >= max_nodes || ir::opens_scope(node.op)) open_or_refuse(node.op);
    return {.bits = add_without_limit(node), .recording = serial_, .scalar = node.scalar};
  }
  /// For destructors, which must not throw.
  [[gnu::always_inline]] NodeId add_without_limit(const ir::Node& node) {
    const NodeId id = module.size();
    ir::Node& added = module.nodes.emplace_back();
    added.op = node.op;
    added.scalar = node.scalar;
    added.in[0] = node.in[0];
    added.in[1] = node.in[1];
    added.in[2] = node.in[2];
    added.number = node.number;
    added.detail = node.detail;
    return id;
  }
  [[nodiscard]] Cell cell_of(NodeId id) const {
    return {.bits = id, .recording = serial_, .scalar = module[id].scalar};
  }
  void close_scope();
  /// Makes an earlier node open a scope, which holds all after it.
  void open_since(NodeId opener);
  void give_result(const Layout& result, const Cell* cells);

  /// The sizes of the module and its tables.
  struct Checkpoint {
    NodeId nodes;
    std::size_t types, arrays, numbers, patterns, functions, tables;
  };
  [[nodiscard]] Checkpoint checkpoint() const;
  /// Goes back to one that was taken at the start of the open function.
  void roll_back(const Checkpoint& to);
  /// Empties the open function, whose body starts at `first`, for another run. The tables stay.
  void restart_function(NodeId first, bool along_path, bool tracking);
  /// Adds code that is numbered from 1, with host numbers of its own.
  void append_code(std::span<const ir::Node> code, std::span<const Scalar> slots,
                   std::span<const std::uint64_t> values);

  /// The node for a cell; a host number becomes an argument. Throws ArgumentError if the cell is out of its scope.
  NodeId node_of(Cell cell) {
    // Every launch comes here for every operand, and most were made since the last scope closed.
    if (cell.recording == serial_ && cell.bits > last_end_) return static_cast<NodeId>(cell.bits);
    return cell.on_host() ? node_of_number(cell) : older_node_of(cell);
  }
  /// The same for an address. Along a path, it is worked out again if a stop lies in between, so that only numbers pass
  /// from one edge to the next.
  NodeId address_of(Cell cell) { return follows_path ? fresh_address(node_of(cell)) : node_of(cell); }
  /// The node for a host number. Along a path it holds its value, and has no slot yet.
  [[gnu::always_inline]] NodeId argument(Scalar scalar, std::uint64_t bits) {
    if (!follows_path) bits = add_number(scalar, bits);
    return add_without_limit({.op = Op::argument,
                              .scalar = scalar,
                              .number = static_cast<std::uint32_t>(bits),
                              .detail = static_cast<std::uint32_t>(bits >> 32)});
  }
  /// Gives a host number the next slot.
  std::uint32_t add_number(Scalar scalar, std::uint64_t bits) {
    if (numbers.size() >= max_nodes) refuse_more_numbers();
    module.slots.push_back(scalar);
    numbers.push_back(bits);
    return static_cast<std::uint32_t>(numbers.size() - 1);
  }
  /// Gives the first of the slots that hold these.
  std::uint32_t add_table(Scalar scalar, std::span<const std::uint64_t> values);
  /// A list of nodes, with one more.
  NodeId append(NodeId list, NodeId value);
  /// A whole value from its leaves, and the reverse.
  NodeId pack(const Layout& layout, const Cell* cells);
  void unpack(const Layout& layout, const Cell& whole, Cell* cells);

  /// The array's number. It is added if it is new.
  std::uint32_t array(const Indexed& indexed);
  /// The address of an array's element.
  Cell element(const Indexed& indexed, const Cell* indices) {
    const std::uint32_t number = array(indexed);
    Cell address{};
    for (int axis = 0; axis < indexed.shape.rank(); ++axis) {
      address = add({.op = axis + 1 < indexed.shape.rank() ? Op::row : Op::element,
                     .in = {node_of(indices[axis]), static_cast<NodeId>(address.bits)},
                     .number = number});
    }
    return address;
  }
  /// Puts other memory in an array's place. For a partitioned one, that holds these rows.
  void bind(std::size_t number, const View& view, const Range& rows = {});
  /// The array that an address lies in, or null for a variable.
  ir::ArrayType* array_at(NodeId address);
  /// Whether an array has a byte in common with a dense view, or with another of the arrays.
  [[nodiscard]] bool overlaps(std::size_t number, const View& view) const;
  [[nodiscard]] bool overlaps(std::size_t number, std::size_t other) const;
  /// Whether an array that is written overlaps a dense view, or the array of this number.
  template <class Memory>
  [[nodiscard]] bool writes_to(const Memory& memory) const {
    for (std::size_t number = 0; number < arrays.size(); ++number) {
      if (module.arrays[number].written && overlaps(number, memory)) return true;
    }
    return false;
  }
  /// The type of what one of the recorded functions gives.
  [[nodiscard]] const Layout& result_of(std::size_t function) const;

  void note_effect(std::uint64_t target) { effects.push_back({births, target}); }

  /// The depth inside the innermost loop, or 0.
  [[nodiscard]] int loop_depth() const;

  /// Throws an ArgumentError that names the call.
  [[noreturn]] void fail(std::string_view problem) const;
  /// Prints a warning that names the call, unless that has had one of this kind.
  void warn_once(std::string_view kind, const std::string& problem) const;
  /// For example "parallel_for at heat.cpp:12".
  [[nodiscard]] std::string where() const;
  [[nodiscard]] const char* what() const { return what_; }

  ir::Module module;
  std::vector<std::uint64_t> numbers;  ///< For each of the module's slots.
  std::vector<BoundArray> arrays;      ///< For each of its arrays.
  std::vector<std::shared_ptr<const ExternalFunction>> functions;
  bool checked = false;             ///< Its indices must be checked, whatever GRIDLOOM_CHECK says.
  int group_depth = 0;              ///< How many group loops are open.
  std::vector<bool> shared_levels;  ///< Those that a Shared has at present.
  PathRun path{*this};
  SpareLeaves spare_leaves;
  std::uint64_t births = 0;
  /// A side effect, by the births of the latest leaf and of the one that it changes, or 0 for an array or a
  /// RandomStream.
  struct Effect {
    std::uint64_t time;
    std::uint64_t target;
  };
  /// Those of this run. Without paths only draws are listed, since there `&&` has always run both sides.
  std::vector<Effect> effects;
  /// For each array of which a named copy of an element was assigned to: whether any such copy was read afterwards.
  std::vector<std::pair<const void*, bool>> changed_copies;

 private:
  static constexpr NodeId max_nodes = 1 << 20;

  /// The nodes of a scope that has closed.
  struct Closed {
    NodeId first;
    NodeId last;
  };

  [[noreturn]] static void refuse_escaped_value();
  [[noreturn]] void refuse_more_numbers() const;
  void open_or_refuse(Op op);
  NodeId node_of_number(Cell cell);
  [[nodiscard]] NodeId older_node_of(Cell cell) const;
  NodeId fresh_address(NodeId id);
  [[nodiscard]] Strided strided(std::size_t number) const;

  const char* what_ = nullptr;
  CallSite site_;
  std::uint32_t serial_ = 0;
  std::vector<NodeId> open_;    ///< The nodes that opened the current scopes.
  std::vector<Closed> closed_;  ///< The outermost ones, in order.
  NodeId last_end_ = 0;
  std::vector<std::pair<std::uint32_t, std::size_t>> tables_;  ///< The first slot and the size of each.
};

inline constexpr const char* unread_copy =
    "a copy of an element is assigned to and never read. auto e = a[i] and auto&& e = a[i] both make a copy; to store, "
    "write a[i] = ... or auto e = a.ref(i)";

/// Throws an ArgumentError, which says that `action` cannot be done there, inside a lambda.
void refuse_inside_lambda(std::string_view action);

}  // namespace gridloom::detail
