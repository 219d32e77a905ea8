#pragma once

#include <string>

#include <gridloom/detail/type.hpp>

namespace gridloom::detail {

/// The name in C++, for messages: "int", "cl_float4", "std::complex<float>" or "a struct of 12 bytes".
std::string type_name(const Type& type);

}  // namespace gridloom::detail
