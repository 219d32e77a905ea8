#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emit/emitter.hpp"
#include "launch/launch.hpp"
#include "launch/variants.hpp"
#include "program/library_program.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

/// What a recording is to be run for.
struct ClosureUse {
  const Space& space;  ///< It holds every index that the recording's functions are called with.
  LambdaOptions options{};
  /// Closure fills in all but the purpose and what is meant for tests.
  ir::Conditions conditions{};
  /// The algorithm's own arrays, which must be on the same device.
  std::span<const Argument> others{};
  /// The code is only to be shown, so the lambda's variants stay as they are.
  bool is_preview = false;
  /// Calls check_known_indices(), unless the lambda's last launch had the same integers.
  bool checks_known_indices = false;
  /// The most that one of the algorithm's kernels takes beyond a space and the closure's parameters.
  std::int64_t algorithm_bytes = 112;
};

/// The device of a recording's arrays and of `others`, else the current one. Throws ArgumentError if there are two.
DeviceState& device_of(const Recording& recording, std::span<const Argument> others);

/// A finished recording, bound to its device: the key to its code, and the arguments for that.
class Closure {
 public:
  /// Throws DeviceError if the device has no room for the parameters.
  Closure(Recording& recording, const ClosureUse& use);
  Closure(const Closure&) = delete;
  Closure& operator=(const Closure&) = delete;

  [[nodiscard]] DeviceState& device() const { return *device_; }
  [[nodiscard]] const std::string& key() const { return variant_->key; }
  [[nodiscard]] const ir::Conditions& conditions() const { return conditions_; }
  [[nodiscard]] const ir::Schedule& schedule() const { return variant_->schedule; }
  /// The space, which must outlive them, and the closure's own.
  [[nodiscard]] std::vector<Argument> arguments_after(const DeviceSpace& space) const;

  [[nodiscard]] const ir::Lowered& lowered() const;
  [[nodiscard]] ir::Emitter emitter() const;
  /// Throws DeviceError if the device lacks something that the lambda uses.
  [[nodiscard]] Recipe recipe(FunctionRef<std::string(const ir::Emitter&)> write) const;

  /// Launches a kernel whose parameters are a space, the closure's and `more`, and checks its indices.
  Event launch(KernelState& kernel, const Grid& grid, const DeviceSpace& space,
               std::initializer_list<Argument> more = {}) const;

  /// For a parameter that the module's own code adds. It must outlive the launch.
  void add_argument(const Argument& argument) { arguments_.push_back(argument); }

  /// Makes room for so many points' Shared arrays in each work-group. At first there is room for one's.
  void give_shared_to(std::int64_t points);

  /// Notes the arrays that a loop over the space overwrites, which may then hold what a failed command left.
  void find_overwritten(const Space& space);

  /// In checked mode, waits for the launch, and throws ArgumentError if an index was out of range. Inside a capture,
  /// each replay does.
  void check_indices() const;

 private:
  void find_conditions(const ClosureUse& use);
  /// The bytes of parameters that are left for host numbers.
  [[nodiscard]] std::int64_t room_for_numbers(const ClosureUse& use) const;
  void choose_variant(const ClosureUse& use);
  [[nodiscard]] ir::Lowered lower(const ir::Facts& facts) const;
  void require_capabilities() const;

  Recording& recording_;
  Traversal traversal_;
  ir::Conditions conditions_;
  DeviceState* device_;
  std::shared_ptr<const Variant> variant_;
  mutable std::optional<ir::Lowered> lowered_;  ///< Most launches never need it.
  std::string numbers_;
  Type numbers_type_;
  View numbers_buffer_;
  View bad_index_;
  std::vector<Argument> arguments_;
};

/// Runs a parallel_for's recording.
Event run_loop(Recording& recording, ClosureUse use);

}  // namespace gridloom::detail
