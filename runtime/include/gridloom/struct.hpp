/// \file
/// Users' structs on a device.
#pragma once

#include <cstddef>
#include <string>

#include <gridloom/detail/layout.hpp>

namespace gridloom {

namespace detail {
std::string declare_with_typedefs(const Layout& layout);
}

/// OpenCL C that declares a struct, and those inside it, under their C++ names without namespaces. It fails to build
/// where a device's layout would differ from the host's. Give it to a program as BuildOptions::declarations.
///
/// A bool is a uchar there, and an enum its underlying type. A name that OpenCL C reserves gets a final underscore.
template <detail::DeclaredStruct T>
[[nodiscard]] std::string declaration() {
  return detail::declare_with_typedefs(detail::layout_of<T>);
}

}  // namespace gridloom

/// Makes a struct Recordable. List all its members, in order; each must be Recordable itself. Write it after the
/// struct and before its first use in an Array, in the struct's namespace or the global one.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_STRUCT(Type, ...)                                                                           \
  template <template <class> class GridloomWrapper>                                                          \
  GRIDLOOM_MIRROR_(Type, __VA_ARGS__)                                                                        \
  GRIDLOOM_DESCRIBE_(Type, __VA_ARGS__) [[maybe_unused]] inline void gridloom_struct_must_list_every_member( \
      const Type& gridloom_object) {                                                                         \
    [[maybe_unused]] const auto& [GRIDLOOM_BINDINGS_(__VA_ARGS__)] = gridloom_object;                        \
  }                                                                                                          \
  static_assert(gridloom_describe(::gridloom::detail::Tag<Type>{}, ::GridloomGlobalNamespace{}).in_order(),  \
                "GRIDLOOM_STRUCT must list the members in the order of their declarations")

// The same for one of the library's own templates, whose parameter is T.
#define GRIDLOOM_STRUCT_TEMPLATE_(Type, ...)                 \
  template <class T, template <class> class GridloomWrapper> \
  GRIDLOOM_MIRROR_(Type, __VA_ARGS__)                        \
  template <class T>                                         \
  GRIDLOOM_DESCRIBE_(Type, __VA_ARGS__)                      \
  static_assert(true)

#define GRIDLOOM_MIRROR_(Type, ...)                                                                     \
  [[maybe_unused]] auto gridloom_mirror(::gridloom::detail::Tag<Type>, ::GridloomGlobalNamespace,       \
                                        ::gridloom::detail::WrappedIn<GridloomWrapper>) {               \
    using GridloomType = Type;                                                                          \
    struct GridloomFields {                                                                             \
      GRIDLOOM_EACH_(GRIDLOOM_FIELD_, __VA_ARGS__)                                                      \
    };                                                                                                  \
    return ::gridloom::detail::Mirror<GridloomFields GRIDLOOM_EACH_(GRIDLOOM_POINTER_, __VA_ARGS__)>{}; \
  }
#define GRIDLOOM_DESCRIBE_(Type, ...)                                                                           \
  [[maybe_unused]] constexpr auto gridloom_describe(::gridloom::detail::Tag<Type>, ::GridloomGlobalNamespace) { \
    using GridloomType = Type;                                                                                  \
    constexpr std::array gridloom_members{GRIDLOOM_EACH_(GRIDLOOM_MEMBER_, __VA_ARGS__)};                       \
    return ::gridloom::detail::StructDescription<gridloom_members.size()>{#Type, gridloom_members};             \
  }

#define GRIDLOOM_FIELD_(name) GridloomWrapper<::gridloom::detail::Normal<decltype(GridloomType::name)>> name;
#define GRIDLOOM_POINTER_(name) , &GridloomFields::name
#define GRIDLOOM_BINDING_(name) , gridloom_is_##name
#define GRIDLOOM_BINDINGS_(first, ...) gridloom_is_##first GRIDLOOM_EACH_(GRIDLOOM_BINDING_, __VA_ARGS__)
#define GRIDLOOM_MEMBER_(name)                                                                    \
  ::gridloom::detail::Member{#name, &::gridloom::detail::layout_of<decltype(GridloomType::name)>, \
                             offsetof(GridloomType, name)},
// NOLINTEND(bugprone-macro-parentheses)

// Applies a macro to each argument. Each rescan by GRIDLOOM_SCAN_ expands one more, and there are enough for over 80.
#define GRIDLOOM_EACH_(apply, ...) __VA_OPT__(GRIDLOOM_SCAN_(GRIDLOOM_STEP_(apply, __VA_ARGS__)))
#define GRIDLOOM_STEP_(apply, first, ...) \
  apply(first) __VA_OPT__(GRIDLOOM_AGAIN_ GRIDLOOM_PARENTHESES_(apply, __VA_ARGS__))
#define GRIDLOOM_AGAIN_() GRIDLOOM_STEP_
#define GRIDLOOM_PARENTHESES_ ()
#define GRIDLOOM_SCAN_(...) GRIDLOOM_SCAN2_(GRIDLOOM_SCAN2_(GRIDLOOM_SCAN2_(GRIDLOOM_SCAN2_(__VA_ARGS__))))
#define GRIDLOOM_SCAN2_(...) GRIDLOOM_SCAN1_(GRIDLOOM_SCAN1_(GRIDLOOM_SCAN1_(GRIDLOOM_SCAN1_(__VA_ARGS__))))
#define GRIDLOOM_SCAN1_(...) GRIDLOOM_SCAN0_(GRIDLOOM_SCAN0_(GRIDLOOM_SCAN0_(GRIDLOOM_SCAN0_(__VA_ARGS__))))
#define GRIDLOOM_SCAN0_(...) __VA_ARGS__
