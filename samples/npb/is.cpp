/// \file
/// IS, the integer sort: ranks millions of small keys, ten times over. A key's rank is the number of smaller ones, so
/// this is a histogram and a scan. The keys are first dealt into buckets, whose counters fit in local memory.
/// Under MPI, each process does that for its own keys, and their counts are then added up.
#include <array>
#include <bit>
#include <numeric>

#include "npb/npb.hpp"
#include "npb/random.hpp"

namespace npb {
namespace {

using namespace gridloom;

/// In iteration i, the key at `place` has the rank `rank + drift * (i - lag)`.
struct Probe {
  int place;
  int rank;
  int drift;
  int lag = 0;
};
constexpr int probes = 5;

struct IsClass {
  int log_keys;
  int key_bits;
  std::array<Probe, probes> published;
};
// clang-format off
constexpr std::array<IsClass, 5> is_classes{{
    {16, 11, {{{48427, 0, 1}, {17148, 18, 1}, {23627, 346, 1}, {62548, 64917, -1}, {4431, 65463, -1}}}},
    {20, 16, {{{357773, 1249, 1, 2}, {934767, 11698, 1, 2}, {875723, 1039987, -1}, {898999, 1043896, -1},
               {404505, 1048018, -1}}}},
    {23, 19, {{{2112377, 104, 1, 1}, {662041, 17523, 1, 1}, {5336171, 123928, 1, 1}, {3642833, 8288932, -1, 1},
               {4250760, 8388264, -1, 1}}}},
    {25, 21, {{{41869, 33422937, -1}, {812306, 10244, 1}, {5102857, 59149, 1}, {18232239, 33135281, -1},
               {26860214, 99, 1}}}},
    {27, 23, {{{44172927, 61147, 1}, {72999161, 882988, 1}, {74326391, 266290, 1}, {129606274, 133997595, -1},
               {21736814, 133525895, -1}}}}}};
// clang-format on

constexpr int rankings = 10;
constexpr int buckets = 1024;
constexpr int long_row = 32768;  ///< A process holds whole rows of this many keys.

/// For each of `length` keys, adds 1 to `counts[key >> shift]`, and calls `use(key, count)` with the count before that.
void count_keys(const Shared<int>& counts, int shift, auto length, const auto& key_at, const auto& use) {
  if (current_device().is_cpu()) {  // One core runs a point there, and so needs no atomics.
    for_(length, [&](auto k) {
      const Value<int> key = key_at(k);
      use(key, counts.ref(key >> shift)++);
    });
    return;
  }
  // A pass loads several keys before it counts any, and so waits for memory only once.
  constexpr int together = 8;
  const auto passes = (length + together - 1) / together;
  group_for(passes, [&](auto first) {
    std::vector<Value<int>> keys;
    keys.reserve(together);
    for (int k = 0; k < together; ++k) keys.emplace_back(key_at(min(first + k * passes, length - 1)));
    for (int k = 0; const Value<int>& key : keys)
      if_(first + k++ * passes < length, [&] { use(key, atomic_add(counts[key >> shift], 1)); });
  });
}

constexpr auto only_count = [](auto /*key*/, auto /*count*/) {};

/// How many keys of one row fall into each bucket.
Shared<int> bucket_counts(const Array<int, 2>& keys, const Value<std::int64_t>& row, int low_bits) {
  const Shared<int> counts(buckets);
  group_for(buckets, [&](auto bucket) { counts[bucket] = 0; });
  count_keys(
      counts, low_bits, keys.extent(1), [&](auto k) { return keys(row, k); }, only_count);
  return counts;
}

/// Where each bucket starts, and then where the last one ends.
Array<int> bucket_starts(const Array<int>& keys, int low_bits) {
  const Array<int, 2> rows = keys.reshape(keys.size() / long_row, long_row);
  Array<int> starts(buckets + 1);
  parallel_for(rows.extent(0), [&](auto row) {
    const Shared<int> counts = bucket_counts(rows, row, low_bits);
    group_for(buckets, [&](auto bucket) { atomic_add(starts[bucket + 1], counts[bucket]); });
  });
  inclusive_scan(starts, starts);
  return starts;
}

/// The keys' low bits, bucket by bucket. Their order within a bucket varies from run to run, but no count does.
Array<std::uint16_t> dealt_keys(const Array<int>& keys, const Array<int>& starts, int low_bits) {
  const bool is_cpu = keys.device().is_cpu();
  // Cores need long rows, or their stores would share cache lines. A GPU's row must fit in local memory.
  const std::int64_t on_gpu = keys.device().capabilities().local_memory_bytes >= 48 << 10 ? 8192 : 4096;
  const std::int64_t row_length = is_cpu ? std::gcd(keys.size(), 16 * long_row) : on_gpu;
  const Array<int, 2> rows = keys.reshape(keys.size() / row_length, row_length);
  const Array<int> next = starts.clone();
  auto dealt = Array<std::uint16_t>::uninitialized(keys.size());
  parallel_for(rows.extent(0), [&](auto row) {
    const auto key_at = [&](auto k) { return rows(row, k); };
    const Shared<int> counts = bucket_counts(rows, row, low_bits);
    if (is_cpu) {  // Its cache joins the stores to each bucket.
      group_for(buckets, [&](auto bucket) { counts[bucket] = atomic_add(next[bucket], counts[bucket]); });
      count_keys(counts, low_bits, row_length, key_at,
                 [&](auto key, auto place) { dealt[place] = key & ((1 << low_bits) - 1); });
      return;
    }
    // A GPU puts the row in order in local memory first, so that it is written in runs.
    const Shared<int> shifts(buckets);
    const Shared<int> ordered(row_length);
    group_scan(
        buckets, 0, [&](auto bucket) { return counts[bucket]; }, std::plus(),
        [&](auto bucket, auto before, auto /*through*/) { shifts[bucket] = before; });
    group_for(buckets, [&](auto bucket) {
      const auto before = shifts[bucket];
      shifts[bucket] = atomic_add(next[bucket], counts[bucket]) - before;
      counts[bucket] = before;
    });
    count_keys(counts, low_bits, row_length, key_at, [&](auto key, auto place) { ordered[place] = key; });
    group_for(row_length, [&](auto k) {
      const auto key = ordered[k];
      dealt[shifts[key >> low_bits] + k] = key & ((1 << low_bits) - 1);
    });
  });
  return dealt;
}

/// Sets `ranks[v]` to the number of keys that are at most v.
void rank_keys(const Array<int>& keys, const Array<int>& ranks) {
  // A key's bucket is its upper bits.
  const int low_bits = std::countr_zero(static_cast<unsigned>(ranks.size() / buckets));
  const Array<int> starts = bucket_starts(keys, low_bits);
  const Array<std::uint16_t> dealt = dealt_keys(keys, starts, low_bits);
  const Array<int, 2> by_bucket = ranks.reshape(buckets, 1 << low_bits);
  parallel_for(buckets, [&](auto bucket) {
    const Shared<int> counts(1 << low_bits);
    const auto first = starts[bucket];
    group_for(counts.size(), [&](auto low) { counts[low] = 0; });
    count_keys(
        counts, 0, starts[bucket + 1] - first, [&](auto k) { return dealt[first + k]; }, only_count);
    group_for(counts.size(), [&](auto low) { by_bucket(bucket, low) = counts[low]; });
  });
  inclusive_scan(ranks, ranks);
}

/// Whether a full sort puts each key in a place that the ranks allow.
bool ranks_sort(const PartitionedArray<int, 2>& keys, const Array<int>& ranks) {
  const PartitionedArray<int> sorted(keys.group(), keys.size());
  copy(keys, sorted);
  sort(sorted);
  const auto is_misplaced = [&](auto place) {
    const auto key = sorted[place];
    return cast<int>(place >= ranks[key] || (key > 0 && place < ranks[key - 1]));
  };
  return reduce(sorted.size(), 0, is_misplaced, std::plus()) == 0;
}

}  // namespace

Result is(const DeviceGroup& group, ProblemClass size) {
  const IsClass& problem = is_classes.at(size);
  const std::int64_t n = std::int64_t{1} << problem.log_keys;
  const int bound = 1 << problem.key_bits;
  require_room(group, 14 * n + 8 * bound * group.size(), 4 * n);
  const PartitionedArray<int, 2> keys(group, {n / long_row, long_row});
  const Sequence sequence(usual_seed, n, 4);
  parallel_for(keys.shape(), [&](auto row, auto column) {
    auto state = sequence.start_of(row * long_row + column);
    auto total = draw(state);
    for (int k = 1; k < 4; ++k) total += draw(state);
    keys(row, column) = cast<int>(total * (bound / 4));
  });

  std::vector<int> on_host;
  for (const Probe& probe : problem.published) on_host.push_back(keys(probe.place / long_row, probe.place % long_row));
  const Array<int> test_keys(on_host);
  const int member = group.local_members().front();
  const PartitionedArray<int, 2> counts(group, {group.size(), bound});
  const Array<int> own_counts = counts.share(member).flatten();
  const Array<int> ranks = group.size() == 1 ? own_counts : Array<int>(bound);
  const Array<int, 2> probed(Shape{rankings, probes});
  Parameter<int> iteration(1);
  const Graph step = capture([&] {
    parallel_for({1, 1}, [&](auto row, auto /*once*/) {
      keys(row, iteration) = iteration;
      keys(row, iteration + rankings) = bound - iteration;
    });
    rank_keys(keys.share(member).flatten(), own_counts);
    if (group.size() > 1) {
      reduce(
          counts.shape(), 0, [&](auto holder, auto key) { return counts(holder, key); }, std::plus(),
          into(ranks, Axis{0}));
    }
    parallel_for(probes, [&](auto k) { probed(iteration - 1, k) = ranks[test_keys[k] - 1]; });
  });
  step.run();
  const double seconds = seconds_for(group, [&] {
    for (int i = 1; i <= rankings; ++i) {
      iteration = i;
      step.run();
    }
  });

  Result result{.verified = ranks_sort(keys, ranks),
                .seconds = seconds,
                .operations = static_cast<double>(rankings * n),
                .details = {}};
  for (int i = 1; i <= rankings; ++i) {
    for (int k = 0; const Probe& probe : problem.published) {
      const int rank = probed(i - 1, k++);
      if (rank != probe.rank + probe.drift * (i - probe.lag)) result.verified = false;
      if (i == rankings) result.value += rank;
    }
  }
  return result;
}

}  // namespace npb
