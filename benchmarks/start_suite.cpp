/// \file
/// The time from main() to a first result, with empty caches and with filled ones.
#include <stdexcept>

#include <gridloom/device.hpp>

#include "child.hpp"
#include "harness.hpp"

namespace bench {
namespace {

/// One way to start, and its times so far.
struct Starter {
  std::string name;
  std::string way;  ///< For gridloom_start.
  double warm_target = 0;
  std::vector<double> cold{}, warm{};
  std::vector<double> first_load{};  ///< The part of a cold start that builds, where the work tells it.
  double error = 0;
};

void start_cold_then_warm(const std::string& work, Starter& starter) {
  const Caches caches;
  for (int run = 0; run < 4; ++run) {
    const auto numbers = run_child(
        "gridloom_start", {work, starter.way, gridloom::default_device().name(), (caches.folder() / "binary").string()},
        caches, 300);
    if (!numbers) throw std::runtime_error("A start took more than five minutes");
    (run == 0 ? starter.cold : starter.warm).push_back(numbers->at(0));
    if (run == 0 && numbers->size() > 2) starter.first_load.push_back(numbers->at(2));
    starter.error += numbers->at(1);
  }
}

void starts(const std::string& work) {
  const std::string name = "start " + work;
  if (!wanted(name)) return;
  std::vector<Starter> starters{{"gridloom", "gridloom"},
                                {"raw OpenCL, from source", "source"},
                                {"raw OpenCL, saved binary", "binary", work == "kernel" ? 1 / 1.2 : 0}};
  const bool many_kernels = work == "file" || work == "typedefs";
  if (many_kernels) starters.resize(2);
  if (!peers_wanted()) starters.resize(1);
  for (int round = 0; round < rounds(3); ++round) {
    for (Starter& starter : starters) start_cold_then_warm(work, starter);
  }
  std::vector<Outcome> cold;
  std::vector<Outcome> warm;
  for (const Starter& starter : starters) {
    cold.push_back({starter.name, median(starter.cold), starter.error});
    warm.push_back({starter.name, median(starter.warm), starter.error, starter.warm_target});
  }
  report({name + ", cold", 0, 0}, cold);
  report({name + ", warm", 0, 0}, warm);
  if (!many_kernels) return;
  std::vector<Outcome> loads{{"gridloom", median(starters[0].first_load), starters[0].error}};
  if (peers_wanted()) loads.push_back({"clBuildProgram", median(starters[1].first_load), starters[1].error, 1 / 1.3});
  report({name + ", first load", 0, 0}, loads);
}

const Suite start_suite([] {
  starts("kernel");
  starts("program");
  starts("file");
  starts("typedefs");
});

}  // namespace
}  // namespace bench
