#include "cluster/spread_lambda.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "ir/builder.hpp"

namespace gridloom::detail {

SpreadLambda::SpreadLambda(Recording& recording, const Space& space, std::span<const ArrayUse> others)
    : Spread(recording.where(), space), recording_(recording) {
  for (const ArrayUse& use : others) add(use);
  for (const BoundArray& array : recording.arrays) {
    const ir::ArrayType& type = recording.module.arrays[recorded_.size()];
    recorded_.push_back(array.view);
    if (array.partitioned) {
      if (!array.partitioned->read_anywhere) add({array.partitioned.get(), {}, type.written});
    } else if (type.written && array.shared_level < 0 && !type.is_tally) {
      recording.fail(
          "beside a PartitionedArray, a plain Array can only be read; partition it too, or use reduce() or a Tally");
    }
  }
  const IndexAnalysis indices(recording, space);
  for (const bool writes : {true, false}) {
    ir::for_each_access(recording.module, [&](const ir::ArrayAccess& access) {
      const Partitioned* array = recording.arrays[access.array].partitioned.get();
      if (array == nullptr || array->read_anywhere || access.writes() != writes) return;
      writes ? check_store(indices, *array, access.element) : note_read(indices, *array, access.element);
    });
  }
  for (std::size_t number = 0; number < recorded_.size(); ++number) {
    const Partitioned* array = recording.arrays[number].partitioned.get();
    if (array != nullptr && array->read_anywhere) {
      shifted_[number].holdings = bring_anywhere(indices, number);
    } else if (array != nullptr && array->is_in_blocks()) {
      shifted_[number].holdings = array->holdings;
    }
  }
  if (!shifted_.empty()) shift_indices();
  if (group().size() == 1) make_arrays_plain();
}

void SpreadLambda::make_arrays_plain() {
  for (std::size_t number = 0; number < recorded_.size(); ++number) {
    std::shared_ptr<Partitioned>& array = recording_.arrays[number].partitioned;
    if (!array || shifted_.contains(number)) continue;
    recorded_[number] = array->share(0);
    recording_.module.arrays[number].partitioned = false;
    made_plain_.push_back(std::move(array));
  }
}

void SpreadLambda::check_store(const IndexAnalysis& indices, const Partitioned& array, NodeId element) const {
  for (int axis = 0; axis < array.axes; ++axis) {
    if (indices.offsets(element, axis) == ir::Interval{0, 0}) continue;
    recording_.fail(
        array.is_in_blocks()
            ? formatted("a point may store only to its own cell of an array in Blocks: write the loop's first {} "
                        "indices themselves",
                        array.axes)
            : "a point may store only to its own row of a PartitionedArray: write the loop's first index itself");
  }
}

void SpreadLambda::note_read(const IndexAnalysis& indices, const Partitioned& array, NodeId element) {
  if (element == 0) {
    if (array.is_in_blocks()) recording_.fail("a .cl function cannot take an array in Blocks; pass it elements");
    return add({&array, reach_of_rows(array.halo), false, true});
  }
  Triple least{};
  Triple most{};
  for (int axis = 0; axis < array.axes; ++axis) {
    const std::optional<ir::Interval> offsets = indices.offsets(element, axis);
    if (offsets && offsets->within(-array.halo, array.halo)) {
      least[to_size(axis)] = offsets->low;
      most[to_size(axis)] = offsets->high;
    } else if (offsets && (offsets->is_point() || array.is_in_blocks())) {
      recording_.fail(formatted(
          "it reads a PartitionedArray {} {} from a point's own, but its halo is {}; make it with a wider Halo",
          std::max(-offsets->low, offsets->high), axis == 0 ? "rows" : formatted("cells along axis {}", axis),
          array.halo));
    } else if (array.is_in_blocks()) {
      recording_.fail(
          formatted("along axis {} it reads an array in Blocks at an index that is not the point's own plus an offset; "
                    "read it through anywhere()",
                    axis));
    } else if (array.halo == 0) {
      recording_.fail(
          "it reads a PartitionedArray at a row that may not be the point's own; make the array with a Halo, or read "
          "it through anywhere()");
    } else {
      // Only the device can tell whether such a row is at hand.
      if (group().size() > 1) recording_.checked = true;
      return add({&array, reach_of_rows(array.halo), false, true});
    }
  }
  ArrayUse use{&array};
  use.reach.add(least, most);
  add(use);
}

Holdings SpreadLambda::bring_anywhere(const IndexAnalysis& indices, std::size_t number) {
  const Partitioned& alias = *recording_.arrays[number].partitioned;
  const Partitioned& array = *alias.read_anywhere;
  if (!has_lead()) add({&array});
  if (are_alike(lead(), array)) {
    const std::optional<Reach> reach = indices.reach_within_halos(number);
    if (reach && claim_halos(array, alias.beyond)) {
      add({&array, *reach, false, false, alias.beyond});
      return array.holdings;
    }
  }
  return fetch(array, indices.wants(number, lead()), alias.beyond);
}

void SpreadLambda::shift_indices() {
  for (auto& [number, shifted] : shifted_) {
    const Partitioned& array = *recording_.arrays[number].partitioned;
    shifted.axes = array.read_anywhere ? std::min(int{split_axes}, array.shape.rank()) : array.axes;
    shifted.first_slot = static_cast<std::uint32_t>(recording_.numbers.size());
    for (int axis = 0; axis < shifted.axes; ++axis) recording_.add_number(Scalar::i64, 0);
    recording_.module.arrays[number].partitioned = false;
  }
  const ir::Module& module = recording_.module;
  recording_.module = ir::rewrite(module, [&](ir::Builder& to, NodeId id, ir::Node node) {
    const auto found = node.op == Op::row || node.op == Op::element ? shifted_.find(node.number) : shifted_.end();
    if (found != shifted_.end() && module.axis_of(id) < found->second.axes) {
      const NodeId index = to.cast(node.in[0], Scalar::i64);
      const NodeId first = to.argument(found->second.first_slot + static_cast<std::uint32_t>(module.axis_of(id)));
      node.in[0] = to.apply(Op::subtract, index, first);
    }
    return to.add(node);
  });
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

void SpreadLambda::bind_shifted(std::size_t number, const Shifted& shifted, int member) {
  const auto& [memory, region] = shifted.holdings.at(member);
  BoundArray& array = recording_.arrays[number];
  recording_.bind(number, memory);
  for (int axis = 0; axis < shifted.axes; ++axis) {
    array.shape[axis] = region.extent(to_size(axis));
    recording_.numbers[recording_.module.arrays[number].extent_slot(axis)] = to_size(array.shape[axis]);
    recording_.numbers[shifted.first_slot + to_size(axis)] =
        static_cast<std::uint64_t>(region.begin[to_size(axis)] + margin_of(*array.partitioned));
  }
}

void SpreadLambda::bind(int member, bool with_halos) {
  for (std::size_t number = 0; number < recorded_.size(); ++number) {
    if (const auto found = shifted_.find(number); found != shifted_.end()) {
      bind_shifted(number, found->second, member);
    } else if (const Partitioned* array = recording_.arrays[number].partitioned.get()) {
      const Range rows = rows_at_hand(*array, member, with_halos);
      recording_.bind(number, array->rows(member, rows.begin, rows.end), rows);
    } else if (recording_.module.arrays[number].is_tally) {
      recording_.bind(number, tally(number).part(member));
    } else if (recording_.arrays[number].shared_level < 0) {
      recording_.bind(number, on_member(recorded_[number], member));
    }
  }
}

}  // namespace gridloom::detail
