#include "algorithm/transpose.hpp"

#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/matrix.hpp>

#include "algorithm/passes.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

/// transpose.cl's loom_batch.
struct Batch {
  std::int64_t first = 0;
  std::int64_t in_pitch = 0;
  std::int64_t out_pitch = 0;
  std::array<CopyLoop, max_rank - 2> loops{{{1, 0, 0}, {1, 0, 0}, {1, 0, 0}, {1, 0, 0}}};
};

struct Transposition {
  const View& in;
  const View& out;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t element_size;
  Batch batch{.in_pitch = columns, .out_pitch = rows};
  std::int64_t matrices = 1;

  [[nodiscard]] bool is_one_dense_matrix() const {
    return matrices == 1 && batch.in_pitch == columns && batch.out_pitch == rows;
  }
};

/// `group` is a power of two: how many work-items may share a tile.
Event launch_transpose(DeviceState& device, const Transposition& job, std::int64_t group) {
  const std::int64_t rows = job.rows;
  const std::int64_t columns = job.columns;
  const std::int64_t element_size = job.element_size;
  const Capabilities& limits = device.capabilities;
  const Word word(element_size | address_of(job.in) | address_of(job.out));
  const bool cpu = limits.kind == DeviceKind::cpu && device.quirks.loop_limit == 0;
  const bool batched = !job.is_one_dense_matrix();
  const auto fits = [&](std::int64_t side) {
    return side * (side + 1) * element_size <= std::min<std::int64_t>(20000, limits.local_memory_bytes);
  };
  const std::int64_t side = fits(64) && (!batched || std::min(rows, columns) > 32) ? 64 : 32;
  // A tile of a thin matrix would be mostly empty.
  const bool tiled =
      fits(side) && (cpu || (!device.lacks_local_memory && !batched && group >= side && std::min(rows, columns) >= 12));
  const std::string_view file = !tiled ? "transpose_direct" : cpu ? "transpose_blocked" : "transpose_staged";
  const bool splits_sectors = (rows * element_size | address_of(job.out)) % 32 != 0;
  const std::int64_t skew = tiled && !cpu && splits_sectors && word.bytes == element_size && word.bytes >= 4 &&
                                    (side + 8) * (side + 1) * element_size <= limits.local_memory_bytes
                                ? 32 / element_size
                                : 0;
  const auto recipe = [&] {
    require_struct_copies(device, element_size, word.bytes, "transpose");
    return Recipe{"transpose",
                  formatted("#include <algorithms/transpose.cl>\n#include <algorithms/{}.cl>\n", file),
                  {.defines = {{"LOOM_WORD", word.name},
                               {"LOOM_WORD_BYTES", static_cast<int>(word.bytes)},
                               {"LOOM_WORDS", element_size / word.bytes},
                               {"LOOM_SIDE", static_cast<int>(side)},
                               {"LOOM_SKEW", static_cast<int>(skew)},
                               {"LOOM_BATCHED", batched},
                               {"LOOM_GROUP", static_cast<int>(group)}},
                   .staging = Staging::cooperative}};
  };
  const auto program = library_program(
      device, formatted("{} {} {} {} {} {} {}", file, element_size, word.bytes, side, skew, batched, group), recipe);
  KernelState& kernel = program->kernel(device, "loom_transpose");
  // A kernel's own limit is known only once it is built.
  if (tiled && !cpu && kernel.limits.max_size < group)
    return launch_transpose(device, job, floor_power_of_two(kernel.limits.max_size));
  LoopPlan plan{};
  if (tiled) {
    plan.grid = checked_grid({.groups = job.matrices * ceil_div(rows + skew, side) * ceil_div(columns, side)}, limits,
                             kernel.limits);
  } else {
    plan = plan_launch(kernel, batched ? Space(job.matrices, std::max(rows, columns)) : Space(std::max(rows, columns)));
  }
  const bool overwrites = job.out.bytes == job.matrices * rows * columns * element_size;
  std::vector arguments{array_argument(job.in), overwrites ? output_argument(job.out) : array_argument(job.out),
                        value_argument(rows), value_argument(columns)};
  if (!tiled) arguments.insert(arguments.begin(), space_argument(plan.space));
  if (batched) arguments.push_back(value_argument(job.batch));
  return launch(kernel, plan.grid, arguments);
}

Event launch_transpose(const Transposition& job) {
  DeviceState& device = job.in.storage->device();
  const Capabilities& limits = device.capabilities;
  return launch_transpose(
      device, job, floor_power_of_two(std::min<std::int64_t>({256, limits.max_group_size, limits.max_group_shape[0]})));
}

}  // namespace

std::optional<Event> copy_by_transposing(const View& from, const View& to, const CopyPlan& plan) {
  // Smaller matrices leave most of a tile empty.
  constexpr std::int64_t least_elements = 144;
  const std::int64_t run = plan.run;
  const auto is_whole = [&](const CopyLoop& loop) { return loop.from % run == 0 && loop.to % run == 0; };
  const auto along_input =
      std::find_if(plan.loops.begin(), plan.loops.end() - 1, [&](const CopyLoop& loop) { return loop.from == run; });
  const CopyLoop& along_output = plan.loops.back();
  if (along_input == plan.loops.end() - 1 || along_output.to != run || along_output.from < 0 ||
      along_input->count * along_output.count < least_elements ||
      !std::all_of(plan.loops.begin(), plan.loops.end(), is_whole))
    return std::nullopt;
  Transposition job{from, to, along_output.count, along_input->count, run};
  job.batch = {plan.from / run, along_output.from / run, along_input->to / run};
  auto* next = job.batch.loops.data();
  for (auto loop = plan.loops.end() - 1; loop-- != plan.loops.begin();) {
    if (loop == along_input) continue;
    *next++ = {loop->count, loop->from / run, loop->to / run};
    job.matrices *= loop->count;
  }
  return launch_transpose(job);
}

Event transpose(const Strided& in, const Strided& out) {
  const std::int64_t rows = in.shape[0];
  const std::int64_t columns = in.shape[1];
  if (out.shape != Shape{columns, rows}) {
    throw ArgumentError(formatted("transpose: the input is {}, so the output must be {} x {}, not {}",
                                  to_string(in.shape), columns, rows, to_string(out.shape)));
  }
  device_for(std::array{array_argument(in.view), array_argument(out.view)}, "transpose");
  if (in.strides || out.strides) return copy(permuted(in, std::array{1, 0}), out);
  if (overlap(in.view, out.view)) throw ArgumentError("transpose: the output overlaps the input; use another array");
  if (rows <= 1 || columns <= 1) return copy(in.view, out.view);
  return launch_transpose({in.view, out.view, rows, columns, in.element_size});
}

}  // namespace gridloom::detail
