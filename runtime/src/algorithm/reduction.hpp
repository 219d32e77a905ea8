/// \file
/// The engine behind every reduction: it chooses a schedule, and runs the passes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include <gridloom/reduction_forms.hpp>

#include "algorithm/passes.hpp"

namespace gridloom::detail {

// As in reduce_tile.cl and reduce_team.cl.
inline constexpr std::int64_t tile_size = 1024;

inline constexpr std::int64_t few_values = 8;

inline constexpr std::int64_t max_value_bytes = 256;

/// A source and an operator, with the arguments for their LOOM_PARAMETERS.
struct Reduction : Algorithm {
  std::int64_t value_bytes;  ///< At least the size of a loom_value, and of a loom_part.
  bool in_order = false;     ///< As LOOM_IN_ORDER.
};

/// Reduces a source of this shape as the target asks.
void run_reduction(const Reduction& reduction, const Shape& shape, Target& target);

/// The target's array, if the caller gave one, for choosing the device.
Argument target_argument(const Target& target);

// What follows is shared by the engine's own files.

/// A reduction's program for one of the kernel files.
class ReductionPasses : public Passes {
 public:
  /// Groups are as the tuning and local memory allow, and have at most `most` work-items.
  ReductionPasses(const Reduction& reduction, std::string_view file, std::int64_t most, std::string_view preface = {});

  /// How many work-items a CPU's schedule should spread work over.
  [[nodiscard]] std::int64_t runs() const;
  /// Room for values.
  [[nodiscard]] View scratch(std::int64_t count) const;

 private:
  std::int64_t value_bytes_;
};

/// All `count` elements into `out`: as a result if `finish`, else as a value. `first` is the index of the first.
void reduce_all(const Reduction& reduction, std::int64_t first, std::int64_t count, const View& out, bool finish);
/// Along the middle axis of [outer][length][inner].
void reduce_axis(const Reduction& reduction, std::int64_t outer, std::int64_t length, std::int64_t inner,
                 const View& out);
/// The last passes of that, from the values of `pieces` equal subtrees of each line.
void join_along_axis(const Reduction& reduction, View values, std::int64_t outer, std::int64_t pieces,
                     std::int64_t inner, const View& out);
void reduce_segments(const Reduction& reduction, SegmentPlan& segments, const View& out);
void reduce_resumed(const Reduction& reduction, std::int64_t count, const Target& target);

}  // namespace gridloom::detail
