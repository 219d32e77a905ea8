#include "passes/lower.hpp"

#include <algorithm>
#include <cstdio>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

struct Pass {
  std::string_view name;
  Module (*run)(const Module&, const Context&);
  bool required = false;
};

constexpr auto pipeline = std::to_array<Pass>({
    // This comes first, while the nodes still have the numbers that the facts know them by.
    {"assume", assume},
    {"defer", defer, true},
    {"check", check, true},
    {"flatten", flatten, true},
    {"specialize", specialize},
    {"stage", stage},
    {"synchronize", synchronize, true},
    {"distribute", distribute, true},
    {"wrap", wrap},
    {"share", share},
    {"fold", fold},
    {"unroll", unroll},
    {"fold", fold},
    {"unroll", unroll},
    {"fold", fold},
    {"share", share},
    {"prune", prune},
    // The schedule follows from what is left, and the points of a wide form share what they can.
    {"widen", widen},
    {"vectorize_loops", vectorize_loops, true},
    {"fold", fold},
    {"share", share},
    {"pack", pack},
    {"rebase", rebase},
    {"narrow", narrow},
    {"divide", divide},
    {"split_math", split_math, true},
    {"fold", fold},
    {"share", share},
    {"prune", prune},
    {"lift", lift},
    {"hoist", hoist},
    {"share", share},
    {"prune", prune},
});

}  // namespace

Lowered lower(const Module& recorded, const Facts& facts, const Target& target, std::string_view title) {
  const bool prints = is_set("GRIDLOOM_IR");
  const std::string_view skipped = target.skipped != 0 ? optional_passes().at(target.skipped - 1U) : "";
  Lowered lowered{recorded, {.unit_step = facts.unit_step, .small_indices = facts.small_indices}};
  const auto inspect = [&](std::string_view stage) {
    if (prints)
      static_cast<void>(
          std::fputs(formatted("== {}, after {}\n{}\n", title, stage, to_text(lowered.module)).c_str(), stderr));
    if (const std::string violation = first_violation(lowered.module); !violation.empty()) {
      throw Error(formatted(
          "{}: gridloom's compiler has a fault. After {}, {}. Please report it, with what GRIDLOOM_IR=1 prints", title,
          stage, violation));
    }
  };
  inspect("recording");
  for (const Pass& pass : pipeline) {
    if (pass.name == skipped) continue;
    lowered.module = pass.run(lowered.module, {target, facts, lowered.schedule});
    inspect(pass.name);
  }
  return lowered;
}

std::vector<std::string_view> optional_passes() {
  std::vector<std::string_view> names;
  for (const Pass& pass : pipeline) {
    if (!pass.required && std::find(names.begin(), names.end(), pass.name) == names.end()) names.push_back(pass.name);
  }
  return names;
}

}  // namespace gridloom::detail::ir
