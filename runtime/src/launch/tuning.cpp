#include <gridloom/error.hpp>
#include <gridloom/tuning.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/private_file.hpp"
#include "base/warning.hpp"
#include "driver/device_state.hpp"
#include "launch/tuning_file.hpp"
#include "program/disk_cache.hpp"

namespace gridloom {
namespace {

Tuning defaults(const Capabilities& device) {
  const bool cpu = device.kind == DeviceKind::cpu;
  return {.loop = {.group_size = 128, .indices_per_item = 8, .runs_per_unit = 128},
          .reduce = {.group_size = cpu ? 1 : 256, .runs_per_unit = 32},
          .stencil = {.group_size = 256, .tile_width = 64, .depth = 3, .runs_per_unit = cpu ? 32 : 4, .cache_kib = 256},
          .scan = {.group_size = cpu ? 1 : 256, .runs_per_unit = 32, .passes = 1, .bytes_per_item = 128},
          .sort = {.group_size = cpu ? 1 : 256, .bytes_per_item = 192}};
}

struct DeviceTuning {
  explicit DeviceTuning(detail::DeviceState& device) : values(defaults(device.capabilities)) {
    const std::filesystem::path file = tuning_file(Device(device));
    std::error_code ignored;
    if (!std::filesystem::exists(file, ignored)) return;
    detail::warn_on_failure(formatted("ignoring {}", file.string()).c_str(), [&] {
      const std::optional<std::string> text = detail::read_private_file(file, 1 << 20);
      if (!text) throw Error("it cannot be read, is too large, or another user could have written it");
      values = detail::tuning_from_text(*text, values);
    });
  }

  /// Having this member makes shutdown() keep the values.
  void let_go() {}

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

std::filesystem::path tuning_file(const Device& device) {
  const std::filesystem::path folder = detail::cache_folder();
  // The driver's version is left out, so that an update keeps the file.
  const std::string key =
      formatted("{}\n{}\n{}", device.platform_name(), device.name(), device.capabilities().compute_units);
  return folder.empty() ? folder : folder / (detail::digest(key) + ".tuning");
}

void save_tuning(const Device& device) {
  const std::filesystem::path file = tuning_file(device);
  if (file.empty()) throw Error("There is nowhere to store a tuning: set GRIDLOOM_CACHE_DIR or HOME");
  const std::string text = detail::tuning_to_text(tuning(device), device.name());
  if (!detail::write_private_file(file, [&] { return std::optional(text); }))
    throw Error(formatted("Could not write {}: {}", file.string(), std::generic_category().message(errno)));
}

bool forget_tuning(const Device& device) {
  const std::filesystem::path file = tuning_file(device);
  std::error_code error;
  const bool removed = !file.empty() && std::filesystem::remove(file, error);
  if (error) throw Error(formatted("Could not remove {}: {}", file.string(), error.message()));
  set_tuning(defaults(device.capabilities()), device);
  return removed;
}

}  // namespace gridloom
