#include "cluster/spread_lambda.hpp"

#include "base/format.hpp"
#include "record/known_index.hpp"

namespace gridloom::detail {
namespace {

/// k, where an index is the loop's first plus a k that the host knows.
std::optional<std::int64_t> distance_from_own_row(const Recording& recording, NodeId id) {
  const std::optional<KnownIndex> index = known_index(recording, id);
  return index && (index->input == "i" || index->input == "z") ? std::optional(index->offset) : std::nullopt;
}

}  // namespace

SpreadLambda::SpreadLambda(Recording& recording) : Spread(recording.where()), recording_(recording) {
  for (const RecordedArray& array : recording.arrays) {
    recorded_.push_back(array.view);
    if (array.partitioned) {
      add({array.partitioned.get(), 0, array.written});
    } else if (array.written) {
      recording.fail("beside a PartitionedArray, a plain Array can only be read; partition it too, or use reduce()");
    }
  }
  for (const Node& node : recording.nodes) {
    if (node.op != Op::store && node.op != Op::atomic) continue;
    const RecordedArray* array = recording.array_at(node.in[0]);
    if (array != nullptr &&
        distance_from_own_row(recording, recording.nodes[recording.whole_of(node.in[0])].in[0]) != 0)
      recording.fail(
          "a point may store only to its own row of a PartitionedArray: write the loop's first index itself");
  }
  for (const Node& node : recording.nodes) {
    if (node.op == Op::element || node.op == Op::pointer) note_read(node);
  }
}

void SpreadLambda::note_read(const Node& access) {
  const Partitioned* array = recording_.arrays[access.number].partitioned.get();
  if (array == nullptr) return;
  if (access.op == Op::pointer) return add({array, array->halo});
  const std::optional<std::int64_t> distance = distance_from_own_row(recording_, access.in[0]);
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

void SpreadLambda::bind(int member, bool with_halos) {
  for (std::size_t number = 0; number < recorded_.size(); ++number) {
    if (const Partitioned* array = recording_.arrays[number].partitioned.get()) {
      const Range rows = reach(*array, member, with_halos);
      recording_.bind(number, array->rows(member, rows.begin, rows.end), rows);
    } else {
      recording_.bind(number, on_member(recorded_[number], member));
    }
  }
}

}  // namespace gridloom::detail
