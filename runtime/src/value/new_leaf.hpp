/// \file
/// The steps of making a leaf, inline for the operations that make most of them.
#pragma once

#include "record/recording.hpp"

namespace gridloom::detail {

inline Leaf* new_leaf_in(Recording* recording, Cell cell, bool is_variable) {
  Leaf* leaf = recording != nullptr ? recording->spare_leaves.take() : new Leaf;
  leaf->cell = cell;
  leaf->tracker = 0;
  leaf->birth = recording != nullptr ? ++recording->births : 0;
  leaf->depth = leaf->watch = 0;
  leaf->live = is_variable;
  leaf->has_place = leaf->has_ended = false;
  return leaf;
}

inline void start_in(Recording& recording, Leaf& leaf) {
  leaf.depth = recording.depth;
  if (!recording.tracks_values) return;
  leaf.tracker = recording.serial();
  leaf.slot = recording.path.track(leaf.cell);
}

}  // namespace gridloom::detail
