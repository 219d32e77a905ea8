/// \file
/// The passes of merge_sort.cl: sort each tile, and then merge neighbouring runs until each line is one.
#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/search.hpp>

#include "algorithm/reduction.hpp"
#include "algorithm/segment_plan.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "emit/declarations.hpp"
#include "launch/closure.hpp"
#include "record/rules.hpp"

namespace gridloom::detail {
namespace {

/// As LOOM_LINES in merge_sort.cl.
enum class LineKind : std::uint8_t { one, rows, segments };

/// As loom_tiling there.
struct Tiling {
  std::int64_t count;
  std::int64_t length;  ///< Of a row.
  std::int64_t size;
  std::int64_t tiles;
};

/// What loom_sort_tiles takes: a tiling, the segments' sizes, and seven arrays with their offsets.
constexpr std::int64_t merge_parameter_bytes = sizeof(Tiling) + sizeof(SegmentSizes) + std::int64_t{7} * 16;

/// The size of a loom_split.
constexpr std::int64_t split_bytes = 40;

/// An array of keys and one of values.
using Buffers = std::array<View, 2>;

class MergePasses {
 public:
  /// `data` is what the comparison must not read.
  MergePasses(Recording& ordering, const KeysAndValues& data, const Lines& lines, const DeviceSegments& segments = {})
      : closure_(checked(ordering, data), {.space = 1,
                                           .others = std::array{array_argument(data.keys), array_argument(data.values)},
                                           .algorithm_bytes = merge_parameter_bytes}),
        key_size_(to_index(data.key_layout.size)),
        arguments_(closure_.arguments_after(space_)),
        recipe_([this, &data] { return recipe_for(data); }),
        algorithm_{ordering.what(), closure_.device(), closure_.key(), recipe_, arguments_} {
    DeviceState& device = closure_.device();
    const Word word(data.value_size | address_of(data.values));
    require_struct_copies(device, data.value_size, word.bytes, ordering.what());
    const std::int64_t count = data.keys.bytes / key_size_;
    // Each work-item has its keys in local memory, with up to two shorts for each, and two ints. It has an odd number,
    // so that neighbours use different banks.
    const SortTuning tuned = tuning(Device(device)).sort;
    const std::int64_t room = std::min(tuned.bytes_per_item, tile_memory(device) / tuned.group_size - 8);
    const std::int64_t held =
        (std::clamp<std::int64_t>(room / (std::max<std::int64_t>(key_size_, 4) + 4), 1, 32) - 1) | 1;
    const std::int64_t by_memory =
        (device.capabilities.local_memory_bytes - 256 - (held + 1) * (key_size_ + 2)) / (held * (key_size_ + 4) + 8);
    const auto most = std::min<std::int64_t>({tuned.group_size, by_memory, 1024});
    const LineKind kind = lines.segments != nullptr ? LineKind::segments
                          : lines.outer > 1         ? LineKind::rows
                                                    : LineKind::one;
    passes_.emplace(
        algorithm_, "merge_sort.cl", most,
        formatted("#define LOOM_HELD {}\n#define LOOM_LINES {}\n#define LOOM_WORD {}\n#define LOOM_WORDS {}\n", held,
                  static_cast<int>(kind), word.name, data.value_size / word.bytes));
    // A tile's sort has a pass for each bit of its size, all of which count against a driver's limit.
    const std::int64_t size = !passes_->serial()              ? passes_->group_size() * held
                              : device.quirks.loop_limit != 0 ? 256
                                                              : elements_in_run(device, count, 4) / 2;
    tiling_ = {count, lines.length, size,
               lines.length > size ? lines.outer * ceil_div(lines.length, size)
                                   : ceil_div(lines.outer, size / std::max<std::int64_t>(1, lines.length))};
    if (lines.segments == nullptr) return;
    segments_ = segments;
    const SegmentTable table = lines.segments->sort_tiles(segments, size);
    tiling_.tiles = table.slots;
    tile_table_ = table.entries;
  }

  [[nodiscard]] std::int64_t tile_size() const { return tiling_.size; }
  [[nodiscard]] bool serial() const { return passes_->serial(); }
  [[nodiscard]] View new_like(const View& view) const {
    return allocate(Device(closure_.device()), view.bytes, Contents::uninitialized);
  }

  /// It leaves `from` in any order.
  Event sort_tiles(const Buffers& from, const Buffers& to, bool merges_follow) {
    if (merges_follow)
      splits_ = allocate(Device(closure_.device()), tiling_.tiles * split_bytes, Contents::uninitialized);
    return launch("loom_sort_tiles", tiling_.tiles * passes_->group_size(), array_argument(segments_.offsets),
                  value_argument(segments_.sizes), array_argument(from[0]), array_argument(from[1]),
                  array_argument(to[0]), array_argument(to[1]), array_argument(splits_));
  }

