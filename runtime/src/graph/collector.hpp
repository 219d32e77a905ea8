/// \file
/// Turns the calls inside a capture into steps, and hands out the memory for its temporaries.
#pragma once

#include <map>
#include <set>

#include "graph/step.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail::graph {

/// What steps need beside their arrays.
struct Needs {
  std::set<std::shared_ptr<ParameterState>> parameters;
  /// Memory that nothing but the steps sees, and that they expect nothing of but zeros.
  std::vector<View> scratch;

  void add(const Needs& more);
};

class Collector : public Capture {
 public:
  /// A capture of more steps is refused.
  static constexpr std::size_t most_steps = 100'000;

  /// With `keeps_whole`, loops and reductions become steps of their own kinds. Otherwise they become their launches.
  /// Fills and copies are named after `site`.
  Collector(bool keeps_whole, CallSite site);

  void add_action(std::string_view label, std::span<const Use> uses, std::function<Event()> run) override;
  void add_launch(KernelState& kernel, const Grid& grid, std::span<const Argument> arguments,
                  std::span<const Use> uses) override;
  bool add_loop(const Recording& recording, const ClosureUse& use) override;
  bool add_reduction(const WholeReduction& reduction) override;
  bool add_fill(const View& view, const void* element, std::int64_t element_size) override;
  bool add_copy(const View& from, const View& to) override;
  View allocate(const Device& device, std::int64_t bytes, Contents contents) override;
  View allocate_copy(const Device& device, const void* from, std::int64_t bytes) override;
  View allocate_counters(const Device& device, std::int64_t bytes) override;
  std::shared_ptr<Variants> variants_of(const DeviceState& device, const std::string& key) override;
  void note_parameter(const std::shared_ptr<ParameterState>& parameter) override;

  /// Adds another graph's steps.
  void add_steps(std::span<const Step> steps, const Needs& needs);

  /// The steps since the last call of this.
  [[nodiscard]] std::vector<Step> take_steps();
  [[nodiscard]] const std::vector<Life>& lives() const { return lives_; }
  [[nodiscard]] Needs needs() const;

 private:
  struct Upload {
    std::size_t life;
    std::size_t place;  ///< How many steps came before it.
  };
  struct Known {
    std::size_t life;
    std::size_t spare_from = 0;  ///< How many steps there must be before it is handed out again.
    bool is_written = false;
  };

  void add(Step step);
  View start_life(const View& memory, bool is_uploaded);
  /// The same memory, by a handle that does not prolong its life.
  [[nodiscard]] View kept(const View& view) const;
  [[nodiscard]] Touch touch(const View& view, Access access) const;
  [[nodiscard]] std::vector<Touch> touches_of(std::span<const Use> uses) const;
  /// The recording's copy, and a step for it that lacks its work.
  [[nodiscard]] std::pair<std::shared_ptr<const Recording>, Step> keep(const Recording& recording,
                                                                       const std::vector<bool>& overwritten) const;
  /// Has each replay copy in the host's data again, for the arrays that steps or the caller may change.
  void repeat_uploads();

  bool keeps_whole_;
  CallSite site_;
  std::vector<Step> steps_;
  std::vector<Life> lives_;
  std::map<const Storage*, Known> known_;
  std::vector<Upload> uploads_;
  std::map<std::pair<const DeviceState*, std::string>, std::shared_ptr<Variants>> variants_;
  Needs needs_;
};

}  // namespace gridloom::detail::graph
