#pragma once

#include <string>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// The first way in which a module breaks the rules of module.hpp. Empty if it keeps them.
std::string first_violation(const Module& module);

}  // namespace gridloom::detail::ir
