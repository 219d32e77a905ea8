#include "graph/own_elements.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "ir/accesses.hpp"

namespace gridloom::detail::graph {

void OwnElements::add(const Recording& recording, std::size_t array) {
  const BoundArray& bound = recording.arrays[array];
  ir::for_each_access(recording.module, [&](const ir::ArrayAccess& access) {
    if (access.array != array) return;
    for (int axis = 0; axis < bound.shape.rank(); ++axis) {
      std::optional<Index> index;
      if (access.element != 0 && !(bound.strides && bound.strides->of[to_size(axis)] == 0)) {
        const auto known = ir::known_index(recording.module, recording.numbers,
                                           ir::index_along(recording.module, access.element, axis));
        if (known && known->input && !known->narrowed) index = Index{*known->input, known->offset};
      }
      std::optional<Index>& common = axes_[to_size(axis)];
      common = !has_accesses_ || common == index ? index : std::nullopt;
    }
    has_accesses_ = true;
  });
}

bool OwnElements::hold_for(int rank) const {
  for (int loop = 0; loop < rank && has_accesses_; ++loop) {
    const auto follows = [&](const std::optional<Index>& index) {
      return index && index->loop == static_cast<Input>(loop);
    };
    if (std::none_of(axes_.begin(), axes_.end(), follows)) return false;
  }
  return true;
}

}  // namespace gridloom::detail::graph
