/// \file
/// What every test uses. Cases tagged [kernels] also run under Oclgrind.
#pragma once

#if GRIDLOOM_CATCH_VERSION >= 3
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <gridloom/gridloom.hpp>

#include "support/process.hpp"

using namespace gridloom;

namespace test {

/// The default device, claiming to be of the other kind: on a CPU, a GPU with memory of its own.
Device counterpart();

/// 2, or 1 to leave the counterpart out where a simulator has a GPU's limits. It has both kinds without those.
int kinds();

/// The default device with its capabilities edited.
Device emulated(const std::function<void(Capabilities&)>& edit);

/// Makes the default device one with the limits that GRIDLOOM_TEST_LIMITS names: "mobile" or "desktop".
void impose_limits();

/// Whether the device interprets kernels, so that inputs must be small.
bool simulated();

/// Gives `present`, and says that the test is skipped if it is false.
bool needs(bool present, const std::string& what);

/// As needs(), for copying structs whose members all have 1 or 2 bytes.
bool needs_narrow_structs();

/// Adds 1 to each element, with a lambda.
Event increment(const Array<int>& x);

/// Changes the current device's tuning while it lives.
class Tuned {
 public:
  explicit Tuned(const std::function<void(Tuning&)>& edit);
  ~Tuned();
  Tuned(const Tuned&) = delete;
  Tuned& operator=(const Tuned&) = delete;

 private:
  Tuning before_;
};

/// 0, 1, a prime, either side of each of `edges`, and 2^24 + 1, but none that a simulator would take long over.
std::vector<std::int64_t> sizes(const std::vector<std::int64_t>& edges);

/// Those that GRIDLOOM_TEST_SEEDS names, such as "1000-2000", or else the `usual` ones.
std::vector<std::uint64_t> seeds(const std::string& usual);

/// The same for the same seed: integers over their whole range, floats of both signs and many magnitudes.
template <Number T>
std::vector<T> random_values(std::int64_t count, std::uint64_t seed = 1) {
  std::vector<T> values(static_cast<std::size_t>(count));
  std::uint64_t state = seed * 0x9e3779b97f4a7c15;
  for (T *value = values.data(), *end = value + count; value != end; ++value) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const std::uint64_t bits = state ^ state >> 32;
    if constexpr (std::is_floating_point_v<T>) {
      *value = static_cast<T>(static_cast<std::int64_t>(bits)) * T{0x1p-63} * static_cast<T>(1 << (bits & 7));
    } else {
      *value = static_cast<T>(bits);
    }
  }
  return values;
}

template <class T>
std::vector<T> iota(std::int64_t count) {
  std::vector<T> values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), T{});
  return values;
}

/// A number's bits, which tell -0 from 0, and make a NaN equal to itself.
template <Number T>
std::uint64_t bits(T value) {
  std::uint64_t result = 0;
  std::memcpy(&result, &value, sizeof(T));
  return result;
}

/// The first index at which the bytes differ, or -1. A failure then prints a number rather than every element.
template <class T>
std::int64_t first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  if (a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0)) return -1;
  std::size_t at = 0;
  while (at < a.size() && at < b.size() && std::memcmp(&a[at], &b[at], sizeof(T)) == 0) ++at;
  return static_cast<std::int64_t>(at);
}

inline int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// "refused" if `action` throws an E whose message holds every part, else what happened instead.
template <class E>
std::string refusal(const std::function<void()>& action, const std::vector<std::string>& parts) {
  try {
    action();
  } catch (const E& error) {
    const std::string message = error.what();
    const auto missing = [&](const std::string& part) { return message.find(part) == std::string::npos; };
    return std::any_of(parts.begin(), parts.end(), missing) ? "another message: " + message : "refused";
  }
  return "no exception";
}

}  // namespace test

/// Runs the rest of the test on the default device and on its counterpart.
#define ON_BOTH_KINDS()                                                                                     \
  const StreamScope scope_of_kind(current_stream(                                                           \
      GENERATE(Catch::Generators::range(0, test::kinds())) != 0 ? test::counterpart() : default_device())); \
  INFO(current_device().name())

#define CHECK_SAME(a, ...) CHECK(test::first_difference(a, __VA_ARGS__) == -1)

#define CHECK_REFUSED(expression, Exception, ...) \
  CHECK(test::refusal<Exception>([&] { static_cast<void>(expression); }, {__VA_ARGS__}) == "refused")
