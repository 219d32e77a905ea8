#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace gridloom::detail {

template <class Signature>
class FunctionRef;

/// A non-owning reference to a callable, for parameters. Unlike std::function, it never allocates.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <std::invocable<Args...> F>
  FunctionRef(const F& function)
      : function_(&function), call_([](const void* self, Args... arguments) -> Result {
          return (*static_cast<const F*>(self))(std::forward<Args>(arguments)...);
        }) {}

  Result operator()(Args... arguments) const { return call_(function_, std::forward<Args>(arguments)...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Args...);
};

}  // namespace gridloom::detail
