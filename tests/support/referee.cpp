#include "support/referee.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <set>

namespace test::referee {
namespace {

struct Region {
  const void* whole;
  std::size_t begin;
  std::size_t end;
};

struct History {
  Clock writes;
  Clock reads;
  bool mapped = false;
};

struct Record {
  std::mutex mutex;
  Clock given;
  Clock host;
  std::map<const void*, Clock> clocks;  ///< Of queues and events.
  std::map<const void*, Region> regions;
  std::map<const void*, History> histories;  ///< Of whole buffers.
  std::set<std::string> fouls;
};

Record& record() {
  static Record& instance = *new Record;
  return instance;
}

const std::string& mode() {
  static const std::string& value = *new std::string([] {
    const char* text = std::getenv("GRIDLOOM_TEST_REFEREE");
    return text != nullptr ? text : "";
  }());
  return value;
}

void join(Clock& into, const Clock& other) {
  for (const auto& [queue, count] : other) into[queue] = std::max(into[queue], count);
}

/// What the host has waited for precedes every new command, so no other clock need hold it.
void forget_synchronized(Clock& clock) {
  std::erase_if(clock, [](const auto& each) { return record().host[each.first] >= each.second; });
}

bool follows(const Clock& later, Clock& earlier) {
  forget_synchronized(earlier);
  return std::all_of(earlier.begin(), earlier.end(), [&](const auto& each) {
    return later.contains(each.first) && later.at(each.first) >= each.second;
  });
}

void check_arguments(const std::vector<Use>& uses) {
  for (const Use& a : uses) {
    const Region& first = record().regions.at(a.buffer);
    if (a.constant && first.end - first.begin > constant_bytes) record().fouls.insert("a constant buffer is too large");
    for (const Use& b : uses) {
      const Region& second = record().regions.at(b.buffer);
      if (a.writes && a.buffer != b.buffer && first.whole == second.whole && first.begin < second.end &&
          second.begin < first.end)
        record().fouls.insert("one command writes through buffers that overlap");
    }
  }
}

}  // namespace

bool is_on() { return !mode().empty(); }
bool hides_platform() { return mode() == "unknown"; }

std::vector<std::string> fouls() {
  const std::scoped_lock lock(record().mutex);
  return {record().fouls.begin(), record().fouls.end()};
}

void buffer_made(const void* buffer, std::size_t bytes, bool wraps_host_memory) {
  const std::scoped_lock lock(record().mutex);
  record().regions[buffer] = {buffer, 0, bytes};
  record().histories[buffer] = {};
  if (wraps_host_memory) record().fouls.insert("host memory is shared with a buffer that is not mapped");
}

void sub_buffer_made(const void* buffer, const void* parent, std::size_t origin, std::size_t bytes) {
  const std::scoped_lock lock(record().mutex);
  record().regions[buffer] = {parent, origin, origin + bytes};
}

void buffer_mapped(const void* buffer, bool mapped) {
  const std::scoped_lock lock(record().mutex);
  record().histories[buffer].mapped = mapped;
}

void command(const void* queue, std::span<const void* const> waits, const void* event, const std::vector<Use>& uses) {
  const std::scoped_lock lock(record().mutex);
  Clock& now = record().clocks[queue];
  for (const void* awaited : waits) join(now, record().clocks[awaited]);
  forget_synchronized(now);
  const std::uint64_t number = now[queue] = ++record().given[queue];
  if (event != nullptr) record().clocks[event] = now;
  check_arguments(uses);
  for (const Use& use : uses) {
    History& history = record().histories[record().regions.at(use.buffer).whole];
    if (history.mapped) record().fouls.insert("a command uses a mapped buffer");
    if (!follows(now, history.writes) || (use.writes && !follows(now, history.reads)))
      record().fouls.insert("one queue changes a buffer while another may be using it");
    (use.writes ? history.writes : history.reads)[queue] = number;
  }
}

Clock clock_of(const void* object) {
  const std::scoped_lock lock(record().mutex);
  return record().clocks[object];
}

void synchronized(const Clock& clock) {
  const std::scoped_lock lock(record().mutex);
  join(record().host, clock);
}

}  // namespace test::referee
