#pragma once

#include <vector>

#include "memory/intervals.hpp"
#include "memory/poison.hpp"
#include "queue/queue.hpp"

namespace gridloom::detail {

/// The commands that may still be reading or writing an allocation, by byte range.
class Hazards {
 public:
  /// Adds to `marks` what a new use must wait for, one mark to a queue. Those of `ordered` come before it anyway.
  void conflicts(Interval range, bool writes, const Queue* ordered, std::vector<Mark>& marks) const;

  /// Notes a use that waits for its conflicts.
  void record(Interval range, bool writes, const Mark& mark);

  /// Makes every noted command count as a write of `range`, for a new owner of the memory.
  void widen(Interval range);

  /// Whether a use on `queue` could start with no wait for another. Unless it `asks`, it goes by what is known.
  [[nodiscard]] bool clear_for(const Queue* queue, bool asks) const;

  /// As far as failures are known.
  [[nodiscard]] Poison& poison();

 private:
  struct Entry {
    Interval range;
    bool writes;
    Mark mark;
    bool vouches = writes;  ///< The bytes are sound only if this command is.
  };

  void compact();
  void look_for_failure(Entry& entry);
  /// Whether the entry is of no more use.
  bool has_ended(Entry& entry);

  std::vector<Entry> entries_;
  Poison poison_;
  std::uint64_t spoilings_seen_ = 0;
};

}  // namespace gridloom::detail
