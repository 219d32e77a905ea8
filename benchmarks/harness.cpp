#include "harness.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <stdexcept>

#include <gridloom/gridloom.hpp>

namespace bench {
namespace {

constexpr double seconds_a_round = 0.05;

struct Session {
  std::vector<void (*)()> suites;
  std::vector<std::string> filters;
  std::string folder;
  int compared = 0;
  int wrong = 0;
};

Session& session() {
  static Session instance;
  return instance;
}

/// Keeps each round's mean time.
class Collector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      seconds_[run.run_name.function_name].push_back(run.real_accumulated_time / static_cast<double>(run.iterations));
    }
  }

  double median(const std::string& name) {
    std::vector<double>& times = seconds_.at(name);
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

 private:
  std::map<std::string, std::vector<double>> seconds_;
};

void enrol(const Contender& contender) {
  auto* entry = benchmark::RegisterBenchmark(contender.name.c_str(), [&](benchmark::State& state) {
    contender.run();  // Takes the caches and the cores over from the contender before.
    for ([[maybe_unused]] auto iteration : state) {
      contender.run();
      if (contender.own_clock) state.SetIterationTime(contender.own_clock());
    }
  });
  (contender.own_clock ? entry->UseManualTime() : entry->UseRealTime())->MinTime(seconds_a_round);
}

/// Applies assignments such as reduce.group_size=256.
void tune(const std::string& assignment) {
  gridloom::Tuning values = gridloom::tuning();
  const auto fields = gridloom::tuning_fields(values);
  const std::size_t equals = assignment.find('=');
  const auto field = std::find_if(fields.begin(), fields.end(),
                                  [&](const auto& each) { return each.name == assignment.substr(0, equals); });
  if (field == fields.end()) throw std::runtime_error("There is no such tuning value: " + assignment);
  *field->value = std::strtoll(assignment.c_str() + equals + 1, nullptr, 10);
  gridloom::set_tuning(values);
}

}  // namespace

Suite::Suite(void (*function)()) noexcept { session().suites.push_back(function); }

std::string program_folder() { return session().folder; }

bool wanted(const std::string& name) {
  const auto& filters = session().filters;
  return filters.empty() ||
         std::any_of(filters.begin(), filters.end(), [&](const auto& start) { return name.starts_with(start); });
}

bool wanted_any(const std::string& start) {
  const auto& filters = session().filters;
  return wanted(start) ||
         std::any_of(filters.begin(), filters.end(), [&](const auto& filter) { return filter.starts_with(start); });
}

void note(const std::string& job, const std::string& text) {
  fmt::print("{:<22} {}\n", job, text);
  ++session().compared;
}

void compare(const Job& job, std::vector<Contender> contenders) {
  std::erase_if(contenders, [](const Contender& contender) { return !contender.run; });
  std::vector<double> errors;
  for (const Contender& contender : contenders) {
    contender.run();
    errors.push_back(contender.error());
  }
  // Taking turns spreads a busy machine's slow spells over all of them.
  for (int round = 0; round < job.rounds; ++round) std::for_each(contenders.begin(), contenders.end(), enrol);
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  benchmark::ClearRegisteredBenchmarks();

  const double ours = collector.median(contenders[0].name);
  for (std::size_t k = 0; k < contenders.size(); ++k) {
    const Contender& contender = contenders[k];
    const double seconds = collector.median(contender.name);
    const bool right = errors[k] <= (k == 0 ? job.tolerance : 0.5);
    session().wrong += right ? 0 : 1;
    fmt::print("{:<22} {:<24} {:>10.2f} {:>7} {:>8.1e} {:>6} {}{}\n", k == 0 ? job.name : "", contender.name,
               seconds * 1e6 / job.operations, job.bytes > 0 ? fmt::format("{:.1f}", job.bytes / seconds * 1e-9) : "",
               errors[k], k == 0 ? "" : fmt::format("{:.3f}", seconds / ours),
               contender.target == 0
                   ? ""
                   : fmt::format("{:.3g} {}", contender.target, seconds / ours >= contender.target ? "met" : "MISSED"),
               right ? "" : " WRONG RESULT");
  }
  static_cast<void>(std::fflush(stdout));
  ++session().compared;
}

}  // namespace bench

int main(int argc, char** argv) try {
  bench::Session& session = bench::session();
  session.folder = std::filesystem::absolute(argv[0]).parent_path().string();
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument.starts_with('-')) {
      fmt::print(
          "Usage: gridloom_bench [JOB...] [TUNING=VALUE...]\nRuns the jobs whose names start with a JOB, or all. "
          "A TUNING is a field such as reduce.group_size.\nGRIDLOOM_DEVICE chooses the device.\n");
      return argument == "--help" ? 0 : 2;
    }
    argument.find('=') == std::string::npos ? session.filters.push_back(argument) : bench::tune(argument);
  }
  int no_flags = 1;
  benchmark::Initialize(&no_flags, argv);
  fmt::print("{}; ratio is gridloom's speed over the peer's\n{:<22} {:<24} {:>10} {:>7} {:>8} {:>6} target\n",
             gridloom::default_device().name(), "job", "by", "us", "GB/s", "error", "ratio");
  for (const auto suite : session.suites) suite();
  if (session.compared == 0) throw std::runtime_error("No job has such a name");
  return session.wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
