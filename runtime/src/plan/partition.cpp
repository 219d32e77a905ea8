#include "plan/partition.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

/// How many indices the range visits before it crosses the boundary between `edge` - 1 and `edge`.
std::int64_t steps_before(const Range& range, std::int64_t edge) {
  if (range.step > 0) return Range(range.begin, std::min(edge, range.end), range.step).size();
  return Range(range.begin, edge <= range.end ? range.end : edge - 1, range.step).size();
}

}  // namespace

Cuts cut(std::int64_t rows, std::span<const double> weights) {
  // Large shares start at multiples of a power of two, which keeps vector accesses aligned and a 1-D reduction's tiles
  // whole.
  const auto grain = std::clamp<std::int64_t>(floor_power_of_two(rows / std::ssize(weights) / 256), 1, 1024);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Cuts cuts{0};
  double before = 0;
  for (const double weight : weights) {
    before += weight;
    const std::int64_t grains = std::llround(before / total * static_cast<double>(rows) / static_cast<double>(grain));
    cuts.push_back(before == total ? rows : std::min(rows, grains * grain));
  }
  return cuts;
}

int holder(const Cuts& cuts, std::int64_t row) {
  return static_cast<int>(std::upper_bound(cuts.begin(), cuts.end(), row) - cuts.begin() - 1);
}

Range clip(const Range& range, std::int64_t begin, std::int64_t end) {
  if (begin >= end) return {};
  const std::int64_t first = steps_before(range, range.step > 0 ? begin : end);
  const std::int64_t last = steps_before(range, range.step > 0 ? end : begin);
  if (first >= last) return {};
  return {range.begin + first * range.step, last == range.size() ? range.end : range.begin + last * range.step,
          range.step};
}

Range part_of(const Range& range, const Cuts& cuts, int member) {
  const std::int64_t begin = cuts[to_size(member)];
  const std::int64_t end = cuts[to_size(member + 1)];
  if (cuts.back() == 0) return member == 0 ? range : Range();
  if (begin == end) return {};
  return clip(range, begin == 0 ? INT64_MIN : begin, end == cuts.back() ? INT64_MAX : end);
}

ReductionShare plan_reduction_share(std::int64_t begin, std::int64_t end, std::int64_t total, std::int64_t tile) {
  ReductionShare share{.begin = begin, .head = std::min(end, round_up(begin, tile)) - begin};
  if (end < total && begin + share.head < end) share.tail = end % tile;
  const std::int64_t stop = end - share.tail;
  for (std::int64_t first = begin + share.head; first < stop;) {
    // At the input's end a subtree may be cut short, which saves launches.
    std::int64_t tiles =
        end == total ? ceil_power_of_two(ceil_div(stop - first, tile)) : floor_power_of_two((stop - first) / tile);
    if (first != 0) tiles = std::min(tiles, first / tile & -(first / tile));
    share.subtrees.push_back({first, std::min(tiles * tile, stop - first), std::countr_zero(to_size(tiles))});
    first += tiles * tile;
  }
  if (share.tail != 0) share.subtrees.push_back({stop, std::min(tile, total - stop), 0});
  return share;
}

}  // namespace gridloom::detail
