/// \file
/// The passes of sort.cl: for each byte of the keys, count each tile's digits, scan the counts, and move the keys.
#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/scan.hpp>
#include <gridloom/sort.hpp>

#include "algorithm/passes.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "launch/own_loop.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t digits = 256;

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
                       {"LOOM_SIGNED", is_signed},
                       {"LOOM_FLOAT", is_float(scalar)},
                       {"LOOM_INFINITY", infinity},
                       {"LOOM_DESCENDING", order == Order::descending},
                       {"LOOM_PLACE", huge ? "ulong" : "uint"},
                       {"LOOM_WORD", word.name},
                       {"LOOM_WORDS", static_cast<int>(value_size / word.bytes)},
                       {"LOOM_STAGES_VALUES", value_size > 0 && value_size <= 8}}}};
}

template <class Place>
void to_places(const View& counts) {
  const Array<Place> all(counts, Shape{counts.bytes / std::int64_t{sizeof(Place)}});
  exclusive_scan(all, all, 0, Plus{}, {"sort", 0});
}

Event radix_sort(const char* what, Scalar scalar, const View& keys, const View& values, std::int64_t value_size,
                 Order order) {
  DeviceState& device = device_for(std::array{array_argument(keys), array_argument(values)}, what);
  const std::int64_t key_size = size_of(scalar);
  const std::int64_t count = keys.bytes / key_size;
  if (count < 2) return {};
  const SortTuning tuned = tuning(Device(device)).sort;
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

  // Each work-item needs local memory for its keys, and for its share of a team's counters.
  const auto staged_size = std::max<std::int64_t>({key_size, value_size <= 8 ? value_size : 0, 4});
  const auto rows = std::clamp<std::int64_t>(tuned.bytes_per_item / staged_size, 1, 32);
  const std::int64_t by_memory =
      (device.capabilities.local_memory_bytes - 8 * digits - 256) / (rows * staged_size + 21);
  const Passes passes(algorithm, "sort.cl", std::min<std::int64_t>({tuned.group_size, by_memory, 1024}),
                      formatted("#define LOOM_ROWS {}\n", rows));
  const std::int64_t run = passes.serial() ? elements_in_run(device, count, 8) : passes.group_size() * rows;
  const std::int64_t tiles = ceil_div(count, run);

  const View counts = allocate(Device(device), tiles * digits * (huge ? 8 : 4), Contents::uninitialized);
  std::array from{keys, values};
  std::array to{allocate(Device(device), keys.bytes, Contents::uninitialized),
                allocate(Device(device), values.bytes, Contents::uninitialized)};
  Event event;
  for (int shift = 0; shift < 8 * key_size; shift += 8) {
    passes.launch("loom_count_digits", tiles * passes.group_size(),
                  {array_argument(from[0]), value_argument(count), value_argument(run), value_argument(shift),
                   array_argument(counts)});
    if (passes.serial() && device.quirks.loop_limit == 0) {
      passes.launch("loom_scan_counts", 1, {array_argument(counts), value_argument(tiles * digits)});
    } else {
      huge ? to_places<std::uint64_t>(counts) : to_places<std::uint32_t>(counts);
    }
    event =
        passes.launch("loom_move_keys", tiles * passes.group_size(),
                      {array_argument(from[0]), value_argument(count), value_argument(run), value_argument(shift),
                       array_argument(counts), array_argument(to[0]), array_argument(from[1]), array_argument(to[1])});
    std::swap(from, to);
  }
  if (key_size % 2 == 0) return event;
  copy(from[1], values);
  return copy(from[0], keys);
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
