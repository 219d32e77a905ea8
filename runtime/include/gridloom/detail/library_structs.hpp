/// \file
/// What GRIDLOOM_STRUCT would say of std::complex and of OpenCL's vector types.
#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <gridloom/detail/layout.hpp>
#include <gridloom/detail/view.hpp>

namespace gridloom::detail {

template <class T>
concept ComplexType = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <ComplexType T>
constexpr auto gridloom_describe(Tag<T> /*type*/, GridloomGlobalNamespace /*global*/) {
  using Part = typename T::value_type;
  return StructDescription<2>{"loom_complex", {{{"re", &layout_of<Part>, 0}, {"im", &layout_of<Part>, sizeof(Part)}}}};
}

template <class Part>
struct ComplexFields {
  Part re;
  Part im;

  // NOLINTBEGIN(readability-const-return-type): `z[i].real() = 1` must not compile.
  [[nodiscard]] const Part real() const { return re; }
  [[nodiscard]] const Part imag() const { return im; }
  // NOLINTEND(readability-const-return-type)

  // As an assignment does, these store if the number is the temporary `z[i]`.
  void real(const auto& value) & { re = value; }
  void imag(const auto& value) & { im = value; }
  void real(const auto& value) && { std::move(re) = value; }
  void imag(const auto& value) && { std::move(im) = value; }
};

template <ComplexType T, template <class> class W>
auto gridloom_mirror(Tag<T> /*type*/, GridloomGlobalNamespace /*global*/, WrappedIn<W> /*wrapper*/) {
  using Fields = ComplexFields<W<typename T::value_type>>;
  return Mirror<Fields, &Fields::re, &Fields::im>{};
}

template <class T>
using LaneOf = std::remove_extent_t<decltype(T::s)>;
template <class T>
inline constexpr std::size_t lane_count = std::extent_v<decltype(T::s)>;

template <VectorUnion T>
constexpr auto gridloom_describe(Tag<T> /*type*/, GridloomGlobalNamespace /*global*/) {
  if constexpr (lane_count<T> == 8 || lane_count<T> == 16) {
    return StructDescription<1>{"loom_vector", {{{"s", &layout_of<decltype(T::s)>, 0}}}};
  } else {
    StructDescription<lane_count<T>> description{"loom_vector", {}};
    for (std::size_t k = 0; k < lane_count<T>; ++k)
      description.members[k] = {std::array{"x", "y", "z", "w"}[k], &layout_of<LaneOf<T>>, k * sizeof(LaneOf<T>)};
    return description;
  }
}

/// The `s` of a vector whose lanes are members. Its index is the host's.
template <class Lane, std::size_t Count>
struct NumberedLanes {
  std::array<Lane*, Count> lanes;

  Lane& operator[](std::integral auto k) & { return at(k); }
  const Lane& operator[](std::integral auto k) const& { return at(k); }
  Lane&& operator[](std::integral auto k) && { return std::move(at(k)); }

  [[nodiscard]] Lane& at(std::integral auto k) const {
    return *lanes[static_cast<std::size_t>(checked_index(k, Count))];
  }
};

template <class Lane>
struct TwoLanes {
  Lane x, y;
  NumberedLanes<Lane, 2> s{{&x, &y}};
};
template <class Lane>
struct FourLanes {
  Lane x, y, z, w;
  NumberedLanes<Lane, 4> s{{&x, &y, &z, &w}};
};
template <class Lanes>
struct ManyLanes {
  Lanes s;
};

template <VectorUnion T, template <class> class W>
auto gridloom_mirror(Tag<T> /*type*/, GridloomGlobalNamespace /*global*/, WrappedIn<W> /*wrapper*/) {
  if constexpr (lane_count<T> == 2) {
    using Fields = TwoLanes<W<LaneOf<T>>>;
    return Mirror<Fields, &Fields::x, &Fields::y>{};
  } else if constexpr (lane_count<T> == 4) {
    using Fields = FourLanes<W<LaneOf<T>>>;
    return Mirror<Fields, &Fields::x, &Fields::y, &Fields::z, &Fields::w>{};
  } else {
    using Fields = ManyLanes<W<Normal<decltype(T::s)>>>;
    return Mirror<Fields, &Fields::s>{};
  }
}

}  // namespace gridloom::detail
