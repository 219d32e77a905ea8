/// \file
/// The steps of making a leaf, inline for the operations that make most of them.
#pragma once

#include "record/recording.hpp"

namespace gridloom::detail {

inline Leaf* reset(Leaf* leaf, Cell cell, bool is_variable) {
  leaf->cell = cell;
  leaf->tracker = 0;
  leaf->depth = leaf->watch = 0;
  leaf->live = is_variable;
  leaf->has_place = false;
  return leaf;
}

inline void start_in(Recording& recording, Leaf& leaf) {
  leaf.depth = recording.depth;
  if (!recording.tracks_values) return;
  leaf.tracker = recording.serial();
  leaf.slot = recording.path.track(leaf.cell);
}

}  // namespace gridloom::detail
