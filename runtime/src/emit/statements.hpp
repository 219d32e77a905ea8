/// \file
/// The body of a lowered function, in OpenCL C.
#pragma once

#include <string>
#include <string_view>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// The body sees `const loom_context* c`, and its inputs by their names. A function of several points leaves its
/// results in `results`. `arguments` comes before a member of `loom_arguments`, and `on_fault` is the statement that
/// gives a point up after a bad index.
std::string write_body(const Module& module, Function function, std::string_view arguments, std::string_view on_fault);

}  // namespace gridloom::detail::ir
