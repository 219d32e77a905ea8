#include "program/library_program.hpp"

#include <unordered_map>

#include <gridloom/error.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

struct KeyHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view key) const { return quick_hash(key); }
};

struct Slot {
  std::mutex building;
  std::unique_ptr<ProgramState> program;
};

struct LibraryPrograms {
  explicit LibraryPrograms(DeviceState& /*device*/) {}

  Slot& slot(std::string_view key) {
    const std::scoped_lock lock(mutex);
    const auto found = slots.find(key);
    return found != slots.end() ? found->second : slots[std::string(key)];
  }

  std::mutex mutex;
  std::unordered_map<std::string, Slot, KeyHash, std::equal_to<>> slots;
};

}  // namespace

ProgramState& library_program(DeviceState& device, std::string_view key, FunctionRef<Recipe()> recipe) {
  Slot& slot = device.part<LibraryPrograms>().slot(key);
  const std::scoped_lock lock(slot.building);
  if (!slot.program) {
    const Recipe made = recipe();
    slot.program = std::make_unique<ProgramState>(source_from_text(made.text, made.name, made.options), made.options,
                                                  Author::library, device);
  }
  return *slot.program;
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
