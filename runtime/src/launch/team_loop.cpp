#include "launch/team_loop.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "ir/group_loops.hpp"
#include "memory/storage.hpp"
#include "plan/team_plan.hpp"
#include "record/rules.hpp"

namespace gridloom::detail {
namespace {

bool has_aligned_rows(const BoundArray& array, std::int64_t element_size) {
  const int last = array.shape.rank() - 1;
  std::int64_t elements = last > 0 ? array.shape[last] : 0;
  if (array.strides) {
    if (array.strides->of[to_size(last)] != 1) return false;
    elements = array.strides->origin;
    for (int axis = 0; axis < last; ++axis) elements |= array.strides->of[to_size(axis)];
  }
  return !array.partitioned && (address_of(array.view) | elements * element_size) % ir::widest_access == 0;
}

/// The local memory that one point's Shared arrays take.
std::int64_t shared_bytes(const Recording& recording) {
  // A driver may start each at a multiple of its parameter's type.
  constexpr std::int64_t alignment = 128;
  std::int64_t bytes = 0;
  for (const ir::ArrayType& array : recording.module.arrays) {
    if (array.home != ir::Home::shared) continue;
    const auto own = static_cast<std::int64_t>(recording.numbers[array.first_slot]);
    bytes += round_up(std::min(own, INT64_MAX / alignment), alignment);
  }
  return bytes;
}

/// For a loop whose bounds come from memory. The points are taken to share an array that its index walks along, or to
/// use all of such a Shared.
std::int64_t guessed_passes(const Recording& recording, ir::Function loop, std::int64_t points) {
  const ir::Module& module = recording.module;
  std::vector<bool> walks(module.size());
  walks[loop.begin] = true;
  std::int64_t passes = 0;
  for (NodeId id = loop.begin + 1; id < loop.end; ++id) {
    const auto [a, b, c] = module[id].in;
    walks[id] = ir::is_arithmetic(module[id].op) && (walks[a] || walks[b] || walks[c]);
    if (module[id].op != Op::element || !walks[a]) continue;
    const BoundArray& array = recording.arrays[module[id].number];
    const bool is_flat = array.shared_level < 0 && array.shape.rank() == 1;
    passes = std::max(passes, is_flat ? ceil_div(array.shape[0], std::max<std::int64_t>(1, points))
                                      : array.shape[array.shape.rank() - 1]);
  }
  return passes != 0 ? passes : ir::warp_lanes;
}

/// The outermost group loops, as the middle point of the space has them.
std::vector<InnerLoop> inner_loops(const Recording& recording, const Space& space) {
  const ir::Module& module = recording.module;
  ir::IndexRanges middle = index_ranges(space);
  for (ir::Interval& each : middle) each.low = each.high = std::midpoint(each.low, each.high);
  const std::vector<ir::Interval> ranges = ir::ranges_of(module, recording.numbers, middle);
  std::vector<bool> from_data(module.size());
  for (NodeId id = 1; id < module.size(); ++id) {
    const auto [a, b, c] = module[id].in;
    from_data[id] =
        module[id].op == Op::load || is_float(module[id].scalar) || from_data[a] || from_data[b] || from_data[c];
  }
  std::vector<InnerLoop> loops;
  for (NodeId id = 1; id < module.size(); ++id) {
    if (!ir::is_group_loop(module[id])) continue;
    const ir::Function body{id, module.end_of(id)};
    const ir::Interval& begin = ranges[module[id].in[0]];
    const ir::Interval& end = ranges[module[id].in[1]];
    std::int64_t passes = 0;
    if (!from_data[id] && begin.within(-(1LL << 61), 1LL << 61) && end.within(-(1LL << 61), 1LL << 61)) {
      passes = end.high - begin.high;
      if (end.low - begin.high > ir::most_group_passes) refuse_passes(recording, passes);
    } else {
      passes = guessed_passes(recording, body, space.size());
    }
    const auto repeats = [](const ir::Node& node) {
      return ir::is_loop(node.op) && ir::role_of(node) != LoopRole::join;
    };
    loops.push_back({passes, ir::role_of(module[id]) == LoopRole::reduce,
                     std::any_of(&module[id + 1], &module[body.end], repeats)});
    id = body.end;
  }
  return loops;
}

/// A work-group's local memory has room for the Shared arrays of `most` teams.
Event launch_teams(Closure& closure, KernelState& kernel, const Space& space, std::int64_t most) {
  const std::int64_t lanes = closure.conditions().lanes();
  const bool are_free = lanes <= (closure.device().quirks.ptx != 0 ? ir::warp_lanes : 1);
  const bool share_group = !closure.schedule().has_rings && (are_free || closure.schedule().teams_in_step);
  const std::int64_t size = std::min<std::int64_t>(ir::small_group, kernel.limits.dependable_size);
  const std::int64_t teams = share_group ? teams_in_group(lanes, size, most) : 1;
  closure.give_shared_to(teams);
  // Some drivers count work-items in 32 bits.
  const std::int64_t most_points = (1 << 30) / lanes;
  DeviceSpace points = to_device_space(space);
  Event last;
  while (points.run < space.size()) {
    std::int64_t count = std::min(most_points, space.size() - points.run);
    // Teams that share barriers cannot be idle, so any odd ones go first, in a smaller work-group.
    const std::int64_t odd = are_free ? 0 : count % teams;
    const std::int64_t together = odd != 0 ? odd : teams;
    if (odd != 0) count = odd;
    last = closure.launch(kernel, {.global = round_up(count, together) * lanes, .local = together * lanes}, points);
    points.run += count;
  }
  return last;
}

}  // namespace

ClosureUse with_teams(Recording& recording, ClosureUse use) {
  const DeviceState& device = device_of(recording, {});
  const std::vector<InnerLoop> loops = inner_loops(recording, use.space);
  use.conditions.has_teams = true;
  for (const InnerLoop& loop : loops) {
    constexpr double large_launch = 0x1p22;
    if (static_cast<double>(loop.passes) * static_cast<double>(use.space.size()) >= large_launch)
      use.conditions.octave =
          std::max(use.conditions.octave, static_cast<std::uint8_t>(std::bit_width(to_size(loop.passes))));
  }
  if (device.quirks.mesa_compiler) use.options.traversal = Traversal::strided;  // It miscompiles the vector loops.
  if (resolve(use.options.traversal, device.capabilities) == Traversal::contiguous) return use;
  for (std::size_t number = 0; number < recording.arrays.size(); ++number) {
    recording.module.arrays[number].aligned_rows =
        has_aligned_rows(recording.arrays[number], to_index(recording.module.element_type(number).size));
  }
  const std::int64_t lanes =
      device.quirks.miscompiles_barriers ? 1 : team_lanes(loops, use.space.size(), device.capabilities);
  if (use.conditions.team == 0) use.conditions.team = static_cast<std::uint8_t>(std::bit_width(to_size(lanes)));
  // Only asynchronous copies leave a team free to compute meanwhile.
  if (device.quirks.ptx >= 80 && use.conditions.staging_kib == 0 && ir::repeats_group_loop(recording.module)) {
    use.conditions.staging_kib = static_cast<std::uint8_t>(
        staging_kib(use.space.size(), use.conditions.lanes(), shared_bytes(recording), device.capabilities));
  }
  return use;
}

Event run_team_loop(Recording& recording, const ClosureUse& given) {
  // The runtime alone decides how large groups are.
  std::array<Range, max_rank> loops;
  for (int axis = 0; axis < given.space.rank(); ++axis) loops.at(to_size(axis)) = given.space[axis];
  const auto space = Space(std::span(loops).first(to_size(given.space.rank())));
  ClosureUse use =
      with_teams(recording, {space, given.options, given.conditions, {}, false, given.checks_known_indices});
  const std::int64_t bytes = shared_bytes(recording);
  for (;; --use.conditions.team) {
    Closure closure(recording, use);
    DeviceState& device = closure.device();
    const std::int64_t lanes = closure.conditions().lanes();
    if (bytes > device.capabilities.local_memory_bytes) {
      throw DeviceError(formatted(
          "{}: a point's Shared arrays take {} bytes, but {} has {} of local memory; use smaller tiles, or an Array",
          recording.where(), bytes, device.name, device.capabilities.local_memory_bytes));
    }
    if (space.size() == 0) return {};
    closure.find_overwritten(space);
    const auto recipe = [&] {
      Recipe made = closure.recipe([](const ir::Emitter& code) { return code.loop_program(); });
      // A short body would spend all the registers that it gets on values that are cheap to load again.
      constexpr std::int64_t most_light_cost = 300;
      const bool is_light = ir::cost_of(recording.module, recording.module.function(0)) <= most_light_cost;
      if (is_light || lanes > 256) leave_room_for(is_light ? 1024 : lanes, device, made.options);
      if (device.quirks.optimizes_teams_wrongly) made.options.compiler_flags.emplace_back("-cl-opt-disable");
      return made;
    };
    const auto program = library_program(device, closure.key(), recipe);
    KernelState& kernel = program->kernel(device, "loom_lambda");
    if (closure.conditions().contiguous) {
      const LoopPlan plan = plan_runs(kernel, space);
      return closure.launch(kernel, plan.grid, plan.space);
    }
    // A kernel's own limits are known only once it is built. A team of one needs no local memory of its own.
    const std::int64_t room = device.capabilities.local_memory_bytes - (lanes > 1 ? kernel.own_local_bytes : 0);
    if (lanes > 1 && (lanes > kernel.limits.max_size || bytes > room)) continue;

    return launch_teams(closure, kernel, space, room / std::max<std::int64_t>(1, bytes));
  }
}

}  // namespace gridloom::detail
