#include "plan/sort_plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/arithmetic.hpp"

namespace gridloom::detail {

SortShape plan_sort(const SortSizes& sizes, const SortRoom& room, const SortTuning& tuned) {
  // As loom_scratch in sort_tile.cl: the counters, and later the staged keys, share what the digits' places leave.
  const std::int64_t local_bytes = room.local_bytes - 8 * 256;
  const std::int64_t counter_bytes = room.has_warps ? 24 : 72;  // For each work-item.
  const std::int64_t group = floor_power_of_two(
      std::clamp<std::int64_t>(local_bytes / counter_bytes, 1, std::min<std::int64_t>(tuned.group_size, 1024)));
  const auto staged = std::max<std::int64_t>({sizes.key_bytes, sizes.staged_value_bytes, 4});
  const auto rows = std::clamp<std::int64_t>(std::min(tuned.bytes_per_item, local_bytes / group) / staged, 1, 32);
  // Smaller tiles take less time each, which is what counts while they all run at once.
  const std::int64_t few_rows = std::getenv("LOOM_FEW") ? std::atoi(std::getenv("LOOM_FEW")) : 16;  // TEMP
  return {group, sizes.count <= 4 * room.compute_units * group * few_rows ? std::min(rows, few_rows) : rows};
}

}  // namespace gridloom::detail
