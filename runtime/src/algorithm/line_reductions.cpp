/// \file
/// The passes of reduce_lines.cl and reduce_segments.cl.
#include <algorithm>

#include "algorithm/reduction.hpp"
#include "algorithm/segment_plan.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "ir/accesses.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t line_group_size = 256;

/// How many values one work-item joins in each later pass.
constexpr std::int64_t join_radix = 64;

/// How many work-items, with 16 lanes each, hold a line of this length.
std::int64_t items_for(const Reduction& reduction, std::int64_t length) {
  const std::int64_t lanes = std::min<std::int64_t>(128, reduction.in_order ? ceil_div(length, 8) : length);
  return ceil_power_of_two(ceil_div(lanes, 16));
}

/// The most elements that one work-item of a CPU takes in one piece.
std::int64_t piece_size(const ReductionPasses& passes) { return passes.serial() ? 128 * tile_size : tile_size; }

/// How many pieces, or tiles of a strip of columns, each work-item of a CPU takes.
std::int64_t serial_share(const ReductionPasses& passes, std::int64_t units) {
  return std::max<std::int64_t>(1, ceil_div(units, 8 * passes.runs()));
}

/// `length` is that of the rows.
void reduce_pieces(const Reduction& reduction, const ReductionPasses& passes, std::int64_t pieces, std::int64_t length,
                   const View& out, bool finish) {
  const std::int64_t share = passes.serial() ? serial_share(passes, pieces)
                             : length > 128  ? team_size
                                             : items_for(reduction, length);
  passes.launch("loom_reduce_pieces", passes.serial() ? ceil_div(pieces, share) : pieces * share,
                {value_argument(pieces), value_argument(length), value_argument(piece_size(passes)),
                 value_argument(share), array_argument(out), value_argument(static_cast<int>(finish))});
}

/// Whether it may store or print, so that its map must run only once for each point.
bool has_effects(const ir::Module& module) {
  bool writes = false;
  ir::for_each_access(module, [&](const ir::ArrayAccess& access) { writes = writes || access.writes(); });
  return writes || module.has(Op::print) || module.has(Op::call);
}

/// The longest segment that reduce_short_segments.cl takes, or 0 if that would not pay. Its windows overlap, so it
/// may load an element twice.
std::int64_t longest_alone(const Reduction& reduction, const SegmentSizes& sizes) {
  constexpr std::int64_t longest_mean = 32;
  const bool pays = !reduction.in_order && reduction.device.quirks.loop_limit == 0 && reduction.element_bytes <= 8 &&
                    reduction.value_bytes <= 16 && sizes.end <= longest_mean * sizes.count &&
                    tuning(Device(reduction.device)).reduce.group_size >= team_size;
  return pays && !(reduction.lambdas != nullptr && has_effects(*reduction.lambdas)) ? 64 : 0;
}

/// Takes all the segments of one piece, of which most have at most `alone` elements.
void reduce_short_segments(const Reduction& reduction, const ReductionPasses& passes, const DeviceSegments& segments,
                           std::int64_t alone, const View& out) {
  const std::int64_t batches = ceil_div(segments.sizes.count, passes.group_size());
  const View has_rest = allocate(Device(reduction.device), batches, Contents::uninitialized);
  const auto launch = [&](std::string_view kernel, std::int64_t groups, const auto&... more) {
    passes.launch(kernel, groups * passes.group_size(),
                  {array_argument(segments.offsets), value_argument(segments.sizes), array_argument(out),
                   array_argument(has_rest), more...});
  };
  launch("loom_reduce_short", batches);
  const std::int64_t run =
      std::min<std::int64_t>(ceil_div(batches, 16 * reduction.device.capabilities.compute_units), 64);
  if (segments.longest > alone) launch("loom_reduce_rest", ceil_div(batches, run), value_argument(run));
}

/// How many consecutive segments a GPU's work-group takes: a few tiles' worth, but few enough to fill the device.
std::int64_t segments_in_group(const DeviceState& device, const SegmentSizes& sizes, std::int64_t group_size) {
  const std::int64_t by_length = 32 * tile_size / std::max<std::int64_t>(1, sizes.end / sizes.count);
  const std::int64_t by_count = sizes.count / (4 * device.capabilities.compute_units);
  return floor_power_of_two(std::clamp(std::min(by_length, by_count), group_size / team_size, group_size));
}

/// How many columns a CPU's work-item takes at once: a few pages of each row, but few enough that their accumulators
/// fit in the cache.
std::int64_t strip_width(const Reduction& reduction) {
  return std::clamp<std::int64_t>(16384 / ceil_power_of_two(reduction.value_bytes), 128, 2048);
}

