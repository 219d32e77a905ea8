/// \file
/// Time and memory at a usual size and at ten times that. growth.cpp holds the loads.
#include <fmt/core.h>

#include "child.hpp"
#include "harness.hpp"

namespace bench {
namespace {

struct Cost {
  double seconds = 0;
  double peak = 0;        ///< Resident MiB.
  double added = 0;       ///< The part of the peak that the load added,
  double added_late = 0;  ///< and the part that its last quarter did.
};

/// The median of several processes, or nothing if one is wrong or runs out of time.
std::optional<Cost> cost_of(const std::string& load, int steps, int runs, int most_seconds, const Caches& caches) {
  std::vector<double> seconds;
  std::vector<double> peak;
  std::vector<double> added;
  std::vector<double> added_late;
  for (int run = 0; run < runs; ++run) {
    const auto numbers = run_child("gridloom_growth", {load, std::to_string(steps)}, caches, most_seconds);
    if (!numbers || numbers->at(1) != 0) {
      fail("growth " + load,
           fmt::format("{} steps: {}", steps, numbers ? "WRONG RESULT" : fmt::format("OVER {} s", most_seconds)));
      return std::nullopt;
    }
    seconds.push_back(numbers->at(0));
    peak.push_back(numbers->at(4));
    added.push_back(numbers->at(4) - numbers->at(2));
    added_late.push_back(numbers->at(4) - numbers->at(3));
  }
  return Cost{median(seconds), median(peak), median(added), median(added_late)};
}

void growth(const std::string& load, int usual_steps, int runs = 3, int most_seconds = 60) {
  const std::string name = "growth " + load;
  if (!wanted(name)) return;
  const auto measure = [&](const char* size, int steps) {
    const std::optional<Cost> cost = cost_of(load, steps, rounds(runs), most_seconds, Caches());
    if (!cost) return cost;
    note(name, fmt::format("{} steps: {:.3f} s; a peak of {:.0f} MiB, with {:.1f} added, {:.1f} in the last quarter",
                           steps, cost->seconds, cost->peak, cost->added, cost->added_late));
    record(name, size, "steps", steps);
    record(name, size, "s", cost->seconds);
    record(name, size, "MiB", cost->peak);
    record(name, size, "MiB added", cost->added);
    record(name, size, "MiB added late", cost->added_late);
    return cost;
  };
  const auto usual = measure("usual", usual_steps);
  const auto tenfold = usual ? measure("tenfold", 10 * usual_steps) : std::nullopt;
  if (!tenfold) return;
  // Linear growth gives 10 and quadratic 100. The target leaves room for data that outgrows a cache.
  const double time_ratio = tenfold->seconds / usual->seconds;
  const double memory_ratio = tenfold->peak / usual->peak;
  note("", fmt::format("{:.1f} times the time, and {:.2f} times the peak; target 15 and 10 {}", time_ratio,
                       memory_ratio, time_ratio <= 15 && memory_ratio <= 10 ? "met" : "MISSED"));
}

const Suite growth_suite([] {
  growth("launches", 10'000);
  growth("held launches", 10'000);
  growth("uploads", 100, 1, 120);
  growth("views", 10'000);
  growth("host functions", 10'000);
  // The last quarter of 400 lies past the 256 kernels that a device keeps.
  growth("kernels", 40, 1, 900);
});

}  // namespace
}  // namespace bench
