#include <algorithm>

#include <gridloom/error.hpp>
#include "algorithm/stencil.hpp"

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "emit/declarations.hpp"
#include "launch/closure.hpp"
#include "memory/storage.hpp"
#include "plan/stencil_plan.hpp"

namespace gridloom::detail {
namespace {

Footprint footprint_of(const Recording& recording) {
  Footprint footprint;
  for (const ir::Node& tap : recording.module.nodes) {
    if (tap.op != Op::tap) continue;
    ++footprint.taps;
    Triple offsets{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::optional<std::int64_t> offset = recording.module.integer_at(tap.in[2 - axis]);
      footprint.dynamic = footprint.dynamic || !offset;
      offsets[axis] = offset.value_or(tap.number);
      footprint.reach[axis] = std::max(footprint.reach[axis], std::abs(offsets[axis]));
    }
    if (offsets[0] != 0 && (offsets[1] != 0 || offsets[2] != 0)) footprint.shifts_other_rows = true;
    if (offsets[0] != 0 || offsets[1] != 0)
      footprint.first_wide_plane = std::min(footprint.first_wide_plane, offsets[2]);
  }
  return footprint;
}

/// A kernel file, and what it is built and launched with.
struct StencilSchedule {
  std::string_view file;
  std::vector<std::pair<const char*, std::int64_t>> constants{};
  Triple block{};
};

bool has_aligned_fours(const Indexed& array, std::int64_t width) {
  return array.layout.count == 0 && width % 4 == 0 && address_of(array.view) % (4 * to_index(array.layout.size)) == 0;
}

StencilSchedule stencil_schedule(DeviceState& device, const StencilCall& call, const Triple& extents,
                                 const Footprint& footprint, Traversal traversal, std::int64_t largest_group) {
  const Capabilities& limits = device.capabilities;
  StencilTuning tuned = tuning(Device(device)).stencil;
  tuned.group_size = std::min(tuned.group_size, largest_group);
  const std::int64_t element_bytes = to_index(call.in.layout.size);
  if (device.quirks.loop_limit != 0) return {"stencil_direct.cl"};
  if (resolve(traversal, limits) == Traversal::contiguous) {
    const BlockedStencil blocked = plan_blocked_stencil(extents, footprint, element_bytes, limits, tuned);
    const std::int64_t abreast = std::max<std::int64_t>(8, 32 / ceil_power_of_two(element_bytes));
    return {"stencil_blocked.cl", {{"LOOM_PADDED", blocked.padded_width}, {"LOOM_ABREAST", abreast}}, blocked.block};
  }
  const auto staged = plan_staged_stencil(extents, footprint, element_bytes, limits, tuned);
  if (!staged || call.in.layout.count != 0 || device.lacks_local_memory) return {"stencil_direct.cl"};
  return {"stencil_staged.cl",
          {{"LOOM_TILE_X", staged->block[0]},
           {"LOOM_TILE_Y", staged->block[1]},
           {"LOOM_DEPTH", staged->depth},
           {"LOOM_KEPT", staged->kept},
           {"LOOM_UNROLL", footprint.reach[2] > 1 && footprint.taps <= 40 ? 2 * footprint.reach[2] + 1 : 1},
           {"LOOM_WIDE_IN", has_aligned_fours(call.in, extents[0]) ? 1 : 0},
           {"LOOM_WIDE_OUT", has_aligned_fours(call.out, extents[0]) ? 1 : 0}},
          staged->block};
}

Staging stencil_staging(const Device& device) {
  const std::vector<Staging> all = stagings(device);

  return std::find(all.begin(), all.end(), Staging::cp_async) != all.end() ? Staging::cp_async : Staging::cooperative;
}

}  // namespace

void record_tap(const Layout& element, std::int64_t radius, int rank, const Cell* offsets, Cell* cells) {
  Recording* recording = Recording::active();
  if (recording == nullptr) throw ArgumentError("A Window has no meaning outside its stencil's lambda");
  const auto literal = [](std::int64_t value) {
    Cell cell = host_cell(static_cast<std::int32_t>(value));
    cell.constant = true;
    return cell;
  };
  const auto node_of = [&](const Cell& offset) {
    const Cell wide = convert(offset, Scalar::i64);
    if (!wide.on_host()) {
      const auto unless_beyond = [&](Op beyond, std::int64_t limit, const Cell& value) {
        const Cell bound = convert(literal(limit), Scalar::i64);
        return choose(record_operation(beyond, Scalar::boolean, value, bound), bound, value);
      };
      return recording->node_of(
          convert(unless_beyond(Op::greater, radius, unless_beyond(Op::less, -radius, wide)), Scalar::i32));
    }
    const auto value = host_number<std::int64_t>(wide);
    if (value < -radius || value > radius)
      recording->fail(formatted("the offset {} lies beyond the radius of {}", value, radius));
    return recording->node_of(literal(value));
  };
  const std::array along{node_of(offsets[0]), node_of(rank == 3 ? offsets[1] : literal(0)), node_of(offsets[rank - 1])};
  recording->unpack(element,
                    recording->add({.op = Op::tap,
                                    .scalar = element.scalar,
                                    .in = along,
                                    .number = static_cast<std::uint32_t>(radius),
                                    .detail = recording->module.intern(&element)}),
                    cells);
}

void check_stencil(const Recording& recording, const StencilCall& call) {
  if (call.radius < 0 || call.radius > 1024)
    recording.fail(formatted("the radius is {}; it must be from 0 to 1024", call.radius));
  if (call.in.shape != call.out.shape) {
    recording.fail(formatted("the input is {} and the output {}; they must have one shape", to_string(call.in.shape),
                             to_string(call.out.shape)));
  }
  if (call.in.partitioned != nullptr ? *call.in.partitioned == *call.out.partitioned
                                     : overlap(call.in.view, call.out.view))
    recording.fail("the output overlaps the input; use two arrays, and swap them");
}

std::int64_t reach_along_first_axis(const Recording& recording) { return footprint_of(recording).reach[2]; }

Event launch_stencil(Recording& recording, const StencilCall& call, const LambdaOptions& options) {
  check_own_point(recording, call.out);
  return launch_slab(recording, call, {}, options);
}

Event launch_slab(Recording& recording, const StencilCall& call, const Slab& slab, const LambdaOptions& options,
                  std::int64_t largest_group) {
  if (recording.writes_to(call.in.view)) recording.fail("the lambda must not store to the input");
  const std::array arrays{array_argument(call.in.view), output_argument(call.out.view)};
  const Shape& shape = call.in.shape;
  const Triple extents{shape[shape.rank() - 1], shape.rank() == 3 ? shape[1] : 1, shape[0]};
  const Space space{Range(slab.first_plane, slab.first_plane + extents[2]), extents[1], extents[0]};
  const Closure closure(recording, {space, options, {}, arrays});
  if (shape.size() == 0) return {};
  DeviceState& device = closure.device();
  const Footprint footprint = footprint_of(recording);
  StencilSchedule schedule = stencil_schedule(device, call, extents, footprint, options.traversal, largest_group);
  schedule.constants.insert(schedule.constants.end(), {{"LOOM_REACH_X", footprint.reach[0]},
                                                       {"LOOM_REACH_Y", footprint.reach[1]},
                                                       {"LOOM_REACH_Z", footprint.reach[2]},
                                                       {"LOOM_GHOSTS", slab.ghosts ? 1 : 0},
                                                       {"LOOM_BOUNDARY", static_cast<int>(call.rule)}});
  std::string key = closure.key();
  key += schedule.file;
  for (const auto& constant : schedule.constants) append_to_key(key, constant.second);
  const auto recipe = [&] {
    Recipe made = closure.recipe([&](const ir::Emitter& code) {
      return formatted(
          "{}#define LOOM_ELEMENT {}\n#define LOOM_RESULT {}\n#include <algorithms/stencil.cl>\n{}{}"
          "#include <algorithms/{}>\n",
          code.context(), stored_type(call.in.layout), stored_type(call.out.layout),
          code.function(0, "loom_outside", ""),
          code.function(1, "loom_point", ", const loom_window* window, long i, long j, long k"), schedule.file);
    });
    for (const auto& [name, value] : schedule.constants)
      made.options.defines.emplace_back(name, static_cast<int>(value));
    made.options.staging = stencil_staging(Device(device));
    return made;
  };
  const auto program = library_program(device, key, recipe);
  KernelState& kernel = program->kernel(device, "loom_stencil");

  // A kernel's own limit is known only once it is built.
  if (kernel.limits.required.rank() != 0 && kernel.limits.required.size() > kernel.limits.max_size)
    return launch_slab(recording, call, slab, options, kernel.limits.max_size);
  LoopPlan plan{{}, to_device_space(space)};
  if (const Triple& block = schedule.block; block[0] == 0) {
    plan = plan_launch(kernel, space);
  } else {
    plan.grid = {.groups =
                     ceil_div(extents[0], block[0]) * ceil_div(extents[1], block[1]) * ceil_div(extents[2], block[2])};
    plan.grid = checked_grid(plan.grid, device.capabilities, kernel.limits);
  }
  return closure.launch(kernel, plan.grid, plan.space,
                        {arrays[0], arrays[1], value_argument(schedule.block[0]), value_argument(schedule.block[1]),
                         value_argument(schedule.block[2])});
}

}  // namespace gridloom::detail
