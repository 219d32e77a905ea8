/// \file
/// A program's kernels in a form that a flag on the device turns off. With those, the host can submit more steps of an
/// iteration than it turns out to need.
#pragma once

#include <optional>

#include "program/program_state.hpp"

namespace gridloom::detail {

class HaltableProgram {
 public:
  HaltableProgram(Source source, BuildOptions options) : source_(std::move(source)), options_(std::move(options)) {}

  /// The twin of one of the program's kernels, as add_halt_parameters() describes it. The first call builds them all.
  /// Null if the edit fails, or the twin cannot run in groups of this size.
  std::shared_ptr<KernelState> twin_of(const KernelState& kernel, std::int64_t group_size);

 private:
  std::mutex mutex_;
  Source source_;
  BuildOptions options_;
  std::optional<Compiled> compiled_;
  std::map<std::string, std::shared_ptr<KernelState>> twins_;
};

}  // namespace gridloom::detail