  /// Merges the first `width` elements of every `span` with the rest. Those are read from `second`, `shift` places
  /// before.
  Event merge(const Buffers& from, const View& second, std::int64_t shift, std::int64_t width, std::int64_t span,
              const Buffers& to) {
    const Device device(closure_.device());
    if (!splits_.storage) splits_ = allocate(device, tiling_.tiles * split_bytes, Contents::zeroed);
    const std::array runs{width, span, shift};
    constexpr std::int64_t spread = 8;  // LOOM_SPREAD
    launch("loom_split_runs", tiling_.tiles * (serial() ? 1 : spread), value_argument(runs), array_argument(from[0]),
           array_argument(second), array_argument(splits_));
    return launch("loom_merge_runs", tiling_.tiles * passes_->group_size(), value_argument(runs),
                  array_argument(from[0]), array_argument(second), array_argument(splits_), array_argument(from[1]),
                  array_argument(to[0]), array_argument(to[1]));
  }

  void check_indices() const { closure_.check_indices(); }

 private:
  static Recording& checked(Recording& ordering, const KeysAndValues& data) {
    refuse_stores(ordering, 0, "the comparison");
    if (to_index(data.key_layout.size) > max_value_bytes) {
      ordering.fail(
          formatted("its keys have {} bytes, and the limit is {}; sort indices, with a comparison that reads "
                    "the keys",
                    data.key_layout.size, max_value_bytes));
    }
    for (std::size_t number = 0; number < ordering.arrays.size(); ++number) {
      if (ordering.overlaps(number, data.keys) || ordering.overlaps(number, data.values))
        ordering.fail("the comparison must not read what is being sorted, which changes as it runs; read a clone()");
    }
    return ordering;
  }

  [[nodiscard]] Recipe recipe_for(const KeysAndValues& data) const {
    return closure_.recipe([&](const ir::Emitter& code) {
      return formatted("{}typedef {} loom_key;\n{}", code.context(), stored_type(data.key_layout),
                       code.function(0, "loom_goes_before", ", loom_key a, loom_key b"));
    });
  }

  Event launch(std::string_view kernel, std::int64_t items, const std::same_as<Argument> auto&... more) const {
    return passes_->launch(kernel, items, {value_argument(tiling_), array_argument(tile_table_), more...});
  }

  Closure closure_;
  std::int64_t key_size_;
  DeviceSpace space_;
  std::vector<Argument> arguments_;
  std::function<Recipe()> recipe_;
  Algorithm algorithm_;
  std::optional<Passes> passes_;
  Tiling tiling_{};
  View tile_table_;
  DeviceSegments segments_;
  View splits_;
};

}  // namespace

Event merge_sort(Recording& ordering, const KeysAndValues& data, const Lines& lines) {
  if (data.keys.bytes == 0) return {};
  const DeviceSegments segments =
      lines.segments != nullptr ? lines.segments->on(device_of(data.keys).state(), lines.length) : DeviceSegments();
  const std::int64_t longest = lines.segments != nullptr ? segments.longest : lines.length;
  if (longest < 2) return {};
  MergePasses passes(ordering, data, lines, segments);
  const int merges = static_cast<int>(std::bit_width(to_size(ceil_div(longest, passes.tile_size()) - 1)));
  // Each pass changes sides, and the last must end on the caller's.
  const bool starts_in_place = merges % 2 == 0 && data.value_size == 0 && !passes.serial();
  Buffers from{data.keys, data.values};
  Buffers to;
  if (merges != 0 || !starts_in_place) to = {passes.new_like(data.keys), passes.new_like(data.values)};
  if (merges % 2 == 0) {
    if (!starts_in_place) {
      copy(from[0], to[0]);
      copy(from[1], to[1]);
    }
    std::swap(from, to);
  }
  Event last = passes.sort_tiles(starts_in_place ? to : from, to, merges != 0);
  for (std::int64_t width = passes.tile_size(); width < longest; width *= 2) {
    std::swap(from, to);
    last = passes.merge(from, from[0], 0, width, 2 * width, to);
  }
  passes.check_indices();
  return last;
}

Event merge_sorted(Recording& ordering, const Layout& layout, const View& first, const View& second, const View& out) {
  common_device(std::array{Use{&first, false}, Use{&second, false}}, ordering.where());
  if (out.bytes == 0) return {};
  const auto size = to_index(layout.size);
  const KeysAndValues data{out, layout};
  MergePasses passes(ordering, data, {.length = out.bytes / size});
  Event done = passes.merge({first}, second, first.bytes / size, first.bytes / size, out.bytes / size, {out});
  passes.check_indices();
  return done;
}

}  // namespace gridloom::detail
