/// \file
/// The launches of sort.cl, a radix sort.
#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/scan.hpp>
#include <gridloom/sort.hpp>

#include "algorithm/passes.hpp"
#include "algorithm/signals.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "launch/own_loop.hpp"
#include "plan/sort_plan.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t digits = 256;

/// As LOOM_FORM in sort.cl.
enum class SortForm : std::uint8_t { counted, one_tile, onesweep };

/// An array of keys, and one of values.
using Side = std::array<View, 2>;

struct SortJob {
  DeviceState& device;
  const Passes& passes;
  std::int64_t count;
  std::int64_t key_size;
  std::int64_t run;  ///< Keys in a tile.
  Side from;
  Side to;

  [[nodiscard]] std::int64_t tiles() const { return ceil_div(count, run); }
  Event launch(std::string_view kernel, std::int64_t groups, const std::same_as<Argument> auto&... more) const {
    return passes.launch(
        kernel, groups * passes.group_size(),
        {array_argument(from[0]), array_argument(from[1]), array_argument(to[0]), array_argument(to[1]), more...});
  }
};

/// Larger values go straight from global memory to their places.
bool stages(std::int64_t value_size) { return value_size <= 8; }

Recipe sort_recipe(Scalar scalar, const Word& word, std::int64_t value_size, bool huge, Order order) {
  const bool is_signed =
      scalar == Scalar::i8 || scalar == Scalar::i16 || scalar == Scalar::i32 || scalar == Scalar::i64;
  const std::uint64_t infinity = scalar == Scalar::f64   ? 0x7ff0000000000000
                                 : scalar == Scalar::f32 ? 0x7f800000
                                 : scalar == Scalar::f16 ? 0x7c00
                                                         : 0x7f80;
  return {"sort",
          "",
          {.defines = {{"LOOM_KEY", Word(size_of(scalar)).name},
                       {"LOOM_KEY_BYTES", static_cast<int>(size_of(scalar))},
                       {"LOOM_SIGNED", is_signed},
                       {"LOOM_FLOAT", is_float(scalar)},
                       {"LOOM_INFINITY", infinity},
                       {"LOOM_DESCENDING", order == Order::descending},
                       {"LOOM_PLACE", huge ? "ulong" : "uint"},
                       {"LOOM_WORD", word.name},
                       {"LOOM_WORDS", static_cast<int>(value_size / word.bytes)},
                       {"LOOM_STAGES_VALUES", value_size > 0 && stages(value_size)}}}};
}

template <class Place>
void to_places(const View& counts) {
  const Array<Place> all(counts, Shape{counts.bytes / std::int64_t{sizeof(Place)}});
  exclusive_scan(all, all, 0, Plus{}, {"sort", 0});
}

Event sort_counted(SortJob job) {
  const bool huge = job.count > UINT32_MAX;
  const View counts = allocate(Device(job.device), job.tiles() * digits * (huge ? 8 : 4), Contents::uninitialized);
  Event event;
  for (int shift = 0; shift < 8 * job.key_size; shift += 8) {
    job.passes.launch("loom_count_digits", job.tiles() * job.passes.group_size(),
                      {array_argument(job.from[0]), value_argument(job.count), value_argument(job.run),
                       value_argument(shift), array_argument(counts)});
    if (job.passes.serial() && job.device.quirks.loop_limit == 0) {
      job.passes.launch("loom_scan_counts", 1, {array_argument(counts), value_argument(job.tiles() * digits)});
    } else {
      huge ? to_places<std::uint64_t>(counts) : to_places<std::uint32_t>(counts);
    }
    event = job.launch("loom_move_keys", job.tiles(), value_argument(job.count), value_argument(job.run),
                       value_argument(shift), array_argument(counts));
    std::swap(job.from, job.to);
  }
  return event;
}

Event sort_in_sweeps(const SortJob& job) {
  const std::int64_t units = job.device.capabilities.compute_units;
  const std::int64_t counters = std::min(job.tiles(), (job.tiles() > 16 * units ? 12 : 2) * units);
  const View board =
      allocate(Device(job.device), 4 * ((job.key_size + job.tiles()) * digits + 32), Contents::uninitialized);
  const Signals signals = new_signals(job.device, 1);
  const auto launch = [&](std::int64_t groups, int only_stage) {
    return job.launch("loom_sort", groups, value_argument(static_cast<std::uint32_t>(job.count)),
                      value_argument(static_cast<std::uint32_t>(counters)), value_argument(only_stage),
                      array_argument(board), array_argument(signals.cells), value_argument(signals.tag));
  };
  if (job.tiles() <= 4 * units) return launch(counters + job.key_size * job.tiles(), -1);
  Event event = launch(counters, 0);
  for (int stage = 1; stage <= job.key_size; ++stage) event = launch(job.tiles(), stage);
  return event;
}

/// How many copies of the counters fit where a tile's keys are staged.
std::int64_t copies_of_counters(SortForm form, std::int64_t key_size, const SortShape& shape) {
  const std::int64_t words = shape.group_size * shape.rows;
  return form == SortForm::onesweep
             ? floor_power_of_two(std::clamp<std::int64_t>(words / digits / std::min<std::int64_t>(key_size, 4), 1, 32))
             : std::clamp<std::int64_t>(shape.group_size / team_size, 1, 8);
}

