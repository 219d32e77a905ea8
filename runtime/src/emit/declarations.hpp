/// \file
/// Users' types in OpenCL C.
#pragma once

#include <string>
#include <vector>

#include "ir/types.hpp"

namespace gridloom::detail {

/// The type that holds it in memory. A bool is a uchar, and a fixed array a struct with the one member `at`.
std::string stored_type(const Layout& layout);

/// What leads from an object of stored_type() to its contents: ".at" for a fixed array, else nothing.
std::string contents_of(const Layout& layout);

/// What leads from the contents to a leaf, such as ".position.x" or "[2]"; or to the fixed array `stop` on the way.
std::string path_to(const Layout& layout, std::size_t leaf, const Layout* stop = nullptr);

/// Declares the structs that these types need, each once however often the text is repeated in a program.
std::string declare_types(const std::vector<const Layout*>& layouts);

}  // namespace gridloom::detail
