/// \file
/// The passes of scans, selections and reductions by key, which share scan_tree.cl.
#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/scan.hpp>
#include <gridloom/select.hpp>

#include "algorithm/reduction.hpp"
#include "algorithm/scan_lines.hpp"
#include "algorithm/signals.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "emit/declarations.hpp"
#include "ir/accesses.hpp"
#include "launch/closure.hpp"
#include "queue/capturing.hpp"
#include "record/rules.hpp"

namespace gridloom::detail {
namespace {

/// What sizes a tile.
struct TileNeeds {
  std::int64_t value_bytes;
  std::int64_t held;        ///< Elements for each work-item.
  std::int64_t item_bytes;  ///< Of local memory.
  bool may_look_back;
};

/// A closure's kernels from scan.cl, select.cl or runs.cl, and what they keep of each tile.
class ScanPasses {
 public:
  ScanPasses(const Closure& closure, const Recording& recording, std::int64_t count, std::string_view file,
             const std::string& preface, const TileNeeds& needs, FunctionRef<std::string(const ir::Emitter&)> functions)
      : needs_(needs),
        tuned_(tuning(Device(closure.device())).scan),
        space_(to_device_space(count)),
        arguments_(closure.arguments_after(space_)),
        recipe_([&closure, functions] { return closure.recipe(functions); }),
        algorithm_{recording.what(), closure.device(), closure.key(), recipe_, arguments_},
        single_(is_single_pass()),
        passes_(algorithm_, file, largest_group(single_),
                formatted("{}#define LOOM_HELD {}\n#define LOOM_SINGLE_PASS ({:d} && (LOOM_GROUP > 1) == {:d})\n",
                          preface, needs.held, single_, tuned_.group_size >= team_size)),
        run_(passes_.serial() ? serial_run(count) : passes_.group_size() * needs.held),
        tiles_(ceil_div(count, run_)) {}

  /// A driver that refuses the wanted groups gets several passes.
  [[nodiscard]] bool single() const { return single_ && passes_.serial() == (tuned_.group_size < team_size); }

  /// For several passes, all but the last, over at least the tiles that precede another.
  void prepare(bool all_tiles) {
    const Device device(algorithm_.device);
    if (single()) {
      if (tiles_ == 1) return;
      state_ = new_signals(algorithm_.device, (tiles_ + tiles_ / 16) * ceil_div(needs_.value_bytes, 4));
      if (passes_.serial()) tickets_ = arrival_counter(algorithm_.device);
      return;
    }
    const std::int64_t tiles = all_tiles ? tiles_ : tiles_ - 1;
    if (tiles == 0) return;
    state_.cells = allocate(device, tiles * needs_.value_bytes, Contents::uninitialized);
    launch("loom_totals", tiles);
    for (std::int64_t stride = 1; tiles / stride > 1; stride *= team_size) {
      passes_.launch("loom_sweep_totals", ceil_div(tiles / stride, team_size),
                     {array_argument(state_.cells), value_argument(tiles), value_argument(stride)});
    }
  }

  Event scan() const { return launch("loom_scan", tiles_); }
  void count_all(const View& counted) const {
    passes_.launch("loom_count_all", 1,
                   {array_argument(state_.cells), value_argument(tiles_), array_argument(counted)});
  }
  Event select(const View& out, const View& counted, std::int64_t all_kept) const {
    return launch("loom_select", tiles_, array_argument(out), array_argument(counted), value_argument(all_kept));
  }

 private:
  Event launch(std::string_view kernel, std::int64_t tiles, const std::same_as<Argument> auto&... more) const {
    const Capabilities& has = algorithm_.device.capabilities;
    const std::int64_t groups = tickets_.storage ? with_spare_item(std::min(tiles, has.compute_units), has) : tiles;
    return passes_.launch(kernel, groups * passes_.group_size(),
                          {value_argument(run_), array_argument(state_.cells), value_argument(state_.tag),
                           array_argument(tickets_), more...});
  }

  /// Nothing but experience says that a group makes progress while another waits.
  [[nodiscard]] bool is_single_pass() const {
    const Quirks& quirks = algorithm_.device.quirks;
    if (!needs_.may_look_back || tuned_.passes != 1 || needs_.value_bytes > 32) return false;
    return tuned_.group_size < team_size ? quirks.groups_are_threads
                                         : quirks.earlier_groups_progress && largest_group(true) >= team_size;
  }

