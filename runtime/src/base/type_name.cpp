#include "base/type_name.hpp"

#include <gridloom/build_options.hpp>

#include "base/format.hpp"
#include "base/scalar.hpp"

namespace gridloom::detail {

std::string type_name(const Type& type) {
  if (type.scalar == Scalar::none) return formatted("a struct of {} bytes", type.size);
  if (type.is_complex) return formatted("std::complex<{}>", cpp_name(type.scalar));
  return type.lanes == 1 ? std::string(cpp_name(type.scalar))
                         : formatted("cl_{}{}", opencl_name(type.scalar), type.lanes);
}

}  // namespace gridloom::detail
