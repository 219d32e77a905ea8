/// \file
/// Runs gridloom and its peers in turn on one job, and prints their ratios.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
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
  bool slow = false;  ///< Takes seconds, and is timed for one round only.
};

struct Job {
  std::string name;
  double bytes = 0;         ///< Moved by one run, for GB/s. 0 where that means nothing.
  double tolerance = 1e-6;  ///< For gridloom's error. Unless it is 0, a peer's may reach 1e-3.
  int operations = 1;       ///< In one run. Times are printed for one.
  int rounds = 7;
  bool long_sums = false;  ///< Peers add millions of floats one by one, so their error fails only if it is far off.
};

/// A job of long sums.
inline Job summing(std::string name, double bytes, double tolerance = 1e-6) {
  return {.name = std::move(name), .bytes = bytes, .tolerance = tolerance, .long_sums = true};
}

/// What was measured of a contender.
struct Outcome {
  std::string name;
  double seconds = 0;
  double error = 0;
  double target = 0;
};

/// Whether the command line asks for this job, so that its data is worth making.
bool wanted(const std::string& name);

/// Whether it may ask for a job whose name starts so.
bool wanted_any(const std::string& start);

/// The first contender is gridloom's. One without `run` is left out.
void compare(const Job& job, std::vector<Contender> contenders);

/// Prints and records a job's outcomes, of which the first is gridloom's.
void report(const Job& job, const std::vector<Outcome>& outcomes);

/// Prints the outcome of a job that has no peer.
void note(const std::string& job, const std::string& text);

/// The same, and makes the program fail.
void fail(const std::string& job, const std::string& text);

/// Adds a figure to the file of --record, which report.py reads.
void record(const std::string& job, const std::string& by, const std::string& unit, double value);

/// False under --no-peers.
bool peers_wanted();

/// `usual`, or fewer under --rounds.
int rounds(int usual);

double median(std::vector<double> values);

/// Declares a function that makes some comparisons.
struct Suite {
  explicit Suite(void (*function)()) noexcept;
};

/// The folder of this program.
std::string program_folder();

}  // namespace bench
