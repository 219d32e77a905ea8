#pragma once

#include <cstdio>
#include <exception>
#include <string>

#include "base/function_ref.hpp"

namespace gridloom::detail {

inline void warn(const char* what, const char* problem) noexcept {
  static_cast<void>(std::fprintf(stderr, "gridloom: %s: %s\n", what, problem));
}

/// True only at the process's first call with this subject.
bool is_first_warning(const std::string& subject);

/// Runs `action`, and prints any exception as a warning. For destructors and other places that must not throw.
inline void warn_on_failure(const char* what, FunctionRef<void()> action) noexcept {
  try {
    action();
  } catch (const std::exception& error) {
    warn(what, error.what());
  } catch (...) {
    warn(what, "a host function failed");
  }
}

}  // namespace gridloom::detail
