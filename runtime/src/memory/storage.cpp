#include "memory/storage.hpp"

#include <cstring>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/warning.hpp"
#include "memory/host_memory.hpp"
#include "memory/transfer.hpp"
#include "queue/capturing.hpp"
#include "queue/chores.hpp"

namespace gridloom::detail {

Storage::Storage(DeviceState& device, Block block, std::int64_t bytes, Origin origin, std::byte* borrowed)
    : device_(device),
      block_(std::move(block)),
      bytes_(bytes),
      origin_(origin),
      mirror_(borrowed != nullptr ? borrowed : block_.host) {
  if (borrowed != nullptr) {
    readable_.add({0, bytes});
    owned_.add({0, bytes});
  }
}

void Storage::send_owned(Interval range) {
  if (owned_.empty()) return;
  if (block_.host == nullptr) {
    for (const Interval part : owned_.within(range)) write_now(device_, block_.buffer, part, mirror_ + part.begin);
  }
  owned_.remove(range);
}

void Storage::before_command(Interval range, Access access, const Queue& queue, std::vector<Mark>& after) {
  if (range.size() == 0) return;
  if (const Poison& poison = block_.hazards.poison(); access != Access::overwrite) poison.refuse(range);
  send_owned(range);
  // A writable HostSpan may change its bytes again, so they stay marked for upload even if this command is never
  // launched.
  for (const OpenSpan& span : open_spans_) {
    if (span.writes) owned_.add(span.range);
  }
  block_.hazards.conflicts(range, access != Access::read, &queue, after);
}

bool Storage::is_open(Interval range, bool writes) const {
  return std::any_of(open_spans_.begin(), open_spans_.end(),
                     [&](const OpenSpan& span) { return (writes || span.writes) && span.range.overlaps(range); });
}

bool Storage::after_command(Interval range, Access access, const Mark& mark) {
  const bool writes = access != Access::read;
  if (access == Access::overwrite) block_.hazards.poison().lift(range);
  block_.hazards.record(range, writes, mark);
  if (readable_.empty()) return false;
  owned_.remove(range);
  if (writes) readable_.remove(range);
  return is_open(range, writes);
}

void Storage::park(Interval range, bool writes, const Mark& mark) {
  parked_.push_back({range, writes, mark, std::this_thread::get_id()});
}

void Storage::unpark(const Mark& mark) {
  parked_.erase(std::find_if(parked_.begin(), parked_.end(), [&](const ParkedUse& use) {
    return use.mark.queue == mark.queue && use.mark.position == mark.position;
  }));
}

void Storage::check_host_access(Access access) const {
  const auto refuse = [&](cl_mem_flags flag, std::string_view name, std::string_view verb) {
    if ((block_.flags & flag) == 0) return;
    throw ArgumentError(formatted(
        "The host cannot {} this array, whose buffer was made with {}; use another array, and copy() between the two",
        verb, name));
  };
  refuse(CL_MEM_HOST_NO_ACCESS, "CL_MEM_HOST_NO_ACCESS", "read or write");
  if (access != Access::read) refuse(CL_MEM_HOST_READ_ONLY, "CL_MEM_HOST_READ_ONLY", "write");
  if (access != Access::overwrite) refuse(CL_MEM_HOST_WRITE_ONLY, "CL_MEM_HOST_WRITE_ONLY", "read");
}

// Waiting for every parked command could deadlock: this access may belong to the producer that they are waiting for. So
// it waits only where it evidently belongs to the consumer: this thread parked a write of these bytes, or it parked a
// read, is about to write, and is still in that stream's scope.
Storage::Lock Storage::lock_for_host(Interval range, Access access) {
  refuse_inside_host_function("use an Array");
  refuse_inside_capture("read or write an array on the host",
                        "Keep a result on the device, as sum(x, into(total)) does, and read it in a lambda or after "
                        "Graph::run(). To stop on a result, use Graph::run_until(); to change a number, a Parameter");
  check_host_access(access);
  const bool writes = access != Access::read;
  // A forked child may still use bytes that are already on the host, unless a thread of the parent held the mutex.
  Lock lock(mutex_, std::try_to_lock);
  if (!lock) {
    refuse_after_fork();
    lock.lock();
  }
  const auto comes_before = [&](const ParkedUse& use) {
    const StreamScope* scope = innermost_scope();
    return use.thread == std::this_thread::get_id() && use.range.overlaps(range) &&
           (use.writes || (writes && scope != nullptr && scope->stream().queue() == use.mark.queue));
  };
  for (;;) {
    const auto use = std::find_if(parked_.rbegin(), parked_.rend(), comes_before);
    if (use == parked_.rend()) return lock;
    const Mark mark = use->mark;
    lock.unlock();
    mark.queue->wait_until_issued(mark.position);
    lock.lock();
  }
}

void Storage::wait_for_commands(Lock& lock, Interval range, bool writes) {
  std::vector<Mark> waited;
  if (const auto foreign_work = foreign_work_; foreign_work != nullptr) {
    lock.unlock();
    wait_for(std::array{foreign_work(device_)});
    lock.lock();
  }
  // Another thread may launch more while the mutex is free.
  for (bool first = true;; first = false) {
    std::vector<Mark> marks;
    block_.hazards.conflicts(range, writes, nullptr, marks);
    std::erase_if(marks, [&](const Mark& mark) {
      return std::any_of(waited.begin(), waited.end(),
                         [&](const Mark& done) { return done.queue == mark.queue && done.position >= mark.position; });
    });
    // Run due chores even if there is nothing to wait for: they must precede any sign to the user that commands are
    // complete.
    if (marks.empty() && !(first && has_chores())) return;
    lock.unlock();
    wait_for(marks);
    run_due_chores();
    lock.lock();
    waited.insert(waited.end(), marks.begin(), marks.end());
  }
}

std::byte* Storage::acquire(Lock& lock, Interval range, Access access) {
  const bool writes = access != Access::read;
  if (range.size() == 0) return mirror_;
  if ((writes ? owned_ : readable_).contains(range)) return mirror_ + range.begin;
  wait_for_commands(lock, range, writes);
  return fetch(range, access);
}

std::byte* Storage::fetch(Interval range, Access access) {
  access == Access::overwrite ? block_.hazards.poison().lift(range) : block_.hazards.poison().refuse(range);
  if (mirror_ == nullptr) {
    own_mirror_ = allocate_host(bytes_, range.size() >= bytes_ / 2);
    mirror_ = own_mirror_.get();
  }
  if (block_.host == nullptr && access != Access::overwrite) {
    for (const Interval gap : readable_.gaps(range)) read_now(device_, block_.buffer, gap, mirror_ + gap.begin);
  }
  readable_.add(range);
  if (access != Access::read) owned_.add(range);
  return mirror_ + range.begin;
}

void Storage::stop_mirroring(Interval range) {
  send_owned(range);
  readable_.remove(range);
  for (const OpenSpan& span : open_spans_) {
    readable_.add(span.range);
    if (span.writes) owned_.add(span.range);
  }
}

void Storage::refresh_open_spans() {
  Lock lock(mutex_);
  const std::vector<OpenSpan> spans(open_spans_.begin(), open_spans_.end());
  for (const OpenSpan& span : spans) acquire(lock, span.range, span.writes ? Access::read_write : Access::read);
}

void Storage::read(Interval range, void* to) {
  Lock lock = lock_for_host(range, Access::read);
  if (!readable_.contains(range)) {
    wait_for_commands(lock, range, false);
    block_.hazards.poison().refuse(range);
    if (block_.host == nullptr) {
      // Bytes go straight to the caller. Those that the mirror has are taken from it, as they may be newer.
      const auto at = [&](Interval part) { return static_cast<std::byte*>(to) + (part.begin - range.begin); };
      for (const Interval part : readable_.within(range))
        std::memmove(at(part), mirror_ + part.begin, to_size(part.size()));
      for (const Interval gap : readable_.gaps(range)) read_now(device_, block_.buffer, gap, at(gap));
      return;
    }
  }
  std::memmove(to, mirror_ + range.begin, to_size(range.size()));
}

void Storage::write(Interval range, const void* from) {
  Lock lock = lock_for_host(range, Access::overwrite);
  if (block_.host != nullptr || is_open(range, true)) {
    std::memmove(acquire(lock, range, Access::overwrite), from, to_size(range.size()));
    if (foreign_work_ != nullptr) stop_mirroring(range);
    return;
  }
  wait_for_commands(lock, range, true);
  owned_.remove(range);
  readable_.remove(range);
  try {
    write_now(device_, block_.buffer, range, from);
  } catch (const Error&) {
    block_.hazards.poison().add(range, std::make_shared<Fault>(std::current_exception(), true));
    count_spoiling();
    throw;
  }
  block_.hazards.poison().lift(range);
}

Interval Storage::window(Interval view, Interval element) {
  if (foreign_work_ != nullptr || !block_.hazards.poison().empty()) return element;
  // A transfer of this size takes about twice as long as one of a single element.
  constexpr std::int64_t size = 65536;
  return {std::max(view.begin, element.begin / size * size), std::min(view.end, round_up(element.end, size))};
}

void Storage::read_element(Interval view, Interval element, void* to) {
  Lock lock = lock_for_host(element, Access::read);
  if (!readable_.contains(element)) acquire(lock, window(view, element), Access::read);
  std::memcpy(to, mirror_ + element.begin, to_size(element.size()));
  if (foreign_work_ != nullptr) stop_mirroring(element);
}

void Storage::write_element(Interval view, Interval element, const void* from) {
  Lock lock = lock_for_host(element, Access::read_write);
  if (!owned_.contains(element)) acquire(lock, window(view, element), Access::read_write);
  std::memcpy(mirror_ + element.begin, from, to_size(element.size()));
  if (foreign_work_ != nullptr) stop_mirroring(element);
}

std::shared_ptr<void> Storage::open(const View& view, Access access) {
  Storage& storage = *view.storage;
  Lock lock = storage.lock_for_host(range_of(view), access);
  std::byte* memory = storage.acquire(lock, range_of(view), access);
  const auto span = storage.open_spans_.insert(storage.open_spans_.end(), {range_of(view), access != Access::read});
  lock.unlock();
  return {memory, [owner = view.storage, span](void*) {
            if (forked()) return;
            const std::scoped_lock closing(owner->mutex_);
            const Interval range = span->range;
            owner->open_spans_.erase(span);
            if (owner->foreign_work_ != nullptr) {
              warn_on_failure("while closing a host span", [&] { owner->stop_mirroring(range); });
            }
          }};
}

void Storage::expose(Mark (*foreign_work)(DeviceState&)) {
  const std::scoped_lock lock(mutex_);
  foreign_work_ = foreign_work;
  stop_mirroring({0, bytes_});
}

}  // namespace gridloom::detail
