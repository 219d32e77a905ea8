#pragma once

#include "support/test.hpp"

/// Runs the rest of the test on a CPU's schedule, and on a GPU's in one pass and in several. A GPU's small groups make
/// many tiles of a small input.
#define ON_EACH_SCHEDULE()                                                                                           \
  const int schedule = GENERATE(0, 1, 2);                                                                            \
  INFO("schedule " << schedule);                                                                                     \
  const test::Tuned tuned_schedule([&](Tuning& tuning) {                                                             \
    tuning.scan.group_size = tuning.sort.group_size = std::array{1, 256, 32}.at(static_cast<std::size_t>(schedule)); \
    tuning.scan.bytes_per_item = schedule == 2 ? 64 : 128;                                                           \
    tuning.scan.passes = schedule == 2 ? 2 : 1;                                                                      \
  })
