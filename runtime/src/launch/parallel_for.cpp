#include <gridloom/error.hpp>
#include <gridloom/parallel_for.hpp>

#include "ir/group_loops.hpp"
#include "launch/closure.hpp"
#include "launch/merge_loops.hpp"
#include "launch/tally_loop.hpp"
#include "launch/team_loop.hpp"
#include "memory/storage.hpp"
#include "program/library_files.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

/// How much of a cache a point takes while it walks along its stretches, which are taken to be of equal length.
std::int64_t cache_footprint(const Recording& recording, const ir::Schedule& schedule, const Space& space) {
  constexpr std::int64_t line = 128;
  std::int64_t bytes = 0;
  for (const std::uint32_t array : schedule.walked)
    bytes += std::min(recording.arrays[array].view.bytes / space.size(), line);
  return bytes;
}

std::int64_t row_start(const Recording& recording) {
  for (std::size_t number = 0; number < recording.arrays.size(); ++number) {
    if (recording.module.arrays[number].written)
      return address_of(recording.arrays[number].view) / to_index(recording.module.element_type(number).size);
  }
  return 0;
}

LoopPlan plan_lambda_launch(const Recording& recording, const Closure& closure, const KernelState& kernel,
                            const Space& space) {
  if (closure.conditions().contiguous) return plan_runs(kernel, space);
  const ir::Schedule& schedule = closure.schedule();
  constexpr std::int64_t most_light_cost = 200;
  constexpr std::array<std::int64_t, 3> widest_rows{INT64_MAX, 64, 8};
  // A stencil that is worth several points is bound by the loads around each group's tile, so that should be square.
  const bool has_halo = schedule.points > 1 && schedule.tile == ir::Schedule::Tile::wide;
  const PointsPerItem points{
      .count = schedule.points,
      .spaced = schedule.form == ir::Schedule::Form::spaced,
      .forced = closure.conditions().points != 0,
      .bytes = schedule.bytes,
      .cache_footprint = cache_footprint(recording, schedule, space),
      .wants_large_groups = schedule.points == 1 ? schedule.cost <= most_light_cost : has_halo,
      .widest_row = has_halo ? 32 : widest_rows.at(static_cast<std::size_t>(schedule.tile)),
      .row_start = row_start(recording),
      .largest_share = schedule.streams && *kernel.device.quirks.register_flag != 0 ? kernel.limits.max_size : 0};
  if (closure.conditions().few_groups) return with_points(plan_launch(kernel, space), space, points);
  return plan_covering_loop(space, points, kernel.device.capabilities, kernel.limits,
                            tuning(Device(kernel.device)).loop);
}

}  // namespace

Event run_loop(Recording& recording, ClosureUse use) {
  const Space& space = use.space;
  if (space.rank() > max_kernel_rank) {
    if (use.checks_known_indices) check_known_indices(recording, space);
    MergedLoops fewer = merge_loops(recording, space);
    return run_loop(fewer.recording, {fewer.space, use.options, use.conditions});
  }
  use.conditions.purpose = ir::Purpose::loop;
  if (ir::has_teams(recording.module)) return run_team_loop(recording, use);
  if (active_capture != nullptr && active_capture->add_loop(recording, use)) return {};
  Closure closure(recording, use);
  if (space.size() == 0) return {};
  closure.find_overwritten(space);
  const auto recipe = [&] {
    Recipe made = closure.recipe([](const ir::Emitter& code) { return code.loop_program(); });
    if (closure.schedule().streams || closure.conditions().copies_tallies)
      leave_room_for(closure.schedule().streams ? 1024 : tally_group_size, closure.device(), made.options);
    return made;
  };
  const auto program = library_program(closure.device(), closure.key(), recipe);
  KernelState& kernel = program->kernel(closure.device(), "loom_lambda");
  const LoopPlan plan = plan_lambda_launch(recording, closure, kernel, space);
  if (closure.conditions().copies_tallies) return launch_with_tallies(recording, closure, *program, space, plan);
  return closure.launch(kernel, plan.grid, plan.space);
}

Event launch_loop(Recording& recording, const Space& space, const LambdaOptions& options) {
  return run_loop(recording, {.space = space, .options = options, .checks_known_indices = true});
}

std::string loop_source(Recording& recording, const Space& space) {
  if (space.rank() > max_kernel_rank) {
    MergedLoops fewer = merge_loops(recording, space);
    return loop_source(fewer.recording, fewer.space);
  }
  const ClosureUse use{.space = space, .conditions = {ir::Purpose::loop}, .is_preview = true};
  const Closure closure(recording, ir::has_teams(recording.module) ? with_teams(recording, use) : use);
  const std::string text = closure.emitter().loop_program();
  // The last line includes the kernel, which a reader will want to see.
  const std::size_t last = text.rfind("#include");
  return text.substr(0, last) + with_library_files(text.substr(last), "<generated>");
}

}  // namespace gridloom::detail
