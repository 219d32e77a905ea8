/// \file
/// Destroying a Storage: borrowed memory is brought up to date for the user, and the block returns to the pool.
#include <gridloom/error.hpp>

#include "base/warning.hpp"
#include "memory/pool.hpp"
#include "memory/storage.hpp"
#include "queue/chores.hpp"

namespace gridloom::detail {

std::shared_ptr<Storage> Storage::share_host_memory(std::unique_ptr<Storage> storage, std::function<void()> ended) {
  return {storage.release(), [ended = std::move(ended)](Storage* last) {
            if (forked()) return;
            warn_on_failure("while ending a view of host memory", [&] {
              if (last->foreign_work_ == nullptr || driver_is_off_limits()) return;
              const Mark foreign = last->foreign_work_(last->device_);
              const std::scoped_lock lock(last->mutex_);
              last->block_.hazards.record({0, last->bytes_}, false, foreign);
            });
            if (on_stream_thread()) return end_when_unused(last, ended);
            delete last;
            if (ended) ended();
          }};
}

void Storage::end_when_unused(Storage* storage, const std::function<void()>& ended) {
  for (const Mark& mark : storage->last_uses()) {
    if (!mark.queue->poll(mark.position)) return when_complete(mark, [=] { end_when_unused(storage, ended); });
  }
  delete storage;
  if (ended) ended();
}

std::vector<Mark> Storage::last_uses() {
  const std::scoped_lock lock(mutex_);
  std::vector<Mark> marks;
  for (const ParkedUse& use : parked_) add_mark(marks, use.mark);
  // If the device read a copy of read-only memory, there is no need to wait: the block keeps its hazards in the pool.
  if (origin_ != Origin::borrowed_read_only || block_.host != nullptr)
    block_.hazards.conflicts({0, bytes_}, true, nullptr, marks);
  return marks;
}

Storage::~Storage() {
  if (forked()) return;
  if (pinned() || borrowed())
    warn_on_failure("while ending a view of host memory", [this] { take_back_from_device(); });
  warn_on_failure("while releasing an array", [this] { release(); });
}

void Storage::take_back_from_device() {
  // settle(), not wait(): a host function's exception must not abort the download, and is left for the user's next
  // wait.
  for (const Mark& mark : last_uses()) mark.queue->settle(mark.position);
  const Interval all{0, bytes_};
  const std::scoped_lock lock(mutex_);
  if (origin_ != Origin::borrowed || readable_.contains(all)) return;
  try {
    fetch(all, Access::read);
  } catch (const Error&) {
    // Retry once: a destructor cannot throw, and a transient failure should not lose the user's data.
    fetch(all, Access::read);
  }
}

void Storage::release() {
  const bool lent = borrowed();
  Pool& pool = pool_of(device_);
  if (pinned()) {
    if (!driver_is_off_limits()) unmap(transfer_queue(device_), device_.quirks, block_);
  } else if (origin_ == Origin::image) {
    pool.write_off(block_);
  } else if (origin_ == Origin::result) {
    pool.give_back_result(std::move(block_));
  } else if (origin_ == Origin::pool || (lent && block_.host == nullptr)) {
    // Two blocks cannot be reused: an exposed one, which foreign code may still hold, and a CPU's block that served as
    // a copy of borrowed memory, whose `host` pointer was cleared.
    if (foreign_work_ == nullptr && !(lent && device_.capabilities.shares_host_memory)) {
      pool.give_back(std::move(block_));
    } else {
      pool.write_off(block_);
    }
  }
}

}  // namespace gridloom::detail
