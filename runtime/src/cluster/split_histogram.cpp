#include <gridloom/partitioned_histogram.hpp>

#include "base/format.hpp"
#include "base/function_ref.hpp"
#include "cluster/redistribution.hpp"

namespace gridloom::detail {
namespace {

/// `count` makes the histogram of one share, whose bins lie between the `ends`.
Array<std::int64_t> add_histograms(const Partitioned& x, FunctionRef<Array<std::int64_t>(const View&)> count,
                                   std::pair<long double, long double> ends) {
  Group& group = *x.group;
  if (group.size() == 1) return count(dense_share(x, 0));
  refuse_waiting_for_members(group, "histogram");
  // A histogram of nothing refuses bad edges, on every rank.
  Array<std::int64_t> result = count(group.room(group.local.front(), 0));
  group.together([&] {
    std::vector<Array<std::int64_t>> parts;
    parts.reserve(group.local.size());
    for (const int member : group.local) parts.push_back(count(dense_share(x, member)));
    std::vector<std::int64_t> counts(static_cast<std::size_t>(result.size()));
    for (const Array<std::int64_t>& part : parts)
      std::transform(counts.begin(), counts.end(), part.to_vector().begin(), counts.begin(), std::plus());
    group.add_up(formatted("histogram of {} in {} bins from {} to {}", x.name, counts.size(),
                           static_cast<double>(ends.first), static_cast<double>(ends.second)),
                 counts);
    gridloom::copy(counts, result);
  });
  return result;
}

}  // namespace

Array<std::int64_t> histogram(Scalar scalar, const Partitioned& x, const std::vector<long double>& edges) {
  return add_histograms(
      x, [&](const View& share) { return histogram(scalar, share, edges); },
      edges.empty() ? std::pair{0.0L, 0.0L} : std::pair{edges.front(), edges.back()});
}

Array<std::int64_t> histogram(Scalar scalar, const Partitioned& x, std::int64_t bins, long double low,
                              long double high) {
  return add_histograms(x, [&](const View& share) { return histogram(scalar, share, bins, low, high); }, {low, high});
}

}  // namespace gridloom::detail
