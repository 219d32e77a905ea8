/// \file
/// A sort over several members, by exact splitting:
///
/// 1. Each member sorts its share.
/// 2. They find where the boundaries between shares cut each sorted share.
/// 3. Each run goes straight to the member that it belongs on.
/// 4. Each member sorts the runs, which it has laid out in the order of their senders, so that equal keys keep theirs.
#include <algorithm>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "cluster/splitters.hpp"

namespace gridloom::detail {
namespace {

/// A run travels in so many parts, one after another. Between ranks, the host holds a copy of all that is on its way in
/// or out: half a share in all.
constexpr std::int64_t parts_of_a_run = 4;

/// Where the runs lie in a local member's share, by the other member.
struct SortedRuns {
  Cuts leaving;
  Cuts arriving;
};

std::vector<SortedRuns> announce_runs(Group& group, std::vector<Cuts> splitters, std::string_view purpose) {
  std::vector<std::vector<std::int64_t>> lengths;
  for (const Cuts& cuts : splitters) {
    std::vector<std::int64_t>& own = lengths.emplace_back(cuts.size() - 1);
    std::transform(cuts.begin() + 1, cuts.end(), cuts.begin(), own.begin(), std::minus());
  }
  group.all_to_all(purpose, lengths);
  std::vector<SortedRuns> runs;
  for (std::size_t own = 0; own < splitters.size(); ++own) {
    Cuts& arriving = runs.emplace_back(SortedRuns{std::move(splitters[own]), {0}}).arriving;
    std::partial_sum(lengths[own].begin(), lengths[own].end(), std::back_inserter(arriving));
  }
  return runs;
}

/// One part of a run of some memory, which for a remote member is only a size.
View part_of_run(const View& memory, const Cuts& cuts, int run, std::int64_t part, std::int64_t element_size) {
  const std::int64_t length = cuts[to_size(run + 1)] - cuts[to_size(run)];
  const std::int64_t first = length * part / parts_of_a_run;
  return memory.part((cuts[to_size(run)] + first) * element_size,
                     (length * (part + 1) / parts_of_a_run - first) * element_size);
}

void send_runs(const Partitioned& array, std::span<const SortedRuns> runs, std::string_view purpose) {
  Group& group = *array.group;
  std::vector<View> arrived;
  for (const int member : group.local) arrived.push_back(group.room(member, array.share(member).bytes));
  for (std::int64_t part = 0; part < parts_of_a_run; ++part) {
    std::map<std::pair<int, int>, Move> by_members;
    const auto note = [&](int from, int to, View Move::*end, const View& view) {
      const View remote{nullptr, 0, view.bytes};
      if (view.bytes != 0) by_members.try_emplace({from, to}, Move{from, to, remote, remote}).first->second.*end = view;
    };
    for (std::size_t own = 0; own < runs.size(); ++own) {
      const int member = group.local[own];
      for (int other = 0; other < group.size(); ++other) {
        note(member, other, &Move::source,
             part_of_run(array.share(member), runs[own].leaving, other, part, array.element_size));
        note(other, member, &Move::target,
             part_of_run(arrived[own], runs[own].arriving, other, part, array.element_size));
      }
    }
    std::vector<Move> moves;
    moves.reserve(by_members.size());
    for (const auto& [members, move] : by_members) moves.push_back(move);
    group.move(purpose, moves);
  }
  for (std::size_t own = 0; own < runs.size(); ++own) copy(arrived[own], array.share(group.local[own]));
}

}  // namespace

void check_sort_by_key(const Partitioned& keys, const Partitioned& values) {
  require_one_group(keys, values, "sort_by_key");
  if (keys.shape != values.shape) {
    throw ArgumentError(formatted("sort_by_key: the keys are {} and the values {}; they must have one shape",
                                  to_string(keys.shape), to_string(values.shape)));
  }
  if (&keys == &values) throw ArgumentError("sort_by_key: the keys and the values overlap; use two arrays");
}

Event sort_across(const Partitioned& keys, const Partitioned* values, const ShareSorter& sorter) {
  Group& group = *keys.group;
  refuse_waiting_for_members(group, "sort");
  const std::string purpose =
      values != nullptr ? formatted("sort of {} with {}", keys.name, values->name) : "sort of " + keys.name;
  const auto sort_share = [&](int member) {
    return sorter.sort(keys.share(member), values != nullptr ? values->share(member) : View{});
  };
  Event done;
  group.together([&] {
    keys.note_all_written();
    if (values != nullptr) values->note_all_written();
    for (const int member : group.local) done = sort_share(member);
    if (group.size() == 1) return;
    std::vector<Cuts> splitters = find_splitters(keys, sorter, purpose);
    std::array<std::int64_t, 1> contradictions{std::count_if(splitters.begin(), splitters.end(), [](const Cuts& cuts) {
      return !std::is_sorted(cuts.begin(), cuts.end());
    })};
    group.add_up(purpose, contradictions);
    // The order is unspecified then, but no element may be lost.
    if (contradictions[0] == 0) {
      const std::vector<SortedRuns> runs = announce_runs(group, std::move(splitters), purpose);
      send_runs(keys, runs, purpose);
      if (values != nullptr) send_runs(*values, runs, purpose);
      for (std::size_t own = 0; own < runs.size(); ++own) {
        const Cuts& starts = runs[own].arriving;
        const auto is_within = [&](std::int64_t start) { return start != 0 && start != starts.back(); };
        if (std::any_of(starts.begin(), starts.end(), is_within)) sort_share(group.local[own]);
      }
    }
    done = work_so_far(group);
  });
  return done;
}

}  // namespace gridloom::detail
