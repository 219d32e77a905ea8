#pragma once

#include <memory>
#include <utility>

#include <gridloom/error.hpp>

#include "memory/intervals.hpp"
#include "queue/queue.hpp"

namespace gridloom::detail {

/// The bytes of an allocation that a failed command should have written.
class Poison {
 public:
  [[nodiscard]] bool empty() const { return bytes_.empty(); }

  void add(Interval range, std::shared_ptr<Fault> fault) {
    bytes_.add(range);
    fault_ = std::move(fault);
  }

  void lift(Interval range) {
    if (!empty()) bytes_.remove(range);
  }

  /// Throws DeviceError if any of these bytes is poisoned.
  void refuse(Interval range) const {
    if (empty() || bytes_.within(range).empty()) return;
    fault_->reported = true;
    const std::string problem = "These elements were lost when a command failed; fill them, or copy to them. ";
    try {
      std::rethrow_exception(fault_->error);
    } catch (const DeviceError& cause) {
      throw DeviceError(problem + cause.what(), cause.status());
    } catch (const Error& cause) {
      throw DeviceError(problem + cause.what());
    }
  }

 private:
  IntervalSet bytes_;
  std::shared_ptr<Fault> fault_;  ///< The most recent failure.
};

}  // namespace gridloom::detail
