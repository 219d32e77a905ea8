#include <gridloom/error.hpp>
#include <gridloom/tuning.hpp>

#include "base/format.hpp"
#include "driver/device_state.hpp"

namespace gridloom {
namespace {

Tuning defaults(const Capabilities& device) {
  return {.loop = {.group_size = 128, .indices_per_item = 8, .runs_per_unit = 128},
          .reduce = {.group_size = device.kind == DeviceKind::cpu ? 1 : 256, .runs_per_unit = 32}};
}

struct DeviceTuning {
  explicit DeviceTuning(const detail::DeviceState& device) : values(defaults(device.capabilities)) {}

  std::mutex mutex;
  Tuning values;
};

}  // namespace

Tuning tuning(const Device& device) {
  auto& current = device.state().part<DeviceTuning>();
  const std::scoped_lock lock(current.mutex);
  return current.values;
}

void set_tuning(const Tuning& values, const Device& device) {
  const auto require = [](std::string_view name, std::int64_t value) {
    if (value < 1 || value > 1 << 20)
      throw ArgumentError(formatted("set_tuning: {} is {}; it must be from 1 to 2^20", name, value));
  };
  require("loop.group_size", values.loop.group_size);
  require("loop.indices_per_item", values.loop.indices_per_item);
  require("loop.runs_per_unit", values.loop.runs_per_unit);
  require("reduce.group_size", values.reduce.group_size);
  require("reduce.runs_per_unit", values.reduce.runs_per_unit);
  auto& current = device.state().part<DeviceTuning>();
  const std::scoped_lock lock(current.mutex);
  current.values = values;
}

}  // namespace gridloom
