#include "plan/copy_plan.hpp"

#include <algorithm>

namespace gridloom::detail {

std::int64_t CopyPlan::bytes() const {
  std::int64_t total = run;
  for (const CopyLoop& loop : loops) total *= loop.count;
  return total;
}

std::int64_t CopyPlan::alignment_bits() const {
  std::int64_t bits = run;
  for (const CopyLoop& loop : loops) bits |= std::abs(loop.from) | loop.to;
  return bits;
}

CopyPlan plan_copy(std::vector<CopyLoop> axes, std::int64_t from, std::int64_t element_size) {
  std::erase_if(axes, [](const CopyLoop& axis) { return axis.count == 1; });
  for (CopyLoop& axis : axes) {
    if (axis.to > 0) continue;
    from += (axis.count - 1) * axis.from;
    axis = {axis.count, -axis.from, -axis.to};
  }
  std::sort(axes.begin(), axes.end(), [](const CopyLoop& a, const CopyLoop& b) { return a.to < b.to; });
  std::vector<CopyLoop> loops{{element_size, 1, 1}};
  for (const CopyLoop& axis : axes) {
    CopyLoop& inner = loops.back();
    if (axis.from == inner.from * inner.count && axis.to == inner.to * inner.count) {
      inner.count *= axis.count;
    } else {
      loops.push_back(axis);
    }
  }
  return {{loops.rbegin(), loops.rend() - 1}, from, loops.front().count};
}

}  // namespace gridloom::detail
