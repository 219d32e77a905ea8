#include "plan/sparse_plan.hpp"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.hpp"

namespace gridloom::detail {

std::vector<SparseRound> plan_rounds(std::vector<int> starts) {
  const auto is_long = [](int start, int end) { return end - start > longest_run; };
  if (std::adjacent_find(starts.begin(), starts.end(), is_long) == starts.end()) return {{std::move(starts), {}}};
  std::vector<SparseRound> rounds;
  std::vector<int> rows(starts.size() - 1);
  std::iota(rows.begin(), rows.end(), 0);
  while (!rows.empty()) {
    SparseRound& round = rounds.emplace_back(SparseRound{{0}, {}});
    std::vector<int> next_rows;
    std::vector<int> next_starts{0};
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const bool is_cut = is_long(starts[k], starts[k + 1]);
      do {
        round.starts.push_back(round.starts.back() + std::min(longest_run, starts[k + 1] - round.starts.back()));
        round.targets.push_back(is_cut ? ~round.left_over++ : rows[k]);
      } while (round.starts.back() != starts[k + 1]);
      if (!is_cut) continue;
      next_rows.push_back(rows[k]);
      next_starts.push_back(round.left_over);
    }
    rows = std::move(next_rows);
    starts = std::move(next_starts);
  }
  return rounds;
}

std::vector<int> plan_blocks(const std::vector<int>& starts, int most) {
  std::vector<int> firsts{0};
  const int runs = static_cast<int>(starts.size()) - 1;
  for (int run = 0; run < runs; ++run) {
    if (run - firsts.back() == most || starts[to_size(run) + 1] - starts[to_size(firsts.back())] > most)
      firsts.push_back(run);
  }
  firsts.push_back(runs);
  return firsts;
}

}  // namespace gridloom::detail
