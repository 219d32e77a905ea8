/// \file
/// A tree sum written as plain lambdas. The second runs many times with new values of `step`, and compiles
/// twice: for the first value, and for any.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "support/command_line.hpp"

int main(int argc, char** argv) {
  return sample::run(argc, argv, "Adds up 2^20 ones with parallel_for.", {}, [] {
    using namespace gridloom;
    const int n = 1 << 20;

    Array<int> data(n);
    parallel_for(n, [&](auto i) { data[i] = 1; });
    for (int step = 2; step <= n; step *= 2) {
      parallel_for(n / step, [&](auto idx) {
        auto i = step * idx;
        data[i] = data[i] + data[i + step / 2];
      });
    }
    const int total = data[0];

    const BuildCounts builds = build_counts();
    fmt::print("total: {}\nkernels: {}\n", total, builds.compiled + builds.from_cache);
    sample::require(total == n, "the total is wrong");
  });
}
