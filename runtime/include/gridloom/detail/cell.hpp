/// \file
/// The untyped numbers beneath Value, Var and Element.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include <gridloom/detail/layout.hpp>
#include <gridloom/detail/operation.hpp>
#include <gridloom/detail/view.hpp>

namespace gridloom::detail {

/// A number that the host knows, or a node of a lambda's recording.
struct Cell {
  std::uint64_t bits = 0;       ///< The number's bytes, or the node.
  std::uint32_t recording = 0;  ///< The recording's serial number; 0 for a host number.
  Scalar scalar = Scalar::none;
  bool constant = false;  ///< A host number that goes into a kernel's text rather than its arguments.

  [[nodiscard]] bool on_host() const { return recording == 0; }
};

template <ScalarType T>
Cell host_cell(T value) {
  Cell cell{.scalar = scalar_of<T>()};
  std::memcpy(&cell.bits, &value, sizeof(T));
  return cell;
}

[[noreturn]] void throw_not_on_host(const Cell& cell);

template <ScalarType T>
T host_number(const Cell& cell) {
  if (!cell.on_host()) throw_not_on_host(cell);
  T value{};
  std::memcpy(&value, &cell.bits, sizeof(T));
  return value;
}

/// Whether this thread is recording a lambda.
[[nodiscard]] bool is_recording();

/// As static_cast does.
Cell convert(const Cell& cell, Scalar to);

/// Records an operation with no side effect.
Cell record_operation(Op op, Scalar result, const Cell& a, const Cell& b = {}, const Cell& c = {});

Cell choose(const Cell& condition, const Cell& if_true, const Cell& if_false);

/// Between an object's bytes and one cell for each of its leaves.
void split(const Layout& layout, const void* object, Cell* cells);
void assemble(const Layout& layout, const Cell* cells, void* object);

struct Leaf;

/// Where a leaf can be stored.
struct Place {
  Cell address{};              ///< On a device: the node for the whole element or variable.
  const View* view = nullptr;  ///< On the host: an array,
  Leaf* variable = nullptr;    ///< or a Var.
  std::int64_t at = 0;         ///< Which leaf of the address, or which byte of the view.
  bool read_only = false;
};

/// One number of a Value, Var or Element.
struct Leaf {
  Cell cell{};
  Place place{};
  int depth = 0;      ///< How many of a recording's scopes were open when it was made.
  bool live = false;  ///< Reads and assignments go to the place, as for a Var.
};

/// An array, as a lambda or the host indexes it.
struct Indexed {
  const View& view;
  const Shape& shape;
  const Layout& layout;
  bool read_only;
  const std::shared_ptr<Partitioned>* partitioned = nullptr;  ///< If set, the view is empty.
};

Cell read(const Leaf& leaf);

// Each of these takes one leaf, and one cell, for each leaf of the layout.

void start_value(const Layout& layout, Leaf* const* leaves, const Cell* cells);
void start_variable(const Layout& layout, Leaf* const* leaves, const Cell* cells);
void start_element(const Indexed& array, const Cell* indices, Leaf* const* leaves, bool live);
/// An item of a fixed array. With `in_place` it is read from, and can be stored to, the array's place if it has one.
void start_item(const Layout& array, Leaf* const* all, const Cell& index, bool in_place, Leaf* const* leaves);
/// Assignment to something that has a name, and to a temporary.
void assign(const Layout& layout, Leaf* const* leaves, const Cell* cells);
void store(const Layout& layout, Leaf* const* leaves, const Cell* cells);

}  // namespace gridloom::detail
