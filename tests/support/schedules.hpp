#pragma once

#include "support/test.hpp"

namespace test {

/// 0 is a CPU's schedule, and 1 a GPU's. 2 is a GPU's in several passes, whose small groups make many tiles of a small
/// input. Under a phone's limits only 1 is given, since they do not bind the others.
inline std::vector<int> schedules(std::vector<int> wanted) { return kinds() == 1 ? std::vector{1} : std::move(wanted); }

inline Tuned tuned_for(int schedule) {
  return Tuned([schedule](Tuning& tuning) {
    tuning.scan.group_size = tuning.sort.group_size = std::array{1, 256, 32}.at(static_cast<std::size_t>(schedule));
    tuning.scan.bytes_per_item = schedule == 2 ? 64 : 128;
    tuning.scan.passes = schedule == 2 ? 2 : 1;
  });
}

}  // namespace test

/// Runs the rest of the test on each of these schedules.
#define ON_SCHEDULES(...)                                                                       \
  const int schedule = GENERATE(Catch::Generators::from_range(test::schedules({__VA_ARGS__}))); \
  INFO("schedule " << schedule);                                                                \
  const test::Tuned tuned_schedule = test::tuned_for(schedule)
#define ON_EACH_SCHEDULE() ON_SCHEDULES(0, 1, 2)
