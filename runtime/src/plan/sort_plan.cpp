#include "plan/sort_plan.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace gridloom::detail {

SortShape plan_sort(const SortSizes& sizes, const SortRoom& room, const SortTuning& tuned) {
  // As loom_scratch in sort_tile.cl: the counters, and later the staged keys, share what the digits' places leave.
  const std::int64_t local_bytes = room.local_bytes - 8 * 256;
  // On NVIDIA, ranking by adding is the faster, unless values need the registers too.
  const bool adds = room.has_ptx && sizes.staged_value_bytes == 0;
  const std::int64_t counter_bytes = room.has_ptx && !adds ? 24 : 72;  // For each work-item, at most.
  const std::int64_t group = floor_power_of_two(
      std::clamp<std::int64_t>(local_bytes / counter_bytes, 1, std::min<std::int64_t>(tuned.group_size, 1024)));
  // On NVIDIA, byte keys with values are the faster in the tiles of 8-byte keys.
  const std::int64_t least = room.has_ptx && sizes.key_bytes == 1 && sizes.staged_value_bytes != 0 ? 8 : 4;
  const auto staged = std::max({sizes.key_bytes, sizes.staged_value_bytes, least});
  const auto rows = std::clamp<std::int64_t>(std::min(tuned.bytes_per_item, local_bytes / group) / staged, 1, 32);
  // Smaller tiles take less time each, which is what counts while they all run at once.
  constexpr std::int64_t few_rows = 16;
  return {group, sizes.count <= 4 * room.compute_units * group * few_rows ? std::min(rows, few_rows) : rows, adds};
}

}  // namespace gridloom::detail
