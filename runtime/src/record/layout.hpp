/// \file
/// Users' types in OpenCL C.
#pragma once

#include <string>
#include <vector>

#include <gridloom/detail/layout.hpp>

namespace gridloom::detail {

/// Calls `visit(scalar, offset)` for each leaf, in order.
template <class F>
void for_each_leaf(const Layout& layout, const F& visit, std::size_t offset = 0) {
  if (layout.count == 0) visit(layout.scalar, offset);
  for (std::size_t k = 0; k < layout.count; ++k) {
    if (layout.item != nullptr) {
      for_each_leaf(*layout.item, visit, offset + k * layout.item->size);
    } else {
      for_each_leaf(*layout.members[k].layout, visit, offset + layout.members[k].offset);
    }
  }
}

/// The type that holds it in memory. A bool is a uchar, and a fixed array a struct with the one member `at`.
std::string stored_type(const Layout& layout);

/// What leads from an object of stored_type() to its contents: ".at" for a fixed array, else nothing.
std::string contents_of(const Layout& layout);

/// What leads from the contents to a leaf, such as ".position.x" or "[2]"; or to the fixed array `stop` on the way.
std::string path_to(const Layout& layout, std::size_t leaf, const Layout* stop = nullptr);

/// Declares the structs that these types need, each once however often the text is repeated in a program.
std::string declare_types(const std::vector<const Layout*>& layouts);

}  // namespace gridloom::detail
