#pragma once

#include <cstdint>
#include <utility>

#include <gridloom/detail/type.hpp>
#include <gridloom/detail/view.hpp>

namespace gridloom {

/// What indexing an array on the host gives: the element's value at that moment, convertible to T.
/// Assigning to the temporary, `a[i] = v`, stores. Assigning to a named copy, `auto t = a[i]; t = v`, does not.
template <Storable T>
class Element {
 public:
  Element(const detail::View& view, std::int64_t index) : view_(&view), at_(index * std::int64_t{sizeof(T)}) {
    detail::read_element(view, at_, &value_, sizeof(T));
  }
  Element(const Element& other) : value_(other.value_) {}

  operator T() const { return value_; }
  [[nodiscard]] T get() const { return value_; }

  void operator=(const T& value) & { value_ = value; }
  void operator=(const Element& other) & { value_ = other.value_; }
  void operator=(const T& value) && { detail::write_element(*view_, at_, &value, sizeof(T)); }
  void operator=(const Element& other) && { std::move(*this) = other.value_; }

 private:
  const detail::View* view_ = nullptr;
  std::int64_t at_ = 0;
  T value_;
};

}  // namespace gridloom
