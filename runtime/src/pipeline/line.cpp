/// \file
/// Putting a pipeline together, and what it reports.
#include "pipeline/line.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace gridloom {
namespace detail {

std::shared_ptr<Line> make_line(std::int64_t depth) {
  if (depth < 1 || depth > 1 << 20)
    throw ArgumentError(formatted("Pipeline: the depth is {}; it must be from 1 to 2^20", depth));
  auto line = std::make_shared<Line>();
  line->depth = depth;
  return line;
}

void add_stage(Line& line, Stage stage) {
  if (stage.workers < 1)
    throw ArgumentError(
        formatted("Pipeline: stage \"{}\" has {} workers; it needs at least 1", stage.name, stage.workers));
  if (line.running) throw ArgumentError(formatted("Pipeline: stage \"{}\" cannot be added during a run", stage.name));
  stage.workers = std::min(stage.workers, line.depth);
  line.stages.push_back(std::move(stage));
}

PipelineReport run_line(Line& line, std::optional<std::int64_t> count, const RunOptions& options) {
  if (line.stages.empty()) throw ArgumentError("Pipeline: it has no stages; add them with host() and device()");
  if (count && *count < 0) throw ArgumentError(formatted("Pipeline: the count of items is {}", *count));

  if (options.threads < 0) throw ArgumentError(formatted("Pipeline: the number of threads is {}", options.threads));
  if (line.running.exchange(true)) throw ArgumentError("Pipeline: it is already running");
  const std::unique_ptr<Line, void (*)(Line*)> running(&line, [](Line* ended) {
    ended->cancelled = false;
    ended->running = false;
  });
  try {
    return run_items(line, count.value_or(INT64_MAX), options);
  } catch (...) {
    line.streams.clear();
    throw;
  }
}

void cancel_line(Line& line) noexcept { line.cancelled = true; }

}  // namespace detail

PipelineError::PipelineError(const std::string& stage, std::int64_t item, const std::string& problem,
                             std::exception_ptr cause)
    : Error(formatted("Pipeline stage \"{}\", item {}: {}", stage, item, problem)),
      stage_(std::make_shared<std::string>(stage)),
      item_(item),
      cause_(std::move(cause)) {}  // NOLINT(bugprone-throw-keyword-missing)

std::string to_string(const PipelineReport& report) {
  std::size_t width = 5;
  for (const StageReport& stage : report.stages) width = std::max(width, stage.name.size());
  std::string text = formatted("{:<{}} {:>12} {:>12}\n", "stage", width, "busy ms", "waiting ms");
  for (const StageReport& stage : report.stages)
    text += formatted("{:<{}} {:>12.1f} {:>12.1f}\n", stage.name, width, 1e3 * stage.busy_seconds,
                      1e3 * stage.waiting_seconds);
  return text + formatted("{} items in {:.1f} ms; the bottleneck is {}\n", report.items, 1e3 * report.seconds,
                          report.bottleneck);
}

}  // namespace gridloom
