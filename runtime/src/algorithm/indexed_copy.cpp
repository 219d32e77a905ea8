/// \file
/// The checks of gather and scatter.
#include <gridloom/error.hpp>
#include <gridloom/select.hpp>

#include "base/format.hpp"
#include "base/scalar.hpp"
#include "queue/capturing.hpp"
#include "stream/submit.hpp"

namespace gridloom::detail {

void check_indexed_copy(const char* what, const Indexed& indices, std::int64_t moved, std::int64_t extent,
                        const Strided& read, const Strided& written) {
  const std::int64_t count = indices.shape.size();
  if (count != moved)
    throw ArgumentError(
        formatted("{}: there are {} indices for {} elements; they must be as many", what, count, moved));
  if (overlap(written, read) || overlap(written, {indices.view, indices.view.bytes, nullptr, 1}))
    throw ArgumentError(formatted("{}: the output overlaps an input; use another array", what));
  common_device(std::array{Use{&indices.view, false}, Use{&read.view, false}, Use{&written.view, true}}, what);
  if (count == 0) return;
  refuse_inside_capture(formatted("wait for the check of {}'s indices", what), "Write the copy as a parallel_for");
  const std::uint64_t zero = 0;
  visit_scalar(indices.layout.scalar, &zero, [&]<class I>(I) {
    if constexpr (std::integral<I>) {
      const Array<I> all(indices.view, Shape{count});
      const MinMax<I> range = min_max(all);
      const bool negative = std::cmp_less(+range.min, 0);
      if (!negative && std::cmp_less(+range.max, extent)) return;
      const Extremum<I> worst = negative ? *argmin(all) : *argmax(all);
      throw ArgumentError(formatted("{}: indices[{}] is {}, which is out of range for {} elements", what, worst.index,
                                    +worst.value, extent));
    }
  });
}

}  // namespace gridloom::detail
