#include "algorithm/bin_counts.hpp"

#include "algorithm/passes.hpp"
#include "algorithm/signals.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t counting_group_size = 512;

/// What both methods are given. The kernels' result is `counts`, which a method allocates.
struct Counting {
  const Algorithm& algorithm;
  const BinTable& table;
  std::int64_t elements;
  std::int64_t all;
  View& counts;
  ScanTuning tuned = tuning(Device(algorithm.device)).scan;

  [[nodiscard]] bool is_serial() const { return tuned.group_size < team_size; }
};

/// Counts in two passes, unless the device or the number of elements is too small for that to pay.
bool count_by_buckets(const Counting& job) {
  DeviceState& state = job.algorithm.device;
  const Device device(state);
  const std::int64_t units = state.capabilities.compute_units;
  const std::int64_t room = tile_memory(state);
  // Each element of a tile takes local memory: 2 bytes in order, half a byte for a bucket to every 8, and on a CPU 4.5
  // more for its bin and the sums. A GPU's work-item holds 32 bins in registers. The counters take up to three quarters
  // of the room, and a CPU is quickest if they about fill its first cache.
  const std::int64_t tile = floor_power_of_two(job.is_serial() ? std::min<std::int64_t>(room / 7, 1 << 15)
                                                               : std::min<std::int64_t>(room * 3 / 8, 1 << 14));
  const std::int64_t group_size = job.is_serial() ? 1 : std::max<std::int64_t>(1, tile / 32);
  const std::int64_t counters = floor_power_of_two(std::clamp<std::int64_t>(room * 3 / 16, 1, 1 << 14));
  const std::int64_t buckets = ceil_div(job.table.count, counters);
  if (state.quirks.loop_limit != 0 || buckets > tile / 8 || job.elements < std::max(job.all, units * tile) ||
      group_size > largest_required_group(state))
    return false;
  const std::string preface =
      formatted("#define LOOM_TILE {}\n#define LOOM_COUNTERS {}\n#define LOOM_BUCKETS {}\n", tile, counters, tile / 8);
  const std::optional<Passes> passes =
      Passes::of_size(job.algorithm, "histogram_dealt.cl", group_size, state.capabilities.local_memory_bytes, preface);
  if (!passes) return false;

  // Rounds bound the scratch, and keep every index within 32 bits.
  const std::int64_t round = std::min(job.elements, std::int64_t{1} << 28);
  job.counts = allocate(device, 8 * job.all, Contents::uninitialized);
  const View dealt = allocate(device, 2 * round_up(round, tile), Contents::uninitialized);
  const View bounds = allocate(device, 2 * (buckets + 1) * ceil_div(round, tile), Contents::uninitialized);
  for (std::int64_t first = 0; first < job.elements; first += round) {
    const std::int64_t count = std::min(round, job.elements - first);
    const View totals = allocate(device, 4 * buckets, Contents::zeroed);
    const auto launch = [&](std::string_view kernel, std::int64_t groups, auto... more) {
      passes->launch(
          kernel, groups * group_size,
          {value_argument(first), value_argument(static_cast<int>(count)), value_argument(static_cast<int>(buckets)),
           array_argument(dealt), array_argument(bounds), array_argument(totals), value_argument(more)...});
    };
    const std::int64_t tiles = ceil_div(count, tile);
    const std::int64_t run = passes->serial() ? ceil_div(tiles, 8 * units) : 1;
    launch("loom_deal", ceil_div(tiles, run), static_cast<int>(run), static_cast<int>(first == 0 ? job.all : 0));
    // A slice has many more elements than counters, which it must clear and add to the result.
    const std::int64_t quota = std::max(count / (4 * units), 8 * counters);
    launch("loom_count_dealt", buckets + count / quota, static_cast<std::uint32_t>(quota));
  }
  return true;
}

