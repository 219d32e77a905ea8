/// \file
/// Host code as a command of a stream.
#pragma once

#include <array>
#include <concepts>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include <gridloom/pinned_array.hpp>

namespace gridloom {

namespace detail {

struct HostArgument {
  const View& view;
  bool writes;
};

/// The function gets each argument's address.
Event call_on_host(const Stream& stream, std::function<void(void* const*)> function,
                   std::initializer_list<HostArgument> arguments);

template <class A>
struct ReadOnly : A {};

template <class A>
struct SpanOf {};
template <class A>
struct SpanOf<ReadOnly<A>> {
  using type = std::span<const typename A::value_type>;
};
template <class T, int Rank>
struct SpanOf<Array<T, Rank>> {
  using type = std::span<T>;
};
template <class T>
struct SpanOf<PinnedArray<T>> {
  using type = std::span<T>;
};

template <class A>
inline constexpr bool is_written = !std::is_const_v<typename SpanOf<A>::type::element_type>;

}  // namespace detail

/// For call(): an Array or PinnedArray that the function only reads.
template <class A>
requires requires { typename detail::SpanOf<A>::type; }
[[nodiscard]] detail::ReadOnly<A> read_only(const A& array) { return {array}; }

/// Puts a host function in a stream, and returns without waiting. It runs on a thread of the stream's own, after the
/// stream's earlier commands and before its later ones.
///
/// It gets a std::span of each Array or PinnedArray, and is ordered against their other uses as a kernel is: an
/// `Array<const T>` or a read_only() one is read, and any other may be written. It must reach no array in another way,
/// and neither launch nor wait; that throws ArgumentError. What it throws is thrown by the next wait for it, and the
/// stream goes on. For a view that is not dense, it gets a copy, which is stored back if it may be written.
template <class Function, class... Arrays>
requires std::invocable<Function&, typename detail::SpanOf<Arrays>::type...> Event call(const Stream& stream,
                                                                                        Function function,
                                                                                        const Arrays&... arrays) {
  const StreamScope on(stream);
  const std::array<detail::Strided, sizeof...(Arrays)> dense{detail::gathered(arrays.strided())...};
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    // std::function needs a callable that can be copied.
    auto untyped = [shared = std::make_shared<Function>(std::move(function)),
                    ... sizes = static_cast<std::size_t>(arrays.size())]([[maybe_unused]] void* const* memory) {
      (*shared)(typename detail::SpanOf<Arrays>::type(
          static_cast<typename detail::SpanOf<Arrays>::type::pointer>(memory[K]), sizes)...);
    };
    Event last = detail::call_on_host(stream, std::move(untyped), {{dense[K].view, detail::is_written<Arrays>}...});
    ((detail::is_written<Arrays> && arrays.strided().strides ? last = detail::copy(dense[K], arrays.strided()) : last),
     ...);
    return last;
  }
  (std::index_sequence_for<Arrays...>());
}

}  // namespace gridloom
