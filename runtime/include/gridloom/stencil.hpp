/// \file
/// Each element of an image or a volume from its neighbourhood in another (docs/staging.md).
#pragma once

#include <array>
#include <cstdint>

#include <gridloom/array.hpp>
#include <gridloom/detail/recorder.hpp>

namespace gridloom {

/// Made by Boundary::constant().
template <class T>
struct ConstantBoundary {
  T value;
};

/// What lies beyond the ends of an axis `a b c d`.
struct Boundary {
  enum class Rule : std::uint8_t { clamp, wrap, mirror, constant };

  static const Boundary clamp;   ///< `a a | a b c d | d d`
  static const Boundary wrap;    ///< `c d | a b c d | a b`
  static const Boundary mirror;  ///< `c b | a b c d | c b`

  /// `k k | a b c d | k k`. The value converts to the input's element type.
  template <Recordable T>
  [[nodiscard]] static constexpr ConstantBoundary<T> constant(const T& value) {
    return {value};
  }

  Rule rule;
};
inline constexpr Boundary Boundary::clamp{Rule::clamp};
inline constexpr Boundary Boundary::wrap{Rule::wrap};
inline constexpr Boundary Boundary::mirror{Rule::mirror};

/// A Boundary, or a constant one whose value converts to T.
template <class B, class T>
concept BoundaryOf = std::same_as<B, Boundary> || requires(const B& boundary) {
  static_cast<std::remove_const_t<T>>(boundary.value);
  requires std::same_as<B, ConstantBoundary<decltype(B::value)>>;
};

namespace detail {

void record_tap(const Layout& element, std::int64_t radius, int rank, const Cell* offsets, Cell* cells);

struct StencilCall {
  Indexed in;
  Indexed out;
  std::int64_t radius;
  Boundary::Rule rule;
  const void* outside = nullptr;  ///< The element that a constant boundary has.
};

void check_stencil(const Recording& recording, const StencilCall& call);
Event launch_stencil(Recording& recording, const StencilCall& call, const LambdaOptions& options);

}  // namespace detail

/// The input around one point of a stencil.
template <Recordable T, int Rank>
class Window {
 public:
  explicit Window(std::int64_t radius) : radius_(radius) {}

  /// The element at these offsets from the point, outermost axis first. Host integers are compiled in, and throw
  /// ArgumentError beyond the radius. A device's values, such as the index of a for_, are clamped to it.
  template <IntegerOperand... I>
  requires(sizeof...(I) == Rank) const Value<T> operator()(  // NOLINT(readability-const-return-type)
      const I&... offsets) const {
    detail::Cells<T> cells;
    detail::record_tap(detail::layout_of<T>, radius_, Rank, std::array{detail::cell_of(offsets)...}.data(),
                       cells.data());
    return detail::FromCells{cells.data()};
  }

 private:
  std::int64_t radius_;
};

/// A function of a Window, and optionally of the point's indices after it.
template <class Body, class T, int Rank>
concept StencilBody = requires(Body body, Window<std::remove_const_t<T>, Rank> window, detail::IndexValue i) {
  requires requires {
    body(window);
  } ||(Rank == 2 && requires { body(window, i, i); }) || (Rank == 3 && requires { body(window, i, i, i); });
};

namespace detail {

template <class In, class U, int Rank, class B, class Body>
Event run_stencil(const Indexed& in, const Indexed& out, std::int64_t radius, const B& boundary, Body& body,
                  const LambdaOptions& options, CallSite site, decltype(launch_stencil)* launch) {
  In outside{};
  StencilCall call{in, out, radius, Boundary::Rule::constant, &outside};
  if constexpr (std::same_as<B, Boundary>) {
    call.rule = boundary.rule;
  } else {
    outside = static_cast<In>(boundary.value);
  }
  Recorder recorder("stencil", site);
  check_stencil(recorder.recording(), call);
  recorder.function<In>([&] { return outside; });
  const Window<In, Rank> window(radius);
  const auto call_body = [&](auto&... inputs) {
    static_assert(!std::is_void_v<decltype(body(inputs...))>, "a stencil's body must return the output's element");
    return Value<U>(body(inputs...));
  };
  recorder.function<U>([&] {
    if constexpr (requires { body(window); }) {
      return call_body(window);
    } else if constexpr (Rank == 2) {
      auto row = recorder.input<std::int64_t>(Input::i);
      auto column = recorder.input<std::int64_t>(Input::k);
      return call_body(window, row, column);
    } else {
      auto plane = recorder.input<std::int64_t>(Input::i);
      auto row = recorder.input<std::int64_t>(Input::j);
      auto column = recorder.input<std::int64_t>(Input::k);
      return call_body(window, plane, row, column);
    }
  });
  return launch(recorder.recording(), call, options);
}

}  // namespace detail

/// Sets each element of `out` to what `body` gives for that point, and returns without waiting.
///
///     stencil(in, out, 1, Boundary::clamp, [](auto w) { return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1); });
///
/// The body is a lambda as for parallel_for(), and may use other arrays, and `out` at its own point. Throws
/// ArgumentError if the shapes differ, `in` overlaps what is written, or the radius is not from 0 to 1024.
template <Recordable T, Recordable U, int Rank, BoundaryOf<T> B, StencilBody<T, Rank> Body>
requires((Rank == 2 || Rank == 3) && !std::is_const_v<U>) Event
    stencil(const Array<T, Rank>& in, const Array<U, Rank>& out, std::int64_t radius, const B& boundary, Body&& body,
            const LambdaOptions& options = {}, detail::CallSite site = {}) {
  return detail::write_densely(out, Access::overwrite, [&](const Array<U, Rank>& results) {
    return detail::run_stencil<std::remove_const_t<T>, U, Rank>(detail::dense(in).indexed(), results.indexed(), radius,
                                                                boundary, body, options, site, detail::launch_stencil);
  });
}

}  // namespace gridloom
