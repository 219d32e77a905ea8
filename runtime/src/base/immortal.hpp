#pragma once

#include <concepts>

namespace gridloom::detail {

/// A T that is never destroyed, for state that static destructors may still reach.
template <std::default_initializable T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace gridloom::detail
