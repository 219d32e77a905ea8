/// \file
/// The untyped numbers beneath Value, Var and Element.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include <gridloom/detail/layout.hpp>
#include <gridloom/detail/operation.hpp>

/// For the few instructions that the host runs on plain numbers.
#ifdef __OPTIMIZE__
#define GRIDLOOM_INLINE_ __attribute__((always_inline)) inline
#else
#define GRIDLOOM_INLINE_ inline
#endif

/// For the calls beside those, so that a compiler spills nothing for their sake. The library defines this as empty,
/// since it must still compile them for speed.
#ifndef GRIDLOOM_COLD_
#define GRIDLOOM_COLD_ [[gnu::cold]]
#endif

namespace gridloom::detail {

/// A number that the host knows, or a node of a lambda's recording.
struct Cell {
  std::uint64_t bits = 0;       ///< The number's bytes, or the node.
  std::uint32_t recording = 0;  ///< The recording's serial number; 0 for a host number.
  Scalar scalar = Scalar::none;
  bool constant = false;  ///< A host number that goes into a kernel's text rather than its arguments.
  /// Without this a cell is copied in overlapping parts, and the next read of it stalls.
  std::uint16_t padding = 0;

  [[nodiscard]] bool on_host() const { return recording == 0; }
};

/// The line of the call that leaves this as a default argument.
struct CallSite {
  CallSite(const char* in = __builtin_FILE(), int at = __builtin_LINE()) : file(in), line(at) {}

  const char* file;
  int line;
};

/// The part of a recording that every operation consults.
struct RecordingState {
  int depth = 0;  ///< How many scopes are open.
  /// The lambda has C++'s own control flow, so it runs once for each of several paths, and a run opens no scopes.
  bool follows_path = false;
  bool tracks_values = false;  ///< It may have a loop, which has to find the values that it carries.
};

/// Null unless this thread is recording a lambda.
extern thread_local constinit RecordingState* active_recording;

[[nodiscard]] inline bool is_recording() { return active_recording != nullptr; }
[[nodiscard]] inline bool follows_path() { return is_recording() && active_recording->follows_path; }
[[nodiscard]] inline bool records_scopes() { return is_recording() && !active_recording->follows_path; }

template <ScalarType T>
using BitsOf = std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <ScalarType T>
GRIDLOOM_INLINE_ Cell host_cell(T value) {
  return {.bits = std::bit_cast<BitsOf<T>>(value), .scalar = scalar_of<T>()};
}

[[noreturn]] void throw_not_on_host(Cell cell);

template <ScalarType T>
GRIDLOOM_INLINE_ T host_number(Cell cell) {
  if (!cell.on_host()) throw_not_on_host(cell);
  return std::bit_cast<T>(static_cast<BitsOf<T>>(cell.bits));
}

Cell convert_to_other(Cell cell, Scalar to);

/// As static_cast does. A cell of no type gives zero.
inline Cell convert(Cell cell, Scalar to) { return cell.scalar == to ? cell : convert_to_other(cell, to); }

/// Records an operation with no side effect. A missing operand has no type.
Cell record_operation(Op op, Scalar result, Cell a, Cell b = {}, Cell c = {});

inline Cell choose(Cell condition, Cell if_true, Cell if_false) {
  if (!condition.on_host() || !if_true.on_host() || !if_false.on_host() || follows_path())
    return record_operation(Op::select, if_true.scalar, condition, if_true, if_false);
  Cell chosen = host_number<bool>(condition) ? if_true : if_false;
  chosen.constant = condition.constant && chosen.constant;
  return chosen;
}

/// Between an object's bytes and one cell for each of its leaves.
void split(const Layout& layout, const void* object, Cell* cells);
void assemble(const Layout& layout, const Cell* cells, void* object);

}  // namespace gridloom::detail
