/// \file
/// Users' types in OpenCL C.
#pragma once

#include <string>
#include <vector>

#include "base/scalar.hpp"
#include "ir/types.hpp"

namespace gridloom::detail {

/// A bool is a byte in memory. A half or a bfloat16 is held as its bits, there and in variables.
constexpr Scalar in_memory(Scalar scalar) {
  return scalar == Scalar::boolean ? Scalar::u8 : is_short_float(scalar) ? Scalar::u16 : scalar;
}

/// The type that holds it in memory. A bool is a uchar, and a fixed array a struct with the one member `at`.
std::string stored_type(const Layout& layout);

/// OpenCL C's own type for a complex number or a vector, such as "float2". Empty for any other type.
std::string vector_type(const Layout& layout);

/// What leads from an object of stored_type() to its contents: ".at" for a fixed array, else nothing.
std::string contents_of(const Layout& layout);

/// What leads from the contents to a leaf, such as ".position.x" or "[2]"; or to the fixed array `stop` on the way.
std::string path_to(const Layout& layout, std::size_t leaf, const Layout* stop = nullptr);

/// Declares the structs that these types need, each once however often the text is repeated in a program.
std::string declare_types(const std::vector<const Layout*>& layouts);

}  // namespace gridloom::detail
