#pragma once

#include <atomic>
#include <cstdint>

namespace gridloom::detail {

class Queue;

/// A limit on unfinished work, beyond which the thread that adds more has to wait.
///
/// That work may itself be waiting for this thread: in a host function, on a ReusableEvent, or on a user's cl_event. To
/// avoid deadlock, if it makes no progress for 250 ms the thread carries on, and both the limit and the timeout double.
class Allowance {
 public:
  /// Whether `amount` exceeds the current limit. The limit resets to `usual` once the amount is within that.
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
