/// \file
/// Building an algorithm's kernels for a group size that the device runs, and launching them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "launch/launch.hpp"
#include "program/library_program.hpp"

namespace gridloom::detail {

/// The work-items that share registers on NVIDIA, and the smallest group of a GPU's schedule.
inline constexpr std::int64_t team_size = 32;

/// What comes before an algorithm's kernel file, with the arguments that all its kernels start with.
struct Algorithm {
  std::string_view name;  ///< For messages.
  DeviceState& device;
  std::string key;  ///< Determines the recipe.
  FunctionRef<Recipe()> recipe;
  std::span<const Argument> arguments;
};

/// An algorithm's program for one of the kernel files.
class Passes {
 public:
  /// `preface` is text before the file. LOOM_GROUP is the largest power of two up to `most` that the kernels run with;
  /// below a team it is 1, which is a CPU's schedule.
  Passes(const Algorithm& algorithm, std::string_view file, std::int64_t most, std::string_view preface = {});

  [[nodiscard]] std::int64_t group_size() const { return group_size_; }
  [[nodiscard]] bool serial() const { return group_size_ == 1; }

  /// Launches at least `items` work-items, with more arguments after the algorithm's own.
  Event launch(std::string_view kernel, std::int64_t items, std::initializer_list<Argument> more) const;

 protected:
  const Algorithm& algorithm_;

 private:
  std::int64_t group_size_;
  std::shared_ptr<ProgramState> program_;
};

/// On a CPU's schedule: a power of two of elements for each work-item, which makes at most `runs_per_unit` runs for
/// each compute unit.
std::int64_t elements_in_run(const DeviceState& device, std::int64_t count, std::int64_t runs_per_unit);

/// Room for a few bytes that the host will read.
View allocate_result(DeviceState& device, std::int64_t bytes);

/// The widest of OpenCL C's unsigned words, up to 16 bytes, that divides a size and addresses: the OR of them.
struct Word {
  explicit Word(std::int64_t bits);

  std::int64_t bytes;
  const char* name;
};

}  // namespace gridloom::detail
