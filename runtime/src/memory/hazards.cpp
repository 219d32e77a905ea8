#include "memory/hazards.hpp"

namespace gridloom::detail {

void Hazards::conflicts(Interval range, bool writes, const Queue* ordered, std::vector<Mark>& marks) const {
  for (const Entry& entry : entries_) {
    if (entry.mark.queue.get() == ordered || !(writes || entry.writes) || !entry.range.overlaps(range) ||
        known_done(entry.mark)) {
      continue;
    }
    add_mark(marks, entry.mark);
  }
}

void Hazards::record(Interval range, bool writes, const Mark& mark) {
  if (range.size() == 0) return;
  // Whatever conflicts with a superseded entry conflicts with the new one, which finishes later.
  const auto superseded = [&](const Entry& entry) {
    return range.contains(entry.range) && (writes || (!entry.writes && entry.mark.queue == mark.queue));
  };
  if (!entries_.empty() && superseded(entries_.back()) && entries_.back().mark.queue == mark.queue) {
    // Fast path for repeated launches: update the entry in place, which avoids touching the queue's reference count.
    Entry& last = entries_.back();
    last.range = range;
    last.writes = last.vouches = writes;
    last.mark.position = mark.position;
    look_for_failure(last);
    return;
  }
  std::erase_if(entries_, [&](Entry& entry) { return superseded(entry) || has_ended(entry); });
  constexpr std::size_t max_entries = 64;
  if (entries_.size() >= max_entries) compact();
  look_for_failure(entries_.emplace_back(Entry{range, writes, mark}));
}

// Merges each queue's reads into one entry, and its writes into another. That adds some false dependencies, but bounds
// time and memory.
void Hazards::compact() {
  std::vector<Entry> joined;
  for (Entry& entry : entries_) {
    const auto same = std::find_if(joined.begin(), joined.end(), [&](const Entry& other) {
      return other.mark.queue == entry.mark.queue && other.writes == entry.writes && other.vouches == entry.vouches;
    });
    if (same == joined.end()) {
      joined.push_back(std::move(entry));
    } else {
      same->range = {std::min(same->range.begin, entry.range.begin), std::max(same->range.end, entry.range.end)};
      same->mark.position = std::max(same->mark.position, entry.mark.position);
    }
  }
  entries_ = std::move(joined);
  // A dropped stream may never be waited for, so its commands would never be known to be complete. Poll the driver.
  if (entries_.size() > 16) {
    std::erase_if(entries_,
                  [&](Entry& entry) { return entry.mark.queue->poll(entry.mark.position) && has_ended(entry); });
  }
}

void Hazards::look_for_failure(Entry& entry) {
  if (!entry.vouches) return;
  if (std::shared_ptr<Fault> fault = entry.mark.queue->spoiler(entry.mark.position)) {
    poison_.add(entry.range, std::move(fault));
    entry.vouches = false;
  }
}

bool Hazards::has_ended(Entry& entry) {
  if (!known_done(entry.mark)) return false;
  look_for_failure(entry);
  return true;
}

Poison& Hazards::poison() {
  if (const std::uint64_t now = spoilings(); std::exchange(spoilings_seen_, now) != now) {
    for (Entry& entry : entries_) look_for_failure(entry);
  }
  return poison_;
}

void Hazards::widen(Interval range) {
  poison_ = {};
  std::erase_if(entries_, [](const Entry& entry) { return known_done(entry.mark); });
  for (Entry& entry : entries_) {
    entry.range = range;
    entry.writes = true;
    entry.vouches = false;
  }
  if (entries_.size() > 1) compact();
}

bool Hazards::clear_for(const Queue* queue, bool asks) const {
  return std::all_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.mark.queue.get() == queue ||
           (asks ? entry.mark.queue->poll(entry.mark.position) : known_done(entry.mark));
  });
}

}  // namespace gridloom::detail
