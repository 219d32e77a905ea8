/// \file
/// A graph's steps, compiled: the commands that one run submits.
#pragma once

#include "graph/collector.hpp"
#include "graph/stretch.hpp"

namespace gridloom::detail::graph {

class Replay {
 public:
  /// Some neighbouring steps, and what runs them.
  struct Unit {
    std::size_t first_step;
    std::size_t steps;
    std::optional<Stretch> stretch{};
    std::vector<Step> commands{};  ///< Otherwise: launches and actions, for one step.
  };

  /// With `halt`, the last step sets the long there once no more runs are to be made. It must outlive this.
  Replay(std::span<const Step> steps, CallSite site, const View* halt = nullptr);

  Event run(std::int64_t times) const;  // NOLINT(modernize-use-nodiscard)

  /// How many runs to submit before the host next looks at `halt`, when `done` have been made. It is 1 if some command
  /// cannot be turned off.
  [[nodiscard]] std::int64_t next_batch(std::int64_t done) const;

  [[nodiscard]] const std::vector<Unit>& units() const { return units_; }
  [[nodiscard]] const Needs& needs() const { return needs_; }

 private:
  [[nodiscard]] bool make_haltable();
  [[nodiscard]] const Stretch* only_stretch() const;

  const View* halt_;
  std::vector<Unit> units_;
  Needs needs_;
  bool is_haltable_ = false;
};

}  // namespace gridloom::detail::graph
