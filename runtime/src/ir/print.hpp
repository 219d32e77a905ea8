#pragma once

#include <string>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// The module for people to read: a line for each node, such as `%7 = add.i64 %3, %6 [narrow]`.
std::string to_text(const Module& module);

}  // namespace gridloom::detail::ir