  [[nodiscard]] std::int64_t serial_run(std::int64_t count) const {
    constexpr std::int64_t in_cache = 1 << 15;
    const std::int64_t share = elements_in_run(algorithm_.device, count, tuned_.runs_per_unit);
    return single() ? std::min(share, in_cache) : share;
  }

  [[nodiscard]] std::int64_t largest_group(bool single) const {
    const DeviceState& device = algorithm_.device;
    const auto fitting = [&](std::int64_t bytes) {
      return (bytes - (single ? 7 * team_size * needs_.value_bytes : 0)) / needs_.item_bytes;
    };
    // For a single team, a tile may have all the local memory.
    const std::int64_t by_memory = std::max(fitting(tile_memory(device)),
                                            std::min(team_size, fitting(device.capabilities.local_memory_bytes - 256)));
    return std::min<std::int64_t>({tuned_.group_size, by_memory, largest_required_group(device), 1024});
  }

  TileNeeds needs_;
  ScanTuning tuned_;
  DeviceSpace space_;
  std::vector<Argument> arguments_;
  std::function<Recipe()> recipe_;
  Algorithm algorithm_;
  bool single_;
  Passes passes_;
  std::int64_t run_;
  std::int64_t tiles_;
  Signals state_;  ///< With several passes, the tiles' totals.
  View tickets_;
};

/// The bytes that a work-item may stage in local memory, in groups that are smaller than the tuning's by this factor.
std::int64_t staged_bytes(DeviceState& device, std::int64_t smaller = 1) {
  const ScanTuning tuned = tuning(Device(device)).scan;
  return std::min(tuned.bytes_per_item, smaller * tile_memory(device) / tuned.group_size - 32);
}

/// Whether an associative join of such values gives the same bits in any order.
bool is_exact(const Layout& value) { return value.count == 0 && !is_float(value.scalar); }

void check_value_size(const Recording& recording, std::int64_t size) {
  if (size > max_value_bytes + 8)
    recording.fail(formatted("its value has {} bytes, and the limit is {}", size, max_value_bytes));
}

void refuse_reading_the_output(const Recording& recording) {
  ir::for_each_access(recording.module, recording.module.function(2), [&](const ir::ArrayAccess& access) {
    if (recording.writes_to(access.array))
      recording.fail("the join must not read the output, which changes as it runs");
  });
}

std::int64_t read_count(const View& counted) {
  std::int64_t count = 0;
  download(counted, &count, sizeof(count));
  return count;
}

void check_count(const Recording& recording, const View& count) {
  if (count.bytes != sizeof(std::int64_t))
    recording.fail(formatted("the array for the count has {} elements, and must have one", count.bytes / 8));
  for (std::size_t number = 0; number < recording.arrays.size(); ++number) {
    if (recording.overlaps(number, count)) recording.fail("the count overlaps what is read; use another array");
  }
}

void check_selection(Recording& recording, const Selection& selection, std::int64_t size) {
  refuse_stores(recording, 1, "the predicate");
  for (std::size_t number = 0; number < recording.arrays.size(); ++number) {
    if (recording.overlaps(number, selection.out))
      recording.fail("the output overlaps what is read; use another array");
  }
  if (selection.count) check_count(recording, *selection.count);
  if (selection.count && selection.out.bytes < selection.in.bytes) {
    recording.fail(
        formatted("the output holds {} elements. The host will not know the count, so it needs room for all {}",
                  selection.out.bytes / size, selection.in.bytes / size));
  }
  if (selection.given && selection.with_others && selection.out.bytes != selection.in.bytes) {
    recording.fail(formatted("the input has {} elements and the output {}; they must have as many",
                             selection.in.bytes / size, selection.out.bytes / size));
  }
}

}  // namespace

void check_scan(const Recorder& recorder, const Indexed& in, const Indexed& out) {
  if (in.shape.size() != out.shape.size()) {
    recorder.recording().fail(formatted("the input has {} elements and the output {}; they must have as many",
                                        in.shape.size(), out.shape.size()));
  }
  if (overlap(in.view, out.view) && (in.view.offset != out.view.offset || in.view.bytes != out.view.bytes))
    recorder.recording().fail("the output overlaps the input in part; scan in place, or use another array");
}

void refuse_count_inside_capture(const char* what) {
  if (active_capture == nullptr) return;
  refuse_inside_capture(formatted("wait for the count of {}", what),
                        "copy_if, unique, reduce_by_key and run_lengths also take arrays for the output and the count");
}

void check_count_beside(const Recorder& recorder, const Strided& count, const Strided& out) {
  if (overlap(count, out)) recorder.recording().fail("the count lies in the output; use another array");
}

void check_runs(const char* what, const Strided& keys, const Strided& values, const std::array<Strided, 3>& outputs) {
  const auto refuse = [&](const std::string& problem) { throw ArgumentError(formatted("{}: {}", what, problem)); };
  if (outputs[2].shape.size() != 1)
    refuse(formatted("the array for the count has {} elements, and must have one", outputs[2].shape.size()));
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    if (k < 2 && outputs[k].shape.size() < keys.shape.size()) {
      refuse(formatted("an output holds {} elements. The host will not know the count, so it needs room for all {}",
                       outputs[k].shape.size(), keys.shape.size()));
    }
    if (overlap(outputs[k], keys) || overlap(outputs[k], values) || overlap(outputs[k], outputs[(k + 1) % 3]))
      refuse("an output overlaps an input or another output; use another array");
  }
}

