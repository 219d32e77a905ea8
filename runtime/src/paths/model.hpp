/// \file
/// A function with C++'s own control flow: its code, and the runs by which a launch reads its host numbers.
#pragma once

#include <vector>

#include "paths/trace.hpp"

namespace gridloom::detail::paths {

class Model {
 public:
  /// Runs the lambda along many paths. `forget_tables` must drop the arrays, types and the like that those runs have
  /// numbered, since later launches number them in fewer runs. Throws Unrecordable.
  Model(Runner run, FunctionRef<void()> forget_tables);

  /// Runs the lambda along a few paths, and sets a value for each of slots(). False if it now does anything else.
  [[nodiscard]] bool read_numbers(Runner run, std::vector<std::uint64_t>& numbers) const;

  /// The function's body, numbered from 1 as in a module.
  [[nodiscard]] const std::vector<Node>& code() const { return code_; }
  /// The type of each host number that the code has an argument for.
  [[nodiscard]] const std::vector<Scalar>& slots() const { return slots_; }
  /// Whether plain variables proved the first guesses wrong, and not every path could be run to test the last one.
  [[nodiscard]] bool is_doubtful() const { return is_doubtful_; }

 private:
  /// An argument holds its slot, and in `detail` what to do with its value.
  struct Replay {
    Script script;
    std::vector<Node> nodes;
  };
  enum Use : std::uint32_t { ignored, set, compared };

  void assign_slots(const std::vector<std::uint32_t>& heirs);

  std::vector<Replay> replays_;
  std::vector<Node> code_;
  std::vector<Scalar> slots_;
  bool is_doubtful_ = false;
};

}  // namespace gridloom::detail::paths
