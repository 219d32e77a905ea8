/// \file
/// Clean-ups that must follow a command, left by a thread that may not wait for it.
#pragma once

#include <functional>

#include <gridloom/stream.hpp>

namespace gridloom::detail {

/// `chore` runs before the user can learn that `mark` is complete: from a wait, Event::done() or a later host function.
/// It must neither throw nor wait for a stream.
void when_complete(const Mark& mark, std::function<void()> chore);

/// Returns once every chore whose mark is complete has run, on this thread or another. Hold no lock across it.
void run_due_chores();

[[nodiscard]] bool has_chores();

}  // namespace gridloom::detail
