#include "algorithm/permute.hpp"

#include <algorithm>

#include "algorithm/passes.hpp"
#include "algorithm/transpose.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "plan/box_plan.hpp"

namespace gridloom::detail {
namespace {

/// Nothing if the device's work-groups are too small, or the strides too large.
std::optional<Event> copy_in_boxes(const View& from, const View& to, const CopyPlan& plan, const Word& word) {
  constexpr std::int64_t bytes_per_item = 32;
  // More boxes would spare a group little of its setting up, and groups that share cache lines would drift apart.
  constexpr int most_turns = 3;
  constexpr std::int64_t least_groups_per_unit = 16;
  DeviceState& device = from.storage->device();
  const std::int64_t held = std::min<std::int64_t>(bytes_per_item / plan.run, 16);
  const auto recipe = [&] {
    return Recipe{"copy",
                  "",
                  {.defines = {{"LOOM_WORD", word.name},
                               {"LOOM_WORDS", plan.run / word.bytes},
                               {"LOOM_HELD", static_cast<int>(held)},
                               {"LOOM_TURNS", most_turns}}}};
  };
  const std::array arrays{array_argument(from), plan.bytes() == to.bytes ? output_argument(to) : array_argument(to)};
  const Algorithm algorithm{"copy", device, formatted("permute {} {}", plan.run, word.bytes), recipe, arrays};
  const Passes passes(algorithm, "permute.cl", 256);
  const std::optional<Boxes> boxes = plan_boxes(plan, held * passes.group_size());
  if (passes.serial() || !boxes) return std::nullopt;
  const std::int64_t turns = std::clamp<std::int64_t>(
      boxes->count / (device.capabilities.compute_units * least_groups_per_unit), 1, most_turns);
  return passes.launch("loom_permute", ceil_div(boxes->count, turns) * passes.group_size(), {value_argument(*boxes)});
}

}  // namespace

std::optional<Event> copy_permuted(const View& from, const View& to, const CopyPlan& plan) {
  // Longer runs fill their cache lines in any order, and fewer elements leave most of a work-group idle.
  constexpr std::int64_t longest_run = 32;
  constexpr std::int64_t least_elements = 144;
  const auto is_further_in = [&](const CopyLoop& loop) {
    return loop.from != 0 && std::abs(loop.from) < std::abs(plan.loops.back().from);
  };
  if (plan.run > longest_run || plan.bytes() < least_elements * plan.run ||
      std::none_of(plan.loops.begin(), plan.loops.end(), is_further_in))
    return std::nullopt;
  const DeviceState& device = from.storage->device();
  const Word word(plan.alignment_bits() | plan.from | address_of(from) | address_of(to));
  if (word.bytes < 4 && word.bytes != plan.run && device.quirks.garbles_narrow_structs) return std::nullopt;
  return device.capabilities.kind == DeviceKind::cpu ? copy_by_transposing(from, to, plan)
                                                     : copy_in_boxes(from, to, plan, word);
}

}  // namespace gridloom::detail