SortForm form_for(DeviceState& device, std::int64_t count, std::int64_t key_size, bool serial, std::int64_t run) {
  if (serial) {
    // One core sorts this many keys in the time of the launches that sharing them would take.
    const std::int64_t alone = device.quirks.loop_limit == 0 ? 1 << 15 : run / key_size;
    return count <= alone ? SortForm::one_tile : SortForm::counted;
  }
  if (count <= run) return SortForm::one_tile;
  // sort_sweep.cl has 30 bits for a count, and 23 for a tile's number.
  const bool fits = count + run < std::min<std::int64_t>(1 << 30, run << 23);
  const bool may_wait = device.quirks.earlier_groups_progress && tuning(Device(device)).scan.passes == 1;
  return fits && may_wait ? SortForm::onesweep : SortForm::counted;
}

Event radix_sort(const char* what, Scalar scalar, const View& keys, const View& values, std::int64_t value_size,
                 Order order) {
  DeviceState& device = device_for(std::array{array_argument(keys), array_argument(values)}, what);
  const std::int64_t key_size = size_of(scalar);
  const std::int64_t count = keys.bytes / key_size;
  if (count < 2) return {};
  const bool huge = count > UINT32_MAX;
  const Word word(value_size | address_of(values));
  require_struct_copies(device, value_size, word.bytes, what);
  const auto recipe = [&] { return sort_recipe(scalar, word, value_size, huge, order); };
  const Algorithm algorithm{
      what,
      device,
      formatted("sort {} {} {} {} {}", cpp_name(scalar), word.bytes, value_size, huge, order == Order::descending),
      recipe,
      {}};

  const SortShape shape = plan_sort({count, key_size, stages(value_size) ? value_size : 0},
                                    {tile_memory(device), device.capabilities.compute_units, device.quirks.ptx != 0},
                                    tuning(Device(device)).sort);
  // The form depends on the group size, which the driver may lower once it has built the kernels.
  std::optional<Passes> passes;
  SortForm form{};
  std::int64_t run = 0;
  for (std::int64_t size = shape.group_size; !passes || passes->group_size() < size;) {
    if (passes) size = passes->group_size();
    if (size < team_size) size = 1;
    run = size == 1 ? elements_in_run(device, count, 8) : size * shape.rows;
    form = form_for(device, count, key_size, size == 1, run);
    passes.emplace(
        algorithm, "sort.cl", size,
        formatted(
            "#define LOOM_ROWS {}\n#define LOOM_FORM {}\n#define LOOM_COPIES {}\n#define LOOM_PREFERS_ADDING {:d}\n",
            size == 1 ? 0 : shape.rows, static_cast<int>(form), copies_of_counters(form, key_size, {size, shape.rows}),
            shape.prefers_adding));
  }

  SortJob job{device, *passes, count, key_size, run, {keys, values}, {keys, values}};
  const bool in_place =
      (key_size == 1 && value_size == 0) || (form == SortForm::one_tile && !passes->serial() && stages(value_size));
  if (!in_place) {
    for (View& view : job.to) view = allocate(Device(device), view.bytes, Contents::uninitialized);
    // Each pass changes sides, and the last must end on the caller's.
    if (key_size % 2 != 0) {
      copy(keys, job.to[0]);
      copy(values, job.to[1]);
      std::swap(job.from, job.to);
    }
  }
  if (form == SortForm::one_tile)
    return job.launch("loom_sort_tile", 1, value_argument(static_cast<std::uint32_t>(count)));
  return form == SortForm::onesweep ? sort_in_sweeps(job) : sort_counted(job);
}

}  // namespace

Event sort(Scalar scalar, const View& keys, Order order) { return radix_sort("sort", scalar, keys, {}, 0, order); }

void check_sort_by_key(const Strided& keys, const Strided& values) {
  check_keys_and_values("sort_by_key", keys.shape.size(), values.shape.size());
  if (keys.shape != values.shape) {
    throw ArgumentError(formatted("sort_by_key: the keys are {} and the values {}; they must have one shape",
                                  to_string(keys.shape), to_string(values.shape)));
  }
  if (overlap(keys, values)) throw ArgumentError("sort_by_key: the keys and the values overlap; use two arrays");
}

Event sort_by_key(Scalar scalar, const View& keys, const View& values, std::int64_t value_size, Order order) {
  return radix_sort("sort_by_key", scalar, keys, values, value_size, order);
}

Array<std::int64_t> counting_up(const Device& device, std::int64_t count) {
  auto indices = Array<std::int64_t>::uninitialized(device, count);
  own_loop("parallel_for", count, [&](const IndexValue& i) { indices[i] = i; }, {"argsort", 0});
  return indices;
}

Array<std::int64_t> argsort(Scalar scalar, const View& keys, Order order) {
  const View sorted = allocate(device_of(keys), keys.bytes, Contents::uninitialized);
  copy(keys, sorted);
  Array<std::int64_t> indices = counting_up(device_of(keys), keys.bytes / size_of(scalar));
  radix_sort("argsort", scalar, sorted, indices.view(), sizeof(std::int64_t), order);
  return indices;
}

}  // namespace gridloom::detail
