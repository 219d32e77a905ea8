/// \file
/// The passes of reduce_lines.cl: along an axis, and over segments.
#include <algorithm>

#include "algorithm/reduction.hpp"
#include "algorithm/segment_plan.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t line_group_size = 256;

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

/// `length` is that of the rows, or for a list that of its longest piece.
void reduce_pieces(const Reduction& reduction, const ReductionPasses& passes, const SegmentPlan::List& list,
                   std::int64_t length, const View& out, bool finish) {
  const std::int64_t share = passes.serial() ? serial_share(passes, list.count)
                             : length > 128  ? team_size
                                             : items_for(reduction, length);
  passes.launch("loom_reduce_pieces", passes.serial() ? ceil_div(list.count, share) : list.count * share,
                {array_argument(list.pieces), value_argument(list.count), value_argument(length),
                 value_argument(piece_size(passes)), value_argument(share), array_argument(out),
                 value_argument(static_cast<int>(finish))});
}

/// Runs one pass of joins, and returns the values that need another. If `out` is empty, none is finished, and all are
/// returned.
View join_pieces(const ReductionPasses& passes, const View& values, const SegmentPlan::List& list, std::int64_t length,
                 std::int64_t inner, const View& out) {
  View next = passes.scratch(length <= join_radix && out.bytes != 0 ? 0 : list.count);
  passes.launch(
      "loom_join_pieces", list.count,
      {array_argument(values), array_argument(list.pieces), value_argument(list.count), value_argument(length),
       value_argument(inner), value_argument(join_radix), array_argument(next), array_argument(out)});
  return next;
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
    values = join_pieces(passes, values, {.count = outer * ceil_div(pieces, join_radix) * inner}, pieces, inner,
                         finish ? out : View{});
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
  reduce_pieces(reduction, passes, {.count = outer * pieces}, length, values, pieces == 1);
  if (pieces > 1) join_along_axis(reduction, values, outer, pieces, 1, out);
}

void reduce_segments(const Reduction& reduction, SegmentPlan& segments, const View& out) {
  const ReductionPasses passes(reduction, "reduce_lines.cl", line_group_size);
  const std::int64_t size = piece_size(passes);
  // A CPU takes short segments in memory order. Long ones get a separate launch, so that they spread over the cores.
  const Cutting cutting{size,
                        passes.serial() ? std::vector{tile_size, size} : std::vector<std::int64_t>{16, 64, 128, size}};
  const SegmentPlan::Lists& lists = segments.lists(Device(reduction.device), cutting);
  for (std::size_t kind = 0; kind < lists.whole.size(); ++kind)
    reduce_pieces(reduction, passes, lists.whole[kind], cutting.classes[kind], out, true);
  View values = passes.scratch(lists.parts.count);
  reduce_pieces(reduction, passes, lists.parts, size, values, false);
  for (const SegmentPlan::List& joins : lists.joins) values = join_pieces(passes, values, joins, INT64_MAX, 1, out);
}

}  // namespace gridloom::detail
