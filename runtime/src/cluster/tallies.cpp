#include "cluster/tallies.hpp"

#include "algorithm/tally.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail {

SplitTally::SplitTally(Group& group, std::int64_t bytes, std::int64_t cell_bytes)
    : group_(group), bytes_(bytes), cell_bytes_(cell_bytes) {
  for (int member = 0; member < group.size(); ++member) parts_.push_back(group.room(member, bytes, Contents::zeroed));
}

// The parts go up a binary tree to member 0, and their sum comes down the same way.
void SplitTally::add_to(const View& total, const std::string& purpose) const {
  const int size = group_.size();
  int gap = 1;
  for (; gap < size; gap *= 2) {
    std::vector<Move> moves;
    for (int member = 0; member + gap < size; member += 2 * gap)
      moves.push_back({member + gap, member, part(member + gap), group_.room(member, bytes_)});
    group_.move(purpose, moves);
    for (const Move& move : moves) {
      if (group_.is_local(move.to)) add_cells(move.target, part(move.to), cell_bytes_);
    }
  }
  for (gap /= 2; gap > 0 && std::ssize(group_.local) < size; gap /= 2) {
    std::vector<Move> moves;
    for (int member = 0; member + gap < size; member += 2 * gap)
      moves.push_back({member, member + gap, part(member), part(member + gap)});
    group_.move(purpose, moves);
  }
  add_cells(part(group_.local.front()), total, cell_bytes_);
}

TallyCells TallyCells::summed_over(const DeviceGroup& group) const {
  Group& members = *group.state();
  if (std::ssize(members.local) == members.size()) return *this;
  TallyCells sum = *this;
  members.together([&] {
    sum.view = allocate(device_of(view), view.bytes, Contents::zeroed);
    const SplitTally split(members, view.bytes, scalar == Scalar::f32 ? 16 : 24);
    copy(view, split.part(members.local.front()));
    split.add_to(sum.view, formatted("totals of a Tally of {} with a bound of {}", to_string(shape), bound));
  });
  return sum;
}

}  // namespace gridloom::detail
