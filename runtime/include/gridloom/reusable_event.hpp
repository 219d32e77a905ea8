#pragma once

#include <cstdint>
#include <memory>

#include <gridloom/stream.hpp>

namespace gridloom {

/// A shared handle to an event that is recorded and waited for again and again, for lines built by hand
/// (docs/pipelines.md). Waits pair with records in the order of their calls, whichever of the two comes first.
class ReusableEvent {
 public:
  /// Each record serves this many waits, of streams and of the host together. Throws ArgumentError below 1.
  explicit ReusableEvent(std::int64_t waits_per_record = 1);

  /// The next record: everything given to the stream so far.
  Event record(const Stream& stream) const;

  /// Holds the stream's later commands back until the record that pairs with this wait is complete. It never blocks.
  /// If the event's last handle ends with no such record, the stream goes on, and its next wait() throws.
  void wait(const Stream& stream) const;

  /// Blocks until the record that pairs with this wait has been made and is complete.
  void wait() const;

 private:
  class Handle;
  std::shared_ptr<Handle> handle_;
};

}  // namespace gridloom
