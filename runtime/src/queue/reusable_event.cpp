#include <condition_variable>
#include <deque>

#include <gridloom/error.hpp>
#include <gridloom/reusable_event.hpp>

#include "base/format.hpp"
#include "base/warning.hpp"
#include "queue/capturing.hpp"
#include "queue/parking.hpp"

namespace gridloom {
namespace detail {

/// The marks of one ReusableEvent's record() calls, numbered from 0. Guarded by parking_mutex().
struct Records {
  /// The mark of that record, or nothing if record() has not been called that often yet.
  [[nodiscard]] std::optional<Mark> find(std::int64_t number) const {
    if (number >= first + std::ssize(marks)) return std::nullopt;
    return number < first ? Mark{} : marks[static_cast<std::size_t>(number - first)];
  }

  void add(const Mark& mark) {
    const auto finished = [](const Mark& oldest) { return oldest.queue->poll(oldest.position) && known_done(oldest); };
    for (; marks.size() >= 64 && finished(marks.front()); ++first) marks.pop_front();
    marks.push_back(mark);
    made.notify_all();
  }

  std::int64_t waits_per_record = 1;
  std::int64_t waits = 0;
  std::int64_t first = 0;  ///< The records before this one are complete.
  std::deque<Mark> marks;
  bool abandoned = false;
  std::condition_variable made;
};

}  // namespace detail

using detail::Mark;
using detail::Records;

/// Parked waits keep the Records alive but not this, so its destructor runs when the user drops the last handle.
class ReusableEvent::Handle {
 public:
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (detail::forked()) return;
    std::unique_lock lock(detail::parking_mutex());
    records->abandoned = true;
    if (records->waits == 0 || records->find((records->waits - 1) / records->waits_per_record) ||
        detail::driver_is_off_limits())
      return;
    lock.unlock();
    detail::warn_on_failure("while releasing an event", [] { detail::release_parked(); });
  }

  /// The number of the record that the next wait pairs with.
  [[nodiscard]] std::int64_t take_turn() const {
    detail::refuse_inside_host_function("wait");
    detail::refuse_wait_inside_capture();
    detail::refuse_after_fork();
    const std::scoped_lock lock(detail::parking_mutex());
    return records->waits++ / records->waits_per_record;
  }

  const std::shared_ptr<Records> records = std::make_shared<Records>();
};

ReusableEvent::ReusableEvent(std::int64_t waits_per_record) : handle_(std::make_shared<Handle>()) {
  if (waits_per_record < 1)
    throw ArgumentError(formatted("ReusableEvent: a record must serve at least one wait, not {}", waits_per_record));
  handle_->records->waits_per_record = waits_per_record;
}

Event ReusableEvent::record(const Stream& stream) const {
  Event event = stream.record();
  {
    const std::scoped_lock lock(detail::parking_mutex());
    handle_->records->add(event.mark());
  }
  detail::release_parked();
  return event;
}

void ReusableEvent::wait(const Stream& stream) const {
  wait_when_known(*stream.queue(), [records = handle_->records, number = handle_->take_turn()] {
    std::optional<Mark> mark = records->find(number);
    if (!mark && records->abandoned)
      throw ArgumentError(
          formatted("A stream waited for record {} of a ReusableEvent, which ended without it", number + 1));
    return mark;
  });
}

void ReusableEvent::wait() const {
  const std::int64_t number = handle_->take_turn();
  Records& records = *handle_->records;
  std::unique_lock lock(detail::parking_mutex());
  records.made.wait(lock, [&] { return records.find(number).has_value(); });
  const Event event(*records.find(number));
  lock.unlock();
  event.wait();
}

}  // namespace gridloom
