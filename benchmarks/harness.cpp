#include "harness.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <stdexcept>
#include <thread>

#include <gridloom/device.hpp>
#include <gridloom/tuning.hpp>

#include "data.hpp"

namespace bench {
namespace {

constexpr const char* usage = R"(Usage: gridloom_bench [JOB...] [TUNING=VALUE...] [OPTION...]
Runs the jobs whose names start with a JOB, or all. A TUNING is a field such as reduce.group_size.
  --skip=JOB     leaves out the jobs whose names start so
  --no-peers     leaves out other libraries, OpenMP, CUDA and kernels by hand
  --rounds=N     takes at most N rounds
  --round-ms=N   runs each contender for N ms in a round, rather than 50
  --record=FILE  adds the figures to FILE, for benchmarks/report.py
GRIDLOOM_DEVICE chooses the device.
)";

struct Session {
  std::vector<void (*)()> suites;
  std::vector<std::string> filters;
  std::vector<std::string> skipped;
  bool peers = true;
  int most_rounds = std::numeric_limits<int>::max();
  double seconds_a_round = 0.05;
  std::ofstream figures;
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

  const std::vector<double>& times(const std::string& name) const { return seconds_.at(name); }

 private:
  std::map<std::string, std::vector<double>> seconds_;
};

/// OpenMP's threads spin for up to 20 ms after a loop, on the cores that the next contender needs.
void let_others_settle(const Contender& contender) {
  static const Contender* last = nullptr;
  if (std::exchange(last, &contender) != &contender && !on_gpu())
    std::this_thread::sleep_for(std::chrono::milliseconds(40));
}

void enrol(const Contender& contender) {
  auto* entry = benchmark::RegisterBenchmark(contender.name.c_str(), [&](benchmark::State& state) {
    let_others_settle(contender);
    if (!contender.slow) contender.run();  // Takes the caches and the cores over from the contender before.
    for ([[maybe_unused]] auto iteration : state) {
      contender.run();
      if (contender.own_clock) state.SetIterationTime(contender.own_clock());
    }
  });
  (contender.own_clock ? entry->UseManualTime() : entry->UseRealTime())->MinTime(session().seconds_a_round);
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

/// False if there is no such option.
bool apply_option(const std::string& option) {
  const std::size_t equals = option.find('=');
  const std::string name = option.substr(0, equals);
  const std::string value = equals == std::string::npos ? "" : option.substr(equals + 1);
  const auto count = [&] {
    char* end = nullptr;
    const long number = std::strtol(value.c_str(), &end, 10);
    if (*end != '\0' || number < 1 || number > 1'000'000)
      throw std::runtime_error(name + " takes a number from 1 to a million, not " + value);
    return static_cast<int>(number);
  };
  if (option == "--no-peers") {
    session().peers = false;
  } else if (name == "--skip" && !value.empty()) {
    session().skipped.push_back(value);
  } else if (name == "--rounds") {
    session().most_rounds = count();
  } else if (name == "--round-ms") {
    session().seconds_a_round = count() * 1e-3;
  } else if (name == "--record" && !value.empty()) {
    session().figures.open(value, std::ios::app);
    if (!session().figures) throw std::runtime_error("Could not write " + value);
  } else {
    return false;
  }
  return true;
}

bool starts_with_any(const std::string& name, const std::vector<std::string>& starts) {
  return std::any_of(starts.begin(), starts.end(), [&](const auto& start) { return name.starts_with(start); });
}

double peer_tolerance(const Job& job) {
  if (job.long_sums) return 0.5;
  return job.tolerance == 0 ? 0 : std::max(job.tolerance, 1e-3);
}

}  // namespace

Suite::Suite(void (*function)()) noexcept { session().suites.push_back(function); }

std::string program_folder() { return session().folder; }

bool wanted(const std::string& name) {
  const auto& filters = session().filters;
  return (filters.empty() || starts_with_any(name, filters)) && !starts_with_any(name, session().skipped);
}

bool peers_wanted() { return session().peers; }

int rounds(int usual) { return std::min(usual, session().most_rounds); }

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

bool wanted_any(const std::string& start) {
  const auto& filters = session().filters;
  return wanted(start) ||
         std::any_of(filters.begin(), filters.end(), [&](const auto& filter) { return filter.starts_with(start); });
}

void note(const std::string& job, const std::string& text) {
  fmt::print("{:<28} {}\n", job, text);
  static_cast<void>(std::fflush(stdout));
  ++session().compared;
}

void fail(const std::string& job, const std::string& text) {
  note(job, text);
  record(job, text.substr(0, text.find_first_of("\t\n")), "failed", 1);
  ++session().wrong;
}

void record(const std::string& job, const std::string& by, const std::string& unit, double value) {
  if (!session().figures.is_open()) return;
  const char* paths = std::getenv("GRIDLOOM_VENDOR_PATHS");
  const bool is_plain = paths != nullptr && std::string(paths) == "0";
  session().figures << fmt::format("{}{}\t{}\t{}\t{}\t{:.6g}\n", on_gpu() ? "gpu" : "cpu",
                                   is_plain ? " without vendor paths" : "", job, by, unit, value);
  if (!session().figures.flush()) throw std::runtime_error("Could not write the file of --record");
}

void report(const Job& job, const std::vector<Outcome>& outcomes) {
  for (const Outcome& outcome : outcomes) {
    const bool ours = &outcome == outcomes.data();
    const bool right = outcome.error <= (ours ? job.tolerance : peer_tolerance(job));
    const double microseconds = outcome.seconds * 1e6 / job.operations;
    const double rate = job.bytes / outcome.seconds * 1e-9;
    const double ratio = outcome.seconds / outcomes[0].seconds;
    // A tuned contender's name ends in its setting, which differs between runs.
    const std::size_t bracket = std::min(outcome.name.find(" ("), outcome.name.size());
    const std::string name = outcome.name.substr(0, bracket);
    note(ours ? job.name : "",
         fmt::format(
             "{:<24} {:>10.2f} {:>7} {:>8.1e} {:>6} {}{}{}", name, microseconds,
             job.bytes > 0 ? fmt::format("{:.1f}", rate) : "", outcome.error, ours ? "" : fmt::format("{:.3f}", ratio),
             outcome.target == 0 ? ""
                                 : fmt::format("{:.3g} {}", outcome.target, ratio >= outcome.target ? "met" : "MISSED"),
             right ? "" : " WRONG RESULT", outcome.name.substr(bracket)));
    record(job.name, name, "us", microseconds);
    if (job.bytes > 0) record(job.name, name, "GB/s", rate);
    if (right) continue;
    record(job.name, name, "failed", 1);
    ++session().wrong;
  }
}

void compare(const Job& job, std::vector<Contender> contenders) {
  std::erase_if(contenders, [](const Contender& contender) { return !contender.run; });
  std::vector<Outcome> outcomes;
  for (const Contender& contender : contenders) {
    contender.run();
    outcomes.push_back({contender.name, 0, contender.error(), contender.target});
  }
  // Taking turns spreads a busy machine's slow spells over all of them.
  for (int round = 0; round < rounds(job.rounds); ++round) {
    for (const Contender& contender : contenders) {
      if (round == 0 || !contender.slow) enrol(contender);
    }
  }
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  benchmark::ClearRegisteredBenchmarks();
  for (Outcome& outcome : outcomes) outcome.seconds = median(collector.times(outcome.name));
  report(job, outcomes);
}

}  // namespace bench

