#include "algorithm/segment_plan.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "queue/capturing.hpp"

namespace gridloom {
namespace detail {
namespace {

/// reduce_lines.cl's loom_piece.
struct Piece {
  std::int64_t at;
  std::int32_t number;
  std::int32_t count;
};

Piece piece(std::int64_t at, std::int64_t number, std::int64_t count) {
  return {at, static_cast<std::int32_t>(number), static_cast<std::int32_t>(count)};
}

SegmentPlan::List upload_list(const Device& device, const std::vector<Piece>& pieces) {
  return {allocate_copy(device, pieces.data(), std::ssize(pieces) * std::int64_t{sizeof(Piece)}), std::ssize(pieces)};
}

}  // namespace

SegmentPlan::SegmentPlan(std::vector<std::int64_t> offsets) : offsets_(std::move(offsets)) {
  if (offsets_.empty() || count() > INT32_MAX) {
    throw ArgumentError(formatted("Segments: got {} offsets; give one more than there are segments, and at most 2^31",
                                  offsets_.size()));
  }
  if (offsets_[0] < 0)
    throw ArgumentError(formatted("Segments: the first offset is {}, which is negative", offsets_[0]));
  if (const auto fall = std::is_sorted_until(offsets_.begin(), offsets_.end()); fall != offsets_.end()) {
    throw ArgumentError(formatted("Segments: offset {} is {}, less than the {} before it", fall - offsets_.begin(),
                                  *fall, *(fall - 1)));
  }
  for (std::size_t k = 1; k < offsets_.size(); ++k) longest_ = std::max(longest_, offsets_[k] - offsets_[k - 1]);
}

void SegmentPlan::check_within(std::string_view what, std::int64_t elements) const {
  if (end() > elements)
    throw ArgumentError(formatted("{}: the segments end at {}, beyond the {} elements", what, end(), elements));
}

View SegmentPlan::offsets_on(const Device& device) {
  const std::scoped_lock lock(mutex_);
  const CaptureScope for_all_calls(nullptr);
  View& uploaded = uploaded_offsets_[&device.state()];
  if (!uploaded.storage) uploaded = allocate_copy(device, offsets_.data(), std::ssize(offsets_) * 8);
  return uploaded;
}

const SegmentPlan::Lists& SegmentPlan::lists(const Device& device, const Cutting& cutting) {
  const std::scoped_lock lock(mutex_);
  const CaptureScope for_all_calls(nullptr);
  const decltype(lists_)::key_type key{&device.state(), cutting.piece_size, cutting.classes};
  const auto found = lists_.find(key);
  return found != lists_.end() ? found->second : lists_.emplace(key, make_lists(device, cutting)).first->second;
}

SegmentPlan::Lists SegmentPlan::make_lists(const Device& device, const Cutting& cutting) const {
  std::vector<std::vector<Piece>> whole(cutting.classes.size());
  std::vector<Piece> parts;
  std::vector<Piece> unjoined;  // For each long segment, the range of values still to be joined.
  for (std::size_t segment = 0; segment < to_size(count()); ++segment) {
    const std::int64_t at = offsets_[segment];
    const std::int64_t length = offsets_[segment + 1] - at;
    if (length <= cutting.piece_size) {
      const auto kind =
          std::lower_bound(cutting.classes.begin(), cutting.classes.end(), length) - cutting.classes.begin();
      whole[to_size(kind)].push_back(piece(at, to_index(segment), length));
      continue;
    }
    unjoined.push_back(piece(std::ssize(parts), to_index(segment), ceil_div(length, cutting.piece_size)));
    for (std::int64_t first = 0; first < length; first += cutting.piece_size) {
      parts.push_back(piece(at + first, first / cutting.piece_size, std::min(cutting.piece_size, length - first)));
    }
  }

  Lists lists{.whole = {}, .parts = upload_list(device, parts), .joins = {}};
  for (const std::vector<Piece>& pieces : whole) lists.whole.push_back(upload_list(device, pieces));
  while (!unjoined.empty()) {
    std::vector<Piece> joins;
    std::int64_t next = 0;
    for (const Piece& values : std::exchange(unjoined, {})) {
      if (values.count <= join_radix) {
        joins.push_back(values);
        continue;
      }
      unjoined.push_back(piece(next, values.number, ceil_div(values.count, join_radix)));
      for (std::int64_t first = 0; first < values.count; first += join_radix) {
        joins.push_back(piece(values.at + first, ~next++, std::min(join_radix, values.count - first)));
      }
    }
    lists.joins.push_back(upload_list(device, joins));
  }
  return lists;
}

}  // namespace detail

void Segments::plan(std::vector<std::int64_t> offsets) {
  plan_ = std::make_shared<detail::SegmentPlan>(std::move(offsets));
}

}  // namespace gridloom
