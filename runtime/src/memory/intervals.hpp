#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <vector>

namespace gridloom::detail {

/// The bytes [begin, end).
struct Interval {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
  [[nodiscard]] bool overlaps(Interval other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  [[nodiscard]] bool contains(Interval other) const { return begin <= other.begin && other.end <= end; }
};

/// A set of bytes, as intervals that do not touch.
class IntervalSet {
 public:
  [[nodiscard]] bool empty() const { return ends_.empty(); }

  [[nodiscard]] bool contains(Interval range) const {
    const auto after = ends_.upper_bound(range.begin);
    return after != ends_.begin() && std::prev(after)->second >= range.end;
  }

  void add(Interval range) {
    if (range.size() == 0) return;
    for (auto it = first_ending_after(range.begin - 1); it != ends_.end() && it->first <= range.end;
         it = ends_.erase(it)) {
      range = {std::min(range.begin, it->first), std::max(range.end, it->second)};
    }
    ends_.emplace(range.begin, range.end);
  }

  void remove(Interval range) {
    if (range.size() == 0) return;
    for (auto it = first_ending_after(range.begin); it != ends_.end() && it->first < range.end;) {
      const Interval found{it->first, it->second};
      it = ends_.erase(it);
      if (found.begin < range.begin) ends_.emplace(found.begin, range.begin);
      if (found.end > range.end) ends_.emplace(range.end, found.end);
    }
  }

  /// The parts of `range` that are in the set.
  [[nodiscard]] std::vector<Interval> within(Interval range) const {
    std::vector<Interval> parts;
    for (auto it = first_ending_after(range.begin); it != ends_.end() && it->first < range.end; ++it) {
      parts.push_back({std::max(range.begin, it->first), std::min(range.end, it->second)});
    }
    return parts;
  }

  /// The parts of `range` that are not in the set.
  [[nodiscard]] std::vector<Interval> gaps(Interval range) const {
    std::vector<Interval> parts;
    for (const Interval present : within(range)) {
      if (range.begin < present.begin) parts.push_back({range.begin, present.begin});
      range.begin = present.end;
    }
    if (range.size() > 0) parts.push_back(range);
    return parts;
  }

 private:
  using Ends = std::map<std::int64_t, std::int64_t>;

  [[nodiscard]] Ends::const_iterator first_ending_after(std::int64_t at) const {
    const auto after = ends_.upper_bound(at);
    return after != ends_.begin() && std::prev(after)->second > at ? std::prev(after) : after;
  }

  Ends ends_;
};

}  // namespace gridloom::detail
