/// \file
/// Numbers and arithmetic in OpenCL C.
#pragma once

#include <string>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// The type of a node's value. Several bools are a mask: ints of -1 or 0.
std::string type_of_value(const Module& module, const Node& node);

/// The same, as a user's function takes or gives it: with OpenCL C's vectors, and its pointers to half.
std::string type_in_call(const Module& module, const Node& node);

/// A value, and the text that names it.
struct Named {
  const Node& node;
  std::string_view text;
};

/// The value in this many lanes.
std::string broadcast(const Named& value, int lanes);

/// As static_cast, in each lane.
std::string converted(std::string_view text, int lanes, Scalar from, Scalar to);

/// An arithmetic node or a `lane`, from its operands.
std::string expression(const Node& node, std::span<const Named> operands);

/// `global`, `local` or `private`.
std::string_view address_space_of(const ArrayType& array);

}  // namespace gridloom::detail::ir
