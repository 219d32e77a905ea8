/// \file
/// Whether a stencil's lambda uses its output at another point than its own. The host works its indices out at a few
/// points, so a refusal rests on an access that does go astray.
#include <algorithm>
#include <optional>
#include <vector>

#include "algorithm/stencil.hpp"
#include "base/arithmetic.hpp"
#include "ir/accesses.hpp"
#include "ir/ranges.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

using Known = std::optional<std::int64_t>;
using Point = std::array<std::int64_t, 3>;

/// An image's indices are the first and the last of a volume's.
Input input_of_axis(int axis, int rank) { return axis == 0 ? Input::i : axis == rank - 1 ? Input::k : Input::j; }

/// The value of each node that is an integer which follows from the point and from host numbers.
std::vector<Known> values_at(const Recording& recording, const Point& point, int rank) {
  ir::IndexRanges indices{};
  for (int axis = 0; axis < rank; ++axis)
    indices[static_cast<std::size_t>(input_of_axis(axis, rank))] = {point[to_size(axis)], point[to_size(axis)]};
  std::vector<Known> values;
  for (const ir::Interval& range : ir::ranges_of(recording.module, recording.numbers, indices))
    values.push_back(range.is_point() ? Known(range.low) : std::nullopt);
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
  OutputUse(const Recording& recording, const ir::ArrayAccess& access, const Indexed& out)
      : recording_(&recording), access_(access), array_(&recording.arrays[access.array]), out_(&out) {}

  [[nodiscard]] bool touches_output() const {
    return out_->partitioned != nullptr ? array_->partitioned == *out_->partitioned
                                        : !array_->partitioned && overlap(array_->view, out_->view);
  }

  /// Whether it is evidently `out(y, x)`.
  [[nodiscard]] bool is_plain() const {
    const int rank = out_->shape.rank();
    return is_output() && all_indices([&](int axis, NodeId index) {
             const auto known = known_index(index);
             return known && known->is(input_of_axis(axis, rank));
           });
  }

  /// Whether a condition may hold it to its own point, as in `if_(y == 0, ... out(0, x) ...)`.
  [[nodiscard]] bool may_be_guarded() const {
    return array_->shape != out_->shape || !all_indices([&](int /*axis*/, NodeId index) {
             const auto known = known_index(index);
             return known ? known->input.has_value() : is_shifted(index);
           });
  }

  [[nodiscard]] bool strays(const Point& point, const std::vector<Known>& values) const {
    if (is_output()) {
      return !all_indices([&](int axis, NodeId index) {
        return values[index] ? *values[index] == point[to_size(axis)] : !is_shifted(index);
      });
    }
    // Another view of the memory: a slice, or another shape.
    std::array<std::int64_t, max_rank> at{};
    const bool is_known = all_indices([&](int axis, NodeId index) {
      const std::int64_t value = values[index].value_or(-1);
      if (value < 0 || value >= array_->shape[axis]) return false;
      at[to_size(axis)] = value;
      return true;
    });
    if (!is_known) return has_shift();
    std::int64_t own = 0;
    for (int axis = 0; axis < out_->shape.rank(); ++axis) own = own * out_->shape[axis] + point[to_size(axis)];
    const std::int64_t byte =
        array_->view.offset - out_->view.offset +
        array_->place_of(at.data()) * to_index(recording_->module.element_type(access_.array).size);
    return byte >= 0 && byte < out_->view.bytes && byte / to_index(out_->layout.size) != own;
  }

  /// Whether an index is the point's plus or minus something that is not known to be 0.
  [[nodiscard]] bool has_shift() const {
    return array_->shape == out_->shape && !all_indices([&](int /*axis*/, NodeId index) {
             const auto known = known_index(index);
             return !is_shifted(index) || (known && known->offset == 0);
           });
  }

 private:
  [[nodiscard]] std::optional<ir::KnownIndex> known_index(NodeId index) const {
    return ir::known_index(recording_->module, recording_->numbers, index);
  }

  template <class Predicate>
  [[nodiscard]] bool all_indices(const Predicate& holds) const {
    for (int axis = 0; axis < array_->shape.rank(); ++axis) {
      if (!holds(axis, ir::index_along(recording_->module, access_.element, axis))) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_output() const {
    return out_->partitioned != nullptr || (array_->shape == out_->shape && array_->view.offset == out_->view.offset &&
                                            array_->view.bytes == out_->view.bytes && !array_->strides);
  }

  [[nodiscard]] bool is_shifted(NodeId index) const {
    const ir::Node& made = recording_->module[index];
    const auto is_input = [&](NodeId id) { return recording_->module[id].op == Op::input; };
    return (made.op == Op::add || made.op == Op::subtract) && (is_input(made.in[0]) || is_input(made.in[1]));
  }

  const Recording* recording_;
  ir::ArrayAccess access_;
  const BoundArray* array_;
  const Indexed* out_;
};

}  // namespace

void check_own_point(const Recording& recording, const Indexed& out) {
  if (out.shape.size() == 0) return;
  const auto refuse = [&] { recording.fail("the lambda may use the output only at its own point"); };
  std::vector<OutputUse> doubtful;
  ir::for_each_access(recording.module, [&](const ir::ArrayAccess& access) {
    const OutputUse use(recording, access, out);
    if (access.element == 0 || !use.touches_output() || use.is_plain()) return;
    if (access.always || !use.may_be_guarded()) {
      doubtful.push_back(use);
    } else if (use.has_shift()) {
      refuse();
    }
  });
  if (doubtful.empty()) return;
  for (const Point& point : sample_points(out.shape)) {
    const std::vector<Known> values = values_at(recording, point, out.shape.rank());
    if (std::any_of(doubtful.begin(), doubtful.end(),
                    [&](const OutputUse& each) { return each.strays(point, values); }))
      refuse();
  }
}

}  // namespace gridloom::detail
