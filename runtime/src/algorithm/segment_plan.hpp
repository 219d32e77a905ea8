/// \file
/// What lies behind a Segments: its offsets on each device, and the tables of work that segment_plan.cl makes of them.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

#include <gridloom/reduction_forms.hpp>

#include "base/function_ref.hpp"
#include "driver/device_state.hpp"

namespace gridloom::detail {

/// As loom_segment_sizes in segments.cl.
struct SegmentSizes {
  std::int64_t count = 0;
  std::int64_t end = 0;
  std::int64_t is_wide = 0;  ///< Offsets have 64 bits, and not 32.
};

/// Segments as one call's kernels take them. Where the host has not seen the offsets, `end` and `longest` are bounds.
struct DeviceSegments {
  View offsets;
  SegmentSizes sizes;
  std::int64_t longest = 0;
};

struct SegmentTable {
  View entries;
  std::int64_t slots = 0;
};

class SegmentPlan {
 public:
  explicit SegmentPlan(std::vector<std::int64_t> offsets);
  /// From integers on a device. If `checks`, it waits to learn whether they are in order, and their extent.
  SegmentPlan(Scalar scalar, const View& offsets, bool checks);

  [[nodiscard]] std::int64_t count() const { return known_.sizes.count; }
  /// Throws an ArgumentError, which starts with `what`, if the segments are known to end beyond so many elements.
  void check_within(std::string_view what, std::int64_t elements) const;
  DeviceSegments on(DeviceState& device, std::int64_t elements);

  /// The loom_segment_piece of every segment that is longer than `size`.
  SegmentTable pieces(const DeviceSegments& segments, std::int64_t size);
  /// A loom_sort_tile of at most `size` elements for each slot.
  SegmentTable sort_tiles(const DeviceSegments& segments, std::int64_t size);

 private:
  struct Table {
    struct Purpose {
      std::int64_t size = 0;
      std::int64_t end = 0;
      const Queue* queue = nullptr;
      std::uint64_t failures = 0;

      friend bool operator==(const Purpose&, const Purpose&) = default;
    };

    Purpose made_for;
    SegmentTable table;
  };
  struct OnDevice {
    View offsets;
    Table pieces;
    Table sort_tiles;
  };

  SegmentTable kept(Table OnDevice::*which, const DeviceSegments& segments, std::int64_t size,
                    FunctionRef<SegmentTable()> make);

  std::vector<std::int64_t> on_host_;
  DeviceSegments known_;  ///< Its offsets are the copy of an array's, if it was made from one.
  bool is_checked_ = true;
  bool is_captured_ = false;  ///< A graph gives the offsets new values in each run.
  std::mutex mutex_;
  std::map<const DeviceState*, OnDevice> on_devices_;
};

}  // namespace gridloom::detail
