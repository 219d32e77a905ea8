/// \file
/// A lambda's code: a list of nodes in static single assignment form, with nested scopes for its control flow.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/operations.hpp"
#include "ir/types.hpp"

namespace gridloom::detail::ir {

/// A node's place in its module. 0 stands for none.
using NodeId = std::uint32_t;

/// The most numbers that a node can hold side by side.
inline constexpr int max_lanes = 16;

/// What is known of a node's operands beyond their types. A recording has none; see passes/facts.hpp.
using Claims = std::uint8_t;
namespace claim {
/// The 64-bit integers among its operands and its result all fit in an int.
inline constexpr Claims narrow = 1;
/// The same, but only wherever the access whose address it works out takes place.
inline constexpr Claims in_bounds = 2;
/// A division of a number in [0, 2^31) by one in [1, 2^31), or an address whose own index is in range. Of a load or a
/// store: it would do no harm at the points that skip it. Its element is in range there, and a store's is the point's
/// own.
inline constexpr Claims natural = 4;
/// A modulo by a positive number, whose quotient is least_quotient() or one more.
inline constexpr Claims two_quotients = 8;
/// With that: it is always least_quotient().
inline constexpr Claims one_quotient = 16;
constexpr int least_quotient(Claims claims) { return claims >> 5; }
constexpr Claims quotients_from(int least) { return static_cast<Claims>(two_quotients | least << 5); }
}  // namespace claim

/// The operands `in` are earlier nodes. An arithmetic node uses nothing else. For the others:
///
///     op            in                          number                 detail
///     argument                                  its slot
///     constant                                  its low bits           its high bits
///     input                                     an Input               its type, unless it is a number
///     table         an index                    the first slot         how many; a stray index gives the first
///     field         a struct or fixed array     which leaf
///     list          a value, the list before
///     pack          a list of leaves                                   the type that they make up
///     tap           offsets along z, y and x    the stencil's radius   the element's type
///     pointer                                   an array               1 if it is read-only
///     lane          a vector                    the first lane taken
///     vector        a list of its parts
///     any_lane      a vector of bools
///     load          an address                  which leaf             1 if it is aligned for all its lanes
///     row, element  an index, the row around    an array               1 if the index counts through all axes
///     subscript     an address, an index        the first leaf         the type of the fixed array there
///     variable      a number's first value                             its type, unless it is a number
///     store         an address, a value         which leaf             as for a load
///     atomic        an address, 1 or 2 values   which leaf             an AtomicOp
///     call          a list                      a user's function      the result's type
///     print         a list                                             a pattern
///     check         an index, its begin, end    what is Checked
///     barrier                                   if not 0, it first waits for a ring of so many slots
///     exchange      a value, whose lane's       1 if that lane is near
///     result        a value                     for which point
///     function                                  how many points        the result's type
///     branch        a condition                 the value that enters
///     counted_loop  its begin, its end          a LoopRole             1 if the driver is to unroll it
///
/// A variable is also an address, and a counted loop is also its index. A load or store with several lanes covers that
/// many numbers that lie side by side. An operand of one lane stands for all the lanes of its user.
struct Node {
  Op op = Op::none;
  Scalar scalar = Scalar::none;
  std::uint8_t lanes = 1;
  Claims claims = 0;
  std::array<NodeId, 3> in{};
  std::uint32_t number = 0;
  std::uint32_t detail = 0;

