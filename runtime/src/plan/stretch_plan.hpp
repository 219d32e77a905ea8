/// \file
/// Which of a graph's steps are small enough to run one after another inside a kernel, and how they are shared out.
#pragma once

#include <cstdint>

namespace gridloom::detail {

/// Who takes part in such a kernel: `workers` work-groups at most.
struct Crew {
  bool contiguous;  ///< The traversal.
  std::int64_t group_size;
  std::int64_t workers;
  bool is_whole_device;

  friend bool operator==(const Crew&, const Crew&) = default;
};

struct StepSize {
  std::int64_t points;
  std::int64_t cost;  ///< Of a point, as ir::cost_of() gives it.
  bool has_loops;     ///< The cost may then be many times that.
};

/// Whether a launch of its own would cost the step more than it gained.
bool is_small(const StepSize& step, const Crew& crew);

/// Among how many workers to share it.
std::int64_t parts_for(const StepSize& step, const Crew& crew);

/// Roughly how long it may take, in nanoseconds. An inner loop is taken to be long.
std::int64_t duration_of(const StepSize& step, const Crew& crew);

/// How often one launch may repeat steps that take so long together. A device that drives a display ends a long kernel,
/// and other streams wait for it.
std::int64_t most_repeats(std::int64_t duration);

}  // namespace gridloom::detail
