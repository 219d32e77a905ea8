/// \file
/// What a lambda did when it was run with symbolic values: a module, which is its code, and bindings, which are the
/// arrays and host numbers of this launch.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <gridloom/detail/recorder.hpp>

#include "ir/module.hpp"

namespace gridloom::detail {

using ir::NodeId;

struct BoundArray {
  View view;
  Shape shape;
  /// If set, the view is a member's once that is bound.
  std::shared_ptr<Partitioned> partitioned{};
};

class SourceFiles;

/// A function of a user's program.
struct ExternalFunction {
  std::string name;
  std::shared_ptr<SourceFiles> program;
  std::string digest;  ///< The same only for programs that mean the same.
};

class Recording {
 public:
  /// OpenCL promises room for 128 pointers among a kernel's parameters.
  static constexpr std::size_t max_arrays = 96;

  /// Starts afresh, in the memory of the last use.
  void start(const char* what, CallSite site);

  /// The one that this thread is in the middle of, or null.
  static Recording* active();
  /// The one that a device's cell belongs to. Throws ArgumentError if that has ended.
  static Recording& of(const Cell& cell);
  static void activate(Recording* recording);

  Cell add(const ir::Node& node);
  /// No limit applies to this, since destructors call it.
  void close_scope();
  /// Makes an earlier node open a scope, which holds all after it.
  void open_since(NodeId opener);
  /// Gives the function its result, if it has one, and closes it.
  void end_function(const Layout* result, const Cell* cells);

  /// The node for a cell; a host number becomes an argument. Throws ArgumentError if the cell is out of its scope.
  NodeId node_of(const Cell& cell) {
    // Every launch comes here for every operand, and most are absent or from the innermost scope.
    if (cell.on_host() && cell.scalar == Scalar::none) return 0;
    if (cell.recording == serial_ && !open_.empty() && scope_of_[static_cast<NodeId>(cell.bits)] == open_.back())
      return static_cast<NodeId>(cell.bits);
    return outer_node_of(cell);
  }
  /// Gives a host number the next slot.
  std::uint32_t add_number(Scalar scalar, std::uint64_t bits);
  /// A list of nodes, with one more.
  NodeId append(NodeId list, NodeId value);
  /// A whole value from its leaves, and the reverse.
  NodeId pack(const Layout& layout, const Cell* cells);
  void unpack(const Layout& layout, const Cell& whole, Cell* cells);

  /// The array's number. It is added if it is new.
  std::uint32_t array(const Indexed& indexed);
  /// Puts other memory in an array's place. For a partitioned one, that holds these rows.
  void bind(std::size_t number, const View& view, const Range& rows = {});
  /// The array that an address lies in, or null for a variable.
  ir::ArrayType* array_at(NodeId address);
  /// Whether an array that is written shares bytes with this view. `except` is the number of one to leave out.
  [[nodiscard]] bool writes_to(const View& view, std::size_t except = SIZE_MAX) const;
  /// The type of what one of the recorded functions gives.
  [[nodiscard]] const Layout& result_of(std::size_t function) const;

  [[nodiscard]] int depth() const { return static_cast<int>(open_.size()); }
  /// The depth inside the innermost loop, or 0.
  [[nodiscard]] int loop_depth() const;

  /// Throws an ArgumentError that names the call.
  [[noreturn]] void fail(std::string_view problem) const;
  /// For example "parallel_for at heat.cpp:12".
  [[nodiscard]] std::string where() const;
  [[nodiscard]] const char* what() const { return what_; }

  ir::Module module;
  std::vector<std::uint64_t> numbers;  ///< For each of the module's slots.
  std::vector<BoundArray> arrays;      ///< For each of its arrays.
  std::vector<std::shared_ptr<const ExternalFunction>> functions;
  bool checked = false;  ///< Its indices must be checked, whatever GRIDLOOM_CHECK says.

 private:
  NodeId outer_node_of(const Cell& cell);

  const char* what_ = nullptr;
  CallSite site_;
  std::uint32_t serial_ = 0;
  std::vector<NodeId> open_;      ///< The nodes that opened the current scopes.
  std::vector<NodeId> scope_of_;  ///< For each node, the one that opened its scope.
};

/// Throws an ArgumentError, which says that `action` cannot be done there, inside a lambda.
void refuse_inside_lambda(std::string_view action);

}  // namespace gridloom::detail
