#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <vector>

#include <gridloom/detail/argument.hpp>

#include "program/program_state.hpp"

namespace gridloom::detail {

/// A user's arguments, checked against a kernel's signature and converted to its types.
class CheckedArguments {
 public:
  /// `space` is null for a launch with a Grid. Throws ArgumentError.
  CheckedArguments(const KernelState& kernel, const DeviceSpace* space, std::span<const Argument> given);

  /// Whether to launch the variant from ProgramState::with_offsets(). If so, list() includes the offsets.
  [[nodiscard]] bool with_offsets() const { return with_offsets_; }
  [[nodiscard]] std::span<const Argument> list() const { return list_; }

 private:
  struct Converted {
    Type type;
    std::uint64_t bits;
  };

  /// A slice for a `constant` parameter, in an allocation of its own.
  struct Copied {
    View view;
    std::int64_t origin;
  };

  [[nodiscard]] bool writes_through_two_buffers(const Signature& signature) const;
  void copy_large_constants(const Signature& signature);
  void add_value(const KernelParameter& parameter, const Argument& argument);
  void append_offsets();

  std::vector<Argument> list_;
  std::vector<Converted> converted_;
  std::list<Copied> copied_;
  bool with_offsets_ = false;
};

}  // namespace gridloom::detail
