#include "plan/stretch_plan.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

// Instructions for each nanosecond, counting a vector's lanes: of a CPU's core, and of a GPU's compute unit.
constexpr std::int64_t core_rate = 8;
constexpr std::int64_t unit_rate = 128;

/// In nanoseconds: what it takes workers, or a work-group, to meet after a step.
constexpr std::int64_t meeting = 500;

std::int64_t work_of(const StepSize& step) {
  constexpr std::int64_t guessed_passes = 16;
  return step.points * step.cost * (step.has_loops ? guessed_passes : 1);
}

std::int64_t likely_duration(const StepSize& step, const Crew& crew) {
  return meeting + work_of(step) / ((crew.contiguous ? core_rate : unit_rate) * parts_for(step, crew));
}

}  // namespace

bool is_small(const StepSize& step, const Crew& crew) {
  if (step.points > 1 << 24) return false;
  if (crew.contiguous) {
    // Waking a driver's threads takes up to 50 microseconds. But one worker may leave other cores idle.
    return likely_duration(step, crew) <= (crew.is_whole_device ? 400'000 : 20'000);
  }
  if (crew.workers > 1) {
    // Beyond a point or two for each work-item, a kernel of its own is the faster, and hides its launch.
    return step.points <= crew.workers * (step.has_loops ? 1024 : 2048) && likely_duration(step, crew) <= 10'000;
  }
  // An inner loop may be long, so its points must be so few that a launch would have used one compute unit too.
  if (step.has_loops) return step.points <= std::min<std::int64_t>(crew.group_size, 256);
  return step.points <= 16384 && likely_duration(step, crew) <= 4000;
}

std::int64_t parts_for(const StepSize& step, const Crew& crew) {
  if (!crew.contiguous) {
    // Groups take a microsecond or two longer to meet than the work-items of one do.
    if (step.has_loops ? step.points <= 256 : step.points <= 4096 && work_of(step) <= 4 * meeting * unit_rate) return 1;
    // Half of the groups should be left to get ready for the next step, unless work-items would then have to loop.
    const std::int64_t few = std::min(ceil_div(step.points, step.has_loops ? 256 : 512), ceil_div(crew.workers, 2));
    return std::min(std::max(few, ceil_div(step.points, 1024)), crew.workers);
  }
  if (step.has_loops) return std::min(step.points, crew.workers);
  return std::clamp<std::int64_t>(work_of(step) / (2 * meeting * core_rate), 1, crew.workers);
}

std::int64_t duration_of(const StepSize& step, const Crew& crew) {
  constexpr std::int64_t of_a_long_loop = 300'000;
  return std::max(likely_duration(step, crew), step.has_loops ? of_a_long_loop : 0);
}

std::int64_t most_repeats(std::int64_t duration) { return std::max<std::int64_t>(1, 20'000'000 / duration); }

}  // namespace gridloom::detail
