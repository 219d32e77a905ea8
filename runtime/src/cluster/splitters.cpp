/// \file
/// A quickselect for all boundaries between shares at once. In each round, a boundary gets a pivot from among the
/// elements that may still lie on either side of it, and all members count what goes before that.
#include "cluster/splitters.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

/// The search for one boundary.
struct BoundarySearch {
  std::int64_t place;         ///< Of the boundary, in the whole.
  Range whole;                ///< The places of the elements that are still in doubt.
  std::vector<Range> shares;  ///< The same in each local member's share.

  [[nodiscard]] bool is_over() const { return place == whole.begin || place == whole.end; }
};

/// A member's offer to name a pivot. The highest wins.
struct PivotBid {
  double height = -HUGE_VAL;
  std::int64_t member = -1;

  void take_if_higher(const PivotBid& other) {
    if (std::pair(other.height, other.member) > std::pair(height, member)) *this = other;
  }
};

class SplitterSearch {
 public:
  SplitterSearch(const Partitioned& keys, const ShareSorter& sorter, std::string_view purpose)
      : keys_(keys), group_(*keys.group), sorter_(sorter), purpose_(purpose), random_(to_size(group_.local.front())) {
    std::vector<Range> shares;
    for (const int member : group_.local) shares.emplace_back(keys.division.slab(0, member).size());
    for (const std::int64_t place : keys.cuts()) searches_.push_back({place, keys.shape[0], shares});
  }

  std::vector<Cuts> run() {
    for (;; ++round_) {
      open_.clear();
      for (BoundarySearch& search : searches_) {
        if (!search.is_over()) open_.push_back(&search);
      }
      if (open_.empty()) break;
      const std::vector<PivotBid> winners = hold_auction();
      narrow(winners, share_pivots(winners));
    }
    std::vector<Cuts> cuts(group_.local.size());
    for (const BoundarySearch& search : searches_) {
      for (std::size_t own = 0; own < cuts.size(); ++own)
        cuts[own].push_back(search.place == search.whole.begin ? search.shares[own].begin : search.shares[own].end);
    }
    return cuts;
  }

 private:
  /// A member's chance of winning is its part of the elements in doubt.
  std::vector<PivotBid> hold_auction() {
    std::vector<PivotBid> bids(open_.size());
    for (std::size_t k = 0; k < open_.size(); ++k) {
      for (std::size_t own = 0; own < group_.local.size(); ++own) {
        const auto doubtful = static_cast<double>(open_[k]->shares[own].size());
        if (doubtful != 0)
          bids[k].take_if_higher({-std::exponential_distribution(doubtful)(random_), group_.local[own]});
      }
    }
    group_.all_reduce(purpose_, std::as_writable_bytes(std::span(bids)), [&](const std::byte* others) {
      for (std::size_t k = 0; k < bids.size(); ++k) {
        PivotBid other;
        std::memcpy(&other, others + k * sizeof(other), sizeof(other));
        bids[k].take_if_higher(other);
      }
    });
    return bids;
  }

  /// Interpolating is quick where the members' keys are alike, and halving bounds the rounds where they are not.
  [[nodiscard]] std::int64_t pivot_place(const BoundarySearch& search, std::size_t own) const {
    const Range& share = search.shares[own];
    const double fraction = round_ % 2 == 0 ? static_cast<double>(search.place - search.whole.begin) /
                                                  static_cast<double>(search.whole.size())
                                            : 0.5;
    return std::min(share.end - 1,
                    share.begin + static_cast<std::int64_t>(fraction * static_cast<double>(share.size())));
  }

  std::vector<std::byte> share_pivots(std::span<const PivotBid> winners) {
    const std::int64_t size = keys_.element_size;
    std::vector<std::byte> pivots(open_.size() * to_size(size));
    for (std::size_t own = 0; own < group_.local.size(); ++own) {
      for (std::size_t k = 0; k < open_.size(); ++k) {
        if (winners[k].member != group_.local[own]) continue;
        download(keys_.share(group_.local[own]).part(pivot_place(*open_[k], own) * size, size),
                 &pivots[k * to_size(size)], size);
      }
    }
    group_.all_reduce(purpose_, pivots, [&](const std::byte* others) {
      for (std::size_t k = 0; k < pivots.size(); ++k) pivots[k] |= others[k];
    });
    return pivots;
  }

  void narrow(std::span<const PivotBid> winners, std::span<const std::byte> pivots) {
    std::vector<std::vector<std::int64_t>> counts;
    std::vector<std::int64_t> totals(open_.size());
    for (std::size_t own = 0; own < group_.local.size(); ++own) {
      counts.push_back(count_before(own, winners, pivots));
      std::transform(totals.begin(), totals.end(), counts.back().begin(), totals.begin(), std::plus());
    }
    group_.add_up(purpose_, totals);
    for (std::size_t k = 0; k < open_.size(); ++k) {
      BoundarySearch& search = *open_[k];
      const bool pivot_goes_before = totals[k] < search.place;
      pivot_goes_before ? search.whole.begin = totals[k] + 1 : search.whole.end = totals[k];
      for (std::size_t own = 0; own < counts.size(); ++own) {
        Range& share = search.shares[own];
        pivot_goes_before ? share.begin = counts[own][k] + (winners[k].member == group_.local[own] ? 1 : 0)
                          : share.end = counts[own][k];
      }
    }
  }

  /// How many of a local member's elements go before each pivot.
  [[nodiscard]] std::vector<std::int64_t> count_before(std::size_t own, std::span<const PivotBid> winners,
                                                       std::span<const std::byte> pivots) const {
    const int member = group_.local[own];
    const auto [lower, upper] =
        sorter_.bounds(keys_.share(member), allocate_copy(group_.device(member), pivots.data(), std::ssize(pivots)));
    std::vector<std::int64_t> counts = lower.to_vector();
    const std::vector<std::int64_t> with_equals = upper.to_vector();
    for (std::size_t k = 0; k < counts.size(); ++k) {
      const Range& share = open_[k]->shares[own];
      // Only a comparison that contradicts itself needs the clamp, which makes every round gain all the same.
      counts[k] = member == winners[k].member
                      ? pivot_place(*open_[k], own)
                      : std::clamp(member < winners[k].member ? with_equals[k] : counts[k], share.begin, share.end);
    }
    return counts;
  }

  const Partitioned& keys_;
  Group& group_;
  const ShareSorter& sorter_;
  std::string_view purpose_;
  std::mt19937_64 random_;  ///< It decides how many rounds there are, and never the result.
  std::vector<BoundarySearch> searches_;
  std::vector<BoundarySearch*> open_;
  int round_ = 0;
};

}  // namespace

std::vector<Cuts> find_splitters(const Partitioned& keys, const ShareSorter& sorter, std::string_view purpose) {
  return SplitterSearch(keys, sorter, purpose).run();
}

}  // namespace gridloom::detail
