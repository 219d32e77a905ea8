/// \file
/// The engine behind every reduction: it chooses a schedule, and runs the passes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <variant>

#include <gridloom/reduce.hpp>

#include "algorithm/passes.hpp"
#include "ir/module.hpp"

namespace gridloom::detail {

// As in reduce_tile.cl and reduce_team.cl.
inline constexpr std::int64_t tile_size = 1024;

inline constexpr std::int64_t few_values = 8;

inline constexpr std::int64_t max_value_bytes = 256;

inline constexpr std::string_view results_overlap_input = "the array for the results overlaps the input";

/// A source and an operator, with the arguments for their LOOM_PARAMETERS.
struct Reduction : Algorithm {
  std::int64_t value_bytes;                  ///< At least the size of a loom_value, and of a loom_part.
  bool in_order = false;                     ///< As LOOM_IN_ORDER.
  std::int64_t element_bytes = value_bytes;  ///< At least the size of a loom_element.
  const ir::Module* lambdas = nullptr;       ///< Null if the source is an array.
};

// These make a Reduction, on the device of its arrays and of the target's, and lend it to `use`.
using UseReduction = FunctionRef<void(const Reduction&)>;
void with_array_reduction(ArrayReduction which, Scalar scalar, const View& x, const View& y, const Target& target,
                          UseReduction use);
void with_lambda_reduction(Recording& recording, const Space& space, bool in_order, const LambdaOptions& options,
                           const Target& target, UseReduction use);

std::string_view name_of(ArrayReduction which);

/// Checks the target against a source of this shape, and gives it its own shape and array.
void prepare_target(const Reduction& reduction, const Shape& shape, Target& target);

/// Reduces a source of this shape as the target asks.
void run_reduction(const Reduction& reduction, const Shape& shape, Target& target);

/// A reduction of all of its input into an array, in a form that a graph can keep.
struct WholeReduction {
  struct OfLambdas {
    const Recording& recording;
    const Space& space;
    bool in_order;
    LambdaOptions options;
  };
  struct OfArrays {
    ArrayReduction which;
    Scalar scalar;
    View x;
    View y;
  };

  using Source = std::variant<OfLambdas, OfArrays>;

  Source source;
  std::int64_t count;
  View out;
};

/// The same as run_reduction(), but a capture gets the reduction whole if it can use that.
void run_or_capture(const Reduction& reduction, const Shape& shape, Target& target,
                    FunctionRef<WholeReduction::Source()> source);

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

/// `count` of a source's elements from `at` on, of which the first is element `first` of the whole input.
struct ElementRun {
  std::int64_t at;
  std::int64_t first;
  std::int64_t count;
};

/// All of those into `out`: as a result if `finish`, else as a value.
void reduce_all(const Reduction& reduction, const ElementRun& elements, const View& out, bool finish);

/// Along the middle axis of [outer][length][inner].
void reduce_axis(const Reduction& reduction, std::int64_t outer, std::int64_t length, std::int64_t inner,
                 const View& out);
/// The same where `inner` is above 1, for some of the rows.
void reduce_columns(const Reduction& reduction, std::int64_t outer, const ElementRun& rows, std::int64_t inner,
                    const View& out, bool finish);

/// The last passes of those, from the values of `pieces` equal subtrees of each line.
void join_along_axis(const Reduction& reduction, View values, std::int64_t outer, std::int64_t pieces,
                     std::int64_t inner, const View& out, bool finish = true);
void reduce_segments(const Reduction& reduction, SegmentPlan& plan, std::int64_t elements, const View& out);
void reduce_resumed(const Reduction& reduction, std::int64_t count, const Target& target);

}  // namespace gridloom::detail
