/// \file
/// Whether two strided arrays have a byte in common.
#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include <gridloom/detail/strided.hpp>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

/// Searches for a sum of multiples of some steps, each from 0 to a limit, that comes to a given total.
class StepSearch {
 public:
  /// `limits` holds the most multiples of each step.
  explicit StepSearch(const std::map<std::int64_t, std::int64_t>& limits) {
    for (const auto& [step, most] : limits) {
      const Level below = levels_.empty() ? Level{} : levels_.back();
      levels_.push_back({step, most, below.reach + step * most, std::gcd(below.divisor, step)});
    }
  }

  /// Also true if the search takes too long, which for sections of one array it does not.
  bool finds(std::int64_t total) { return finds(total, levels_.size()); }

 private:
  struct Level {
    std::int64_t step = 0;
    std::int64_t most = 0;
    std::int64_t reach = 0;    ///< The largest sum of this step and the smaller ones,
    std::int64_t divisor = 0;  ///< and what divides every such sum.
  };

  bool finds(std::int64_t total, std::size_t count) {
    if (count == 0) return total == 0;
    const Level& level = levels_[count - 1];
    if (total % level.divisor != 0) return false;
    const std::int64_t beyond = std::max<std::int64_t>(0, total - (level.reach - level.step * level.most));
    for (std::int64_t k = ceil_div(beyond, level.step); k <= std::min(level.most, total / level.step); ++k) {
      if (--tries_left_ < 0 || finds(total - k * level.step, count - 1)) return true;
    }
    return false;
  }

  std::vector<Level> levels_;
  int tries_left_ = 10'000;
};

}  // namespace

bool overlap(const Strided& a, const Strided& b) {
  if (!overlap(a.view, b.view)) return false;
  // A byte of `a` is its lowest plus some steps, and one of `b` is its highest less some. So they are the same byte if
  // all those steps together span the distance.
  std::map<std::int64_t, std::int64_t> limits;
  for (const Strided* array : {&a, &b}) {
    limits[1] += (array->strides ? array->element_size : array->view.bytes) - 1;
    for (int axis = 0; array->strides && axis < array->shape.rank(); ++axis)
      limits[std::abs(array->strides->of[to_size(axis)]) * array->element_size] += array->shape[axis] - 1;
  }
  std::erase_if(limits, [](const auto& each) { return each.second == 0; });
  return StepSearch(limits).finds(b.view.offset + b.view.bytes - 1 - a.view.offset);
}

}  // namespace gridloom::detail