/// Takes one pass if the counters fit in local memory, or if count_by_buckets() declines.
void count_elements(const Counting& job) {
  DeviceState& device = job.algorithm.device;
  const Capabilities& limits = device.capabilities;
  const std::int64_t size = size_of(job.table.scalar);
  const std::int64_t used = size == 1 ? 256 : job.table.count;
  // A group takes all the local memory only if the bins need it. Some drivers take a few bytes for themselves.
  const std::int64_t room = 8 * used <= tile_memory(device) ? tile_memory(device) : limits.local_memory_bytes - 64;
  const std::int64_t counters =
      floor_power_of_two(std::min<std::int64_t>(room, job.is_serial() ? 1 << 18 : 1 << 15)) / 4;
  // Keep several copies of the counters. On a GPU that reduces atomic contention, and on a CPU it breaks the dependency
  // between successive increments of one counter.
  const std::int64_t copies = std::min(floor_power_of_two(counters / used), job.is_serial() ? 4 : team_size);
  if (copies == 0 && count_by_buckets(job)) return;
  const bool clears = device.quirks.earlier_groups_progress && job.tuned.passes == 1 && copies != 0;
  const Passes passes(job.algorithm, "histogram.cl", job.is_serial() ? 1 : counting_group_size,
                      formatted("#define LOOM_COUNTERS {}\n#define LOOM_COPIES {}\n#define LOOM_CLEARS {:d}\n",
                                counters, copies, clears));
  const std::int64_t count = job.elements;
  // Give a group many more elements than bins, to amortize merging them, but too few to overflow a 32-bit counter.
  const std::int64_t least = std::clamp<std::int64_t>(32 * ceil_power_of_two(used), 1 << 13, 1 << 15);
  const std::int64_t groups = limits.compute_units * (count * size < limits.compute_units << 21 ? 4 : 16);
  const std::int64_t run = passes.serial() || device.quirks.loop_limit != 0
                               ? elements_in_run(device, count, 8)
                               : std::min<std::int64_t>(round_up(ceil_div(count, groups), least), 1 << 30);
  const bool is_cleared = job.table.count == job.all && copies != 0 && (clears || count <= run);
  job.counts = allocate(Device(device), 8 * job.all, is_cleared ? Contents::uninitialized : Contents::zeroed);
  const Signals signals = clears && count > run ? new_signals(device, 1) : Signals();
  passes.launch(
      "loom_histogram", ceil_div(count, run) * passes.group_size(),
      {value_argument(count), value_argument(run), array_argument(signals.cells), value_argument(signals.tag)});
}

}  // namespace

View count_in_bins(const View& x, const BinTable& table, std::int64_t all) {
  const Device device = device_of(x);
  const std::int64_t size = size_of(table.scalar);
  View counts;
  std::vector arguments{array_argument(x), array_argument(table.starts), array_argument(counts)};
  arguments.insert(arguments.end(), table.numbers.begin(), table.numbers.end());
  const auto lookup = static_cast<int>(table.lookup);
  const auto recipe = [&] {
    if (table.scalar == Scalar::f64) require_fp64(device.state(), "histogram");
    return Recipe{"histogram",
                  "",
                  {.defines = {{"LOOM_T", opencl_name(table.scalar)},
                               {"LOOM_UNSIGNED", Word(size).name},
                               {"LOOM_ABREAST", static_cast<int>(16 / size)},
                               {"LOOM_FLOAT", is_float(table.scalar)},
                               {"LOOM_FLUSHES", table.scalar == Scalar::f32 && !device.capabilities().denormals},
                               {"LOOM_REAL", table.scalar == Scalar::f64 ? "double" : "float"},
                               {"LOOM_LOOKUP", lookup}}}};
  };
  const Algorithm algorithm{"histogram", device.state(),
                            formatted("histogram {} {}", opencl_name(table.scalar), lookup), recipe, arguments};
  count_elements({algorithm, table, x.bytes / size, all, counts});
  return counts;
}

}  // namespace gridloom::detail
