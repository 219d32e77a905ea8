#pragma once

#include <atomic>
#include <vector>

#include <gridloom/pipeline.hpp>

namespace gridloom::detail {

/// A device stage's two streams. Timing is costly, so only sampled items use `timed`. Each item waits for the previous
/// one.
struct StageStreams {
  Stream timed;
  Stream plain;
};

/// The untyped state of a Pipeline: all but its slots.
struct Line {
  std::int64_t depth = 0;
  std::vector<Stage> stages;
  std::vector<std::optional<StageStreams>> streams;  ///< Kept from run to run, unless one fails.
  std::atomic<bool> running = false;
  std::atomic<bool> cancelled = false;
};

/// Runs items 0 to `count` - 1 through all stages.
PipelineReport run_items(Line& line, std::int64_t count, const RunOptions& options);

}  // namespace gridloom::detail
