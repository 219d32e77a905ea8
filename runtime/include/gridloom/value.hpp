/// \file
/// The types that stand for numbers, structs and fixed arrays while a lambda is recorded (docs/lambdas.md).
/// Outside a lambda they compute at once, on the host.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <iosfwd>
#include <string>
#include <utility>

#include <gridloom/detail/proxy.hpp>

namespace gridloom {

/// The plain value of something wrapped or not. Throws ArgumentError for a value that only a device knows.
template <class S>
requires Recordable<Plain<S>>
[[nodiscard]] GRIDLOOM_INLINE_ Plain<S> host_value(const S& source) {
  if constexpr (Operand<S>) {
    const detail::Held<Plain<S>> held = detail::held_of(source);
    return held.leaf == nullptr ? held.plain : detail::host_number<Plain<S>>(detail::read_leaf(*held.leaf));
  } else {
    std::array<std::byte, sizeof(Plain<S>)> bytes{};
    detail::assemble(detail::layout_of<Plain<S>>, detail::cells_of(source).data(), bytes.data());
    return std::bit_cast<Plain<S>>(bytes);
  }
}

namespace detail {

template <class T, class Stream>
concept Streamable = requires(Stream& stream, const T& value) {
  stream << value;
};

/// A number that holds what a T does not. `condition ? value : number` would make a Value<T> of it, and lose that, so a
/// Value has a conversion to such a type: it makes that ambiguous, and it does not compile.
template <class U, class T>
concept Wider = std::is_arithmetic_v<U> && RealNumber<T> && !std::same_as<T, bool> &&
                !(is_short_float_type<T> && std::same_as<U, bool>)&&!std::same_as<std::common_type_t<T, U>, T> &&
                !(std::floating_point<T> && sizeof(U) > sizeof(double) && sizeof(T) < sizeof(double));

/// The same for an Element or a LoopCounter.
template <class U, class T>
concept WiderOnHost = (role_of<U> == Role::element || role_of<U> == Role::counter) &&
                      (Wider<Plain<U>, T> || (std::same_as<T, bool> && !std::same_as<Plain<U>, bool>));

/// Instantiating this is a compile error, whose message says what to write instead.
template <class T>
T no_host_value() {
  if constexpr (std::integral<T>) {
    static_assert(!std::integral<T>,
                  "a device value is not a host integer -- declare indices, locals and parameters as auto, and convert "
                  "with cast<T>; to index a std::vector or a pointer, borrow() it as an Array; outside a lambda, use "
                  "host_value()");
  } else {
    static_assert(std::integral<T>,
                  "a device value is not a host value -- declare locals and parameters as auto, and call gridloom's "
                  "math functions without std::; outside a lambda, use host_value()");
  }
  return {};
}

/// What C++'s own if, while and ?: ask of a number.
template <Operand S>
GRIDLOOM_INLINE_ bool decide(const S& condition) {
  constexpr Typing typing = typing_of<bool, bool, S>(Op::cast);
  const Held<Plain<S>> held = held_of(condition);
  return are_plain(held) ? static_cast<bool>(held.plain) : decide_converted(typing, held.untyped());
}

}  // namespace detail

// NOLINTBEGIN(*-assign-operator, bugprone-macro-parentheses, cert-oop54-cpp, *-self-assignment)
// Implicit assignment operators are not ref-qualified. These must be: assigning to a temporary stores to the array.
#define GRIDLOOM_PROXY_(Name)                                                                              \
  using detail::Proxy<Name, T>::Proxy;                                                                     \
  using detail::Proxy<Name, T>::operator=;                                                                 \
  GRIDLOOM_INLINE_ Name() = default;                                                                       \
  GRIDLOOM_INLINE_ Name(const Name&) = default;                                                            \
  GRIDLOOM_INLINE_ ~Name() = default;                                                                      \
  GRIDLOOM_INLINE_ Name& operator=(const Name& other)& {                                                   \
    return detail::Proxy<Name, T>::template operator=<Name>(other);                                        \
  }                                                                                                        \
  const Name& operator=(const Name& other)&& {                                                             \
    return static_cast<detail::Proxy<Name, T>&&>(*this).template operator=<Name>(other);                   \
  }                                                                                                        \
  GRIDLOOM_INLINE_ explicit(!std::same_as<T, bool>) operator bool() const requires detail::ScalarType<T> { \
    return detail::decide(*this);                                                                          \
  }
// These conversions do not compile, and say what to write instead.
#define GRIDLOOM_REFUSE_NARROWING_               \
  template <detail::Wider<T> U>                  \
  operator U() const {                           \
    return detail::no_host_value<U>();           \
  }                                              \
  template <detail::WiderOnHost<T> U>            \
  operator U() const {                           \
    return U(detail::no_host_value<Plain<U>>()); \
  }
#define GRIDLOOM_CONVERT_ON_HOST_                                                                           \
  using HostType = detail::Normal<T>;                                                                       \
  GRIDLOOM_INLINE_ operator HostType() const requires(!std::same_as<T, bool>) { return host_value(*this); } \
  operator float() const requires detail::is_short_float_type<T> { return host_value(*this); }

inline namespace take_as_auto {

/// A T that the device computes: a loop's index, an element at a device index, or an expression of those.
///
/// It holds the value of the moment at which it was made. Assigning to the temporary `a[i]` stores; assigning to a
/// named copy, `auto t = a[i]; t = 0`, changes `t` alone. A struct's members and a fixed array's items are Values too.
/// A number steers C++'s own `if` and `?:`, and the device then takes the branch.
template <class T>
class Value : public detail::Proxy<Value, T> {
 public:
  GRIDLOOM_PROXY_(Value)
  GRIDLOOM_REFUSE_NARROWING_
};

/// Does not compile. It has T's members, so that no other error follows.
template <class T>
requires(!Recordable<T> && std::is_class_v<T> && !std::is_final_v<T>) class Value<T> : public T {
 public:
  Value() {
    static_assert(Recordable<T>,
                  "a lambda cannot use this type; declare a struct with GRIDLOOM_STRUCT(Type, members...)");
  }
  using T::operator=;
};

/// A local variable that if_, for_ and while_ may change. It starts at zero, and a copy is a new variable.
template <class T>
class Var : public detail::Proxy<Var, T> {
 public:
  GRIDLOOM_PROXY_(Var)
  GRIDLOOM_REFUSE_NARROWING_
};

}  // namespace take_as_auto

/// An array's element at a host index, or an expression of those. It is a Value that also converts to T, which inside
/// a lambda throws ArgumentError.
template <class T>
class Element : public detail::Proxy<Element, T> {
 public:
  GRIDLOOM_PROXY_(Element)
  GRIDLOOM_CONVERT_ON_HOST_
};

/// The index of a range() with host bounds, or an expression of it. Inside a lambda it is a device's value. On the host
/// it converts to T, so that a generic function can use it there as a plain number.
template <class T>
class LoopCounter : public detail::Proxy<LoopCounter, T> {
 public:
  GRIDLOOM_PROXY_(LoopCounter)
  GRIDLOOM_CONVERT_ON_HOST_
};

#undef GRIDLOOM_PROXY_
#undef GRIDLOOM_REFUSE_NARROWING_
#undef GRIDLOOM_CONVERT_ON_HOST_

/// An element of a type that lambdas know nothing of. It is for the host alone, and has no members.
template <class T>
requires(!Recordable<T>) class Element<T> {
 public:
  Element(const detail::View& view, std::int64_t index) : view_(&view), at_(index * std::int64_t{sizeof(T)}) {
    detail::read_element(view, at_, bytes_.data(), sizeof(T));
  }
  Element(const Element&) = default;
  ~Element() = default;

  operator T() const { return std::bit_cast<T>(bytes_); }

  void operator=(const T& value) & { bytes_ = std::bit_cast<decltype(bytes_)>(value); }
  void operator=(const Element& other) & { bytes_ = other.bytes_; }
  void operator=(const T& value) && { detail::write_element(*view_, at_, &value, sizeof(T)); }
  void operator=(const Element& other) && { std::move(*this) = static_cast<T>(other); }

 private:
  const detail::View* view_;
  std::int64_t at_;
  std::array<std::byte, sizeof(T)> bytes_{};
};
// NOLINTEND(*-assign-operator, bugprone-macro-parentheses, cert-oop54-cpp, *-self-assignment)

/// Writes what the element's value would. Without these, an integer's could also be taken for a Shape.
template <class Char, class Traits, class T>
requires RealNumber<T> || detail::ComplexType<T> ||
    (!Recordable<T> && detail::Streamable<T, std::basic_ostream<Char, Traits>>)std::basic_ostream<Char, Traits>&
    operator<<(std::basic_ostream<Char, Traits>& stream, const Element<T>& element) {
  const T value = element;
  stream << value;
  return stream;
}

template <Number T>
[[nodiscard]] std::string to_string(const Element<T>& element) {
  return std::to_string(host_value(element));
}

inline namespace take_as_auto {
template <class S>
Value(const S&) -> Value<Plain<S>>;
template <class S>
Var(const S&) -> Var<Plain<S>>;
}  // namespace take_as_auto

namespace detail {

template <std::size_t Count>
constexpr bool are_parts_of(const Layout& whole, const std::array<const Layout*, Count>& parts) {
  for (std::size_t k = 0; k < Count && k < whole.count; ++k) {
    const Layout* wanted = whole.name == nullptr ? whole.item : whole.members[k].layout;
    if ((wanted->count != 0 || parts[k]->count != 0) && wanted != parts[k]) return false;
  }
  return true;
}

/// A Result made of cells.
template <class R>
R from_cells(const Cell* cells) {
  if constexpr (Wrapped<R>) {
    return FromCells{cells};
  } else {
    return host_value(Element<R>(FromCells{cells}));
  }
}

}  // namespace detail

/// Exchanges two elements, or members of them: `swap(a[i], a[j])`, without `std::`.
template <Wrapped A, Wrapped B>
requires std::same_as<Plain<A>, Plain<B>> &&
    (!std::is_lvalue_reference_v<A> || !std::is_lvalue_reference_v<B>)void swap(A&& a, B&& b) {
  const Value<Plain<A>> first = a;
  std::forward<A>(a) = b;
  std::forward<B>(b) = first;
}

/// Exchanges two locals. It outranks std::swap where both are found.
template <template <class> class W, class T>
requires Wrapped<W<T>>
void swap(W<T>& a, W<T>& b) { std::swap<W<T>>(a, b); }

/// A host value that is written into the kernel's text, exactly, for the compiler to fold. Each new value compiles
/// another kernel, whereas a plain host value is an argument.
template <Recordable T>
[[nodiscard]] Value<detail::Normal<T>> constant(const T& value) {
  auto cells = detail::cells_of(value);
  for (detail::Cell& cell : cells) cell.constant = true;
  return detail::FromCells{cells.data()};
}

/// A struct from its members, or a fixed array from its items, in order. From plain values it gives a plain T.
template <Recordable T, class... Parts>
requires(!detail::ScalarType<T>) [[nodiscard]] Result<detail::Normal<T>, Parts...> make(const Parts&... parts) {
  static_assert(sizeof...(Parts) == detail::layout_of<T>.count, "make<T> takes one value for each member of T");
  static_assert(detail::are_parts_of(detail::layout_of<T>, std::array{&detail::layout_of<Plain<Parts>>...}),
                "a value given to make<T> does not convert to its member");
  detail::Cells<T> cells;
  std::size_t next = 0;
  const auto append = [&](const auto& some) {
    for (const detail::Cell& cell : some) cells[next++] = cell;
  };
  (append(detail::cells_of(parts)), ...);
  return detail::from_cells<Result<detail::Normal<T>, Parts...>>(cells.data());
}

}  // namespace gridloom
