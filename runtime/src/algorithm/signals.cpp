#include "algorithm/signals.hpp"

#include <array>
#include <mutex>

#include "queue/queue.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

/// Beyond this, a launch is so long that a fill does not matter.
constexpr std::int64_t kept_cells = 1 << 14;

/// Streams share a few sets of cells, by a hash. Two that share one are ordered by it, as by any array.
class KeptSignals {
 public:
  explicit KeptSignals(DeviceState& device) : device_(device) {}

  /// The first cell is the arrival counter.
  Signals take() {
    const std::size_t slot = std::hash<const Queue*>()(&current_queue(device_)) % slots_.size();
    const std::scoped_lock lock(mutex_);
    Signals& kept = slots_.at(slot);
    if (kept.tag == 0 || kept.tag == UINT32_MAX)
      kept = {allocate(Device(device_), 8 * (kept_cells + 1), Contents::zeroed)};
    ++kept.tag;
    return kept;
  }

 private:
  DeviceState& device_;
  std::mutex mutex_;
  std::array<Signals, 61> slots_;
};

/// An order between streams could deadlock while one is held, and would spread a failure to unrelated work.
bool may_share() { return active_capture == nullptr && !any_queue_holds() && spoilings() == 0; }

}  // namespace

Signals new_signals(DeviceState& device, std::int64_t cells) {
  if (cells > kept_cells || !may_share()) return {allocate(Device(device), 8 * cells, Contents::zeroed), 1};
  const Signals kept = device.part<KeptSignals>().take();
  return {kept.cells.part(8, 8 * kept_cells), kept.tag};
}

View arrival_counter(DeviceState& device) {
  if (active_capture != nullptr) return active_capture->allocate_counters(Device(device), 4);
  return may_share() ? device.part<KeptSignals>().take().cells.part(0, 4)
                     : allocate(Device(device), 4, Contents::zeroed);
}

}  // namespace gridloom::detail
