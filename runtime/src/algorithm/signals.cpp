#include "algorithm/signals.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "queue/queue.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

/// Beyond this, a launch is so long that a fill does not matter.
constexpr std::int64_t kept_cells = 1 << 14;

/// The cells of the streams that used some last. Streams never share any, as that would order their work.
class KeptSignals {
 public:
  explicit KeptSignals(DeviceState& device) : device_(device) {}

  /// The first cell is the arrival counter.
  Signals take() {
    const Queue* queue = &current_queue(device_);
    const std::scoped_lock lock(mutex_);
    const auto is_own = [&](const Slot& slot) { return slot.queue == queue; };
    auto* const found = std::find_if(slots_.data(), &slots_.back(), is_own);
    std::rotate(slots_.data(), found, found + 1);
    Slot& slot = slots_.front();
    // A failure may have left the cells in any state.
    if (const std::uint64_t failures = spoilings();
        !is_own(slot) || slot.failures != failures || slot.signals.tag == UINT32_MAX)
      slot = {queue, failures, {allocate(Device(device_), 8 * kept_cells, Contents::zeroed)}};
    ++slot.signals.tag;
    return slot.signals;
  }

 private:
  struct Slot {
    const Queue* queue = nullptr;
    std::uint64_t failures = 0;
    Signals signals;
  };

  DeviceState& device_;
  std::mutex mutex_;
  std::array<Slot, 16> slots_;  ///< The latest first.
};

}  // namespace

Signals new_signals(DeviceState& device, std::int64_t cells) {
  if (cells >= kept_cells || active_capture != nullptr)
    return {allocate(Device(device), 8 * cells, Contents::zeroed), 1};
  const Signals kept = device.part<KeptSignals>().take();
  return {kept.cells.part(8, kept.cells.bytes - 8), kept.tag};
}

View arrival_counter(DeviceState& device) {
  if (active_capture != nullptr) return active_capture->allocate_counters(Device(device), 4);
  return device.part<KeptSignals>().take().cells.part(0, 4);
}

}  // namespace gridloom::detail
