/// \file
/// The grid of algorithms, sizes and types: what each cell computes, for gridloom and for its peers.
#pragma once

#include <cstdint>
#include <vector>

#include "peers/peers.hpp"
#include "sampled.hpp"

namespace bench::grid {

/// All work on unsigned integers, so that every contender has the same result.
enum class Algorithm : std::uint8_t {
  sum,            ///< In 64 bits, for the host.
  scan,           ///< Inclusive, in the elements' type.
  select,         ///< The odd elements. Here and below, a count stays on the device.
  unique,         ///< Of runs of 3.
  reduce_by_key,  ///< Runs of 37, with values of the keys' type.
  histogram,      ///< 256 bins over the elements' 24 bits, or 8.
  sort,
  sort_by_key,  ///< The values are the keys' first places, in 32 bits.
};

struct Cell {
  Algorithm algorithm;
  int element_bytes;
  std::int64_t count;

  /// Element i is scrambled(i / run + 1) & mask.
  [[nodiscard]] constexpr std::int64_t run() const {
    return algorithm == Algorithm::unique ? 3 : algorithm == Algorithm::reduce_by_key ? 37 : 1;
  }
  [[nodiscard]] constexpr std::uint64_t mask() const {
    return algorithm == Algorithm::histogram && element_bytes > 1 ? 0xffffff : ~0ULL >> (64 - 8 * element_bytes);
  }
};

inline constexpr int bins = 256;

/// Calls `use` with a value of the cell's element type.
template <class Use>
auto with_type(const Cell& cell, const Use& use) {
  if (cell.element_bytes == 1) return use(std::uint8_t{});
  return cell.element_bytes == 4 ? use(std::uint32_t{}) : use(std::uint64_t{});
}

/// A result's digest is the sum of these over all elements of its arrays.
constexpr std::uint64_t digest_term(std::uint64_t index, std::uint64_t value) {
  return scrambled(value + scrambled(index + 1));
}

/// A digest as a Prepared's result.
inline std::vector<float> in_pieces(std::uint64_t digest) {
  std::vector<float> pieces;
  for (int shift = 0; shift < 64; shift += 16) pieces.push_back(static_cast<float>(digest >> shift & 0xffff));
  return pieces;
}

}  // namespace bench::grid

namespace bench::cuda {
Prepared cell(const grid::Cell& cell);
}  // namespace bench::cuda

namespace bench::parallel_stl {
/// Empty where the standard has no such algorithm.
Prepared cell(const grid::Cell& cell);
}  // namespace bench::parallel_stl