  [[nodiscard]] std::uint64_t bits() const { return number | std::uint64_t{detail} << 32; }
  [[nodiscard]] bool has(Claims claim) const { return (claims & claim) != 0; }
  /// Of a row, an element or a subscript: the address that it lies in, if any.
  [[nodiscard]] NodeId outer_address() const { return in[op == Op::subscript ? 0 : 1]; }
};

constexpr Node constant_node(Scalar scalar, std::uint64_t bits) {
  return {.op = Op::constant,
          .scalar = scalar,
          .number = static_cast<std::uint32_t>(bits),
          .detail = static_cast<std::uint32_t>(bits >> 32)};
}

enum class Checked : std::uint8_t {
  index,
  share,   ///< A row of a partitioned array.
  passes,  ///< Of a group loop.
};

/// How an array's elements lie in its memory.
enum class Spacing : std::uint8_t {
  dense,
  rows,  ///< Side by side along the last axis, and at any stride along the others.
  strided,
};

/// Where an array lies.
enum class Home : std::uint8_t {
  global,
  shared,   ///< In local memory. In place of an offset it has the bytes that each point takes.
  scratch,  ///< A pass has added it, as a work-item's own. It has no slots, and `first_slot` is its length.
  ring,     ///< The same, but in local memory and for a whole team. A store to it may end only at the next wait.
};

/// OpenCL promises room for 128 pointers among a kernel's parameters.
inline constexpr std::size_t max_arrays = 96;

/// An array as the code sees it. Its slots hold an offset in bytes and its extents. Then come, for a partitioned one,
/// the range of the rows at hand, and for one that is not dense, its origin and strides as in detail::Strides.
struct ArrayType {
  std::uint32_t type;
  std::uint32_t first_slot;
  std::uint8_t rank;
  Spacing spacing = Spacing::dense;
  bool written = false;
  bool partitioned = false;
  Home home = Home::global;
  /// For a team loop on a GPU: its last axis is dense, and each row starts at a multiple of widest_access.
  bool aligned_rows = false;
  bool is_tally = false;
  std::uint8_t padding = 0;

  /// Whether the kernel declares it, as opposed to taking it as a parameter.
  [[nodiscard]] bool is_declared() const { return home >= Home::scratch; }
  [[nodiscard]] bool is_dense() const { return spacing == Spacing::dense; }
  /// Whether an element's place is its one index.
  [[nodiscard]] bool is_flat() const { return rank == 1 && is_dense(); }
  [[nodiscard]] std::uint32_t extent_slot(int axis) const { return first_slot + 1 + static_cast<std::uint32_t>(axis); }
  [[nodiscard]] std::uint32_t origin_slot() const { return extent_slot(rank); }
  [[nodiscard]] std::uint32_t stride_slot(int axis) const { return extent_slot(rank + 1 + axis); }
};

/// The nodes [begin, end], from a function's first to its `end`.
struct Function {
  NodeId begin;
  NodeId end;
};

/// What a module's nodes refer to by number.
struct Tables {
  /// Entry 0 is null. The layouts lie in the caller's code, so no module may outlive its launch.
  std::vector<const Layout*> types{nullptr};
  std::vector<ArrayType> arrays;
  /// The type of each host number. Their values are bindings, and no part of the module.
  std::vector<Scalar> slots;
  /// Arithmetic that the host does at each launch. The value of derived[k] is in slot `slots.size() + k`.
  std::vector<Node> derived;
  std::vector<std::string> patterns;
};

struct Module : Tables {
  std::vector<Node> nodes{Node{}};

  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes[id]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes.size()); }

  /// Empties it, and keeps its memory.
  void clear();
  /// The number of a type, which is added if it is new.
  std::uint32_t intern(const Layout* layout);

  [[nodiscard]] const Layout& element_type(std::size_t array) const { return *types[arrays[array].type]; }
  [[nodiscard]] std::size_t function_count() const;
  [[nodiscard]] Function function(std::size_t number) const;
  /// The `end` of the scope that a node opens.
  [[nodiscard]] NodeId end_of(NodeId opener) const;
  /// The values of a list, first to last.
  [[nodiscard]] std::vector<NodeId> items_of(NodeId list) const;
  /// The element or variable that an address lies in.
  [[nodiscard]] NodeId whole_of(NodeId address) const {
    while (nodes[address].op == Op::subscript) address = nodes[address].in[0];
    return address;
  }
  /// The axis that a row or an element indexes, before the flatten pass.
  [[nodiscard]] int axis_of(NodeId address) const {
    return nodes[address].in[1] != 0 ? 1 + axis_of(nodes[address].in[1]) : 0;
  }
  /// The value of a node that is a constant integer.
  [[nodiscard]] std::optional<std::int64_t> integer_at(NodeId id) const;
  [[nodiscard]] bool has(Op op) const;
};

bool has_tally(const Tables& module);

/// Appends bytes that are the same only for the same code.
void append_key(const Module& module, std::string& key);

/// For each node: whether it is a statement, or one needs it.
std::vector<bool> live_nodes(const Module& module);

/// Roughly how many instructions a function has. A loop's body counts once.
std::int64_t cost_of(const Module& module, Function function);

}  // namespace gridloom::detail::ir
