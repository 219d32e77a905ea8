#include "record/known_index.hpp"

#include <array>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "record/analysis.hpp"

namespace gridloom::detail {
namespace {

/// A node's value, if the host knows it and it is a small integer.
std::optional<std::int64_t> known_number(const Recording& recording, const Node& node) {
  if (node.op != Op::constant && node.op != Op::argument) return std::nullopt;
  const void* bytes =
      node.op == Op::constant ? static_cast<const void*>(&node.detail) : &recording.arguments[node.detail];
  std::int32_t value = 0;
  if (!convert_keeping_value(node.scalar, bytes, Scalar::i32, &value)) return std::nullopt;
  return value;
}

/// A value outside the extent, which the index is known to take at some point of the space.
std::optional<std::int64_t> stray_value(const Recording& recording, NodeId id, const Space& space,
                                        std::int64_t extent) {
  const std::optional<KnownIndex> index = known_index(recording, id);
  if (!index || index->narrowed) return std::nullopt;
  std::array<std::int64_t, 2> ends{};
  if (!index->input.empty()) {
    const std::size_t axis = std::string_view("ijk").find(index->input);
    if (axis == std::string_view::npos) return std::nullopt;
    const Range& loop = space[static_cast<int>(axis)];
    ends = {loop.begin, loop.begin + (space.shape()[static_cast<int>(axis)] - 1) * loop.step};
  }
  for (const std::int64_t end : ends) {
    const std::uint64_t value = static_cast<std::uint64_t>(end) + static_cast<std::uint64_t>(index->offset);
    if (value >= static_cast<std::uint64_t>(extent)) return static_cast<std::int64_t>(value);
  }
  return std::nullopt;
}

}  // namespace

std::optional<KnownIndex> known_index(const Recording& recording, NodeId index) {
  for (KnownIndex known;;) {
    const Node& node = recording.nodes[index];
    if (is_float(node.scalar) || size_of(node.scalar) < 4) return std::nullopt;
    if (node.op == Op::input) return KnownIndex{node.pointer<char>(), known.offset, known.narrowed};
    if (const auto number = known_number(recording, node))
      return KnownIndex{{}, known.offset + *number, known.narrowed};
    known.narrowed = known.narrowed || size_of(node.scalar) < 8;
    index = node.in[0];
    if (node.op == Op::cast) continue;
    const bool adds = pattern_of(node) == "{} + {}";
    if (!adds && pattern_of(node) != "{} - {}") return std::nullopt;
    std::optional<std::int64_t> step = known_number(recording, recording.nodes[node.in[1]]);
    if (!step && adds) {
      step = known_number(recording, recording.nodes[node.in[0]]);
      index = node.in[1];
    }
    if (!step) return std::nullopt;
    known.offset += adds ? *step : -*step;
  }
}

void refuse_index(const Recording& recording, std::int64_t index, std::int64_t extent) {
  recording.fail(formatted("the index {} is out of range for an extent of {}", index, extent));
}

void check_known_indices(const Recorder& recorder, const Space& space) {
  if (space.size() == 0) return;
  const Recording& recording = recorder.recording();
  std::optional<Analysis> analysis;  // Most launches never need it.
  int depth = 0;
  for (NodeId id = 1; id < recording.nodes.size(); ++id) {
    const Node& node = recording.nodes[id];
    depth += opens_scope(node.op) ? 1 : node.op == Op::end ? -1 : 0;
    if (depth != 1 || (node.op != Op::load && node.op != Op::store && node.op != Op::atomic)) continue;
    const Node& element = recording.nodes[recording.whole_of(node.in[0])];
    if (element.op != Op::element) continue;
    const Shape& shape = recording.arrays[element.number].shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const std::optional<std::int64_t> stray = stray_value(recording, element.in[to_size(axis)], space, shape[axis]);
      if (!stray) continue;
      if (!analysis) analysis.emplace(recording, false);
      if (analysis->is_live(id)) refuse_index(recording, *stray, shape[axis]);
    }
  }
}

}  // namespace gridloom::detail
