#pragma once

#include <atomic>
#include <cstdint>

namespace gridloom::detail {

class Queue;

/// A limit on unfinished work, beyond which the thread that adds more has to wait.
///
/// That work may itself be waiting for this thread: in a host function, for a record, or for a foreign event. So when
/// it stands still for a quarter of a second, the thread goes on, and both the limit and that time are doubled.
class Allowance {
 public:
  /// Whether `amount` is beyond today's limit. The limit returns to `usual` once the amount is within that.
  [[nodiscard]] bool is_exceeded(std::int64_t amount, std::int64_t usual) {
    if (amount <= usual && doublings_ != 0) doublings_ = 0;
    return amount >> doublings_ > usual;
  }

  /// Waits for a command to complete. Gives false if the limit was doubled instead.
  bool wait_for(Queue& queue, std::uint64_t position);

 private:
  std::atomic<int> doublings_ = 0;
};

}  // namespace gridloom::detail
