#include "cluster/spread_lambda.hpp"

#include "base/format.hpp"

namespace gridloom::detail {
namespace {

/// k, where an element's first index is the loop's first plus a k that the host knows.
std::optional<std::int64_t> distance_from_own_row(const Recording& recording, NodeId element) {
  const auto index =
      ir::known_index(recording.module, recording.numbers, ir::index_along(recording.module, element, 0));
  return index && index->input == Input::i ? std::optional(index->offset) : std::nullopt;
}

}  // namespace

SpreadLambda::SpreadLambda(Recording& recording) : Spread(recording.where()), recording_(recording) {
  for (const BoundArray& array : recording.arrays) {
    const bool written = recording.module.arrays[recorded_.size()].written;
    recorded_.push_back(array.view);
    if (array.partitioned) {
      add({array.partitioned.get(), 0, written});
    } else if (written && array.shared_level < 0 && !recording.module.arrays[recorded_.size() - 1].is_tally) {
      recording.fail(
          "beside a PartitionedArray, a plain Array can only be read; partition it too, or use reduce() or a Tally");
    }
  }
  ir::for_each_access(recording.module, [&](const ir::ArrayAccess& access) {
    if (access.writes() && !recording.module.arrays[access.array].is_tally &&
        distance_from_own_row(recording, access.element) != 0)
      recording.fail(
          "a point may store only to its own row of a PartitionedArray: write the loop's first index itself");
  });
  ir::for_each_access(recording.module, [&](const ir::ArrayAccess& access) { note_read(access); });
}

void SpreadLambda::note_read(const ir::ArrayAccess& access) {
  const Partitioned* array = recording_.arrays[access.array].partitioned.get();
  if (array == nullptr) return;
  if (access.element == 0) return add({array, array->halo});
  const std::optional<std::int64_t> distance = distance_from_own_row(recording_, access.element);
  const std::int64_t reach = distance ? std::abs(*distance) : std::max<std::int64_t>(1, array->halo);
  if (reach > array->halo && !distance)
    recording_.fail("it reads a PartitionedArray at a row that may not be the point's own; make the array with a Halo");
  if (reach > array->halo) {
    recording_.fail(formatted(
        "it reads a PartitionedArray {} rows from a point's own, but its halo is {}; make it with a wider Halo", reach,
        array->halo));
  }
  add({array, reach});
  // Only the device can tell whether such a row is at hand.
  if (!distance && group().size() > 1) recording_.checked = true;
}

const SplitTally& SpreadLambda::tally(std::size_t number) {
  const auto cell_bytes = static_cast<std::int64_t>(recording_.module.element_type(number).size);
  return tallies_.try_emplace(number, group(), recorded_[number].bytes, cell_bytes).first->second;
}

void SpreadLambda::add_up_tallies() {
  for (std::size_t number = 0; number < recorded_.size(); ++number) {
    if (!recording_.module.arrays[number].is_tally) continue;
    group().together([&] {
      tally(number).add_to(
          recorded_[number],
          formatted("a Tally of {} in {}", to_string(recording_.arrays[number].shape), recording_.where()));
    });
  }
}

void SpreadLambda::bind(int member, bool with_halos) {
  for (std::size_t number = 0; number < recorded_.size(); ++number) {
    if (const Partitioned* array = recording_.arrays[number].partitioned.get()) {
      const Range rows = reach(*array, member, with_halos);
      recording_.bind(number, array->rows(member, rows.begin, rows.end), rows);
    } else if (recording_.module.arrays[number].is_tally) {
      recording_.bind(number, tally(number).part(member));
    } else if (recording_.arrays[number].shared_level < 0) {
      recording_.bind(number, on_member(recorded_[number], member));
    }
  }
}

}  // namespace gridloom::detail
