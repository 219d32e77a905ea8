/// \file
/// What the programs share.
#pragma once

#include <cstdint>
#include <exception>
#include <iostream>
#include <string_view>
#include <vector>

using Ints = std::vector<int>;
using Longs = std::vector<std::int64_t>;
using Floats = std::vector<float>;

inline int failures = 0;

inline void check(bool holds, const char* what, const char* file, int line) {
  if (holds) return;
  std::cerr << file << ':' << line << ": failed: " << what << '\n';
  ++failures;
}
#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

template <class Exception, class Action>
bool throws(Action action) {
  try {
    action();
  } catch (const Exception&) {
    return true;
  }
  return false;
}
#define CHECK_THROWS(Exception, ...) CHECK(throws<Exception>([&] { static_cast<void>(__VA_ARGS__); }))

/// {f(0), ..., f(count - 1)}.
template <class F>
auto tabulate(int count, F f) {
  std::vector<decltype(f(0))> values(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) values[static_cast<std::size_t>(i)] = f(i);
  return values;
}

/// Calls `usual`, or for the argument "rest", `rest`. Gives the exit status.
inline int run(int argc, char** argv, void (*usual)(), void (*rest)() = nullptr) noexcept try {
  (rest != nullptr && argc > 1 && std::string_view(argv[1]) == "rest" ? rest : usual)();
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
