#include "cluster/spread_lambda.hpp"

#include "base/scalar.hpp"

namespace gridloom::detail {
namespace {

/// Whether an element lies in the row of the loop's first index.
bool is_in_own_row(const Recording& recording, const Node& element) {
  const Node* index = &recording.nodes[element.in[0]];
  while (index->op == Op::cast && !is_float(index->scalar) && size_of(index->scalar) >= 4)
    index = &recording.nodes[index->in[0]];
  const std::string_view name = index->op == Op::input ? index->pointer<char>() : "";
  return name == "i" || name == "z";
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
    const bool stores = node.op == Op::store || node.op == Op::atomic;
    const Node& access = stores ? recording.nodes[recording.whole_of(node.in[0])] : node;
    if (access.op != Op::element && access.op != Op::pointer) continue;
    const Partitioned* array = recording.arrays[access.number].partitioned.get();
    if (array == nullptr || (access.op == Op::element && is_in_own_row(recording, access))) continue;
    if (stores) recording.fail("a store to a PartitionedArray must have the loop's first index as its own first");
    if (access.op == Op::element && array->halo == 0) {
      recording.fail(
          "it reads a PartitionedArray in another row than that of the loop's first index; give the array a Halo");
    }
    add({array, array->halo});
  }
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
