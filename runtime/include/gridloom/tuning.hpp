/// \file
/// The values that fit schedules to a device. They change speed, never a result.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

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

struct StencilTuning {
  std::int64_t group_size = 0;     ///< GPU: work-items that share a tile, at most. Below 32, nothing is staged.
  std::int64_t tile_width = 0;     ///< GPU: elements across a volume's tile.
  std::int64_t depth = 0;          ///< GPU: planes being loaded into local memory at once, at most.
  std::int64_t runs_per_unit = 0;  ///< Runs of planes for each compute unit, at most.
  std::int64_t cache_kib = 0;      ///< CPU: what a block's planes may take of a core's cache.

  friend bool operator==(const StencilTuning&, const StencilTuning&) = default;
};

/// For scans, selections and histograms.
struct ScanTuning {
  std::int64_t group_size = 0;      ///< As ReduceTuning's.
  std::int64_t runs_per_unit = 0;   ///< On a CPU's schedule: runs for each compute unit, at most.
  std::int64_t passes = 0;          ///< 1 allows a single pass, on a device where that is known to be safe.
  std::int64_t bytes_per_item = 0;  ///< On a GPU's schedule: the elements that each work-item holds.

  friend bool operator==(const ScanTuning&, const ScanTuning&) = default;
};

struct SortTuning {
  std::int64_t group_size = 0;      ///< As ReduceTuning's.
  std::int64_t bytes_per_item = 0;  ///< On a GPU's schedule: the keys that each work-item holds.

  friend bool operator==(const SortTuning&, const SortTuning&) = default;
};

struct Tuning {
  LoopTuning loop;
  ReduceTuning reduce;
  StencilTuning stencil{};
  ScanTuning scan{};
  SortTuning sort{};
};

/// One value of a Tuning, and its name there, such as "reduce.group_size".
struct TuningField {
  std::string_view name;
  std::int64_t* value;
};
[[nodiscard]] std::vector<TuningField> tuning_fields(Tuning& values);

/// The values given to set_tuning(), else those in tuning_file(), else defaults from the device's limits.
[[nodiscard]] Tuning tuning(const Device& device = current_device());

/// Applies to later launches from all threads. Throws ArgumentError unless every value lies in [1, 2^20], except that
/// `stencil`, `scan` or `sort` may be left all zero to get its defaults.
void set_tuning(const Tuning& values, const Device& device = current_device());

/// Where the device's stored values are, or would be: in the cache's folder. Empty if there is none. A file that makes
/// no sense is ignored, with a warning on standard error.
[[nodiscard]] std::filesystem::path tuning_file(const Device& device = current_device());

/// Stores tuning() for later runs, as `gridloom tune` does. Throws Error if the file cannot be written.
void save_tuning(const Device& device = current_device());

/// Goes back to the defaults, and removes the file. Gives whether there was one, and throws Error if it would not go.
bool forget_tuning(const Device& device = current_device());

}  // namespace gridloom
