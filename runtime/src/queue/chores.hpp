/// \file
/// Chores: clean-ups deferred until a command completes, by a thread that is not allowed to wait for it.
#pragma once

#include <functional>

#include <gridloom/stream.hpp>

namespace gridloom::detail {

/// `chore` runs before the user can learn that `mark` is complete: from a wait, Event::done() or a later host function.
/// It must neither throw nor wait for a stream.
void when_complete(const Mark& mark, std::function<void()> chore);

/// Returns once every chore whose mark is complete has run, on this thread or another. Chores free arrays, so the
/// caller must hold no mutex of `queue` or `memory`.
void run_due_chores();

[[nodiscard]] bool has_chores();

}  // namespace gridloom::detail