int main(int argc, char** argv) try {
  bench::Session& session = bench::session();
  session.folder = std::filesystem::absolute(argv[0]).parent_path().string();
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument.starts_with('-')) {
      if (bench::apply_option(argument)) continue;
      fmt::print("{}", bench::usage);
      return argument == "--help" ? 0 : 2;
    }
    argument.find('=') == std::string::npos ? session.filters.push_back(argument) : bench::tune(argument);
  }
  int no_flags = 1;
  benchmark::Initialize(&no_flags, argv);
  fmt::print(
      "{}, {} compute units; ratio is gridloom's speed over the peer's\n{:<28} {:<24} {:>10} {:>7} {:>8} {:>6} "
      "target\n",
      gridloom::default_device().name(), gridloom::default_device().capabilities().compute_units, "job", "by", "us",
      "GB/s", "error", "ratio");
  const gridloom::Device device = gridloom::default_device();
  bench::record("device", device.name() + ", driver " + device.driver_version(), "compute units",
                static_cast<double>(device.capabilities().compute_units));
  for (const auto suite : session.suites) {
    try {
      suite();
    } catch (const std::exception& error) {
      bench::fail("a suite stopped", error.what());
    }
  }
  if (session.compared == 0) throw std::runtime_error("No job has such a name");
  return session.wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
