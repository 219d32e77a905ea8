#include <gridloom/partitioned_histogram.hpp>

#include "base/format.hpp"
#include "cluster/redistribution.hpp"

namespace gridloom::detail {

Array<std::int64_t> histogram(Scalar scalar, const Partitioned& x, const std::vector<long double>& edges) {
  Group& group = *x.group;
  if (group.size() == 1) return histogram(scalar, dense_share(x, 0), edges);
  refuse_waiting_for_members(group, "histogram");
  // A histogram of nothing refuses bad edges, on every rank.
  Array<std::int64_t> result = histogram(scalar, group.room(group.local.front(), 0), edges);
  group.together([&] {
    std::vector<Array<std::int64_t>> parts;
    parts.reserve(group.local.size());
    for (const int member : group.local) parts.push_back(histogram(scalar, dense_share(x, member), edges));
    std::vector<std::int64_t> counts(edges.size() - 1);
    for (const Array<std::int64_t>& part : parts)
      std::transform(counts.begin(), counts.end(), part.to_vector().begin(), counts.begin(), std::plus());
    group.add_up(formatted("histogram of {} in {} bins from {} to {}", x.name, counts.size(),
                           static_cast<double>(edges.front()), static_cast<double>(edges.back())),
                 counts);
    gridloom::copy(counts, result);
  });
  return result;
}

}  // namespace gridloom::detail
