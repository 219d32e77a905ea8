#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>
#include <tuple>
#include <vector>

#include <gridloom/reduction_forms.hpp>

namespace gridloom::detail {

/// How reduce_lines.cl cuts lines up.
struct Cutting {
  std::int64_t piece_size;
  /// Ascending length limits. A segment of one piece goes to the launch for the first limit that it fits.
  std::vector<std::int64_t> classes;
};

/// How many values one work-item joins in each later pass.
inline constexpr std::int64_t join_radix = 64;

/// Segment offsets, and the work lists of `loom_piece` built from them, cached for each device.
class SegmentPlan {
 public:
  struct List {
    View pieces{};
    std::int64_t count = 0;
  };
  struct Lists {
    std::vector<List> whole;  ///< Segments of one piece: a list for each of Cutting::classes.
    List parts;               ///< The pieces of longer segments.
    std::vector<List> joins;  ///< One for each later pass.
  };

  explicit SegmentPlan(std::vector<std::int64_t> offsets);

  [[nodiscard]] std::int64_t count() const { return std::ssize(offsets_) - 1; }
  [[nodiscard]] std::int64_t end() const { return offsets_.back(); }
  [[nodiscard]] const std::vector<std::int64_t>& offsets() const { return offsets_; }
  [[nodiscard]] std::int64_t longest() const { return longest_; }
  /// Throws an ArgumentError, which starts with `what`, if the segments end beyond so many elements.
  void check_within(std::string_view what, std::int64_t elements) const;
  View offsets_on(const Device& device);
  const Lists& lists(const Device& device, const Cutting& cutting);

 private:
  [[nodiscard]] Lists make_lists(const Device& device, const Cutting& cutting) const;

  std::vector<std::int64_t> offsets_;
  std::int64_t longest_ = 0;
  std::mutex mutex_;
  std::map<const DeviceState*, View> uploaded_offsets_;
  std::map<std::tuple<const DeviceState*, std::int64_t, std::vector<std::int64_t>>, Lists> lists_;
};

}  // namespace gridloom::detail
