/// \file
/// Whether a stencil's lambda uses its output at another point than its own. The host works its indices out at a few
/// points, so a refusal rests on an access that does go astray.
#include <algorithm>
#include <optional>
#include <vector>

#include "algorithm/stencil.hpp"
#include "base/arithmetic.hpp"
#include "base/scalar.hpp"
#include "record/known_index.hpp"

namespace gridloom::detail {
namespace {

using Known = std::optional<std::int64_t>;
using Point = std::array<std::int64_t, 3>;

std::string_view input_of_axis(int axis, int rank) { return axis == 0 ? "z" : axis == rank - 1 ? "x" : "y"; }

Known operate(std::string_view pattern, Known a, Known b, Known c) {
  if (pattern == "{} ? {} : {}") return !a ? a : *a != 0 ? b : c;
  // Within this, nothing below overflows.
  const auto is_small = [](Known value) { return value && *value >= INT32_MIN && *value <= INT32_MAX; };
  if (!is_small(a) || !is_small(b)) return std::nullopt;
  if (pattern == "{} + {}") return *a + *b;
  if (pattern == "{} - {}") return *a - *b;
  if (pattern == "{} * {}") return *a * *b;
  if (pattern == "{} / {}" && *b != 0) return *a / *b;
  if (pattern == "{} % {}" && *b != 0) return *a % *b;
  if (pattern == "{} < {}") return *a < *b ? 1 : 0;
  if (pattern == "{} ^ {}") return *a ^ *b;
  return std::nullopt;
}

/// The value of each node that is an integer which follows from the point and from host numbers.
std::vector<Known> values_at(const Recording& recording, const Point& point, int rank) {
  std::vector<Known> values(recording.nodes.size());
  for (NodeId id = 1; id < values.size(); ++id) {
    const Node& node = recording.nodes[id];
    Known value;
    if (node.op == Op::pure)
      value = operate(pattern_of(node), values[node.in[0]], values[node.in[1]], values[node.in[2]]);
    if (node.op == Op::cast) value = values[node.in[0]];
    if (node.op == Op::input || node.op == Op::argument || node.op == Op::constant) {
      const std::optional<KnownIndex> leaf = known_index(recording, id);
      if (leaf && leaf->input.empty()) value = leaf->offset;
      for (int axis = 0; leaf && axis < rank; ++axis) {
        if (leaf->input == input_of_axis(axis, rank)) value = point[to_size(axis)];
      }
    }
    if (!value || is_float(node.scalar)) continue;
    // One that wraps round stays unknown.
    std::int64_t unused = 0;
    if (node.scalar == Scalar::boolean ? *value == 0 || *value == 1
                                       : convert_keeping_value(Scalar::i64, &*value, node.scalar, &unused))
      values[id] = value;
  }
  return values;
}

/// The corners, and a point within whose indices differ where the shape allows.
std::vector<Point> sample_points(const Shape& shape) {
  std::vector<Point> points((std::size_t{1} << shape.rank()) + 1);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    for (std::size_t k = 0; k < points.size(); ++k)
      points[k][to_size(axis)] = (k >> axis & 1) != 0 ? shape[axis] - 1 : 0;
    points.back()[to_size(axis)] = shape[axis] / (axis + 2);
  }
  return points;
}

/// A use of an array that shares memory with the output.
class OutputUse {
 public:
  OutputUse(const Recording& recording, const Node& element, const Indexed& out)
      : recording_(&recording), element_(&element), array_(&recording.arrays[element.number]), out_(&out) {}

  [[nodiscard]] bool touches_output() const {
    return out_->partitioned != nullptr ? array_->partitioned == *out_->partitioned
                                        : !array_->partitioned && overlap(array_->view, out_->view);
  }

  /// Whether it is evidently `out(y, x)`.
  [[nodiscard]] bool is_plain() const {
    const int rank = out_->shape.rank();
    return is_output() && all_indices([&](int axis, NodeId index) {
             const std::optional<KnownIndex> known = known_index(*recording_, index);
             return known && known->input == input_of_axis(axis, rank) && known->offset == 0;
           });
  }

