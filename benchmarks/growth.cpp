/// \file
/// Usage: gridloom_growth LOAD STEPS
///
/// Runs a load, and prints its seconds, its error, and three sizes of the resident memory in MiB: at its start, the
/// peak over its first three quarters, and the peak over all of it.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <map>
#include <thread>

#include <gridloom/gridloom.hpp>

#include "resident.hpp"
#include "tuned.hpp"

namespace {

using namespace gridloom;
using namespace std::chrono_literals;

/// Each load counts its steps in `step`, and tells whether its result is right.
struct Progress {
  int steps = 0;
  std::atomic<int> step = 0;
  double idle_seconds = 0;  ///< Spent waiting on purpose.
};

template <class Values, class T>
bool all_are(const Values& values, T expected) {
  return std::all_of(values.begin(), values.end(), [&](T value) { return value == expected; });
}

bool launches(Progress& progress) {
  const Array<int> x(64);
  for (; progress.step < progress.steps; ++progress.step) parallel_for(64, [&](auto i) { x[i] += 1; });
  return all_are(x.to_vector(), progress.steps);
}

/// A host function holds the stream until every launch is queued, or until gridloom makes the loop wait.
bool held_launches(Progress& progress) {
  const StreamScope on{Stream()};
  call(on.stream(), [&] {
    constexpr int patience = 50;
    int still = 0;
    for (int seen = 0; seen < progress.steps && still < patience;) {
      std::this_thread::sleep_for(1ms);
      const int now = progress.step;
      still = now == seen ? still + 1 : 0;
      seen = now;
    }
    progress.idle_seconds = still * 1e-3;
  });
  const bool right = launches(progress);
  on.stream().wait();
  return right;
}

/// Each step uploads 2 MiB to a new array, for a kernel that takes longer than the upload.
bool uploads(Progress& progress) {
  const int passes = current_device().is_cpu() ? 32 : 1 << 15;
  const auto stir = [](const auto& value) { return (value ^ (value >> 15)) * 2654435761U; };
  std::vector<std::uint32_t> chunk(1 << 19);
  const Array<std::uint32_t> total(chunk.size());
  std::uint32_t expected = 0;
  for (; progress.step < progress.steps; ++progress.step) {
    auto word = static_cast<std::uint32_t>(progress.step + 1);
    std::fill(chunk.begin(), chunk.end(), word);
    const Array<std::uint32_t> x(chunk);
    parallel_for(x.size(), [&](auto i) {
      Var<std::uint32_t> value = x[i];
      for_(passes, [&](auto) { value = stir(value); });
      total[i] += value;
    });
    for (int pass = 0; pass < passes; ++pass) word = stir(word);
    expected += word;
  }
  return all_are(total.to_vector(), expected);
}

bool views(Progress& progress) {
  constexpr std::size_t length = 16;
  std::vector<int> memory(length * static_cast<std::size_t>(progress.steps), 1);
  std::vector<Array<int>> alive;
  for (; progress.step < progress.steps; ++progress.step) {
    const Array<int>& view = alive.emplace_back(borrow(std::span(memory).subspan(alive.size() * length, length)));
    parallel_for(length, [&](auto i) { view[i] += 1; });
  }
  alive.clear();
  return all_are(memory, 2);
}

bool host_functions(Progress& progress) {
  const Array<int> x(64);
  for (; progress.step < progress.steps; ++progress.step) {
    const auto add_one = [](std::span<int> values) {
      for (int& value : values) ++value;
    };
    call(current_stream(), add_one, x);
  }
  return all_are(x.to_vector(), progress.steps);
}

bool kernels(Progress& progress) {
  static int time = 0;  // It runs on from the rehearsal, so that no kernel comes twice.
  const Array<int> x(64);
  int expected = 0;
  for (; progress.step < progress.steps; ++progress.step) {
    expected += ++time;
    parallel_for(64, [&](auto i) { x[i] += constant(time); }).wait();
  }
  return all_are(x.to_vector(), expected);
}

/// With a small memory, a backlog reaches its bound within seconds.
void claim_small_memory() {
  Capabilities claimed = default_device().capabilities();
  claimed.memory_bytes = claimed.max_allocation_bytes = 512 << 20;
  set_default_device(emulate(default_device(), claimed));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, bool (*)(Progress&)> loads{
      {"launches", launches}, {"held launches", held_launches},   {"uploads", uploads},
      {"views", views},       {"host functions", host_functions}, {"kernels", kernels}};
  if (argc != 3 || !loads.contains(argv[1]))
    throw std::runtime_error("This program serves gridloom_bench; run `gridloom_bench growth`");
  const auto load = loads.at(argv[1]);
  if (load == uploads) claim_small_memory();
  Progress rehearsal{2};  // Starts the driver, and builds the kernels.
  bool right = load(rehearsal);

  Progress progress{std::stoi(argv[2])};
  const double before = bench::resident_mebibytes();
  double early_peak = before;
  double peak = before;
  // The system's own record of the peak would include the rehearsal's compiler.
  std::jthread watcher([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(2ms)) {
      peak = std::max(peak, bench::resident_mebibytes());
      if (progress.step <= progress.steps / 4 * 3) early_peak = peak;
    }
  });
  const double seconds = bench::seconds_of([&] { right = load(progress) && right; });
  watcher.request_stop();
  watcher.join();
  std::printf("%g\n%d\n%g\n%g\n%g\n", seconds - progress.idle_seconds, right ? 0 : 1, before, early_peak, peak);
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
