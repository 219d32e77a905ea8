/// \file
/// gridloom tune: each value of a Tuning in turn is tried at a few settings, on a job that it governs.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>

#include <gridloom/gridloom.hpp>

#include "commands.hpp"

namespace tool {
namespace {

using namespace gridloom;

struct Trial {
  std::string field;
  std::vector<std::int64_t> settings;

  [[nodiscard]] std::string part() const { return field.substr(0, field.find('.')); }
};

std::vector<Trial> trials_for(const Device& device) {
  if (device.is_cpu()) {
    return {{"loop.runs_per_unit", {8, 32, 128, 512}},
            {"reduce.runs_per_unit", {2, 8, 32, 128}},
            {"scan.runs_per_unit", {2, 8, 32, 128}},
            {"stencil.cache_kib", {128, 256, 512, 1024, 2048}},
            {"stencil.runs_per_unit", {2, 8, 32, 128}}};
  }
  return {{"loop.group_size", {64, 128, 256, 512}},
          {"loop.indices_per_item", {4, 8, 16, 32}},
          {"reduce.group_size", {64, 128, 256, 512, 1024}},
          {"scan.group_size", {64, 128, 256, 512}},
          {"scan.bytes_per_item", {64, 128}},
          {"scan.passes", {1, 2}},
          {"sort.group_size", {128, 256, 512}},
          {"sort.bytes_per_item", {32, 64, 128, 192}},
          {"stencil.group_size", {1, 128, 256, 512}},
          {"stencil.tile_width", {32, 64, 128}},
          {"stencil.depth", {2, 3, 4}},
          {"stencil.runs_per_unit", {2, 4, 8, 16}}};
}

/// The jobs read `x_`, and leave their results in `y_`.
class Jobs {
 public:
  explicit Jobs(std::int64_t elements) : x_(elements), y_(elements) {
    parallel_for(elements, [&](auto i) { x_[i] = random_uniform(1, i); });
  }

  void run(const std::string& part) const {
    if (part == "loop") parallel_for(x_.size(), [&](auto i) { y_[i] = 2 * x_[i]; });
    if (part == "reduce") sum(x_, into(y_.slice(0, 1)));
    if (part == "scan") {
      inclusive_scan(x_, y_);
      copy_if(x_, y_, [](auto value) { return value < 0.5f; });
    }
    if (part == "sort") {
      copy(x_, y_);
      sort(y_);
    }
    if (part == "stencil") star();
    current_stream().wait();
  }

  /// A hash of the job's result.
  [[nodiscard]] std::uint64_t outcome(const std::string& part) const {
    y_.fill(0);
    run(part);
    return reduce(
        y_.size(), std::uint64_t{0}, [&](auto i) { return random_bits(bit_cast<std::uint32_t>(y_[i]), i); },
        [](auto a, auto b) { return a + b; });
  }

  /// The best of some runs, which is the one least disturbed.
  [[nodiscard]] double seconds(const std::string& part) const {
    using Clock = std::chrono::steady_clock;
    std::chrono::duration<double> best = std::chrono::hours(1);
    for (const auto end = Clock::now() + std::chrono::milliseconds(30); Clock::now() < end;) {
      const auto start = Clock::now();
      run(part);
      best = std::min<std::chrono::duration<double>>(best, Clock::now() - start);
    }
    return best.count();
  }

 private:
  void star() const {
    const std::int64_t side = std::min<std::int64_t>(512, std::llround(std::cbrt(x_.size()) / 4 - 0.5) * 4);
    const std::int64_t planes = x_.size() / side / side;
    const auto volume = [&](const Array<float>& all) {
      return all.slice(0, planes * side * side).reshape(planes, side, side);
    };
    stencil(volume(x_), volume(y_), 2, Boundary::clamp, [](auto w) {
      auto total = w(0, 0, 0);
      for (const int d : {-2, -1, 1, 2}) total = total + w(d, 0, 0) + w(0, d, 0) + w(0, 0, d);
      return total;
    });
  }

  Array<float> x_;
  Array<float> y_;
};

std::int64_t& field_of(Tuning& values, const std::string& name) {
  const std::vector<TuningField> fields = tuning_fields(values);
  return *std::find_if(fields.begin(), fields.end(), [&](const TuningField& each) { return each.name == name; })->value;
}

/// Sets the field to its best setting, and says which that is.
std::string settle(const Jobs& jobs, const Trial& trial) {
  Tuning values = tuning();
  std::int64_t& field = field_of(values, trial.field);
  const std::int64_t before = field;
  const std::uint64_t expected = jobs.outcome(trial.part());
  std::vector<std::int64_t> settings;
  std::string remarks;
  for (const std::int64_t setting : trial.settings) {
    if (setting == before) continue;
    field = setting;
    set_tuning(values);
    try {
      if (jobs.outcome(trial.part()) != expected)
        throw Error("the result changed, which is a fault of the driver's or of gridloom's");
      settings.push_back(setting);
    } catch (const Error& error) {
      remarks += fmt::format("\n  {} is left out: {}", setting, error.what());
    }
  }
  const auto seconds_with = [&](std::int64_t setting) {
    field = setting;
    set_tuning(values);
    return jobs.seconds(trial.part());
  };
  // A setting's gain is the second least of five, so that a busy machine's slow spells do not decide.
  std::int64_t best = before;
  double gain = 1.03;
  for (const std::int64_t setting : settings) {
    std::array<double, 5> gains{};
    for (double& each : gains) each = seconds_with(before) / seconds_with(setting);
    std::sort(gains.begin(), gains.end());
    if (gains[1] > gain) best = setting;
    gain = std::max(gain, gains[1]);
  }
  field = best;
  set_tuning(values);
  return (field == before ? fmt::format("stays {}", before)
                          : fmt::format("{} -> {}, {:.2f} times as fast", before, field, gain)) +
         remarks;
}

}  // namespace

void tune(const Device& device, const TuneRequest& request) {
  const StreamScope on(current_stream(device));
  if (request.reset)
    return fmt::print("{}: {}\n", device.name(), forget_tuning() ? "back to the defaults" : "it had no tuning");
  if (tuning_file().empty()) throw Error("There is nowhere to store a tuning: set GRIDLOOM_CACHE_DIR or HOME");

  std::vector<Trial> trials = trials_for(device);
  std::erase_if(trials, [&](const Trial& trial) {
    return !request.parts.empty() && std::count(request.parts.begin(), request.parts.end(), trial.part()) == 0;
  });
  if (trials.empty()) return fmt::print("{}: that part has nothing to tune on this kind of device\n", device.name());
  const Capabilities& has = device.capabilities();
  const std::int64_t roomy =
      std::min({std::int64_t{1} << (device.is_cpu() ? 25 : 27), has.memory_bytes / 32, has.max_allocation_bytes / 4});
  const Jobs jobs(request.elements != 0 ? request.elements : roomy);
  fmt::print("Tuning {}\n", device.name());
  for (const Trial& trial : trials) {
    fmt::print("[{:2}/{}] {:<24}", &trial - trials.data() + 1, trials.size(), trial.field);
    static_cast<void>(std::fflush(stdout));
    fmt::print("{}\n", settle(jobs, trial));
  }
  save_tuning();
  fmt::print("Stored in {}\n", tuning_file().string());
}

}  // namespace tool
