/// \file
/// Runs gridloom and its peers in turn on one job, and prints their ratios.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bench {

struct Contender {
  std::string name;
  /// Does the job once, and returns when it is complete.
  std::function<void()> run;
  /// Called after the first run: the result's relative error.
  std::function<double()> error;
  /// gridloom's speed over this one's must be at least this. 0 for no target.
  double target = 0;
  /// Set where only part of run() counts: the seconds that its last call took.
  std::function<double()> own_clock{};
};

struct Job {
  std::string name;
  double bytes = 0;         ///< Moved by one run, for GB/s. 0 where that means nothing.
  double tolerance = 1e-6;  ///< For gridloom's error. A peer's is printed, and fails only if it is far off.
  int operations = 1;       ///< In one run. Times are printed for one.
  int rounds = 7;
};

/// Whether the command line asks for this job, so that its data is worth making.
bool wanted(const std::string& name);

/// Whether it may ask for a job whose name starts so.
bool wanted_any(const std::string& start);

/// The first contender is gridloom's. One without `run` is left out.
void compare(const Job& job, std::vector<Contender> contenders);

/// Prints the outcome of a job that has no peer.
void note(const std::string& job, const std::string& text);

/// Declares a function that makes some comparisons.
struct Suite {
  explicit Suite(void (*function)()) noexcept;
};

/// The folder of this program.
std::string program_folder();

}  // namespace bench
