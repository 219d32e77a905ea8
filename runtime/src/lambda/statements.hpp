/// \file
/// A recorded function's body as OpenCL C.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lambda/analysis.hpp"

namespace gridloom::detail {

struct BodyStyle {
  int indent = 1;
  std::string_view context{};  ///< What comes before the names of arrays and arguments, such as "c->".
  std::string_view result{};   ///< What comes before the result, such as "return ".
  std::string_view on_fault{};  ///< The statement that gives a point up after a bad index. Empty for no checks.
  std::span<const PackedArray> packed{};  ///< Element `lane` of aN_four stands for the element of each of these.
};

std::string write_statements(const Recording& recording, const Analysis& analysis, Function function, const BodyStyle& style);

/// The type of a value or pointer as a function's parameter or result.
std::string value_type(const Recording& recording, const Node& node);

}  // namespace gridloom::detail
