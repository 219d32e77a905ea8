/// \file
/// A loop or a reduction in the form that a stretch's kernel takes it.
#pragma once

#include <map>
#include <optional>

#include "graph/step.hpp"
#include "graph/stretch_source.hpp"
#include "plan/stretch_plan.hpp"

namespace gridloom::detail::graph {

/// What all steps of a stretch have in common.
struct Setting {
  DeviceState* device;
  bool fast_math;
  Crew crew;

  friend bool operator==(const Setting&, const Setting&) = default;
};

/// It has no points unless it is a loop or a reduction.
StepSize size_of_step(const Step& step);

/// Nothing unless the step is small, and of a kind that a stretch can hold.
std::optional<Setting> setting_of(const Step& step);

/// As loom_phase in stretch_step.cl.
struct Phase {
  std::array<std::int64_t, 10> space;  ///< The start of a DeviceSpace.
  std::int64_t kind = 0;
  std::int64_t words = 0;
  std::int64_t parts = 1;
  std::int64_t count = 0;
  std::int64_t gathers = 0;
  std::int64_t on_ticket = 1;
};

struct SmallStep {
  /// Eight bytes of the step's arguments, or the place of a buffer among the kernel's.
  using Word = std::variant<std::int64_t, Touch>;

  std::string key;  ///< Of its code.
  const StepCode* code = nullptr;
  std::vector<Word> words{};
  std::vector<Phase> phases{};  ///< They lack their `kind` and `words`.
  std::int64_t local_bytes = 0;
  std::int64_t duration = 0;
};

/// The code of one device's kinds so far, by key.
using StepCodes = std::map<std::string, StepCode>;

/// For a step that has this setting. Call it inside a capture, which gets its allocations.
SmallStep small_step(const Step& step, const Setting& setting, StepCodes& codes);

}  // namespace gridloom::detail::graph