  /// Whether a condition may hold it to its own point, as in `if_(y == 0, ... out(0, x) ...)`.
  [[nodiscard]] bool may_be_guarded() const {
    return array_->shape != out_->shape || !all_indices([&](int /*axis*/, NodeId index) {
             const std::optional<KnownIndex> known = known_index(*recording_, index);
             return known ? !known->input.empty() : is_shifted(index);
           });
  }

  [[nodiscard]] bool strays(const Point& point, const std::vector<Known>& values) const {
    if (is_output()) {
      return !all_indices([&](int axis, NodeId index) {
        return values[index] ? *values[index] == point[to_size(axis)] : !is_shifted(index);
      });
    }
    // Another view of the memory: a slice, or another shape.
    std::int64_t place = 0;
    const bool is_known = all_indices([&](int axis, NodeId index) {
      const std::int64_t value = values[index].value_or(-1);
      if (value < 0 || value >= array_->shape[axis]) return false;
      place = place * array_->shape[axis] + value;
      return true;
    });
    if (!is_known) return has_shift();
    std::int64_t own = 0;
    for (int axis = 0; axis < out_->shape.rank(); ++axis) own = own * out_->shape[axis] + point[to_size(axis)];
    const std::int64_t byte = array_->view.offset - out_->view.offset + place * to_index(array_->layout->size);
    return byte >= 0 && byte < out_->view.bytes && byte / to_index(out_->layout.size) != own;
  }

  /// Whether an index is the point's plus or minus something that is not known to be 0.
  [[nodiscard]] bool has_shift() const {
    return array_->shape == out_->shape && !all_indices([&](int /*axis*/, NodeId index) {
             const std::optional<KnownIndex> known = known_index(*recording_, index);
             return !is_shifted(index) || (known && known->offset == 0);
           });
  }

 private:
  template <class Predicate>
  [[nodiscard]] bool all_indices(const Predicate& holds) const {
    for (int axis = 0; axis < array_->shape.rank(); ++axis) {
      if (!holds(axis, element_->in[to_size(axis)])) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_output() const {
    return out_->partitioned != nullptr || (array_->shape == out_->shape && array_->view.offset == out_->view.offset &&
                                            array_->view.bytes == out_->view.bytes);
  }

  [[nodiscard]] bool is_shifted(NodeId index) const {
    const Node& made = recording_->nodes[index];
    const auto is_input = [&](NodeId id) { return recording_->nodes[id].op == Op::input; };
    return (pattern_of(made) == "{} + {}" || pattern_of(made) == "{} - {}") &&
           (is_input(made.in[0]) || is_input(made.in[1]));
  }

  const Recording* recording_;
  const Node* element_;
  const RecordedArray* array_;
  const Indexed* out_;
};

}  // namespace

void check_own_point(const Recording& recording, const Indexed& out) {
  if (out.shape.size() == 0) return;
  const auto refuse = [&] { recording.fail("the lambda may use the output only at its own point"); };
  std::vector<OutputUse> doubtful;
  int depth = 0;
  for (const Node& node : recording.nodes) {
    depth += opens_scope(node.op) ? 1 : node.op == Op::end ? -1 : 0;
    if (node.op != Op::load && node.op != Op::store && node.op != Op::atomic) continue;
    const Node& element = recording.nodes[recording.whole_of(node.in[0])];
    if (element.op != Op::element) continue;
    const OutputUse access(recording, element, out);
    if (!access.touches_output() || access.is_plain()) continue;
    if (depth == 1 || !access.may_be_guarded()) {
      doubtful.push_back(access);
    } else if (access.has_shift()) {
      refuse();
    }
  }
  if (doubtful.empty()) return;
  for (const Point& point : sample_points(out.shape)) {
    const std::vector<Known> values = values_at(recording, point, out.shape.rank());
    if (std::any_of(doubtful.begin(), doubtful.end(),
                    [&](const OutputUse& each) { return each.strays(point, values); }))
      refuse();
  }
}

}  // namespace gridloom::detail
