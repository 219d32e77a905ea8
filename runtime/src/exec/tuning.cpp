#include <gridloom/error.hpp>
#include <gridloom/tuning.hpp>

#include "base/format.hpp"
#include "driver/device_state.hpp"

namespace gridloom {
namespace {

Tuning defaults(const Capabilities& device) {
  const bool cpu = device.kind == DeviceKind::cpu;
  return {.loop = {.group_size = 128, .indices_per_item = 8, .runs_per_unit = 128},
          .reduce = {.group_size = cpu ? 1 : 256, .runs_per_unit = 32},
          .stencil = {.group_size = 256, .tile_width = 64, .depth = 3, .runs_per_unit = cpu ? 32 : 4, .cache_kib = 256},
          .scan = {.group_size = cpu ? 1 : 256, .runs_per_unit = 32, .passes = 1, .bytes_per_item = 128},
          .sort = {.group_size = cpu ? 1 : 256, .bytes_per_item = 128}};
}

struct DeviceTuning {
  explicit DeviceTuning(const detail::DeviceState& device) : values(defaults(device.capabilities)) {}

  std::mutex mutex;
  Tuning values;
};

}  // namespace

std::vector<TuningField> tuning_fields(Tuning& values) {
#define GRIDLOOM_FIELD(name) \
  TuningField { #name, &values.name }
  return {
      GRIDLOOM_FIELD(loop.group_size),    GRIDLOOM_FIELD(loop.indices_per_item), GRIDLOOM_FIELD(loop.runs_per_unit),
      GRIDLOOM_FIELD(reduce.group_size),  GRIDLOOM_FIELD(reduce.runs_per_unit),  GRIDLOOM_FIELD(stencil.group_size),
      GRIDLOOM_FIELD(stencil.tile_width), GRIDLOOM_FIELD(stencil.depth),         GRIDLOOM_FIELD(stencil.runs_per_unit),
      GRIDLOOM_FIELD(stencil.cache_kib),  GRIDLOOM_FIELD(scan.group_size),       GRIDLOOM_FIELD(scan.runs_per_unit),
      GRIDLOOM_FIELD(scan.passes),        GRIDLOOM_FIELD(scan.bytes_per_item),   GRIDLOOM_FIELD(sort.group_size),
      GRIDLOOM_FIELD(sort.bytes_per_item)};
#undef GRIDLOOM_FIELD
}

Tuning tuning(const Device& device) {
  auto& current = device.state().part<DeviceTuning>();
  const std::scoped_lock lock(current.mutex);
  return current.values;
}

void set_tuning(const Tuning& values, const Device& device) {
  Tuning checked = values;
  const Tuning usual = defaults(device.capabilities());
  if (checked.stencil == StencilTuning{}) checked.stencil = usual.stencil;
  if (checked.scan == ScanTuning{}) checked.scan = usual.scan;
  if (checked.sort == SortTuning{}) checked.sort = usual.sort;
  for (const auto& [name, value] : tuning_fields(checked)) {
    if (*value < 1 || *value > 1 << 20)
      throw ArgumentError(formatted("set_tuning: {} is {}; it must be from 1 to 2^20", name, *value));
  }
  auto& current = device.state().part<DeviceTuning>();
  const std::scoped_lock lock(current.mutex);
  current.values = checked;
}

}  // namespace gridloom