void check_keys_and_values(const char* what, std::int64_t keys, std::int64_t values) {
  if (keys != values)
    throw ArgumentError(formatted("{}: there are {} keys and {} values; they must be as many", what, keys, values));
}

Event scan_recorded(Recording& recording, std::int64_t count, bool exclusive, const Lines* lines) {
  refuse_stores(recording, 2, "the join");
  refuse_reading_the_output(recording);
  const Layout& layout = recording.result_of(0);
  const auto size = to_index(layout.size);
  check_value_size(recording, size);
  const Closure closure(recording, {count});
  if (count == 0) return {};
  const auto functions = [&](const ir::Emitter& code) {
    return formatted("{}typedef {} loom_value;\n{}{}{}{}{}", code.context(), stored_type(layout),
                     code.function(0, "loom_initial", ""), code.function(1, "loom_read", ", long i"),
                     code.function(2, "loom_join", ", loom_value a, loom_value b"),
                     code.function(3, "loom_write", ", long i, loom_value value"), ir::finish_function(layout));
  };
  // The lane's length is part of the order.
  const std::int64_t lane = size <= 4 ? 16 : size <= 8 ? 8 : 4;
  const std::int64_t held = 2 * lane * size <= staged_bytes(closure.device()) ? 2 * lane : lane;
  const std::string order =
      formatted("#define LOOM_EXCLUSIVE {:d}\n#define LOOM_LANE {}\n#define LOOM_ANY_ORDER {:d}\n", exclusive, lane,
                is_exact(layout));
  Event event;
  if (lines != nullptr && (lines->segments != nullptr || lines->length != count)) {
    const DeviceSpace space = to_device_space(count);
    const auto recipe = [&] { return closure.recipe(functions); };
    event = scan_lines({recording.what(), closure.device(), closure.key(), recipe, closure.arguments_after(space)},
                       order, *lines, size);
  } else {
    // On a CPU the fixed order is bound by arithmetic, so reading memory once gains less than the waiting costs.
    const bool may_look_back = is_exact(layout) || !closure.conditions().contiguous;
    ScanPasses passes(closure, recording, count, "scan.cl", order, {size, held, (held + 2) * size, may_look_back},
                      functions);
    passes.prepare(false);
    event = passes.scan();
  }
  closure.check_indices();
  return event;
}

