/// \file
/// What a lambda did when it was run with symbolic values.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <gridloom/detail/recorder.hpp>

#include "base/digest.hpp"

namespace gridloom::detail {

/// A node's place in its recording. 0 stands for none.
using NodeId = std::uint32_t;

/// Beside each: what the node's inputs, `number` and `detail` hold.
enum class Op : std::uint8_t {
  none,
  // Values.
  argument,  ///< detail: its offset among the arguments.
  constant,  ///< detail: its bits.
  input,     ///< detail: its name.
  field,     ///< A whole struct or array; number: which leaf; detail: the whole's layout.
  pure,      ///< The operands; detail: the pattern.
  cast,      ///< The operand.
  load,      ///< An address; number: which leaf.
  pointer,   ///< number: an array; detail: 1 if it is read-only.
  list,      ///< A value, and the list of those before it.
  pack,      ///< A list of leaves; detail: the layout that they make up.
  tap,       ///< A stencil's offsets along z, y and x; number: its radius; detail: the element's layout.
  // Addresses.
  element,    ///< The indices; number: an array.
  subscript,  ///< An address and an index; number: the fixed array's first leaf; detail: its layout.
  // From here on, statements.
  variable,  ///< An address too. The first value, for a number; detail: its layout.
  store,     ///< An address and a value; number: which leaf.
  atomic,    ///< An address and one or two values; number: which leaf; detail: the operation's name.
  call,      ///< A list; number: a function; detail: the result's layout.
  print,     ///< A list; detail: a pattern.
  break_loop,
  continue_loop,
  // These open a scope.
  function,
  branch,  ///< The condition; number: the value of it that enters.
  loop,
  counted_loop,  ///< A value too: the index. Its begin and end.
  // This closes one.
  end,  ///< A function's result.
};

constexpr bool is_statement(Op op) { return op >= Op::variable; }
constexpr bool opens_scope(Op op) { return op >= Op::function && op < Op::end; }
constexpr bool is_loop(Op op) { return op == Op::loop || op == Op::counted_loop; }

/// Its bytes hold no host value, and serve as the key to the compiled kernel, with portable_detail() for `detail`.
struct Node {
  Op op = Op::none;
  Scalar scalar = Scalar::none;
  std::uint16_t number = 0;
  std::array<NodeId, 3> in{};
  std::uint64_t detail = 0;

  template <class T>
  [[nodiscard]] const T* pointer() const {
    return reinterpret_cast<const T*>(static_cast<std::uintptr_t>(detail));  // NOLINT(performance-no-int-to-ptr)
  }
};

/// A `pure` node's pattern, else nothing.
inline std::string_view pattern_of(const Node& node) { return node.op == Op::pure ? node.pointer<char>() : ""; }
/// Whether it calls one of OpenCL C's functions, or one of random.cl's.
inline bool is_call(const Node& node) { return pattern_of(node).ends_with(')'); }
inline bool is_random(const Node& node) { return pattern_of(node).starts_with("loom_random"); }

inline std::uint64_t as_detail(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// A node's detail, or a hash of the text or layout that it points to. Those lie in the caller's code, which may be
/// unloaded and its addresses reused.
inline std::uint64_t portable_detail(const Node& node) {
  switch (node.op) {
    case Op::argument:
    case Op::constant:
    case Op::pointer:
    case Op::print: return node.detail;
    case Op::input:
    case Op::pure:
    case Op::atomic: return quick_hash(node.pointer<char>());
    default: return node.detail != 0 ? node.pointer<Layout>()->fingerprint : 0;
  }
}

struct RecordedArray {
  View view;
  Shape shape;
  const Layout* layout;
  std::size_t arguments;  ///< Where its offset in bytes lies among the arguments, followed by its extents.
  bool written = false;
  /// If set, the view is a member's once that is bound, and the range of its rows follows the extents.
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
  /// Starts afresh, in the memory of the last use.
  void start(const char* what, CallSite site);

  /// The one that this thread is in the middle of, or null.
  static Recording* active();
  /// The one that a device's cell belongs to. Throws ArgumentError if that has ended.
  static Recording& of(const Cell& cell);
  static void activate(Recording* recording);

  Cell add(const Node& node);
  /// No limit applies to this, since destructors call it.
  void close_scope();
  /// Makes an earlier node open a scope, which holds all after it.
  void open_since(NodeId opener);
  /// The node for a cell; a host number becomes an argument. Throws ArgumentError if the cell is out of its scope.
  NodeId node_of(const Cell& cell) {
    // Every launch comes here for every operand, and most are absent or from the innermost scope.
    if (cell.on_host() && cell.scalar == Scalar::none) return 0;
    if (cell.recording == serial_ && !open_.empty() && scope_of_[static_cast<NodeId>(cell.bits)] == open_.back())
      return static_cast<NodeId>(cell.bits);
    return outer_node_of(cell);
  }
  /// A list of nodes, with one more.
  NodeId append(NodeId list, NodeId value);
  /// A whole value from its leaves, and the reverse.
  NodeId pack(const Layout& layout, const Cell* cells);
  void unpack(const Layout& layout, const Cell& whole, Cell* cells);
  std::uint16_t array(const Indexed& indexed);
  /// Puts other memory in an array's place. For a partitioned one, that holds these rows.
  void bind(std::size_t number, const View& view, const Range& rows = {});
  /// The element or variable that an address lies in.
  [[nodiscard]] NodeId whole_of(NodeId address) const;
  /// The array that an address lies in, or null for a variable.
  RecordedArray* array_at(NodeId address);

  /// The nodes of one of the recorded functions.
  [[nodiscard]] std::span<const Node> function(int number) const;
  /// Whether an element's indices are the recording's first inputs, in order.
  [[nodiscard]] bool is_at_own_point(const Node& element) const;

  [[nodiscard]] int depth() const { return static_cast<int>(open_.size()); }
  /// The depth inside the innermost loop, or 0.
  [[nodiscard]] int loop_depth() const;

  /// Throws an ArgumentError that names the call.
  [[noreturn]] void fail(std::string_view problem) const;
  /// For example "parallel_for at heat.cpp:12".
  [[nodiscard]] std::string where() const;
  [[nodiscard]] const char* what() const { return what_; }

  std::vector<Node> nodes;
  std::vector<RecordedArray> arrays;
  std::string arguments;  ///< The host numbers, laid out as a struct.
  std::vector<std::string> patterns;
  bool checked = false;  ///< Its indices must be checked, whatever GRIDLOOM_CHECK says.
  std::vector<std::shared_ptr<const ExternalFunction>> functions;

 private:
  NodeId outer_node_of(const Cell& cell);
  std::size_t add_argument(const void* bytes, std::size_t size);

  const char* what_ = nullptr;
  CallSite site_;
  std::uint32_t serial_ = 0;
  std::vector<NodeId> open_;      ///< The nodes that opened the current scopes.
  std::vector<NodeId> scope_of_;  ///< For each node, the one that opened its scope.
};

/// Throws an ArgumentError, which says that `action` cannot be done there, inside a lambda.
void refuse_inside_lambda(std::string_view action);

/// Throws ArgumentError if the function with this number, which runs an unspecified number of times, stores to an
/// array.
void refuse_stores(Recording& recording, int function, std::string_view name);

/// The values of a list, first to last.
std::vector<NodeId> items_of(std::span<const Node> nodes, NodeId list);

}  // namespace gridloom::detail
