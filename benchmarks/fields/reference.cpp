/// \file
/// Runs a sample of a loop's points in turn. No array is made in full, so a GPU's sizes cost little.
#include <map>
#include <stdexcept>

#include "fields/peers.hpp"
#include "fields/sets.hpp"

namespace bench::fields {
namespace {

/// Stands for an array: an input's pattern, or those elements of an output that have been touched.
template <class T>
struct Sparse {
  int size = 0;
  std::vector<std::remove_const_t<T>> pattern{};
  std::map<int, std::remove_const_t<T>> touched{};
};

template <class T>
struct SparsePointer {
  Sparse<T>* array;

  T& operator[](int i) const {
    if (i < 0 || i >= array->size) throw std::out_of_range("A field loop has left its array");
    if constexpr (std::is_const_v<T>) {
      return array->pattern[static_cast<std::size_t>(i) % array->pattern.size()];
    } else {
      return array->touched[i];
    }
  }
};
template <class T>
SparsePointer(Sparse<T>*) -> SparsePointer<T>;

/// 2^12 points at random, of which many lie on the faces, edges and corners. For a loop that scatters, a whole period.
template <class Loop>
auto checked_points(const Loop& loop) {
  const auto space = loop.space();
  constexpr std::size_t rank = decltype(space)::rank;
  std::vector<Indices<3>> points(Scattering<Loop> ? input_period : 1 << 12);
  Random random(0);
  int next = 0;
  for (auto& point : points) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const int slack = space.count(axis) / 16;
      const int near = random.between(0, space.count(axis) + 2 * slack) - slack;
      point[3 - rank + axis] = Scattering<Loop> ? next++ : space.margin + std::clamp(near, 0, space.count(axis) - 1);
    }
  }
  return points;
}

Written run_serially(const auto& loop) {
  auto arrays = map_items(loop.arrays(), []<class P>(const P& plan, std::size_t seed) {
    Sparse<typename P::Element> array{plan.size()};
    if constexpr (P::is_input) array.pattern = plan.pattern(seed);
    return array;
  });
  const auto point = std::apply([&](auto&... array) { return point_function(loop, SparsePointer{&array}...); }, arrays);
  for (const auto& [z, y, x] : checked_points(loop)) point(z, y, x);
  Written written;
  for_items(arrays, [&](const auto& array, std::size_t) {
    std::vector<int>& places = written.places.emplace_back();
    decltype(array.pattern) values;
    for (const auto& [place, value] : array.touched) {
      places.push_back(place);
      values.push_back(value);
    }
    append_bytes(written.bytes, values);
  });
  return written;
}

}  // namespace
}  // namespace bench::fields

bench::Written bench::field_reference(const std::string& name, bool gpu) {
  return fields::plain::with_loop<Written>(name, gpu, [](const auto& loop) { return fields::run_serially(loop); });
}
