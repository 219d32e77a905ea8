/// \file
/// The last argument of every reduction: what is reduced together, and where the results go.
///
///     sum(x)                     // a host value, once the device has it
///     sum(x, on_device)          // an Array of one element, with no wait
///     sum(image, Axis{0})        // an Array with that axis taken out
///     sum(x, Segments{offsets})  // an Array with an element for each segment
///     sum(x, into(total));  sum(image, into(totals, Axis{0}));  // into an existing Array, which is given back
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include <gridloom/array.hpp>

namespace gridloom {

namespace detail {

class SegmentPlan;
struct RunningState;

/// A form, without its types. The reduction leaves its results in `out`, and in `host` unless that is null.
struct Target {
  enum class Lines : std::uint8_t { all, axis, segments };

  Lines lines = Lines::all;
  int axis = 0;
  SegmentPlan* segments = nullptr;
  std::int64_t result_bytes = 0;
  void* host = nullptr;
  bool given = false;  ///< Whether the caller has set `out`.
  View out{};
  Shape shape{};
  RunningState* running = nullptr;  ///< The state of a running reduction's earlier chunks.
  bool more_to_come = false;        ///< The input is a subtree to add to `running`, and there is no result yet.
};

template <class R, int Rank, class Run>
Array<R, Rank> deliver_array(Target& target, const Run& run) {
  run(target);
  return {std::move(target.out), target.shape};
}

}  // namespace detail

/// The whole input, to the host.
struct ToHostForm {
  template <class R, int Rank, class Run>
  R deliver(detail::Target& target, const Run& run) const {
    std::array<std::byte, sizeof(R)> bytes{};
    target.host = bytes.data();
    run(target);
    return std::bit_cast<R>(bytes);
  }
};

/// The whole input, to an Array of one element.
struct OnDeviceForm {
  template <class R, int Rank, class Run>
  auto deliver(detail::Target& target, const Run& run) const {
    return detail::deliver_array<R, 1>(target, run);
  }
};
inline constexpr OnDeviceForm on_device{};

/// Each line along one axis. Axes count from 0, or back from -1. An input of rank 1 gives one element.
struct Axis {
  int index = 0;

  template <class R, int Rank, class Run>
  auto deliver(detail::Target& target, const Run& run) const {
    target.lines = detail::Target::Lines::axis;
    target.axis = index;
    return detail::deliver_array<R, (Rank > 1 ? Rank - 1 : 1)>(target, run);
  }
};

/// Segment k is the elements [offsets[k], offsets[k + 1]) in row-major order, and may be empty.
///
/// It takes a copy of the offsets. Those of an Array stay on its device.
class Segments {
 public:
  /// Throws ArgumentError unless there is at least one offset, none is negative, and none is less than the one before.
  template <std::ranges::sized_range R>
  requires std::integral<std::ranges::range_value_t<R>>
  explicit Segments(const R& offsets) {
    std::vector<std::int64_t> values;
    values.reserve(static_cast<std::size_t>(std::ranges::size(offsets)));
    for (const auto offset : offsets) values.push_back(detail::to_index(offset));
    plan(std::move(values));
  }
  explicit Segments(std::initializer_list<std::int64_t> offsets) { plan(offsets); }
  /// The same. It waits for the device to check them, except inside capture().
  template <std::integral I>
  explicit Segments(const Array<I>& offsets) {
    plan(offsets, true);
  }
  /// With no wait, and so no check: an offset counts as at least 0 and any before it, and at most the number of
  /// elements.
  template <std::integral I>
  Segments(const Array<I>& offsets, OnDeviceForm /*form*/) {
    plan(offsets, false);
  }

  template <class R, int Rank, class Run>
  auto deliver(detail::Target& target, const Run& run) const {
    target.lines = detail::Target::Lines::segments;
    target.segments = plan_.get();
    return detail::deliver_array<R, 1>(target, run);
  }

  [[nodiscard]] detail::SegmentPlan& plan() const { return *plan_; }

 private:
  void plan(std::vector<std::int64_t> offsets);
  void plan(detail::Scalar scalar, const detail::View& offsets, bool checks);
  template <std::integral I>
  void plan(const Array<I>& offsets, bool checks) {
    using Number = std::conditional_t<std::same_as<const I, const bool>, std::uint8_t, std::remove_const_t<I>>;
    plan(detail::scalar_of<Number>(), detail::dense(offsets).view(), checks);
  }

  std::shared_ptr<detail::SegmentPlan> plan_;
};

template <class F>
concept ReductionForm = requires(const F& form, detail::Target& target, void (*run)(detail::Target&)) {
  form.template deliver<int, 1>(target, run);
}
|| F::is_wrapping_form;

/// Made by into().
template <class T, int OutRank, class Form>
struct IntoForm {
  static constexpr bool is_wrapping_form = true;

  Array<T, OutRank> out;
  Form form;

  template <class R, int Rank, class Run>
  Array<T, OutRank> deliver(detail::Target& target, const Run& run) const {
    static_assert(std::same_as<R, T>, "into() needs an array of the reduction's result type");
    target.given = true;
    detail::write_densely(out, Access::overwrite, [&](const Array<T, OutRank>& results) {
      target.out = results.view();
      form.template deliver<R, Rank>(target, run);
      return Event();
    });
    return out;
  }
};

/// Another form's results, in an array of their type and number. Results along an axis or over segments must not
/// overlap the input.
template <Storable T, int Rank, ReductionForm Form = OnDeviceForm>
requires(!std::same_as<Form, ToHostForm>)
    [[nodiscard]] IntoForm<T, Rank, Form> into(const Array<T, Rank>& out, const Form& form = {}) {
  return {out, form};
}

namespace detail {

template <class R, int Rank, class Form, class Run>
auto deliver(const Form& form, const Run& run) {
  Target target{.result_bytes = sizeof(R)};
  return form.template deliver<R, Rank>(target, run);
}

}  // namespace detail
}  // namespace gridloom
