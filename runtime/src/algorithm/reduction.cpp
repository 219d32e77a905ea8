#include "algorithm/reduction.hpp"

#include <algorithm>

#include <gridloom/tuning.hpp>

#include "base/arithmetic.hpp"
#include "memory/pool.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t team_size = 32;
constexpr std::int64_t values_per_item = 8;

struct Schedule {
  std::int64_t group_size;
  KernelState& tiles;
  KernelState& values;
};

Schedule choose_schedule(const Reduction& reduction, const ReduceTuning& tuning) {
  DeviceState& device = reduction.device;
  const Capabilities& limits = device.capabilities;
  const std::int64_t by_memory =
      limits.local_memory_bytes / (3 * reduction.value_bytes) * (device.quirks.ptx != 0 ? team_size : 1);
  std::int64_t group = floor_power_of_two(std::min(
      {tuning.group_size, limits.max_group_size, limits.max_group_shape[0], by_memory, team_size * team_size}));
  // A kernel's own limit is known only once it is built.
  for (;; group /= 2) {
    if (group < team_size) group = 1;
    std::string key = reduction.key;
    append_to_key(key, group);
    ProgramState& program = library_program(device, key, [&] {
      Recipe recipe = reduction.recipe();
      recipe.options.defines.emplace_back("LOOM_GROUP", static_cast<int>(group));
      recipe.text += "#include <algorithms/reduce.cl>\n";
      return recipe;
    });
    const Schedule schedule{group, program.kernel(device, "loom_reduce_tiles"),
                            program.kernel(device, "loom_reduce_values")};
    if (group == 1 || std::min(schedule.tiles.limits.max_size, schedule.values.limits.max_size) >= group)
      return schedule;
  }
}

/// How many of `units` tiles or values one work-item takes on a CPU's schedule.
std::int64_t serial_run(const DeviceState& device, std::int64_t units, std::int64_t least, std::int64_t runs) {
  const std::int64_t run = std::max(least, ceil_power_of_two(ceil_div(units, runs)));
  return device.quirks.loop_limit != 0 ? std::min(run, floor_power_of_two(device.quirks.loop_limit / (2 * tile_size)))
                                       : run;
}

/// Counters by which a kernel's last group knows itself. Streams that share one are ordered by it.
struct Arrivals {
  static constexpr std::int64_t count = 61;

  explicit Arrivals(DeviceState& device) : counters(allocate(Device(device), count * 4, Contents::zeroed)) {}
  [[nodiscard]] View of(const Queue& queue) const {
    return counters.part(static_cast<std::int64_t>(std::hash<const Queue*>()(&queue) % count) * 4, 4);
  }

  View counters;
};

}  // namespace

Event reduce_all(const Reduction& reduction, std::int64_t count, const View& result) {
  DeviceState& device = reduction.device;
  const ReduceTuning tuning = gridloom::tuning(Device(device)).reduce;
  const Schedule schedule = choose_schedule(reduction, tuning);
  const bool serial = schedule.group_size == 1;
  const std::int64_t zero = 0;
  std::vector<Argument> arguments;
  arguments.reserve(reduction.arguments.size() + 9);

  View in;
  std::int64_t units = ceil_div(count, tile_size);
  std::int64_t run = serial ? serial_run(device, units, 32, device.capabilities.compute_units * tuning.runs_per_unit)
                            : schedule.group_size / team_size;
  for (;;) {
    const std::int64_t groups = std::max<std::int64_t>(1, ceil_div(units, run));
    const int finish = groups == 1 ? 1 : 0;
    const View out =
        groups == 1 ? result : allocate(Device(device), groups * reduction.value_bytes, Contents::uninitialized);
    arguments.assign(reduction.arguments.begin(), reduction.arguments.end());
    // For a small input, a second launch would take as long as the work.
    const bool one_pass =
        !in.storage && !serial && device.quirks.ptx != 0 && groups > 1 && groups <= team_size * values_per_item;
    const View arrivals = one_pass ? device.part<Arrivals>().of(current_queue(device)) : View{};
    const int finish_result = 1;
    if (in.storage) {
      arguments.insert(arguments.end(), {array_argument(in), value_argument(units)});
    } else {
      arguments.insert(arguments.end(),
                       {value_argument(zero), value_argument(zero), value_argument(count), array_argument(arrivals),
                        array_argument(one_pass ? result : arrivals), value_argument(finish_result)});
    }
    arguments.insert(arguments.end(), {value_argument(run), array_argument(out), value_argument(finish)});
    Event event = launch(in.storage ? schedule.values : schedule.tiles,
                         {.global = groups * schedule.group_size, .local = schedule.group_size}, arguments);
    if (groups == 1 || one_pass) return event;
    in = out;
    units = groups;
    run = serial ? serial_run(device, units, 4096, 1) : schedule.group_size * values_per_item;
  }
}

View result_for_host(DeviceState& device, std::int64_t bytes) {
  if (bytes > Pool::result_bytes) return allocate(Device(device), bytes, Contents::uninitialized);
  return {std::make_shared<Storage>(device, device.part<Pool>().take_result(), bytes, Storage::Origin::result), 0,
          bytes};
}

}  // namespace gridloom::detail
