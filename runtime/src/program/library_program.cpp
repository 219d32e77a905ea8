#include "program/library_program.hpp"

#include <algorithm>
#include <optional>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/recently_used.hpp"

namespace gridloom::detail {
namespace {

struct Slot {
  std::mutex building;
  std::optional<ProgramState> program;
};

struct LibraryPrograms {
  explicit LibraryPrograms(DeviceState& /*device*/) {}

  RecentlyUsed<Slot> slots{256};
};

}  // namespace

std::shared_ptr<ProgramState> library_program(DeviceState& device, std::string_view key, FunctionRef<Recipe()> recipe) {
  std::shared_ptr<Slot> slot = device.part<LibraryPrograms>().slots.find_or_add(key);
  std::optional<ProgramState>& program = slot->program;
  const std::scoped_lock lock(slot->building);
  if (!program) {
    const Recipe made = recipe();
    program.emplace(source_from_text(made.text, made.name, made.options, made.calls), made.options, Author::library,
                    device);
  }
  return {std::move(slot), &*program};
}

void leave_room_for(std::int64_t items, const DeviceState& device, BuildOptions& options) {
  constexpr std::int64_t registers_in_unit = 65536;
  if (*device.quirks.register_flag != 0)
    options.compiler_flags.push_back(formatted("{}{}", device.quirks.register_flag, registers_in_unit / items));
}

void use_latest_language(const DeviceState& device, Recipe& recipe) {
  if (device.predates_opencl_2() || !recipe.calls.empty()) return;
  const std::string flag = device.opencl_version.starts_with("OpenCL 2.") ? "-cl-std=CL2.0" : "-cl-std=CL3.0";
  std::vector<std::string>& flags = recipe.options.compiler_flags;
  if (std::find(flags.begin(), flags.end(), flag) == flags.end()) flags.push_back(flag);
}

void require_struct_copies(const DeviceState& device, std::int64_t size, std::int64_t alignment,
                           std::string_view what) {
  if (device.quirks.garbles_narrow_structs && alignment < 4 && size > alignment) {
    throw DeviceError(
        formatted("{} uses a struct that is aligned to less than 4 bytes, which {} copies wrongly", what, device.name));
  }
}

void require_fp64(const DeviceState& device, std::string_view what) {
  if (!device.capabilities.fp64) {
    throw DeviceError(
        formatted("{} uses double, which {} does not have; use float, or another device", what, device.name));
  }
}

}  // namespace gridloom::detail