ReductionPasses axis_passes(const Reduction& reduction, std::int64_t inner) {
  return {reduction, "reduce_lines.cl", line_group_size,
          inner > 1 ? formatted("#define LOOM_COLUMNS {}\n", strip_width(reduction)) : ""};
}

}  // namespace

void join_along_axis(const Reduction& reduction, View values, std::int64_t outer, std::int64_t pieces,
                     std::int64_t inner, const View& out, bool finish) {
  const ReductionPasses passes = axis_passes(reduction, inner);
  for (; pieces > 1; pieces = ceil_div(pieces, join_radix)) {
    const std::int64_t joins = outer * ceil_div(pieces, join_radix) * inner;
    const bool is_last = pieces <= join_radix;
    const View next = is_last ? out : passes.scratch(joins);
    passes.launch(
        "loom_join_pieces", joins,
        {array_argument(values), value_argument(joins), value_argument(pieces), value_argument(inner),
         value_argument(join_radix), array_argument(next), value_argument(static_cast<int>(is_last && finish))});
    values = next;
  }
  if (!finish) copy(values, out);
}

void reduce_columns(const Reduction& reduction, std::int64_t outer, const ElementRun& rows, std::int64_t inner,
                    const View& out, bool finish) {
  const ReductionPasses passes = axis_passes(reduction, inner);
  const std::int64_t pieces = std::max<std::int64_t>(1, ceil_div(rows.count, tile_size));
  const View values = pieces == 1 ? out : passes.scratch(outer * pieces * inner);
  const std::int64_t units = outer * pieces * (passes.serial() ? ceil_div(inner, strip_width(reduction)) : inner);
  const std::int64_t share = passes.serial() ? serial_share(passes, units) : items_for(reduction, rows.count);
  passes.launch("loom_reduce_columns", passes.serial() ? ceil_div(units, share) : units * share,
                {value_argument(units), value_argument(rows.at * inner), value_argument(rows.first),
                 value_argument(rows.count), value_argument(inner), value_argument(share), array_argument(values),
                 value_argument(static_cast<int>(finish && pieces == 1))});
  if (pieces > 1) join_along_axis(reduction, values, outer, pieces, inner, out, finish);
}

void reduce_axis(const Reduction& reduction, std::int64_t outer, std::int64_t length, std::int64_t inner,
                 const View& out) {
  if (inner > 1) return reduce_columns(reduction, outer, {0, 0, length}, inner, out, true);
  const ReductionPasses passes = axis_passes(reduction, 1);
  const std::int64_t pieces = std::max<std::int64_t>(1, ceil_div(length, piece_size(passes)));
  const View values = pieces == 1 ? out : passes.scratch(outer * pieces);
  reduce_pieces(reduction, passes, outer * pieces, length, values, pieces == 1);
  if (pieces > 1) join_along_axis(reduction, values, outer, pieces, 1, out);
}

void reduce_segments(const Reduction& reduction, SegmentPlan& plan, std::int64_t elements, const View& out) {
  const DeviceSegments segments = plan.on(reduction.device, elements);
  const SegmentSizes& sizes = segments.sizes;
  const std::int64_t alone = longest_alone(reduction, sizes);
  const ReductionPasses passes(reduction, "reduce_segments.cl", line_group_size,
                               formatted("#define LOOM_ALONE {}\n", alone));
  const std::int64_t size = piece_size(passes);
  if (alone != 0 && !passes.serial()) {
    reduce_short_segments(reduction, passes, segments, alone, out);
  } else {
    const std::int64_t all = passes.serial() ? sizes.end + 8 * sizes.count : sizes.count;
    const std::int64_t each = passes.serial() ? std::max(serial_share(passes, all), 8 * tile_size)
                                              : segments_in_group(reduction.device, sizes, passes.group_size());
    passes.launch("loom_reduce_whole", ceil_div(all, each) * passes.group_size(),
                  {array_argument(segments.offsets), value_argument(sizes), value_argument(size), value_argument(each),
                   array_argument(out)});
  }
  if (segments.longest <= size) return;
  const SegmentTable table = plan.pieces(segments, size);
  const View values = passes.scratch(table.slots);
  const auto launch = [&](std::string_view kernel, std::int64_t items, const auto&... more) {
    passes.launch(kernel, items,
                  {array_argument(table.entries), value_argument(table.slots), value_argument(size),
                   array_argument(values), more...});
  };
  launch("loom_reduce_pieces", table.slots * (passes.serial() ? 1 : team_size));
  for (std::int64_t stride = 1; stride * size < segments.longest; stride *= join_radix)
    launch("loom_join_pieces", table.slots, value_argument(stride), value_argument(join_radix), array_argument(out));
}

}  // namespace gridloom::detail
