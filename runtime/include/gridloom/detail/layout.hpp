/// \file
/// The structure of the types that lambdas work on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <gridloom/detail/type.hpp>
#include <gridloom/half.hpp>

/// Lets argument-dependent lookup find a GRIDLOOM_STRUCT in the global namespace, whatever the struct's own.
struct GridloomGlobalNamespace {};

namespace gridloom {
namespace detail {

struct Layout;

struct Member {
  const char* name;
  const Layout* layout;
  std::size_t offset;
};

/// A number, a struct of `count` members, or an array of `count` items. Its leaves are the numbers in it, in order.
struct Layout {
  Scalar scalar = Scalar::none;
  std::size_t size = 0;
  std::size_t alignment = 0;
  std::size_t leaves = 1;
  std::size_t count = 0;
  const Layout* item = nullptr;
  const Member* members = nullptr;
  const char* name = nullptr;
  std::uint64_t fingerprint = 0;  ///< A hash of all of the above, and of what that points to.
};

constexpr void mix_into(std::uint64_t& hash, std::uint64_t number) {
  hash = (hash + number + 1) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 32) * 0xd1342543de82ef95;
  hash ^= hash >> 29;
}

constexpr void mix_name_into(std::uint64_t& hash, const char* name) {
  for (; *name != '\0'; ++name) mix_into(hash, static_cast<unsigned char>(*name));
  mix_into(hash, 0);
}

template <std::size_t Count>
struct StructDescription {
  const char* name;
  std::array<Member, Count> members;

  [[nodiscard]] constexpr bool in_order() const {
    for (std::size_t k = 1; k < Count; ++k) {
      if (members[k].offset <= members[k - 1].offset) return false;
    }
    return true;
  }
};

/// For a static_assert that fails once its template is instantiated.
template <class...>
inline constexpr bool never = false;

template <class T>
struct Tag {
  using type = T;
};

template <class T>
concept ScalarType = RealNumber<T> || std::is_enum_v<T>;

template <class T>
concept DeclaredStruct = requires {
  gridloom_describe(Tag<T>{}, GridloomGlobalNamespace{});
};

/// C arrays and std::array are one type to a lambda: `Normal` spells both as std::array.
template <class T>
struct ArrayTraits {
  using Normal = T;
  static constexpr bool recordable = ScalarType<T> || DeclaredStruct<T>;
};
template <class T, std::size_t N>
struct ArrayTraits<std::array<T, N>> {
  using Item = typename ArrayTraits<T>::Normal;
  using Normal = std::array<Item, N>;
  static constexpr std::size_t count = N;
  static constexpr bool recordable = N > 0 && ArrayTraits<T>::recordable;
};
template <class T, std::size_t N>
struct ArrayTraits<T[N]> : ArrayTraits<std::array<T, N>> {};  // NOLINT(modernize-avoid-c-arrays)

template <class T>
using Normal = typename ArrayTraits<std::remove_cv_t<T>>::Normal;

template <class T>
concept FixedArray = requires {
  typename ArrayTraits<T>::Item;
};

}  // namespace detail

/// A type that lambdas can work on: a number, an enum, a std::complex, one of OpenCL's vectors, a struct declared with
/// GRIDLOOM_STRUCT, or a C array or std::array of those.
template <class T>
concept Recordable = detail::ArrayTraits<std::remove_cv_t<T>>::recordable;

namespace detail {

template <class T>
constexpr Layout make_layout();

template <class T>
inline constexpr Layout normal_layout = make_layout<T>();

template <class T>
inline constexpr const Layout& layout_of = normal_layout<Normal<T>>;

template <DeclaredStruct T>
inline constexpr auto description_of = gridloom_describe(Tag<T>{}, GridloomGlobalNamespace{});

template <class T>
constexpr Layout make_layout() {
  static_assert(Recordable<T>,
                "lambdas work on numbers, enums, fixed arrays, and structs declared with GRIDLOOM_STRUCT");
  Layout layout{.scalar = scalar_of<T>(), .size = sizeof(T), .alignment = alignof(T)};
  for (const std::size_t number : {static_cast<std::size_t>(layout.scalar), sizeof(T), alignof(T)})
    mix_into(layout.fingerprint, number);
  if constexpr (FixedArray<T>) {
    layout.item = &layout_of<typename ArrayTraits<T>::Item>;
    layout.count = ArrayTraits<T>::count;
    layout.leaves = layout.count * layout.item->leaves;
    mix_into(layout.fingerprint, layout.item->fingerprint);
  } else if constexpr (DeclaredStruct<T>) {
    layout.name = description_of<T>.name;
    layout.members = description_of<T>.members.data();
    layout.count = description_of<T>.members.size();
    layout.leaves = 0;
    mix_name_into(layout.fingerprint, layout.name);
    for (const Member& member : description_of<T>.members) {
      layout.leaves += member.layout->leaves;
      mix_name_into(layout.fingerprint, member.name);
      mix_into(layout.fingerprint, member.offset);
      mix_into(layout.fingerprint, member.layout->fingerprint);
    }
  }
  return layout;
}

template <template <class> class Wrapper>
struct WrappedIn {};

/// `Fields` is a struct with the same members as a user's, each wrapped in Value, Var or Element. `Pointers` are the
/// pointers to those members.
template <class Fields, auto... Pointers>
struct Mirror {};

}  // namespace detail
}  // namespace gridloom
