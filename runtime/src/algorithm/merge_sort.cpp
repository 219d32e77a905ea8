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
#include "plan/merge_plan.hpp"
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

/// What loom_merge_runs takes: a tiling, the runs, and seven arrays with their offsets.
constexpr std::int64_t merge_parameter_bytes = sizeof(Tiling) + 24 + 112;

/// An array of keys and one of values.
using Buffers = std::array<View, 2>;

class MergePasses {
 public:
  /// `data` is what the comparison must not read.
  MergePasses(Recording& ordering, const KeysAndValues& data, const Lines& lines)
      : closure_(checked(ordering, data), {.space = 1,
                                           .others = std::array{array_argument(data.keys), array_argument(data.values)},
                                           .algorithm_bytes = merge_parameter_bytes}),
        key_size_(to_index(data.key_layout.size)),
        held_(key_size_ <= 8    ? 7
              : key_size_ <= 32 ? 3
                                : 1),
        arguments_(closure_.arguments_after(space_)),
        recipe_([this, &data] { return recipe_for(data); }),
        algorithm_{ordering.what(), closure_.device(), closure_.key(), recipe_, arguments_} {
    DeviceState& device = closure_.device();
    const Word word(data.value_size | address_of(data.values));
    require_struct_copies(device, data.value_size, word.bytes, ordering.what());
    const std::int64_t count = data.keys.bytes / key_size_;
    // Each work-item has its keys in local memory, with two shorts for each, and two ints.
    const std::int64_t by_memory = (device.capabilities.local_memory_bytes - 256) / (held_ * (key_size_ + 4) + 8);
    const auto most = std::min<std::int64_t>({tuning(Device(device)).sort.group_size, by_memory, 1024});
    const LineKind kind = lines.segments != nullptr ? LineKind::segments
                          : lines.outer > 1         ? LineKind::rows
                                                    : LineKind::one;
    passes_.emplace(
        algorithm_, "merge_sort.cl", most,
        formatted("#define LOOM_HELD {}\n#define LOOM_LINES {}\n#define LOOM_WORD {}\n#define LOOM_WORDS {}\n", held_,
                  static_cast<int>(kind), word.name, data.value_size / word.bytes));
    // A tile's sort has a pass for each bit of its size, all of which count against a driver's limit.
    const std::int64_t size = !passes_->serial()              ? passes_->group_size() * held_
                              : device.quirks.loop_limit != 0 ? 256
                                                              : elements_in_run(device, count, 4) / 2;
    tiling_ = {count, lines.length, size,
               lines.length > size ? lines.outer * ceil_div(lines.length, size)
                                   : ceil_div(lines.outer, size / std::max<std::int64_t>(1, lines.length))};
    if (lines.segments == nullptr) return;
    const std::vector<SortTile> tiles = plan_sort_tiles(lines.segments->offsets(), size);
    tiling_.tiles = std::ssize(tiles);
    tile_table_ = allocate_copy(Device(device), tiles.data(), std::ssize(std::as_bytes(std::span(tiles))));
    offsets_ = lines.segments->offsets_on(Device(device));
  }

  [[nodiscard]] std::int64_t tile_size() const { return tiling_.size; }
  [[nodiscard]] View new_like(const View& view) const {
    return allocate(Device(closure_.device()), view.bytes, Contents::uninitialized);
  }

  /// It leaves `from` in any order.
  Event sort_tiles(const Buffers& from, const Buffers& to) const {
    return launch("loom_sort_tiles", tiling_.tiles * passes_->group_size(), array_argument(offsets_),
                  array_argument(from[0]), array_argument(from[1]), array_argument(to[0]), array_argument(to[1]));
  }

  /// Merges the first `width` elements of every `span` with the rest. Those are read from `second`, `shift` places
  /// before.
  Event merge(const Buffers& from, const View& second, std::int64_t shift, std::int64_t width, std::int64_t span,
              const Buffers& to) {
    const Device device(closure_.device());
    if (!splits_.storage) splits_ = allocate(device, tiling_.tiles * 3 * 8, Contents::zeroed);
    const std::array runs{width, span, shift};
    launch("loom_split_runs", tiling_.tiles, value_argument(runs), array_argument(from[0]), array_argument(second),
           array_argument(splits_));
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
  std::int64_t held_;  ///< By a GPU's work-item. It is odd, so that neighbours use different banks of local memory.
  DeviceSpace space_;
  std::vector<Argument> arguments_;
  std::function<Recipe()> recipe_;
  Algorithm algorithm_;
  std::optional<Passes> passes_;
  Tiling tiling_{};
  View tile_table_;
  View offsets_;
  View splits_;
};

}  // namespace

Event merge_sort(Recording& ordering, const KeysAndValues& data, const Lines& lines) {
  const std::int64_t longest = lines.segments != nullptr ? lines.segments->longest() : lines.length;
  if (longest < 2 || data.keys.bytes == 0) return {};
  MergePasses passes(ordering, data, lines);
  const int merges = static_cast<int>(std::bit_width(to_size(ceil_div(longest, passes.tile_size()) - 1)));
  Buffers from{data.keys, data.values};
  Buffers to{passes.new_like(data.keys), passes.new_like(data.values)};
  // Each pass changes sides, and the last must end on the caller's.
  if (merges % 2 == 0) {
    copy(from[0], to[0]);
    copy(from[1], to[1]);
    std::swap(from, to);
  }
  Event last = passes.sort_tiles(from, to);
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
