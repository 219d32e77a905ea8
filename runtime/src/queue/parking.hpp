/// \file
/// Queues that wait for a ReusableEvent's record which has not been made yet.
///
/// The commands behind such a wait cannot be ordered against other queues' when they are submitted: the producer, which
/// is submitted later, would wait for its own consumer. So they are parked. They take a position at once, but their
/// hazards are worked out only when the record is made and they are admitted.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "queue/queue.hpp"

namespace gridloom::detail {

/// Guards the parked entries of all queues, and the records of all ReusableEvents.
std::mutex& parking_mutex();

/// A wait or a command that has its position from Queue::park().
struct Parked {
  /// Calls Queue::admit(), or gives false if it is too early for that. It runs under parking_mutex().
  std::function<bool()> try_admit;
  /// Optional. It runs after admission with no mutex held, so it may wait for the device.
  std::function<void()> after_admission{};
};

/// Appends to the queue's parked entries, which are admitted in order. The caller holds parking_mutex().
void add_parked(Queue& queue, Parked parked);

/// Gives the mark to wait for, or nothing while that is unknown, and throws if it never will be known.
/// It is called under parking_mutex().
using Awaited = std::function<std::optional<Mark>()>;

/// Makes the queue's later commands wait for that mark, and parks the queue until it is known and admitted.
void wait_when_known(Queue& queue, Awaited awaited);

/// Admits every parked entry that has no unknown wait ahead of it.
void release_parked();

/// A stand-in for a parked command that could not be admitted. When its turn comes, it throws the exception that is
/// being handled now.
[[nodiscard]] Enqueue rethrow_when_issued();

}  // namespace gridloom::detail
