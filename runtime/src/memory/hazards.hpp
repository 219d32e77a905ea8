#pragma once

#include <vector>

#include "memory/intervals.hpp"
#include "memory/poison.hpp"
#include "queue/queue.hpp"

namespace gridloom::detail {

/// The commands that may still be reading or writing an allocation, by byte range.
class Hazards {
 public:
  /// Adds to `marks` the commands that a new access must wait for, at most one for each queue. It skips those of
  /// `ordered`, the accessing command's own queue.
  void conflicts(Interval range, bool writes, const Queue* ordered, std::vector<Mark>& marks) const;

  /// Adds a command's access. The command must already be ordered after its conflicts().
  void record(Interval range, bool writes, const Mark& mark);

  /// Treats every tracked command as a write of all of `range`. It is called when the block passes to a new array.
  void widen(Interval range);

  /// Whether a command on `queue` could start without waiting for another queue. With `asks` it polls the driver;
  /// otherwise it uses only what is already known.
  [[nodiscard]] bool clear_for(const Queue* queue, bool asks) const;

  /// The poisoned bytes, updated for all failures noticed so far.
  [[nodiscard]] Poison& poison();

 private:
  struct Entry {
    Interval range;
    bool writes;
    Mark mark;
    bool vouches = writes;  ///< If this command is spoiled, `range` must be poisoned.
  };

  void compact();
  void look_for_failure(Entry& entry);
  /// Whether the command is known to be complete. If it was spoiled, this poisons its range.
  bool has_ended(Entry& entry);

  std::vector<Entry> entries_;
  Poison poison_;
  std::uint64_t spoilings_seen_ = 0;
};

}  // namespace gridloom::detail
