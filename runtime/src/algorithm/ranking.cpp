#include <cmath>

#include <gridloom/error.hpp>
#include <gridloom/search.hpp>

#include "base/format.hpp"

namespace gridloom::detail {

std::int64_t chunk_for_ranking(const char* what, std::int64_t k, std::int64_t count) {
  if (k < 0 || k > count) throw ArgumentError(formatted("{}: k is {}, but there are {} elements", what, k, count));
  // With the square root, there are as many chunks to sort as elements of the chosen ones. A longer chunk than this
  // would leave a GPU's work-items too few.
  constexpr std::int64_t longest = 1024;
  const auto length = static_cast<std::int64_t>(std::sqrt(count / std::max<std::int64_t>(1, k)));
  return length < 3 ? 1 : std::min(length, longest);
}

}  // namespace gridloom::detail
