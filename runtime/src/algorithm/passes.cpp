#include "algorithm/passes.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "memory/pool.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {

Passes::Passes(const Algorithm& algorithm, std::string_view file, std::int64_t most, std::string_view preface)
    : algorithm_(algorithm) {
  const Capabilities& limits = algorithm.device.capabilities;
  group_size_ = floor_power_of_two(std::clamp<std::int64_t>(most, 1, largest_required_group(algorithm.device)));
  // A kernel's own limit is known only once it is built.
  for (;; group_size_ /= 2) {
    if (group_size_ < team_size) group_size_ = 1;
    if (build(file, preface, limits.local_memory_bytes)) return;
  }
}

std::optional<Passes> Passes::of_size(const Algorithm& algorithm, std::string_view file, std::int64_t size,
                                      std::int64_t local_bytes, std::string_view preface) {
  Passes passes(algorithm, size);
  return passes.build(file, preface, local_bytes) ? std::optional(passes) : std::nullopt;
}

bool Passes::build(std::string_view file, std::string_view preface, std::int64_t local_bytes) {
  DeviceState& device = algorithm_.device;
  std::string key = algorithm_.key;
  append_to_key(key, group_size_);
  program_ = library_program(device, key.append(file).append(preface), [&] {
    Recipe recipe = algorithm_.recipe();
    recipe.options.defines.emplace_back("LOOM_GROUP", static_cast<int>(group_size_));
    if (!serial() && device.has_shuffles()) use_latest_language(device, recipe);
    recipe.text += formatted("{}#include <algorithms/{}>\n", preface, file);
    return recipe;
  });
  const auto fits = [&](const Signature& kernel) {
    const KernelState& built = program_->kernel(device, kernel.name);
    return built.limits.max_size >= group_size_ && built.own_local_bytes <= local_bytes;
  };
  return serial() || std::all_of(program_->home().signatures.begin(), program_->home().signatures.end(), fits);
}

Event Passes::launch(std::string_view kernel, std::int64_t items, std::initializer_list<Argument> more) const {
  std::vector<Argument> arguments;
  arguments.reserve(algorithm_.arguments.size() + more.size());
  arguments.assign(algorithm_.arguments.begin(), algorithm_.arguments.end());
  arguments.insert(arguments.end(), more);
  return detail::launch(program_->kernel(algorithm_.device, kernel),
                        {.global = round_up(items, group_size_), .local = group_size_}, arguments);
}

std::int64_t tile_memory(const DeviceState& device) {
  // NVIDIA reports what one group may have, and the others what a compute unit has. Some take a few bytes themselves.
  const std::int64_t all = device.capabilities.local_memory_bytes;
  return (device.quirks.ptx != 0 ? all : std::max(all / 2, std::min<std::int64_t>(all - (16 << 10), 32 << 10))) - 256;
}

std::int64_t elements_in_run(const DeviceState& device, std::int64_t count, std::int64_t runs_per_unit) {
  if (device.quirks.loop_limit != 0) return floor_power_of_two(device.quirks.loop_limit / 16);
  const std::int64_t share = ceil_div(count, device.capabilities.compute_units * runs_per_unit);
  return std::clamp<std::int64_t>(ceil_power_of_two(share), 8192, 1 << 30);
}

View allocate_result(DeviceState& device, std::int64_t bytes) {
  if (bytes > Pool::result_bytes) return allocate(Device(device), bytes, Contents::uninitialized);
  return {std::make_shared<Storage>(device, pool_of(device).take_result(), bytes, Storage::Origin::result), 0, bytes};
}

Word::Word(std::int64_t bits) : bytes((bits | 16) & -(bits | 16)) {
  constexpr std::array names{"uchar", "ushort", "uint", "ulong", "uint4"};
  name = names.at(static_cast<std::size_t>(std::countr_zero(to_size(bytes))));
}

}  // namespace gridloom::detail
