/// \file
/// IS, the integer sort: ranks millions of small keys, ten times over. A key's rank is the number of smaller ones, so
/// this is a histogram and a scan. Under MPI, each process counts its own keys, and the library adds the counts up.
#include <array>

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

/// Whether a full sort puts each key in a place that the ranks allow.
bool ranks_sort(const PartitionedArray<int>& keys, const Array<std::int64_t>& ranks) {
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
  require_room(group, 14 * n + std::int64_t{20} * bound * group.size(), 4 * n);
  const PartitionedArray<int> keys(group, n);
  const Sequence sequence(usual_seed, n, 4);
  parallel_for(n, [&](auto i) {
    auto state = sequence.start_of(i);
    auto total = draw(state);
    for (int k = 1; k < 4; ++k) total += draw(state);
    keys[i] = cast<int>(total * (bound / 4));
  });

  std::vector<int> on_host;
  for (const Probe& probe : problem.published) on_host.push_back(keys[probe.place]);
  const Array<int> test_keys(on_host);
  Array<std::int64_t> ranks;  // How many keys are at most each value.
  std::vector<Array<std::int64_t>> probed(rankings);
  const auto rank = [&](int iteration) {
    parallel_for(Range(iteration, iteration + rankings + 1, rankings),
                 [&](auto i) { keys[i] = cast<int>(select(i > rankings, bound + rankings - i, i)); });
    ranks = {};  // Lets the next counts have its memory.
    ranks = histogram(keys, bound, 0, bound);
    inclusive_scan(ranks, ranks);
    Array<std::int64_t>& found = probed.at(static_cast<std::size_t>(iteration - 1)) =
        Array<std::int64_t>::uninitialized(probes);
    parallel_for(probes, [&](auto k) { found[k] = ranks[test_keys[k] - 1]; });
  };
  rank(1);
  const double seconds = seconds_for(group, [&] {
    for (int i = 1; i <= rankings; ++i) rank(i);
  });

  Result result{.verified = ranks_sort(keys, ranks),
                .seconds = seconds,
                .operations = static_cast<double>(rankings * n),
                .details = {}};
  for (int i = 1; i <= rankings; ++i) {
    for (int k = 0; const Probe& probe : problem.published) {
      const std::int64_t found = probed.at(static_cast<std::size_t>(i - 1))[k++];
      if (found != probe.rank + probe.drift * (i - probe.lag)) result.verified = false;
      if (i == rankings) result.value += static_cast<double>(found);
    }
  }
  return result;
}

}  // namespace npb
