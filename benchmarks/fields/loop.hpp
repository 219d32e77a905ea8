/// \file
/// How a loop describes itself. It is a struct of host numbers, the first of which is `bool gpu`, with:
///
///     name                       the job's, after "field "
///     space()                    whole() or interior()
///     arrays()                   a tuple of input() and output()
///     point(index..., array...)  the body
///     scatters                   present if points share outputs; all must then repeat after input_period points
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "formulas.hpp"
#include "sampled.hpp"

namespace bench::fields {

template <std::size_t Rank>
using Indices = std::array<int, Rank>;

/// The indices from `margin` to `extent - margin` on each axis.
template <std::size_t Rank>
struct Points {
  static constexpr std::size_t rank = Rank;
  int margin;
  Indices<Rank> extents;

  constexpr int end(std::size_t axis) const { return extents[axis] - margin; }
  constexpr int count(std::size_t axis) const { return end(axis) - margin; }
};

constexpr auto interior(int margin, auto... extents) { return Points<sizeof...(extents)>{margin, {extents...}}; }
constexpr auto whole(auto... extents) { return interior(0, extents...); }

template <class Loop>
concept Scattering = Loop::scatters;

/// A sequence of random numbers.
class Random {
 public:
  explicit constexpr Random(std::size_t seed) : state_(seed) {}
  constexpr std::uint64_t bits() { return scrambled(state_ += 0x9e3779b97f4a7c15); }

  /// Uniform in [low, high).
  template <class T>
  constexpr T between(T low, T high) {
    return static_cast<T>(low + static_cast<double>(bits() >> 40) * 0x1p-24 * (high - low));
  }

 private:
  std::uint64_t state_;
};

constexpr auto between(auto low, auto high) {
  return [=](Random& random) { return random.between(low, high); };
}
inline constexpr auto any_bits = [](Random& random) { return random.bits(); };

/// An array. An input has a const T, and repeats what the first `period` calls of `next(random)` give. An output
/// starts as zeros.
template <class T, std::size_t Rank, class Next = std::nullptr_t>
struct Plan {
  using Element = T;
  using Stored = std::remove_const_t<T>;
  static constexpr std::size_t rank = Rank;
  static constexpr bool is_input = std::is_const_v<T>;
  Indices<Rank> extents;
  Next next;
  int period = input_period;

  constexpr Plan with_period(int length) const { return {extents, next, length}; }

  int size() const {
    return std::apply([](auto... each) { return (each * ...); }, extents);
  }

  /// One period of an input.
  std::vector<Stored> pattern(std::size_t seed) const {
    std::vector<Stored> values(static_cast<std::size_t>(std::min(period, size())));
    Random random(seed);
    Next make_next = next;
    for (Stored& value : values) value = static_cast<Stored>(make_next(random));
    return values;
  }
};

template <class T, class Next>
constexpr auto input(Next next, auto... extents) {
  return Plan<const T, sizeof...(extents), Next>{{extents...}, next};
}

template <class T>
constexpr auto output(auto... extents) {
  return Plan<T, sizeof...(extents)>{{extents...}, nullptr};
}

/// Spreads the first `period` of `size` values over the rest, by `repeat(to, length)`, which copies from the start.
void repeat_pattern(std::int64_t period, std::int64_t size, const auto& repeat) {
  for (std::int64_t done = period; done < size; done *= 2) repeat(done, std::min(done, size - done));
}

/// The tuple of `function(item, position)` for each item of a tuple, called in order.
template <class... Items>
auto map_items(const std::tuple<Items...>& items, const auto& function) {
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return std::tuple<decltype(function(std::get<K>(items), K))...>{function(std::get<K>(items), K)...};
  }
  (std::index_sequence_for<Items...>{});
}

void for_items(const auto& items, const auto& function) {
  std::size_t position = 0;
  std::apply([&](const auto&... item) { (function(item, position++), ...); }, items);
}

/// Memory that plain code indexes as a lambda does an Array.
template <class Memory, std::size_t Rank>
struct View {
  Memory memory;
  Indices<Rank> extents;

  FORMULA decltype(auto) operator[](int i) const { return memory[i]; }
  FORMULA decltype(auto) operator()(int y, int x) const { return memory[y * extents[1] + x]; }
  FORMULA decltype(auto) operator()(int z, int y, int x) const { return memory[(z * extents[1] + y) * extents[2] + x]; }
};

template <class Loop, class... Views>
FORMULA auto bind_views(Loop loop, Views... views) {
  return [=]([[maybe_unused]] int z, [[maybe_unused]] int y, int x) {
    constexpr std::size_t rank = decltype(loop.space())::rank;
    if constexpr (rank == 1) loop.point(x, views...);
    if constexpr (rank == 2) loop.point(y, x, views...);
    if constexpr (rank == 3) loop.point(z, y, x, views...);
  };
}

/// A function of (z, y, x) that runs one point in plain code, given a pointer or the like for each array. A lower rank
/// ignores `z`, then `y`.
template <class Loop, class... Memory>
FORMULA auto point_function(Loop loop, Memory... memory) {
  // The extents come from the loop's own numbers, so that the compiler sees which are equal.
  return std::apply(
      [&](auto... plan) {
        return bind_views(loop, View<Memory, decltype(plan)::rank>{memory, plan.extents}...);
      },
      loop.arrays());
}

/// Adds the bytes of some elements to a result, which is thus compared exactly.
template <class T>
void append_bytes(std::vector<float>& result, const std::vector<T>& elements) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(elements.data());
  result.insert(result.end(), bytes, bytes + elements.size() * sizeof(T));
}

}  // namespace bench::fields
