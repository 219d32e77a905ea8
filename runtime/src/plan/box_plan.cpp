#include "plan/box_plan.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

struct BoxLoop : CopyLoop {
  std::int64_t extent = 1;
  std::int64_t number = 0;  ///< Its stride among a box's elements, in the source's order.
  std::int64_t weight = 0;  ///< That in the packed coordinates.

  [[nodiscard]] bool is_whole() const { return extent == count; }
};

/// The loops from the innermost out, as they lie in the source or in the target.
using Order = std::vector<BoxLoop*>;

/// How many of a box's elements lie side by side.
std::int64_t stretch(const Order& order) {
  std::int64_t length = 1;
  for (const BoxLoop* loop : order) {
    length *= loop->extent;
    if (!loop->is_whole()) break;
  }
  return length;
}

/// Makes the stretch up to twice as long. False if it cannot grow.
bool grow(const Order& order, std::int64_t& volume, std::int64_t most) {
  const auto cut = std::find_if_not(order.begin(), order.end(), [](const BoxLoop* loop) { return loop->is_whole(); });
  if (cut == order.end()) return false;
  BoxLoop& loop = **cut;
  const std::int64_t others = volume / loop.extent;
  const std::int64_t before = std::exchange(loop.extent, std::min({loop.count, 2 * loop.extent, most / others}));
  volume = others * loop.extent;
  return loop.extent != before;
}

/// Shortens a box where as many still cover the loop, so that the last one repeats little. Multiples of 8 keep the
/// stretches aligned.
void balance(BoxLoop& loop) {
  if (loop.is_whole()) return;
  const std::int64_t grain = loop.extent >= 16 ? 8 : 1;
  loop.extent = round_up(ceil_div(loop.count, ceil_div(loop.count, loop.extent - loop.extent % grain)), grain);
}

std::int32_t narrow(std::int64_t number) { return static_cast<std::int32_t>(number); }

void list_sides(const Order& order, std::int64_t CopyLoop::*step, Boxes::Side* side) {
  // A quotient's term also takes back what the loop before counted too much. The sums are right modulo 2^32.
  const BoxLoop none{};
  const BoxLoop* before = &none;
  for (const BoxLoop* loop : order) {
    if (loop->extent == 1) continue;
    const auto term = [&](auto stride) {
      return static_cast<std::uint32_t>(loop->*stride - before->extent * before->*stride);
    };
    *side++ = {static_cast<std::uint32_t>(ceil_div(1LL << 32, loop->extent)), term(step), term(&BoxLoop::number),
               term(&BoxLoop::weight)};
    before = loop;
  }
}

}  // namespace

std::optional<Boxes> plan_boxes(const CopyPlan& plan, std::int64_t most_volume) {
  std::array<BoxLoop, max_rank> all{};
  Order target;
  for (const auto& loop : plan.loops) target.push_back(&(all.at(target.size()) = {loop}));
  std::reverse(target.begin(), target.end());
  Order source = target;
  std::stable_sort(source.begin(), source.end(),
                   [](const BoxLoop* a, const BoxLoop* b) { return std::abs(a->from) < std::abs(b->from); });

  for (std::int64_t volume = 1;;) {
    // Storing part of a cache line costs more than loading it.
    const bool source_first = 2 * stretch(source) < stretch(target);
    if (!grow(source_first ? source : target, volume, most_volume) &&
        !grow(source_first ? target : source, volume, most_volume))
      break;
  }

  Boxes boxes;
  std::int64_t span = 0;
  std::int64_t first = 0;
  for (BoxLoop* loop : source) {
    balance(*loop);
    loop->number = std::exchange(boxes.volume, boxes.volume * narrow(loop->extent));
    span += (loop->extent - 1) * std::max(std::abs(loop->from), loop->to);
    first += (loop->extent - 1) * std::max<std::int64_t>(0, -loop->from);
  }
  boxes.lowest = plan.from - first;
  boxes.first = static_cast<std::uint32_t>(first);
  boxes.padding = target.front()->number % 8 == 0 ? 1 : 0;

  // Each order cuts one loop at most. Those two go first, so that boxes that share cache lines run together.
  Order rows = target;
  std::erase_if(rows, [](const BoxLoop* loop) { return loop->is_whole(); });
  std::stable_partition(rows.begin(), rows.end(), [](const BoxLoop* loop) { return loop->extent > 1; });
  std::int64_t count = 1;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    BoxLoop& loop = *rows[k];
    const std::int64_t along = ceil_div(loop.count, loop.extent);
    boxes.rows.at(k) = {loop.from, loop.to, narrow(along), narrow(loop.extent)};
    count *= along;
    if (loop.extent == 1) continue;
    boxes.overlaps.at(k) = narrow(along * loop.extent - loop.count);
    loop.weight = k == 0 ? 1 : 1 << 16;
  }
  if (count > INT32_MAX || span > UINT32_MAX) return std::nullopt;
  boxes.count = narrow(count);
  list_sides(source, &CopyLoop::from, boxes.loads.data());
  list_sides(target, &CopyLoop::to, boxes.stores.data());
  return boxes;
}

}  // namespace gridloom::detail
