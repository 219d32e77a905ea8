/// \file
/// The tiles of a merge sort over segments.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gridloom::detail {

/// As loom_tile in merge_sort.cl: some whole lines, or a piece of a long one.
struct SortTile {
  std::int64_t begin, end;
  std::int64_t span_begin, span_end;  ///< Of the elements that merging will bring together: the long line, or the tile.
  std::int64_t first_line, lines;
};

/// Each has up to `size` elements and as many lines, empty ones included. A long line's pieces are full, but for its
/// last.
std::vector<SortTile> plan_sort_tiles(std::span<const std::int64_t> offsets, std::int64_t size);

}  // namespace gridloom::detail
