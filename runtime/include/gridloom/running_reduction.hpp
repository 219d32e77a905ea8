#pragma once

#include <cstdint>
#include <utility>

#include <gridloom/reduce.hpp>

namespace gridloom {

namespace detail {

struct RunningState {
  RunningState(const Device& device, std::int64_t element_bytes);

  /// Calls `reduce(self, view)` for each subtree of whole tiles that the chunk completes, and keeps the remainder in
  /// `carry`.
  void add(const View& chunk, void (*reduce)(void*, const View&), void* self);
  /// The elements after the last whole tile.
  [[nodiscard]] View tail() const { return carry.part(0, carried * element_size); }
  [[nodiscard]] std::int64_t count() const;

  std::int64_t element_size;
  View carry;
  std::int64_t carried = 0;
  std::int64_t tiles = 0;
  View pending;  ///< The value of a finished subtree for each set bit of `tiles`.
};

template <class Form>
struct Resumed {
  static constexpr bool is_wrapping_form = true;

  RunningState& state;
  bool more_to_come;
  const Form& form;

  template <class R, int Rank, class Run>
  auto deliver(Target& target, const Run& run) const {
    target.running = &state;
    target.more_to_come = more_to_come;
    return form.template deliver<R, Rank>(target, run);
  }
};

}  // namespace detail

/// A reduction that takes its input in chunks of any size, and gives the bits of one call on the whole. It keeps at
/// most a tile of input. Made by running_reduction(); use it from one thread at a time.
template <Storable T, class Reduce>
class RunningReduction {
 public:
  RunningReduction(Reduce reduce, const Device& device) : reduce_(std::move(reduce)), state_(device, sizeof(T)) {}
  RunningReduction(const RunningReduction&) = delete;
  RunningReduction& operator=(const RunningReduction&) = delete;
  RunningReduction(RunningReduction&&) noexcept = default;
  ~RunningReduction() = default;

  /// Takes the next elements, without waiting. Throws ArgumentError if they are on another device.
  template <SameElement<T> U, int Rank>
  void add(const Array<U, Rank>& chunk) {
    state_.add(
        detail::dense(chunk).view(),
        [](void* self, const detail::View& part) { static_cast<RunningReduction*>(self)->call(part, true, on_device); },
        this);
  }

  /// The result so far: to the host, `on_device` or `into` an array. More may be added afterwards.
  template <ReductionForm Form = ToHostForm>
  auto result(const Form& form = {}) {
    return call(state_.tail(), false, form);
  }

  [[nodiscard]] std::int64_t count() const { return state_.count(); }

 private:
  template <class Form>
  auto call(const detail::View& part, bool more_to_come, const Form& form) {
    return reduce_(Array<const T>(part, Shape{part.bytes / std::int64_t{sizeof(T)}}),
                   detail::Resumed<Form>{state_, more_to_come, form});
  }

  Reduce reduce_;
  detail::RunningState state_;
};

/// `reduce(x, form)` must make one call of any reduction, over all of `x` and with that form. `x` is some part of the
/// input, so a map may use its index only to read `x`.
///
///     auto total = running_reduction<float>([](auto x, auto form) { return sum(x, form); });
///     total.add(chunk);  ...  float result = total.result();
template <Storable T, std::move_constructible Reduce>
[[nodiscard]] RunningReduction<T, Reduce> running_reduction(Reduce reduce, const Device& device = current_device()) {
  return {std::move(reduce), device};
}

}  // namespace gridloom
