#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include <gridloom/detail/type.hpp>

namespace gridloom {

/// An array's elements as plain host memory, in row-major order. It keeps the array alive.
///
/// Let it end before the device uses those elements again. Work launched on them while it lives is still right, but
/// the launch blocks, and on a GPU moves the elements there and back.
///
/// For a view that is not dense, it is a copy of that moment, which work launched meanwhile neither sees nor changes.
/// The elements that the host has changed are stored to the view when the span ends.
template <Storable T>
class HostSpan {
 public:
  using value_type = std::remove_const_t<T>;

  HostSpan(std::shared_ptr<void> memory, std::int64_t size) : memory_(std::move(memory)), size_(size) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size_; }

  /// Not checked, as for std::span.
  template <std::integral I>
  T& operator[](I index) const {
    return data()[index];
  }

 private:
  std::shared_ptr<void> memory_;
  std::int64_t size_;
};

/// Contiguous host memory that holds elements of type T: a vector, std::array, span, HostSpan or C array.
template <class R, class T>
concept HostRangeOf = std::constructible_from < std::span<const T>,
const R& > ;

/// The same, where the elements can be written.
template <class R, class T>
concept WritableHostRangeOf = std::constructible_from<std::span<T>, R&>;

}  // namespace gridloom
