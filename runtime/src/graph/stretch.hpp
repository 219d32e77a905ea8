/// \file
/// A stretch: small steps that run one after another inside one kernel. The steps are a table that the kernel reads, so
/// its code grows only with the number of different lambdas.
#pragma once

#include "graph/small_step.hpp"

namespace gridloom::detail::graph {

class Stretch {
 public:
  explicit Stretch(const Setting& setting) : setting_(setting) {}

  /// False if the kernel has no room for the step's code or its buffers.
  [[nodiscard]] bool add(const SmallStep& step);
  /// Compiles the kernel, inside a capture. False if the device cannot run it with the crew's group size.
  [[nodiscard]] bool build();

  /// Runs the steps so many times over. With `halt`, it stops before a repeat if the long there is not 0.
  Event run(std::int64_t times, const View* halt) const;  // NOLINT(modernize-use-nodiscard)
  /// How many repeats one launch takes.
  [[nodiscard]] std::int64_t repeats_in_launch() const { return most_repeats(duration_); }
  [[nodiscard]] DeviceState& device() const { return *setting_.device; }

 private:
  [[nodiscard]] std::size_t place_of(const View& view) const;

  Setting setting_;
  std::vector<const StepCode*> kinds_;  ///< Valid until the kernel is built.
  std::string key_;
  std::vector<Touch> buffers_;
  std::vector<Phase> phases_;
  std::vector<std::int64_t> words_;
  std::int64_t local_bytes_ = 0;
  std::int64_t duration_ = 0;
  std::int64_t workers_ = 1;

  std::shared_ptr<KernelState> kernel_;
  View phase_table_;
  View word_table_;
  View board_;  ///< See stretch.cl.
};

}  // namespace gridloom::detail::graph
