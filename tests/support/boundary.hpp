#pragma once

#include <cstdint>

#include <gridloom/stencil.hpp>

namespace test {

/// Where a walk from index 0 to `index` ends, on an axis with this boundary; -1 for the constant.
inline std::int64_t bounded(std::int64_t index, std::int64_t extent, gridloom::Boundary::Rule rule) {
  using enum gridloom::Boundary::Rule;
  if (index >= 0 && index < extent) return index;
  if (rule == constant) return -1;
  if (rule == clamp || extent == 1) return index < 0 ? 0 : extent - 1;
  if (rule == wrap) return bounded(index + (index < 0 ? extent : -extent), extent, rule);
  return bounded(index < 0 ? -index : 2 * (extent - 1) - index, extent, rule);
}

}  // namespace test
