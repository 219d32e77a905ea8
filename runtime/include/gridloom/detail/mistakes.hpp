/// \file
/// Overloads that a common mistake selects, so that it gives one compiler error, which says what to write instead.
#pragma once

#include <cstdio>

#include <gridloom/operators.hpp>

namespace gridloom {
namespace detail {

template <class... Arguments>
concept AnyWrapped = (Wrapped<Arguments> || ...);

template <class F>
concept NotGeneric = requires {
  &std::remove_cvref_t<F>::operator();
};

template <class... Arguments>
int refuse_formatting() {
  static_assert(never<Arguments...>,
                "printf cannot take an element or a device value -- in a lambda, use print_line(\"{}\", x[i]); on the "
                "host, pass host_value(x[i])");
  return 0;
}

template <class... Arguments>
void refuse_accumulator() {
  static_assert(never<Arguments...>,
                "a reduction's lambda takes only indices, declared auto, and returns its term; it has no accumulator "
                "parameter. Write reduce(n, 0.0, [&](auto i) { return x[i]; }, std::plus())");
}

/// Converts to anything, so that a call which has failed causes no more errors.
struct Refused {
  template <class T>
  operator T() const;
};

// Otherwise g++ passes the object's address through the `...`, and prints nonsense.
template <class... A>
requires AnyWrapped<A...>
int(printf)(const char* /*format*/, const A&... /*values*/) { return refuse_formatting<A...>(); }
template <class... A>
requires AnyWrapped<A...>
int(fprintf)(std::FILE* /*file*/, const char* /*format*/, const A&... /*values*/) { return refuse_formatting<A...>(); }
template <class Size, class... A>
requires AnyWrapped<A...>
int(snprintf)(char* /*text*/, Size /*size*/, const char* /*format*/, const A&... /*values*/) {
  return refuse_formatting<A...>();
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_PLAIN_TARGET_(compound)                                                                            \
  template <class T, Operand B>                                                                                     \
  requires std::is_arithmetic_v<T> && detail::any_is<detail::Role::value, B> T& operator compound(T& a, const B&) { \
    static_assert(detail::never<T>,                                                                                 \
                  "a plain variable cannot take a device value -- declare it inside the lambda as Value<T> or "     \
                  "Var<T>; for a total over all points, use reduce; outside a lambda, use host_value()");           \
    return a;                                                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

GRIDLOOM_PLAIN_TARGET_(+=)
GRIDLOOM_PLAIN_TARGET_(-=)
GRIDLOOM_PLAIN_TARGET_(*=)
GRIDLOOM_PLAIN_TARGET_(/=)
GRIDLOOM_PLAIN_TARGET_(&=)
GRIDLOOM_PLAIN_TARGET_(|=)
GRIDLOOM_PLAIN_TARGET_(^=)

#undef GRIDLOOM_PLAIN_TARGET_

}  // namespace gridloom

// A call that says std:: has no argument-dependent lookup. This matches only where an argument is one of gridloom's.
namespace std {                  // NOLINT(cert-dcl58-cpp)
using gridloom::detail::printf;  // NOLINT(misc-unused-using-decls)
}  // namespace std
