/// \file
/// A lowered function, in OpenCL C.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "emit/arguments.hpp"

namespace gridloom::detail::ir {

struct FunctionStyle {
  std::string_view name;
  std::string head;  ///< All before the brace. Its parameters are `const loom_context* c`, and inputs by name.
  std::string_view arguments;  ///< What comes before a member of `loom_arguments`.
  const ArgumentBlock& block;
  std::string on_fault;  ///< The statement that gives a point up after a bad index.
  NodeId largest_whole;  ///< As for cut_into_pieces().
  /// On a CPU: the index that differs between consecutive points. Loops then fetch ahead, as emit/walks.hpp says.
  std::optional<Input> innermost;
};

/// A function of several points leaves their results in its parameter `results`.
std::string write_function(const Module& module, Function function, const FunctionStyle& style);

}  // namespace gridloom::detail::ir
