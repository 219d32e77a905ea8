/// \file
/// The state of one run along a path: the answers that it gives, its open loops, and the values that those may carry.
#pragma once

#include <string>
#include <vector>

#include <gridloom/detail/leaf.hpp>

#include "paths/trace.hpp"

namespace gridloom::detail {

class Recording;

/// A loop of a lambda, as it is met with so many values alive. A value goes by its rank in age among those, which is
/// the same on every path.
struct KnownLoop {
  std::string file;  ///< Empty for a for_ or a while_.
  int line;
  std::size_t values;
  std::vector<std::size_t> carried{};
};

class PathRun {
 public:
  explicit PathRun(Recording& recording) : recording_(recording) {}

  /// Both must outlive the run.
  void start(const paths::Script& script, const std::vector<KnownLoop>& loops);
  /// For a run that takes a lambda to have no control flow of C++'s. If it has, the run is cut off there.
  void start_without_script();

  bool decide(Cell condition);
  void stop_at(paths::Stop stop, ir::NodeId condition = 0, std::uint32_t loop = 0);
  /// Whether a stop lies between a node and the present.
  [[nodiscard]] bool is_before_last_stop(ir::NodeId id) const { return id < last_stop_; }

  /// The loop's counted_loop must be added next.
  void begin_loop(CallSite site, bool has_bounds);
  bool takes_pass();
  void end_loop() noexcept;
  /// Whether the innermost loop is a range-for.
  [[nodiscard]] bool is_in_range_for() const { return !loops_.empty() && loops_.back().site.file != nullptr; }
  [[nodiscard]] bool is_in_loop() const { return !loops_.empty(); }
  [[nodiscard]] int open_loops() const { return static_cast<int>(loops_.size()); }

  std::uint32_t track(Cell cell);
  void untrack(std::uint32_t slot);
  Cell read(std::uint32_t slot);
  void assign(std::uint32_t slot, Cell cell);

  /// A run cannot be stopped, so it goes on to the lambda's end. This is the size of the module where it was cut off,
  /// or 0.
  [[nodiscard]] ir::NodeId cut_off_at() const { return cut_off_at_; }
  /// Throws ArgumentError if the answers kept it in one of C++'s own loops.
  void refuse_if_endless() const;
  /// The loops that were not known, or not with all that they carry. If there are any, the trace is void.
  [[nodiscard]] const std::vector<KnownLoop>& discovered() const { return discovered_; }

 private:
  struct Tracked {
    Cell cell;
    bool is_alive = true;
    ir::NodeId variable = 0;  ///< While a loop carries it,
    std::size_t carrier = 0;  ///< and that loop's place among the open ones.
  };
  struct OpenLoop {
    CallSite site;
    bool has_bounds;
    std::size_t older_slots;
    bool has_started = false;
    std::size_t values = 0;
  };

  bool answer();
  void cut_off();
  void carry(const std::vector<std::size_t>& ranks);
  void discover(const OpenLoop& loop, std::vector<std::size_t> carried);

  Recording& recording_;
  const paths::Script* script_ = nullptr;
  const std::vector<KnownLoop>* known_ = nullptr;
  std::size_t decisions_ = 0;
  std::int64_t repeats_ = 0;
  ir::NodeId last_stop_ = 0;
  ir::NodeId cut_off_at_ = 0;
  bool is_endless_ = false;
  std::vector<Tracked> values_;
  std::vector<OpenLoop> loops_;
  std::vector<KnownLoop> discovered_;
};

}  // namespace gridloom::detail
