/// \file
/// A Parameter's value, and the copies on devices from which captured lambdas read it.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <gridloom/parameter.hpp>

#include "driver/device_state.hpp"
#include "record/leaf.hpp"

namespace gridloom::detail {

/// The leaf's cell holds the value.
struct ParameterState : Leaf, std::enable_shared_from_this<ParameterState> {
 public:
  explicit ParameterState(Cell value);

  /// The value or, in a captured lambda, a load of it. Throws ArgumentError elsewhere in a capture.
  Cell read();
  View copy_on(DeviceState& device);
  /// Brings the copies up to date, in the order of the current streams.
  void publish();

 private:
  struct Copy {
    View view;
    std::optional<std::uint64_t> bits{};
    std::uint64_t spoilings_seen = 0;
  };

  std::mutex mutex_;
  std::vector<Copy> copies_;
};

}  // namespace gridloom::detail