Event runs_recorded(Recording& recording, std::int64_t count) {
  refuse_stores(recording, 2, "the join");
  refuse_reading_the_output(recording);
  const Layout& term = recording.result_of(0);
  const auto size = to_index(term.size);
  check_value_size(recording, size);
  const Closure closure(recording, {count});
  const auto functions = [&](const ir::Emitter& code) {
    return formatted(
        "{}typedef {} loom_term;\ntypedef {} loom_key;\n{}{}{}{}{}{}{}{}", code.context(), stored_type(term),
        stored_type(recording.result_of(1)), code.function(0, "loom_term_of", ", long i"),
        code.function(1, "loom_key_of", ", long i"), code.function(2, "loom_join_terms", ", loom_term a, loom_term b"),
        code.function(3, "loom_are_same", ", loom_key a, loom_key b"),
        code.function(4, "loom_write_key", ", long i, loom_key value"),
        code.function(5, "loom_write_term", ", long i, loom_term value"),
        code.function(6, "loom_write_count", ", long i"), ir::finish_function(term, "loom_finish_term", "loom_term"));
  };
  // The size of a loom_value in runs.cl, whose count of heads is as wide as the term's alignment allows for free.
  const std::int64_t alignment = std::max<std::int64_t>(count > UINT32_MAX ? 8 : 4, to_index(term.alignment));
  const std::int64_t value_bytes =
      alignment + round_up(size, alignment) + (closure.device().quirks.mesa_compiler ? 16 : 0);
  const std::int64_t held =
      floor_power_of_two(std::clamp<std::int64_t>(staged_bytes(closure.device(), 2) / size, 4, team_size));
  ScanPasses passes(closure, recording, count, "runs.cl",
                    formatted("#define LOOM_COUNT {}\n#define LOOM_ANY_ORDER {:d}\n", alignment > 4 ? "long" : "uint",
                              is_exact(term)),
                    {value_bytes, held, std::max(2 * held, (held + 1) * size + 4) + value_bytes + 8, true}, functions);
  passes.prepare(false);
  Event event = passes.scan();
  closure.check_indices();
  return event;
}

void select_recorded(Recording& recording, Selection& selection) {
  const Layout& layout = recording.result_of(0);
  const auto size = to_index(layout.size);
  const std::int64_t count = selection.in.bytes / size;
  check_selection(recording, selection, size);
  if (!selection.count) refuse_count_inside_capture(recording.what());
  const View given_count = selection.count.value_or(View());
  const Closure closure(
      recording, {.space = count, .others = std::array{array_argument(selection.out), array_argument(given_count)}});
  const Device device(closure.device());
  const auto make_room = [&](std::int64_t elements) {
    if (!selection.given) selection.out = allocate(device, elements * size, Contents::uninitialized);
    if (selection.out.bytes < elements * size)
      recording.fail(formatted("{} elements are kept, but the output holds {}", elements, selection.out.bytes / size));
  };
  if (count == 0) {
    selection.done = fill(given_count, &count, sizeof(count));
    return make_room(0);
  }
  const auto functions = [&](const ir::Emitter& code) {
    return formatted("{}#define LOOM_ELEMENT {}\n{}{}", code.context(), stored_type(layout),
                     code.function(0, "loom_read", ", long i"),
                     code.function(1, "loom_keeps", ", long i, LOOM_ELEMENT a, LOOM_ELEMENT value"));
  };
  // With room for all, elements can be written before their number is known.
  const bool has_room = selection.given ? selection.out.bytes >= selection.in.bytes
                                        : selection.in.bytes <= device.capabilities().memory_bytes / 8;
  const bool counts_first = selection.with_others || !has_room;
  const std::int64_t held =
      std::clamp<std::int64_t>(floor_power_of_two(tuning(device).scan.bytes_per_item / size), 1, team_size);
  ScanPasses passes(closure, recording, count, "select.cl",
                    formatted("#define LOOM_PARTITION {:d}\n#define LOOM_COUNT {}\n", selection.with_others,
                              count > UINT32_MAX ? "long" : "uint"),
                    {count > UINT32_MAX ? 8 : 4, held, 28, !counts_first}, functions);
  const View counted = selection.count ? given_count : allocate_result(closure.device(), sizeof(std::int64_t));
  passes.prepare(counts_first);
  if (selection.count) {
    selection.done = passes.select(selection.out, counted, 0);
  } else if (!counts_first) {
    make_room(count);
    passes.select(selection.out, counted, 0);
    selection.kept = read_count(counted);
    const View whole = std::exchange(selection.out, selection.out.part(0, selection.kept * size));
    // A small result should not hold on to all that memory.
    if (!selection.given && selection.kept < count / 4) {
      make_room(selection.kept);
      copy(whole.part(0, selection.out.bytes), selection.out);
    }
  } else {
    passes.count_all(counted);
    selection.kept = read_count(counted);
    closure.check_indices();
    make_room(selection.with_others ? count : selection.kept);
    passes.select(selection.out, {}, selection.kept);
  }
  closure.check_indices();
}

}  // namespace gridloom::detail
