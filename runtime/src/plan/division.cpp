#include "plan/division.hpp"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.hpp"
#include "plan/geometry.hpp"

namespace gridloom::detail {

Region intersection(const Region& a, const Region& b) {
  Region both;
  for (std::size_t axis = 0; axis < split_axes; ++axis) {
    both.begin[axis] = std::max(a.begin[axis], b.begin[axis]);
    both.end[axis] = std::max(both.begin[axis], std::min(a.end[axis], b.end[axis]));
  }
  return both;
}

Triple cells_of_shape(const Shape& shape) {
  return {shape[0], shape.rank() > 1 ? shape[1] : 1, shape.rank() > 2 ? shape[2] : 1};
}

Range Division::slab(std::size_t axis, int number) const {
  return {cuts[axis][to_size(number)], cuts[axis][to_size(number + 1)]};
}

std::array<int, split_axes> Division::slabs_of(int member) const {
  std::array<int, split_axes> numbers{};
  for (std::size_t axis = split_axes; axis-- > 0; member /= slabs(axis))
    numbers[axis] = reversed[axis] ? slabs(axis) - 1 - member % slabs(axis) : member % slabs(axis);
  return numbers;
}

int Division::member_at(const std::array<int, split_axes>& numbers) const {
  int member = 0;
  for (std::size_t axis = 0; axis < split_axes; ++axis)
    member = member * slabs(axis) + (reversed[axis] ? slabs(axis) - 1 - numbers[axis] : numbers[axis]);
  return member;
}

Region Division::block(int member) const {
  const std::array numbers = slabs_of(member);
  Region region;
  for (std::size_t axis = 0; axis < split_axes; ++axis) {
    region.begin[axis] = slab(axis, numbers[axis]).begin;
    region.end[axis] = slab(axis, numbers[axis]).end;
  }
  return region;
}

Division divide(const Shape& shape, const Shape& counts, std::span<const double> weights) {
  const Triple extents = cells_of_shape(shape);
  const Triple slabs = cells_of_shape(counts);
  Division division;
  std::size_t stride = 1;
  for (std::size_t axis = split_axes; axis-- > 0; stride *= to_size(slabs[axis])) {
    std::vector<double> sums(to_size(slabs[axis]));
    for (std::size_t member = 0; member < weights.size(); ++member)
      sums[member / stride % sums.size()] += weights[member];
    division.cuts[axis] = cut(extents[axis], sums);
  }
  return division;
}

Shape least_surface(const Shape& shape, int members, int axes) {
  const Triple extents = cells_of_shape(shape);
  Triple best{};
  double least = HUGE_VAL;
  // Of equal surfaces the first wins, which has the most slabs along the outer axes, whose faces are dense.
  for (int outer = members; outer > 0; --outer) {
    for (int middle = members % outer == 0 ? members / outer : 0; middle > 0; --middle) {
      const Triple counts{outer, middle, members / outer / middle};
      if (outer * middle * counts[2] != members || (axes < 2 && middle > 1) || (axes < 3 && counts[2] > 1)) continue;
      const auto side = [&](std::size_t axis) { return static_cast<double>(ceil_div(extents[axis], counts[axis])); };
      const double surface = side(0) * side(1) * (shape.rank() > 2 ? 1 : 0) + (side(0) + side(1)) * side(2);
      if (surface >= least) continue;
      least = surface;
      best = counts;
    }
  }
  Shape counts;
  for (std::size_t axis = 0; axis < std::min(split_axes, to_size(shape.rank())); ++axis) counts.push_back(best[axis]);
  return counts;
}

Space part_of(const Space& space, const Division& division, int axes, int member) {
  const std::array numbers = division.slabs_of(member);
  Space part = space;
  for (int axis = 0; axis < axes; ++axis)
    part = with_loop(part, axis, part_of(space[axis], division.cuts[to_size(axis)], numbers[to_size(axis)]));
  return part;
}

Space with_loop(const Space& space, int axis, const Range& loop) {
  std::array<Range, max_rank> loops{};
  for (int each = 0; each < space.rank(); ++each) loops[to_size(each)] = each == axis ? loop : space[each];
  return with_groups_of(space, Space(std::span(loops).first(to_size(space.rank()))));
}

Range hull_of(const Range& loop) {
  if (loop.size() == 0) return {};
  // The distance may not fit where the index does.
  const auto last = static_cast<std::int64_t>(static_cast<std::uint64_t>(loop.begin) +
                                              to_size(loop.size() - 1) * static_cast<std::uint64_t>(loop.step));
  return {std::min(loop.begin, last), std::min(std::max(loop.begin, last), INT64_MAX - 1) + 1};
}

}  // namespace gridloom::detail
