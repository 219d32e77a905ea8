/// \file
/// The values that fit schedules to a device. They change speed, never a result.
#pragma once

#include <cstdint>

#include <gridloom/stream.hpp>

namespace gridloom {

struct LoopTuning {
  std::int64_t group_size = 0;        ///< Strided traversal: work-items in a group, at most.
  std::int64_t indices_per_item = 0;  ///< Strided traversal: indices for each work-item, once the device is full.
  std::int64_t runs_per_unit = 0;     ///< Contiguous traversal: runs for each compute unit, at most.
};

struct ReduceTuning {
  /// Work-items that share tiles, rounded down to a power of two that the device runs. Below 32, each work-item takes
  /// whole tiles alone, which is a CPU's schedule.
  std::int64_t group_size = 0;
  std::int64_t runs_per_unit = 0;  ///< On a CPU's schedule: runs of tiles for each compute unit, at most.
};

struct Tuning {
  LoopTuning loop;
  ReduceTuning reduce;
};

/// The values given to set_tuning(), else defaults from the device's limits.
[[nodiscard]] Tuning tuning(const Device& device = current_device());

/// Applies to later launches from all threads. Throws ArgumentError unless every value lies in [1, 2^20].
void set_tuning(const Tuning& values, const Device& device = current_device());

}  // namespace gridloom
