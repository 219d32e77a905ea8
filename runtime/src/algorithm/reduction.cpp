#include "algorithm/reduction.hpp"

#include <algorithm>

#include <gridloom/detail/lines.hpp>
#include <gridloom/error.hpp>
#include <gridloom/running_reduction.hpp>
#include <gridloom/tuning.hpp>

#include "algorithm/segment_plan.hpp"
#include "algorithm/signals.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

/// How many of `units` tiles or values one work-item takes on a CPU's schedule.
std::int64_t serial_run(const DeviceState& device, std::int64_t units, std::int64_t least, std::int64_t runs) {
  if (device.quirks.loop_limit != 0) return 2;
  return std::clamp<std::int64_t>(ceil_power_of_two(ceil_div(units, runs)), least, 65536);
}

[[noreturn]] void refuse(const Reduction& reduction, std::string_view problem) {
  throw ArgumentError(formatted("{}: {}", reduction.name, problem));
}

Shape result_shape(const Reduction& reduction, const Shape& shape, const Target& target) {
  if (target.lines == Target::Lines::all) return 1;
  if (target.running != nullptr) refuse(reduction, "a running reduction has one result, and no axis or segments");
  if (target.lines == Target::Lines::segments) {
    target.segments->check_within(reduction.name, shape.size());
    return target.segments->count();
  }
  const int axis = checked_axis(reduction.name, shape, target.axis);
  Shape rest;
  for (int other = 0; other < shape.rank(); ++other) {
    if (other != axis) rest.push_back(shape[other]);
  }
  return rest.rank() == 0 ? Shape{1} : rest;
}

void prepare_output(const Reduction& reduction, Target& target) {
  DeviceState& device = reduction.device;
  const std::int64_t bytes = checked_bytes(target.shape, target.shape.rank(), target.result_bytes);
  if (!target.given) {
    target.out = target.host != nullptr ? allocate_result(device, bytes)
                                        : allocate(Device(device), bytes, Contents::uninitialized);
    return;
  }
  const View& out = target.out;
  if (out.bytes != bytes)
    refuse(reduction, formatted("there are {} results, but the array for them holds {}", target.shape.size(),
                                out.bytes / target.result_bytes));
  for (const Argument& argument : reduction.arguments) {
    if (target.lines != Target::Lines::all && argument.view != nullptr && !argument.strided &&
        overlap(*argument.view, out))
      refuse(reduction, results_overlap_input);
  }
}

std::int64_t largest_group(const Reduction& reduction, std::int64_t most) {
  DeviceState& device = reduction.device;
  // With shuffles, only a value for each team goes through local memory. The kernels for lines keep one for each item.
  const bool by_team = device.quirks.ptx != 0 && most == team_size * team_size;
  const std::int64_t by_memory =
      device.capabilities.local_memory_bytes / (3 * reduction.value_bytes) * (by_team ? team_size : 1);
  // A CPU's schedule has long loops.
  const std::int64_t least = device.quirks.loop_limit != 0 ? team_size : 1;
  return std::min({std::max(least, tuning(Device(device)).reduce.group_size), by_memory, most});
}

}  // namespace

ReductionPasses::ReductionPasses(const Reduction& reduction, std::string_view file, std::int64_t most,
                                 std::string_view preface)
    : Passes(reduction, file, largest_group(reduction, most),
             std::string(reduction.in_order ? "#define LOOM_IN_ORDER\n" : "").append(preface)),
      value_bytes_(reduction.value_bytes) {}

std::int64_t ReductionPasses::runs() const {
  return algorithm_.device.capabilities.compute_units * tuning(Device(algorithm_.device)).reduce.runs_per_unit;
}

View ReductionPasses::scratch(std::int64_t count) const {
  return allocate(Device(algorithm_.device), count * value_bytes_, Contents::uninitialized);
}

void reduce_all(const Reduction& reduction, const ElementRun& elements, const View& out, bool finish) {
  const auto& [at, first, count] = elements;
  DeviceState& device = reduction.device;
  const ReductionPasses passes(reduction, "reduce.cl", team_size * team_size);
  const std::int64_t size = passes.group_size();
  const std::int64_t tiles = ceil_div(count, tile_size);
  std::int64_t run = passes.serial() ? serial_run(device, tiles, 32, passes.runs()) : size / team_size;
  std::int64_t groups = std::max<std::int64_t>(1, ceil_div(tiles, run));
  View values = groups == 1 ? out : passes.scratch(groups);
  // For a small input, a second launch would take as long as the work.
  if (!passes.serial() && device.quirks.ptx != 0 && groups > 1 && groups <= team_size * few_values) {
    const View arrivals = arrival_counter(device);
    passes.launch("loom_reduce_at_once", groups * size,
                  {value_argument(at), value_argument(first), value_argument(count), array_argument(arrivals),
                   array_argument(values), array_argument(out), value_argument(static_cast<int>(finish))});
    return;
  }
  passes.launch("loom_reduce_tiles", groups * size,
                {value_argument(at), value_argument(first), value_argument(count), value_argument(run),
                 array_argument(values), value_argument(static_cast<int>(finish && groups == 1))});
  while (groups > 1) {
    const View in = values;
    const std::int64_t units = groups;
    run = passes.serial() ? serial_run(device, units, 4096, 1) : size * few_values;
    groups = ceil_div(units, run);
    values = groups == 1 ? out : passes.scratch(groups);
    passes.launch("loom_reduce_values", groups * size,
                  {array_argument(in), value_argument(units), value_argument(run), array_argument(values),
                   value_argument(static_cast<int>(finish && groups == 1))});
  }
}

Argument target_argument(const Target& target) {
  return array_argument(target.running != nullptr && !target.given ? target.running->carry : target.out);
}

void prepare_target(const Reduction& reduction, const Shape& shape, Target& target) {
  target.shape = result_shape(reduction, shape, target);
  prepare_output(reduction, target);
}

void run_reduction(const Reduction& reduction, const Shape& shape, Target& target) {
  prepare_target(reduction, shape, target);
  if (target.out.bytes == 0) return;
  if (target.running != nullptr) {
    reduce_resumed(reduction, shape.size(), target);
  } else if (target.lines == Target::Lines::segments) {
    reduce_segments(reduction, *target.segments, shape.size(), target.out);
  } else if (target.shape.size() == 1) {
    reduce_all(reduction, {0, 0, shape.size()}, target.out, true);
  } else {
    const Lines lines = lines_of(reduction.name, shape, Axis{target.axis});
    reduce_axis(reduction, lines.outer, lines.length, lines.inner, target.out);
  }
  if (target.host != nullptr) download(target.out, target.host, target.out.bytes);
}

void run_or_capture(const Reduction& reduction, const Shape& shape, Target& target,
                    FunctionRef<WholeReduction::Source()> source) {
  if (active_capture != nullptr && target.lines == Target::Lines::all && target.running == nullptr) {
    if (target.host != nullptr) {
      refuse_inside_capture(
          formatted("give the host the result of {}", reduction.name),
          "Pass into(array) or on_device, and read that in a lambda or after Graph::run(). To stop on "
          "a result, use Graph::run_until()");
    }
    prepare_target(reduction, shape, target);
    if (active_capture->add_reduction({source(), shape.size(), target.out})) return;
  }
  run_reduction(reduction, shape, target);
}

}  // namespace gridloom::detail
