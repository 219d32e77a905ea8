/// \file
/// A recording as the parts of a program, which each algorithm puts together in its own way.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "record/analysis.hpp"
#include "record/statements.hpp"

namespace gridloom::detail {

/// What, beside its nodes, decides a recording's code.
struct Conditions {
  bool checked = false;      ///< Indices are checked, and the first bad one is reported through a last buffer.
  bool overlapping = false;  ///< As arrays_overlap() says.
  bool fast_math = false;
  bool arguments_in_buffer = false;
  bool huge_arrays = false;  ///< One of rank 2 or 3 has too many elements to count in an int.
};

/// The code calls each of a recording's external functions through a wrapper, which it declares and does not define.
struct Wrapper {
  std::string name;
  std::string result;
  std::vector<std::string> parameters;
};

/// A kernel's parameters for a recording are its arguments as one struct, a buffer for each array, and the faults.
class Generator {
 public:
  Generator(const Recording& recording, Conditions conditions, VectorMath math);

  [[nodiscard]] const Analysis& analysis() const { return analysis_; }

  /// By the number of the function.
  [[nodiscard]] std::map<std::size_t, Wrapper> wrappers() const;

  /// Includes, the user's structs, the wrappers, and `loom_arguments`.
  [[nodiscard]] std::string preamble() const;

  /// The program for parallel_for, whose kernel is `loom_lambda`.
  [[nodiscard]] std::string loop_program(int rank) const;

  /// The preamble, and `loom_context`, which a kernel makes with LOOM_CONTEXT from its first LOOM_PARAMETERS.
  [[nodiscard]] std::string context() const;

  /// One of the recorded functions. It takes `const loom_context* c`, and then `more_parameters`.
  /// After a bad index in checked mode it gives zeros.
  [[nodiscard]] std::string function(std::size_t number, std::string_view name, std::string_view more_parameters) const;

  /// The source and operator of a reduction, from three functions: the identity, the map and the join.
  [[nodiscard]] std::string reduction_program(int rank, bool unit_step) const;

 private:
  [[nodiscard]] std::string arguments_struct() const;

  [[nodiscard]] std::string array_pointer(std::size_t array, std::string_view arguments) const;
  [[nodiscard]] std::string external_functions() const;
  [[nodiscard]] std::string parameters(std::string_view separator) const;
  [[nodiscard]] std::string pointer_type(std::size_t array) const;
  [[nodiscard]] std::vector<PackedArray> packed_arrays(Function function) const;
  /// Whether the packed arrays allow wide accesses from the index `first` on.
  [[nodiscard]] std::string packs_are_aligned(std::span<const PackedArray> packed, std::string_view context,
                                              std::string_view first) const;
  /// The function's body for the four indices from `first` on.
  [[nodiscard]] std::string four_points(Function function, const BodyStyle& style) const;

  const Recording& recording_;
  Conditions conditions_;
  Analysis analysis_;
};

/// `loom_finish`, which gives every NaN in a `loom_value` of this layout the same bits.
std::string finish_function(const Layout& layout);

}  // namespace gridloom::detail
