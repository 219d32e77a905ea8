/// \file
/// What the passes are asked for, and what they hand to the printer of OpenCL C.
#pragma once

#include <numeric>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// Which of a module's functions runs once for each point of a space, and so can take several at once.
enum class Purpose : std::uint8_t {
  other,
  loop,       ///< The only one.
  reduction,  ///< The second: the map.
};

/// An array that is not flat, and spans up to this many elements, is addressed with ints. They have room for small
/// offsets.
inline constexpr std::int64_t most_narrow_elements = INT32_MAX - (1 << 16);

/// The most bytes that a GPU's work-item loads or stores at once.
inline constexpr std::int64_t widest_access = 16;

/// The most lanes that can read each other's registers, where any can.
inline constexpr int warp_lanes = 32;

/// The most work-items in a work-group that several teams share.
inline constexpr int small_group = 128;

/// An inner extent or a stride up to this is a number of components, and no size.
inline constexpr std::int64_t largest_constant_extent = 8;

/// The alignment that an array keeps when it is sliced, as it is cut between elements, or between short rows.
inline std::int64_t usual_alignment(const ArrayType& array, std::int64_t element_size, std::int64_t last_extent) {
  const bool has_short_rows = array.is_dense() && array.rank > 1 && last_extent <= largest_constant_extent;
  return std::gcd(widest_access, element_size * (has_short_rows ? last_extent : 1));
}

/// What, beside a module and its facts, decides a device's code. Its bytes are part of the key.
struct Conditions {
  Purpose purpose = Purpose::other;
  std::uint8_t rank = 1;     ///< Of the space.
  bool contiguous = false;   ///< The traversal: a CPU's, as opposed to a GPU's.
  bool checked = false;      ///< Indices are checked, and the first bad one is reported through a last buffer.
  bool overlapping = false;  ///< An array that is written shares bytes with another.
  bool punned = false;       ///< That other one has another element type.
  bool huge_arrays = false;  ///< One that is not flat spans over most_narrow_elements.
  bool misaligned = false;   ///< One lacks its usual_alignment().
  /// On a GPU: two views are shifted copies of each other, as in a stencil that has a section for each neighbour.
  bool shifted_views = false;
  bool wide_vectors = false;  ///< On a CPU: a register holds sixteen floats.
  /// Its compiler is a GPU's, which may take a load for read-only that it has merged with one that is.
  bool merges_loads = false;
  bool fast_math = false;
  bool few_groups = false;  ///< The work-items may not cover the space, so that each has to loop.
  /// It is a loop without teams that adds to tallies. For each, it ends with parameters for the copies.
  bool copies_tallies = false;
  bool has_teams = false;  ///< It is a loop with group loops or a Shared.
  std::uint8_t team = 0;   ///< For that on a GPU: one more than the logarithm of lanes(). Else 0.
  /// For a large launch of such: the bits in its longest group loop's length. Each has kernels of its own.
  std::uint8_t octave = 0;
  /// The local memory that a team may use to load its tiles ahead, in KiB.
  std::uint8_t staging_kib = 0;
  std::uint8_t points = 0;   ///< For tests: the points that a loop takes at once if it can, in place of widen's choice.
  std::uint8_t skipped = 0;  ///< For tests: one more than the place in optional_passes() of a pass to leave out.
  bool always_in_pieces = false;  ///< For tests: even a small function is written as emit/pieces.hpp says.

  /// How many work-items a point has.
  [[nodiscard]] int lanes() const { return team == 0 ? 1 : 1 << (team - 1); }
};

/// How a kernel takes the points of its space. The functions are numbered as in the lowered module; 0 stands for none.
struct Schedule {
  /// Where the several points of a work-item lie: on a GPU along the outermost loop, and on a CPU along the innermost.
  enum class Form : std::uint8_t {
    singles,
    adjacent,  ///< Side by side, so that they share loads or wide accesses.
    spaced,    ///< A work-group's extent apart, so that each access of the group stays dense.
    vectors,   ///< In the lanes of OpenCL C's vector types.
  };
  struct Alignment {
    std::uint32_t array;
    std::int64_t bytes;
  };

  bool unit_step = false;      ///< The innermost loop is known to have a step of 1.
  bool small_indices = false;  ///< The loops can count in ints.
  Form form = Form::singles;
  int points = 1;
  std::size_t several = 0;  ///< It takes the indices of the first point. Spaced, it also takes `apart`.
  /// For vectors: from those indices, whether `several` may be used, as all its points branch and wrap the same way.
  std::size_t guard = 0;
  std::size_t gathered = 0;          ///< For vectors: it takes any points of a row, as a vector of indices.
  std::vector<Alignment> aligned{};  ///< What `several` needs of the first point's element in these arrays.
  /// For a GPU: how a work-group should lie in the space.
  enum class Tile : std::uint8_t {
    row,
    wide,    ///< A few rows, as neighbouring ones share loads.
    narrow,  ///< Many short rows, as some access is dense across them.
  } tile = Tile::row;
  std::int64_t cost = 0;   ///< For a GPU: of one point, as cost_of() gives it,
  std::int64_t bytes = 0;  ///< and what that loads and stores.
  /// For a GPU: the arrays in which an inner loop walks along a stretch that is the point's own.
  std::vector<std::uint32_t> walked{};
  /// For a GPU: the points of the only loop all read the same elements in an inner loop, and may be few.
  bool streams = false;
  /// All teams reach the same barriers, so that several can share a work-group's.
  bool teams_in_step = false;
  bool has_rings = false;  ///< Each team then has a work-group to itself.
  /// For singles on a CPU: what the driver is told about vectorizing the loop.
  enum class Advice : std::uint8_t { none, vectorize, vectorize_by_sixteen, refrain } advice = Advice::none;
};

struct Lowered {
  Module module;
  Schedule schedule;
};

}  // namespace gridloom::detail::ir
