#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include <gridloom/array.hpp>

namespace gridloom {

/// A shared handle to page-locked host memory, which a device copies to and from at the bus's full speed and without
/// blocking the host. Host access waits for those copies by itself. Kernels cannot take it.
template <Storable T>
requires(!std::is_const_v<T>) class PinnedArray {
 public:
  using value_type = T;

  /// `count` zeroed elements, pinned for `device`.
  explicit PinnedArray(const Shape& count) : PinnedArray(current_device(), count) {}
  PinnedArray(const Device& device, const Shape& count)
      : elements_(detail::allocate_pinned(device, detail::checked_bytes(count, 1, sizeof(T))), count) {}
  /// Deleted because `Array<T>{n}` means one element with the value n, so reading it as a count here would mislead.
  PinnedArray(std::initializer_list<T>) = delete;  // For a count, write (count) or {Shape{count}}.

  [[nodiscard]] std::int64_t size() const { return elements_.size(); }
  [[nodiscard]] Device device() const { return elements_.device(); }
  [[nodiscard]] const detail::View& view() const { return elements_.view(); }
  [[nodiscard]] detail::Strided strided() const { return elements_.strided(); }

  /// A view of [begin, end).
  template <HostInteger B, HostInteger E>
  [[nodiscard]] PinnedArray slice(B begin, E end) const {
    return PinnedArray(elements_.slice(begin, end));
  }

  /// The elements, once no copy uses them. A copy started while the span lives blocks.
  [[nodiscard]] HostSpan<T> host() const { return elements_.host(); }
  /// The elements, once no copy writes them.
  [[nodiscard]] HostSpan<const T> host_read() const { return elements_.host_read(); }

 private:
  explicit PinnedArray(Array<T> elements) : elements_(std::move(elements)) {}

  Array<T> elements_;
};

/// Starts an upload to an array of the same size, on the current stream.
template <Storable T, int Rank>
Event copy(const PinnedArray<T>& from, const Array<T, Rank>& to) {
  detail::check_same_size("copy", to.shape(), from.size());
  return detail::write_densely(to, Access::overwrite,
                               [&](const auto& out) { return detail::copy(from.view(), out.view()); });
}

/// Starts a download from an array of the same size, on the current stream.
template <Storable T, int Rank>
Event copy(const Array<T, Rank>& from, const PinnedArray<std::remove_const_t<T>>& to) {
  detail::check_same_size("copy", from.shape(), to.size());
  return detail::copy(detail::dense(from).view(), to.view());
}

}  // namespace gridloom
