/// \file
/// gridloom doctor: a short self-test of each device, and what is wrong with the set-up.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include <gridloom/gridloom.hpp>

#include "commands.hpp"

namespace tool {
namespace {

using namespace gridloom;

constexpr int check_size = 100'003;

std::vector<int> scrambled() {
  std::vector<int> values(check_size);
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = static_cast<int>(random_bits(1, k) % 1000);
  return values;
}

bool moves_memory() { return Array<int>(scrambled()).clone().to_vector() == scrambled(); }

bool runs_a_kernel() {
  const Array<int> x(check_size);
  Program::from_source(
      "#include <gridloom/grid.cl>\nkernel void count(loom_space space, global int* x) { LOOM_FOR(space, i) x[i] = i; "
      "}")
      .kernel("count")(check_size, x);
  std::vector<int> expected(check_size);
  std::iota(expected.begin(), expected.end(), 0);
  return x.to_vector() == expected;
}

bool sums_to_the_same_bits() {
  const Array<float> x(check_size);
  parallel_for(check_size, [&](auto i) { x[i] = random_uniform(1, i) - 0.5f; });
  // The order of docs/reductions.md: the lanes of all tiles, joined in adjacent pairs.
  std::vector<float> lanes(std::size_t{128} * 128);
  for (std::size_t k = 0; k < check_size; ++k) lanes[k / 1024 * 128 + k % 128] += random_uniform(1, k) - 0.5f;
  for (std::size_t width = lanes.size() / 2; width > 0; width /= 2) {
    for (std::size_t k = 0; k < width; ++k) lanes[k] = lanes[2 * k] + lanes[2 * k + 1];
  }
  return sum(x) == lanes[0];
}

bool calls_math_functions() {
  const auto mixture = [](const auto& k) {
    const auto x = 16 * random_uniform(3, k) + 0.5f;
    return gridloom::exp(gridloom::sin(x)) + gridloom::log(x);
  };
  const Array<float> found(check_size);
  parallel_for(check_size, [&](auto k) { found[k] = mixture(k); });
  std::vector<float> expected(check_size);
  for (std::size_t k = 0; k < check_size; ++k) expected[k] = mixture(k);
  return found.to_vector() == expected;
}

/// Every sum of these terms is a double, so the host's order does not matter either.
bool tallies_exactly() {
  const auto term = [](const auto& k) { return random_uniform(2, k) - 0.5f; };
  const Tally<float> tally(7, check_size);
  parallel_for(check_size, [&](auto k) { atomic_add(tally[k % 7], term(k)); });
  std::vector<double> exact(7);
  for (std::size_t k = 0; k < check_size; ++k) exact[k % 7] += term(k);
  return tally.totals().to_vector() == std::vector<float>(exact.begin(), exact.end());
}

bool sorts() {
  std::vector<int> values = scrambled();
  const Array<int> x(values);
  sort(x);
  std::sort(values.begin(), values.end());
  return x.to_vector() == values;
}

bool examine(const Device& device) {
  fmt::print("{} ({}, driver {})\n", device.name(), device.platform_name(), device.driver_version());
  bool sound = true;
  for (const auto& [name, check] : {std::pair{"memory", &moves_memory},
                                    {"a .cl kernel", runs_a_kernel},
                                    {"a lambda and a sum", sums_to_the_same_bits},
                                    {"math functions", calls_math_functions},
                                    {"a tally", tallies_exactly},
                                    {"a sort", sorts}}) {
    // Should the driver crash, the last line says where.
    fmt::print("  {:<20}", name);
    static_cast<void>(std::fflush(stdout));
    std::string verdict;
    try {
      const StreamScope on(current_stream(device));
      verdict = check() ? "ok" : "FAILED: a wrong result";
    } catch (const Error& error) {
      verdict = fmt::format("FAILED: {}", error.what());
    }
    fmt::print("{}\n", verdict);
    sound = sound && verdict == "ok";
  }
  std::error_code ignored;
  if (std::filesystem::exists(tuning_file(device), ignored))
    fmt::print("  Its tuning is in {}.\n", tuning_file(device).string());
  const Capabilities& has = device.capabilities();
  if (!has.fp64) fmt::print("  It has no double.\n");
  if (!has.denormals)
    fmt::print("  It may not give other devices' bits: it lacks denormals, and so flushes subnormal floats to 0.\n");
  if (!has.exact_division)
    fmt::print(
        "  It may not give other devices' bits: it lacks exact_division, for floats' quotients and square roots.\n");
  if (sound && has.denormals && has.exact_division) fmt::print("  It gives the same bits as other devices.\n");
  if (!device.known_defects().empty()) fmt::print("  Note that {}.\n", device.known_defects());
  return sound;
}

}  // namespace

bool doctor() {
  std::vector<std::string> faults = setup_faults();
  bool sound = true;
  for (const Device& device : devices()) sound = examine(device) && sound;
  try {
    fmt::print("The default device is {}.\n", default_device().name());
  } catch (const Error& error) {
    faults.emplace_back(error.what());
    sound = false;
  }
  if (const CacheInfo cache = cache_info(); cache.folder.empty()) {
    faults.emplace_back(
        "The kernel cache is off, so every run compiles. Set GRIDLOOM_CACHE_DIR, and unset GRIDLOOM_CACHE_MB.");
  } else if (build_counts().compiled != 0 && cache.entries == 0) {
    faults.push_back(
        fmt::format("{} cannot be written, so every run compiles. Set GRIDLOOM_CACHE_DIR.", cache.folder.string()));
  }
  for (const std::string& fault : faults) fmt::print("\n{}\n", fault);
  if (sound && faults.empty()) fmt::print("Nothing is amiss.\n");
  return sound;
}

}  // namespace tool
