#pragma once

#include <cstdio>
#include <exception>

#include "base/function_ref.hpp"

namespace gridloom::detail {

/// For the ends of scopes, which cannot throw.
inline void warn_on_failure(const char* what, FunctionRef<void()> action) noexcept {
  const auto warn = [&](const char* problem) {
    static_cast<void>(std::fprintf(stderr, "gridloom: %s: %s\n", what, problem));
  };
  try {
    action();
  } catch (const std::exception& error) {
    warn(error.what());
  } catch (...) {
    warn("a host function failed");
  }
}

}  // namespace gridloom::detail
