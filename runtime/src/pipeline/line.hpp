#pragma once

#include <atomic>
#include <vector>

#include <gridloom/pipeline.hpp>

namespace gridloom::detail {

/// A device stage's streams. Its items go to one or the other, each after the item before.
struct StageStreams {
  Stream timed;
  Stream plain;
};

/// A Pipeline without its slots.
struct Line {
  std::int64_t depth = 0;
  std::vector<Stage> stages;
  std::vector<std::optional<StageStreams>> streams;  ///< Kept from run to run, unless one fails.
  std::atomic<bool> running = false;
  std::atomic<bool> cancelled = false;
};

/// Takes the items below `count` through the line.
PipelineReport run_items(Line& line, std::int64_t count, const RunOptions& options);

}  // namespace gridloom::detail
