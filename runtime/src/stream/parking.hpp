/// \file
/// Streams that wait for a record which has not been made yet.
///
/// Their commands cannot be ordered against other streams' as they are submitted: the producer that they wait for
/// would be ordered after them. So they are parked, and meet their arrays' hazards only once the record is made.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "stream/submit.hpp"

namespace gridloom::detail {

/// Gives what a wait is for, once that is known, and throws if it never will be. It is called under parking_mutex().
using Awaited = std::function<std::optional<Mark>()>;

std::mutex& parking_mutex();

/// Makes the queue's later commands wait. This and the next take the mutex themselves.
void wait_when_known(Queue& queue, Awaited awaited);

/// Parks the command if the queue is parked.
std::optional<Event> park(Queue& queue, std::span<const Use> uses, const Command& command);

/// Admits the commands whose waits have become known.
void release_parked();

}  // namespace gridloom::detail
