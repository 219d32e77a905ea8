#include "algorithm/scan_lines.hpp"

#include <algorithm>

#include "algorithm/segment_plan.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

/// As loom_lines in scan_lines.cl.
struct Pieces {
  std::int64_t length;
  std::int64_t inner;
  std::int64_t run;
  std::int64_t count;
  std::int64_t each;
};

}  // namespace

Event scan_lines(const Algorithm& algorithm, const std::string& preface, const Lines& lines, std::int64_t value_bytes) {
  DeviceState& device = algorithm.device;
  const bool has_segments = lines.segments != nullptr;
  const DeviceSegments segments = has_segments ? lines.segments->on(device, lines.length) : DeviceSegments();
  const std::int64_t longest = has_segments ? segments.longest : lines.length;
  if (longest == 0) return {};
  const ScanTuning tuned = tuning(Device(device)).scan;
  const Passes passes(
      algorithm, "scan_lines.cl", tuned.group_size,
      formatted("{}#define LOOM_SEGMENTS {:d}\n#define LOOM_ROWS {:d}\n", preface, has_segments, lines.inner == 1));
  // Short pieces fill a GPU, and keep the rows that neighbouring columns share in a CPU's cache.
  constexpr std::int64_t short_run = 64;  // LOOM_RUN_LEVELS in scan_run.cl depends on it.
  const std::int64_t share = elements_in_run(device, lines.outer * lines.length * lines.inner, tuned.runs_per_unit);
  const std::int64_t run = passes.serial() && lines.inner == 1 ? share : short_run;
  Pieces pieces{lines.length, lines.inner, run, lines.outer * lines.inner * ceil_div(lines.length, run), 1};
  if (has_segments) pieces = {0, 1, run, segments.sizes.end / run + segments.sizes.count, 1};
  // Segments differ in length, so a CPU's threads share their elements, and not their pieces.
  if (passes.serial() && device.quirks.loop_limit == 0) {
    pieces.each = has_segments ? 0 : ceil_div(pieces.count, device.capabilities.compute_units * tuned.runs_per_unit);
  }
  const std::int64_t items = pieces.each != 0 ? ceil_div(pieces.count, pieces.each) : lines.length / run + 1;

  const std::int64_t most_totals = ceil_div(longest, run) - 1;
  const View totals =
      allocate(Device(device), most_totals != 0 ? pieces.count * value_bytes : 0, Contents::uninitialized);
  const auto launch = [&](std::string_view kernel, const auto&... more) {
    return passes.launch(kernel, items,
                         {value_argument(pieces), array_argument(segments.offsets), value_argument(segments.sizes),
                          array_argument(totals), more...});
  };
  if (most_totals != 0) launch("loom_totals");
  for (std::int64_t stride = 1; most_totals / stride > 1; stride *= team_size)
    launch("loom_sweep_totals", value_argument(stride));
  return launch("loom_scan");
}

}  // namespace gridloom::detail
