/// \file
/// An assembly line of host and device stages (docs/pipelines.md).
#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <gridloom/error.hpp>
#include <gridloom/space.hpp>
#include <gridloom/stream.hpp>

namespace gridloom {

/// A stage threw, or its device failed. Every item before item() has passed all stages.
class PipelineError : public Error {
 public:
  PipelineError(const std::string& stage, std::int64_t item, const std::string& problem, std::exception_ptr cause);

  [[nodiscard]] const std::string& stage() const noexcept { return *stage_; }
  [[nodiscard]] std::int64_t item() const noexcept { return item_; }
  /// What was thrown, for std::rethrow_exception. For a cancellation, an Error that says so.
  [[nodiscard]] std::exception_ptr cause() const noexcept { return cause_; }

 private:
  std::shared_ptr<const std::string> stage_;
  std::int64_t item_;
  std::exception_ptr cause_;
};

/// cancel() kept item() from entering the first stage.
class Cancelled : public PipelineError {
 public:
  using PipelineError::PipelineError;
};

struct StageOptions {
  std::int64_t workers = 1;  ///< How many items a host stage may work on at once, each on a thread and in a slot.
};

struct RunOptions {
  /// Host threads, the caller's included. With 0, as many as let every stage work at once.
  std::int64_t threads = 0;
};

struct StageReport {
  std::string name;
  /// For a stage with several workers, the mean of theirs. Timing a command costs about as much as launching it, so a
  /// device stage's is scaled up from its first 16 items and every 61st after those.
  double busy_seconds = 0;
  double waiting_seconds = 0;  ///< The rest of the run.
};

struct PipelineReport {
  std::int64_t items = 0;
  double seconds = 0;
  std::vector<StageReport> stages{};
  std::string bottleneck{};  ///< The name of the busiest stage.
};

/// A table, with a line for each stage.
[[nodiscard]] std::string to_string(const PipelineReport& report);

namespace detail {

struct Stage {
  std::string name;
  std::function<bool(std::int64_t item)> work;  ///< False where there is no such item.
  std::optional<Device> device;
  std::int64_t workers;
};

struct Line;

std::shared_ptr<Line> make_line(std::int64_t depth);
void add_stage(Line& line, Stage stage);
PipelineReport run_line(Line& line, std::optional<std::int64_t> count, const RunOptions& options);
void cancel_line(Line& line) noexcept;

template <class Work, class Slot>
auto call_stage(Work& work, Slot& slot, std::int64_t item) -> decltype(work(slot, item)) {
  return work(slot, item);
}
template <class Work, class Slot>
requires(!std::invocable<Work&, Slot&, std::int64_t>) auto call_stage(Work& work, Slot& slot, std::int64_t /*item*/)
    -> decltype(work(slot)) {
  return work(slot);
}

template <class R>
concept StageResult = std::is_void_v<R> || std::same_as<R, bool> || std::same_as<R, Event>;

}  // namespace detail

/// A function of `(Slot&, std::int64_t item)` or of `(Slot&)`. It returns nothing, an Event, which is ignored, or a
/// bool: false says that there is no such item, and ends the line before it.
template <class Work, class Slot>
concept StageOf = requires(Work work, Slot& slot) {
  { detail::call_stage(work, slot, 0) } -> detail::StageResult;
};

/// Stages that pass items along through a ring of slots. Item i works in slot i % depth. A stage takes items in order,
/// each once the stage before has finished it, and a slot is used again once the last stage has.
///
///     Pipeline<Slot> line(3, make_slot);
///     line.host("read", read).device("compute", compute).host("write", write).run(count);
template <std::destructible Slot>
class Pipeline {
 public:
  /// `depth` slots, each made by `make()`. Throws ArgumentError unless the depth is from 1 to 2^20.
  template <std::invocable Make>
  Pipeline(std::int64_t depth, Make make) : line_(detail::make_line(depth)) {
    for (std::int64_t k = 0; k < depth; ++k) slots_->emplace_back(new Slot(make()));
  }
  /// The same, each made as `Slot{}`.
  explicit Pipeline(std::int64_t depth) : Pipeline(depth, [] { return Slot{}; }) {}

  // NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of what a std::function owns.

  /// Adds a stage that does its work before it returns. All that earlier stages launched for the item is complete.
  template <StageOf<Slot> Work>
  Pipeline& host(std::string name, Work work, const StageOptions& options = {}) {
    detail::add_stage(*line_, {std::move(name), untyped(std::move(work)), std::nullopt, options.workers});
    return *this;
  }

  /// Adds a stage that launches work, which goes to a stream of the stage's own. The work starts after that of the
  /// stage before, but the function may be called while that is still running.
  template <StageOf<Slot> Work>
  Pipeline& device(std::string name, Work work, const Device& device = current_device()) {
    detail::add_stage(*line_, {std::move(name), untyped(std::move(work)), device, 1});
    return *this;
  }

  // NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

  /// Takes items 0 to `count` - 1 through all stages, or fewer if a stage ends the line, and returns when they are
  /// complete. After a failure it finishes the items before, lets running work end, and throws PipelineError.
  /// It may be run again. Throws ArgumentError while another run goes on.
  template <HostInteger I>
  PipelineReport run(I count, const RunOptions& options = {}) {
    return detail::run_line(*line_, detail::to_index(count), options);
  }

  /// The same, until a stage returns false or cancel() is called.
  PipelineReport run(const RunOptions& options = {}) { return detail::run_line(*line_, std::nullopt, options); }

  /// From any thread or stage: lets no more items in. The run, or else the next, finishes those that are under way
  /// and throws Cancelled, unless none was left.
  void cancel() const noexcept { detail::cancel_line(*line_); }

  [[nodiscard]] std::int64_t depth() const { return std::ssize(*slots_); }
  /// The slot that this item, which is not negative, works in.
  [[nodiscard]] Slot& slot(std::int64_t item) const {
    return *(*slots_)[static_cast<std::size_t>(item) % slots_->size()];
  }

 private:
  using Slots = std::vector<std::unique_ptr<Slot>>;

  template <class Work>
  static constexpr bool may_end =
      std::same_as<decltype(detail::call_stage(std::declval<Work&>(), std::declval<Slot&>(), 0)), bool>;

  template <class Work>
  std::function<bool(std::int64_t)> untyped(Work work) const {
    // std::function needs a callable that can be copied.
    return [slots = slots_, shared = std::make_shared<Work>(std::move(work))](std::int64_t item) {
      Slot& slot = *(*slots)[static_cast<std::size_t>(item) % slots->size()];
      if constexpr (may_end<Work>) {
        return detail::call_stage(*shared, slot, item);
      } else {
        detail::call_stage(*shared, slot, item);
        return true;
      }
    };
  }

  std::shared_ptr<detail::Line> line_;
  std::shared_ptr<Slots> slots_ = std::make_shared<Slots>();
};

template <std::invocable Make>
Pipeline(std::int64_t, Make) -> Pipeline<std::invoke_result_t<Make>>;

}  // namespace gridloom
