#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/matrix.hpp>

#include "algorithm/passes.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

/// `group` is a power of two: how many work-items may share a tile.
Event launch_transpose(DeviceState& device, const Matrix& in, const Matrix& out, std::int64_t element_size,
                       std::int64_t group) {
  const std::int64_t rows = in.shape[0];
  const std::int64_t columns = in.shape[1];
  const Capabilities& limits = device.capabilities;
  const Word word(element_size | address_of(in.view) | address_of(out.view));
  const bool cpu = limits.kind == DeviceKind::cpu && device.quirks.loop_limit == 0;
  const auto fits = [&](std::int64_t side) {
    return side * (side + 1) * element_size <= std::min<std::int64_t>(20000, limits.local_memory_bytes);
  };
  const std::int64_t side = fits(64) ? 64 : 32;
  // A tile of a thin matrix would be mostly empty.
  const bool tiled = fits(side) && (cpu || (group >= side && std::min(rows, columns) >= 12));
  const std::string_view file = !tiled ? "transpose_direct" : cpu ? "transpose_blocked" : "transpose_staged";
  const bool splits_sectors = (rows * element_size | address_of(out.view)) % 32 != 0;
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
                               {"LOOM_GROUP", static_cast<int>(group)}},
                   .staging = Staging::cooperative}};
  };
  const auto program =
      library_program(device, formatted("{} {} {} {} {}", file, element_size, word.bytes, skew, group), recipe);
  KernelState& kernel = program->kernel(device, "loom_transpose");
  // A kernel's own limit is known only once it is built.
  if (tiled && !cpu && kernel.limits.max_size < group)
    return launch_transpose(device, in, out, element_size, floor_power_of_two(kernel.limits.max_size));
  LoopPlan plan{};
  if (tiled) {
    plan.grid = checked_grid({.groups = ceil_div(rows + skew, side) * ceil_div(columns, side)}, limits, kernel.limits);
  } else {
    plan = plan_launch(kernel, std::max(rows, columns));
  }
  return launch(kernel, plan.grid,
                std::array{space_argument(plan.space), array_argument(in.view), output_argument(out.view),
                           value_argument(rows), value_argument(columns)});
}

}  // namespace

Event transpose(const Matrix& in, const Matrix& out, std::int64_t element_size) {
  const std::int64_t rows = in.shape[0];
  const std::int64_t columns = in.shape[1];
  if (out.shape != Shape{columns, rows}) {
    throw ArgumentError(formatted("transpose: the input is {}, so the output must be {} x {}, not {}",
                                  to_string(in.shape), columns, rows, to_string(out.shape)));
  }
  if (overlap(in.view, out.view)) throw ArgumentError("transpose: the output overlaps the input; use another array");
  DeviceState& device = device_for(std::array{array_argument(in.view), output_argument(out.view)}, "transpose");
  if (rows <= 1 || columns <= 1) return copy(in.view, out.view);
  const Capabilities& limits = device.capabilities;
  return launch_transpose(
      device, in, out, element_size,
      floor_power_of_two(std::min<std::int64_t>({256, limits.max_group_size, limits.max_group_shape[0]})));
}

}  // namespace gridloom::detail
