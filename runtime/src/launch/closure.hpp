#pragma once

#include <string>
#include <vector>

#include "launch/launch.hpp"
#include "program/library_program.hpp"
#include "record/generator.hpp"

namespace gridloom::detail {

/// A finished recording, bound to its device: the key to its code, and the arguments for that.
class Closure {
 public:
  /// No algorithm's kernel takes more than this beyond a space and the closure's parameters.
  static constexpr std::int64_t algorithm_bytes = 112;

  /// `others` are the algorithm's own arrays, which must be on the same device, and `other_bytes` is the most that its
  /// own parameters take. Throws DeviceError if the device has no room for the parameters.
  Closure(Recording& recording, const LambdaOptions& options, std::span<const Argument> others = {},
          std::int64_t other_bytes = algorithm_bytes);
  Closure(const Closure&) = delete;
  Closure& operator=(const Closure&) = delete;

  [[nodiscard]] DeviceState& device() const { return *device_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  /// The space, which must outlive them, and the closure's own.
  [[nodiscard]] std::vector<Argument> arguments_after(const DeviceSpace& space) const;

  [[nodiscard]] Generator generator() const {
    const Quirks& quirks = device_->quirks;
    return {
        recording_, conditions_, {quirks.sound_vector_math, quirks.differing_scalar_math, quirks.misrounds_constants}};
  }
  /// Throws DeviceError if the device lacks something that the lambda uses.
  [[nodiscard]] Recipe recipe(FunctionRef<std::string(const Generator&)> write) const;

  /// Launches a kernel whose parameters are a space, the closure's and `more`, and checks its indices.
  Event launch(KernelState& kernel, const Grid& grid, const DeviceSpace& space,
               std::initializer_list<Argument> more = {}) const;

  /// Notes the arrays that a loop over the space overwrites, which may then hold what a failed command left.
  void find_overwritten(const Space& space);

  /// In checked mode, waits for the launch, and throws ArgumentError if an index was out of range.
  void check_indices() const;

 private:
  void make_key();

  Recording& recording_;
  LambdaOptions options_;
  Conditions conditions_;
  DeviceState* device_;
  std::string key_;
  Type arguments_type_;
  View arguments_buffer_;
  View bad_index_;
  std::vector<Argument> arguments_;
};

}  // namespace gridloom::detail
