#include "program/library_program.hpp"

#include <list>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include <gridloom/error.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

struct KeyHash {
  std::size_t operator()(std::string_view key) const { return quick_hash(key); }
};

struct Slot {
  std::string key;
  std::mutex building;
  std::optional<ProgramState> program;
};

/// The most recently used programs. A key that returns after it was dropped makes room for one more, so a program that
/// cycles through many kernels loads each only twice, while kernels that are used once do not pile up.
class LibraryPrograms {
 public:
  explicit LibraryPrograms(DeviceState& /*device*/) {}

  std::shared_ptr<Slot> slot(std::string_view key) {
    std::shared_ptr<Slot> dropped;  // The driver releases it once the mutex is free.
    const std::scoped_lock lock(mutex_);
    if (const auto found = places_.find(key); found != places_.end()) {
      recent_.splice(recent_.begin(), recent_, found->second);
      return recent_.front();
    }
    if (dropped_hashes_.erase(quick_hash(key)) != 0 && room_ < most_room) ++room_;
    if (recent_.size() == room_) {
      dropped = std::move(recent_.back());
      recent_.pop_back();
      places_.erase(dropped->key);
      if (dropped_hashes_.size() == 2 * most_room) dropped_hashes_.clear();
      dropped_hashes_.insert(quick_hash(dropped->key));
    }
    Slot& made = *recent_.emplace_front(std::make_shared<Slot>());
    made.key = key;
    places_.emplace(made.key, recent_.begin());
    return recent_.front();
  }

 private:
  using Slots = std::list<std::shared_ptr<Slot>>;
  static constexpr std::size_t most_room = 16384;

  std::mutex mutex_;
  std::size_t room_ = 256;
  Slots recent_;  ///< The latest first.
  std::unordered_map<std::string_view, Slots::iterator, KeyHash> places_;
  std::unordered_set<std::size_t> dropped_hashes_;
};

}  // namespace

std::shared_ptr<ProgramState> library_program(DeviceState& device, std::string_view key, FunctionRef<Recipe()> recipe) {
  std::shared_ptr<Slot> slot = device.part<LibraryPrograms>().slot(key);
  std::optional<ProgramState>& program = slot->program;
  const std::scoped_lock lock(slot->building);
  if (!program) {
    const Recipe made = recipe();
    program.emplace(source_from_text(made.text, made.name, made.options, made.calls), made.options, Author::library,
                    device);
  }
  return {std::move(slot), &*program};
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
