/// \file
/// Cuts the rows of a sparse matrix into short runs, so that no row's length can unbalance a product.
#pragma once

#include <vector>

namespace gridloom::detail {

/// The most terms that are added in turn, which is part of a sparse product's order.
inline constexpr int longest_run = 64;

/// One round of sums. The first round adds the matrix's products, and each later one the sums that are left over.
struct SparseRound {
  std::vector<int> starts;  ///< Of each run among the round's terms, and then the end.
  /// For each run: the row that it completes, or else the complement of its place among the next round's terms. Empty
  /// if each run is the row of its own number.
  std::vector<int> targets;
  int left_over = 0;
};

/// `starts` begins with 0, and never falls.
std::vector<SparseRound> plan_rounds(std::vector<int> starts);

/// Where to cut a round's runs into blocks of at most `most` terms and `most` runs: the first run of each, and then the
/// end.
std::vector<int> plan_blocks(const std::vector<int>& starts, int most);

}  // namespace gridloom::detail
