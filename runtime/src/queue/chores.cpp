#include "queue/chores.hpp"

#include <map>

#include "queue/queue.hpp"

namespace gridloom::detail {
namespace {

struct Chores {
  std::recursive_mutex mutex;  ///< Held while a chore runs. Recursive, because a chore may add another.
  std::map<std::shared_ptr<Queue>, std::multimap<std::uint64_t, std::function<void()>>> waiting;
};

std::atomic<std::int64_t> unfinished_chores;

}  // namespace

void when_complete(const Mark& mark, std::function<void()> chore) {
  auto& chores = immortal<Chores>();
  const std::scoped_lock lock(chores.mutex);
  chores.waiting[mark.queue].emplace(mark.position, std::move(chore));
  ++unfinished_chores;
}

void run_due_chores() {
  if (unfinished_chores == 0 || forked()) return;
  auto& chores = immortal<Chores>();
  const std::scoped_lock lock(chores.mutex);
  for (auto next = chores.waiting.begin(); next != chores.waiting.end();) {
    auto& [queue, of_queue] = *next;
    if (!queue->poll(of_queue.begin()->first)) {
      ++next;
      continue;
    }
    const std::function<void()> chore = std::move(of_queue.extract(of_queue.begin()).mapped());
    if (of_queue.empty()) chores.waiting.erase(next);
    chore();
    --unfinished_chores;
    next = chores.waiting.begin();
  }
}

bool has_chores() { return unfinished_chores != 0; }

}  // namespace gridloom::detail
