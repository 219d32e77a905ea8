/// \file
/// What Value, Var and Element share: a tree of leaves in the shape of a C++ type.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include <gridloom/detail/leaf.hpp>
#include <gridloom/detail/library_structs.hpp>

namespace gridloom {

// A compiler that cannot convert one of these to a plain number prints this name, which is the remedy.
inline namespace take_as_auto {
template <class T>
class Value;
template <class T>
class Var;
}  // namespace take_as_auto
template <class T>
class Element;
template <class T>
class LoopCounter;
template <class T>
class Parameter;

namespace detail {

enum class Role { plain, element, counter, value, variable };

template <class T>
struct Unwrap {
  using Plain = Normal<T>;
  static constexpr Role role = Role::plain;
};
template <class T, Role R>
struct Unwrapped {
  using Plain = Normal<T>;
  static constexpr Role role = R;
};
template <class T>
struct Unwrap<Element<T>> : Unwrapped<T, Role::element> {};
template <class T>
struct Unwrap<Parameter<T>> : Unwrapped<T, Role::element> {};
template <class T>
struct Unwrap<LoopCounter<T>> : Unwrapped<T, Role::counter> {};
template <class T>
struct Unwrap<Value<T>> : Unwrapped<T, Role::value> {};
template <class T>
struct Unwrap<Var<T>> : Unwrapped<T, Role::variable> {};

template <class T>
inline constexpr Role role_of = Unwrap<std::remove_cvref_t<T>>::role;

template <Role Least, class... Operands>
inline constexpr bool any_is = ((role_of<Operands> >= Least) || ...);

template <class T, class... Operands>
struct ResultOf {
  using Type =
      std::conditional_t<any_is<Role::value, Operands...>, Value<T>,
                         std::conditional_t<any_is<Role::counter, Operands...>, LoopCounter<T>,
                                            std::conditional_t<any_is<Role::element, Operands...>, Element<T>, T>>>;
};

/// What indexing an array gives.
template <class T, class... Indices>
using Indexing = std::conditional_t<any_is<Role::counter, Indices...>, Value<T>, Element<T>>;

}  // namespace detail

/// The C++ type that T stands for: float for Value<float>, Var<float>, Element<float> and float itself.
template <class T>
using Plain = typename detail::Unwrap<std::remove_cvref_t<T>>::Plain;

/// A Value, Var, Element, LoopCounter or Parameter.
template <class T>
concept Wrapped = detail::role_of<T>
!= detail::Role::plain&& Recordable<Plain<T>>;

/// A number or enum, wrapped or not.
template <class T>
concept Operand = detail::ScalarType<Plain<T>>;

template <class T>
concept IntegerOperand = std::integral<Plain<T>>;

namespace detail {

/// std::complex is assigned a real number, or a complex one of either precision.
template <class From, class T>
concept Converts = std::same_as<From, Normal<T>> ||(ScalarType<From>&& ScalarType<T>&& std::convertible_to<From, T>) ||
                   (ComplexType<T> && (RealNumber<From> || ComplexType<From>));

}  // namespace detail

/// S, wrapped or not, converts to T implicitly.
template <class S, class T>
concept ConvertsTo = Recordable<Plain<S>> && detail::Converts<Plain<S>, T>;

/// The type of an operation whose plain result is T: Value<T> if any operand is a Value or a Var, else LoopCounter<T>
/// if any is a LoopCounter, else Element<T> if any is an Element, else T.
template <class T, class... Operands>
using Result = typename detail::ResultOf<T, Operands...>::Type;

namespace detail {

/// Constructor tag: the proxy's leaves are initialized later.
struct Blank {};

/// Constructor tag: `start` initializes the proxy's leaves.
template <class F>
struct StartedBy {
  F start;
};
template <class F>
StartedBy(F) -> StartedBy<F>;

/// Constructs a proxy from one cell for each leaf.
struct FromCells {
  const Cell* cells;
};

/// Constructs a number's proxy from a cell of its type.
struct FromCell {
  Cell cell;
};

template <class T>
using Cells = std::array<Cell, layout_of<T>.leaves>;

template <template <class> class W, class T>
class Parts {
  static_assert(Recordable<T>,
                "a lambda cannot use this type; declare a struct with GRIDLOOM_STRUCT(Type, members...)");
};

template <template <class> class W, ScalarType T>
class Parts<W, T> {
 public:
  GRIDLOOM_INLINE_ explicit Parts(Held<T> held) : held_(held) {}
  explicit Parts(Blank) {}
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  GRIDLOOM_INLINE_ ~Parts() {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it misses how a struct's members are made.
    if (held_.leaf != nullptr) delete_leaf(held_.leaf);
  }

  GRIDLOOM_INLINE_ friend Held<T>& held_by(const Parts& parts) { return parts.held_; }

  friend void collect(const Parts& parts, Leaf**& leaves) {
    Held<T>& held = parts.held_;
    if (held.leaf == nullptr) held.leaf = new_leaf(host_cell(held.plain), role_of<W<T>> == Role::variable);
    *leaves++ = held.leaf;
  }

 private:
  mutable Held<T> held_;
};

template <class M>
struct Members;

template <class Fields, auto... Pointers>
struct Members<Mirror<Fields, Pointers...>> : Fields {
  explicit Members(Blank blank) : Fields{(static_cast<void>(Pointers), blank)...} {}

  friend void collect(const Members& parts, Leaf**& leaves) { (collect(parts.*Pointers, leaves), ...); }
};

template <template <class> class W, class T>
using MirrorOf = decltype(gridloom_mirror(Tag<T>{}, GridloomGlobalNamespace{}, WrappedIn<W>{}));

// It has no named member of its own, which would hide one of the user's.
template <template <class> class W, DeclaredStruct T>
class Parts<W, T> : public Members<MirrorOf<W, T>> {
 public:
  explicit Parts(Blank blank) : Members<MirrorOf<W, T>>(blank) {}
};

/// Gives a leaf to any number that has none. Those of a struct or a fixed array have one from the start.
template <class T, class P>
std::array<Leaf*, layout_of<T>.leaves> leaves_of(const P& parts) {
  std::array<Leaf*, layout_of<T>.leaves> leaves{};
  Leaf** next = leaves.data();
  collect(parts, next);
  return leaves;
}

template <Operand S>
GRIDLOOM_INLINE_ Held<Plain<S>> held_of(const S& source) {
  if constexpr (Wrapped<S>) {
    return held_by(source);
  } else {
    return {source};
  }
}

template <Operand S>
Cell cell_of(const S& source) {
  return held_of(source).cell();
}

/// One cell for each leaf of anything Recordable, wrapped or not.
template <class S>
Cells<Plain<S>> cells_of(const S& source) {
  Cells<Plain<S>> cells;
  if constexpr (Operand<S>) {
    cells[0] = cell_of(source);
  } else if constexpr (Wrapped<S>) {
    std::size_t k = 0;
    for (Leaf* leaf : leaves_of<Plain<S>>(source)) cells[k++] = read_leaf(*leaf);
  } else {
    split(layout_of<S>, &source, cells.data());
  }
  return cells;
}

template <ScalarType Out, ScalarType In, Operand... Operands>
GRIDLOOM_INLINE_ constexpr Typing typing_of(Op op, Assignee target = Assignee::value) {
  constexpr auto values = [] {
    unsigned bits = 0;
    unsigned place = 0;
    ((bits |= (role_of<Operands> >= Role::value ? 1U : 0U) << place++), ...);
    return static_cast<std::uint8_t>(bits);
  }();
  return {op, scalar_of<Out>(), scalar_of<In>(), {scalar_of<Plain<Operands>>()...}, values, target};
}

/// As static_cast does.
template <ScalarType T, Operand S>
GRIDLOOM_INLINE_ Cell cell_as(const S& source) {
  if constexpr (!Wrapped<S>) {
    return host_cell(static_cast<T>(source));
  } else {
    constexpr Typing typing = typing_of<T, T, S>(Op::cast);
    const Held<Plain<S>> held = held_of(source);
    return are_plain(held) ? host_cell(static_cast<T>(held.plain)) : converted_cell(typing, held.untyped());
  }
}

/// What a new Value or Var of a number holds.
template <ScalarType T, Assignee Target = Assignee::value, Operand S>
GRIDLOOM_INLINE_ Held<T> hold_as(const S& source) {
  constexpr Typing typing = typing_of<T, T, S>(Op::cast, Target);
  const Held<Plain<S>> held = held_of(source);
  return are_plain(held) ? Held<T>{static_cast<T>(held.plain)} : Held<T>::from(hold_converted(typing, held.untyped()));
}

template <ScalarType T>
Cell constant_cell(T value) {
  Cell cell = host_cell(value);
  cell.constant = true;
  return cell;
}

template <class T, ConvertsTo<T> S>
Cells<T> cells_as(const S& source) {
  if constexpr (ScalarType<T>) {
    return {cell_as<T>(source)};
  } else if constexpr (std::same_as<Plain<S>, Normal<T>>) {
    return cells_of(source);
  } else if constexpr (Operand<S>) {
    return {cell_as<typename T::value_type>(source), constant_cell(typename T::value_type{})};
  } else {
    return {cell_as<typename T::value_type>(source.real()), cell_as<typename T::value_type>(source.imag())};
  }
}

template <template <class> class W, FixedArray T>
class Parts<W, T> {
  using Item = typename ArrayTraits<T>::Item;
  static constexpr std::size_t count = ArrayTraits<T>::count;
  static constexpr bool is_variable = role_of<W<T>> == Role::variable;

 public:
  explicit Parts(Blank blank) : Parts(blank, std::make_index_sequence<count>()) {}

  [[nodiscard]] static constexpr std::size_t size() { return count; }

  // A host index is checked, and gives the item itself.
  template <std::integral I>
  W<Item>& operator[](I index) & {
    return items_[checked(index)];
  }
  template <std::integral I>
  const W<Item>& operator[](I index) const& {
    return items_[checked(index)];
  }
  template <std::integral I>
  W<Item>&& operator[](I index) && {
    return std::move(items_[checked(index)]);
  }

  // A device index gives the item's value, as indexing an Array does. A named Value can only be read this way.
  // NOLINTBEGIN(readability-const-return-type)
  template <IntegerOperand I>
  requires Wrapped<I>
  auto operator[](
      const I& index) & -> std::conditional_t<is_variable, Result<Item, W<T>, I>, const Result<Item, W<T>, I>> {
    return item(index, is_variable);
  }
  template <IntegerOperand I>
  requires Wrapped<I>
  const Result<Item, W<T>, I> operator[](const I& index) const& { return item(index, is_variable); }
  template <IntegerOperand I>
  requires Wrapped<I> Result<Item, W<T>, I>
  operator[](const I& index) && { return item(index, true); }
  template <IntegerOperand I>
  requires Wrapped<I>
  const Result<Item, W<T>, I> operator[](const I& index) const&& { return item(index, true); }
  // NOLINTEND(readability-const-return-type)

  friend void collect(const Parts& parts, Leaf**& leaves) {
    for (const W<Item>& item : parts.items_) collect(item, leaves);
  }

 private:
  template <std::size_t... K>
  Parts(Blank blank, std::index_sequence<K...>) : items_{{(static_cast<void>(K), blank)...}} {}

  template <std::integral I>
  static std::size_t checked(I index) {
    return static_cast<std::size_t>(checked_index(index, count));
  }

  template <class I>
  Result<Item, W<T>, I> item(const I& index, bool in_place) const {
    return StartedBy{[&](Leaf* const* leaves) {
      start_item(layout_of<T>, leaves_of<T>(*this).data(), cell_of(index), in_place, leaves);
    }};
  }

  std::array<W<Item>, count> items_;
};

// NOLINTBEGIN(misc-unconventional-assign-operator)
template <template <class> class W, class T>
class Proxy : public Parts<W, Normal<T>> {
  static_assert(layout_of<T>.leaves <= 4096, "a value in a lambda holds at most 4096 numbers; use an Array");

  // These have names that no member of a user's struct will have.
  using GridloomBase = Parts<W, Normal<T>>;
  static constexpr bool gridloom_is_variable = role_of<W<T>> == Role::variable;

 public:
  Proxy(Blank blank) : GridloomBase(blank) {}
  template <class F>
  Proxy(const StartedBy<F>& by) : GridloomBase(Blank{}) {
    by.start(leaves_of<T>(*this).data());
  }
  Proxy(FromCells from) requires(!ScalarType<T>) : GridloomBase(Blank{}) {
    start_leaves(layout_of<T>, from.cells, leaves_of<T>(*this).data(), gridloom_is_variable);
  }
  Proxy(FromCells from) requires ScalarType<T> : Proxy(FromCell{convert(*from.cells, scalar_of<T>())}) {}
  GRIDLOOM_INLINE_ Proxy(FromCell from) : GridloomBase(hold<Normal<T>>(from.cell, gridloom_is_variable)) {}
  template <std::same_as<Normal<T>> U>
  GRIDLOOM_INLINE_ Proxy(Held<U> held) : GridloomBase(held) {}

  /// Zero.
  GRIDLOOM_INLINE_ Proxy() : Proxy(gridloom_zero()) {}
  GRIDLOOM_INLINE_ Proxy(const Proxy& other) : Proxy(gridloom_copy(static_cast<const W<T>&>(other))) {}
  // An Element or a LoopCounter converts to T. The reverse would make `flag ? x[0] : 1.0f` ambiguous.
  template <ConvertsTo<T> S>
  GRIDLOOM_INLINE_ explicit(role_of<W<T>> < Role::value) Proxy(const S& source) : Proxy(gridloom_copy(source)) {}
  /// A complex number from its parts. Those that the host knows make a std::complex instead.
  template <Operand Re, Operand Im>
  requires ComplexType<T> && any_is<Role::value, Re, Im> Proxy(const Re& re, const Im& im)
      : Proxy(GridloomCells{{cell_of(re), cell_of(im)}}) {}
  GRIDLOOM_INLINE_ ~Proxy() = default;

  Proxy& operator=(const Proxy&) & = delete;
  template <ConvertsTo<T> S>
  GRIDLOOM_INLINE_ W<T>& operator=(const S& source) & {
    gridloom_assign<gridloom_is_variable ? Assignee::variable : Assignee::value>(source);
    return static_cast<W<T>&>(*this);
  }
  template <ConvertsTo<T> S>
  GRIDLOOM_INLINE_ const W<T>& operator=(const S& source) && {
    gridloom_assign<gridloom_is_variable ? Assignee::variable : Assignee::temporary>(source);
    return static_cast<W<T>&>(*this);
  }
  template <ConvertsTo<T> S>
  void operator=(const S&) const&& = delete;  // Read-only. To store at a device's index in a local, use Var<T[N]>.
  // For a braced list.
  GRIDLOOM_INLINE_ W<T>& operator=(const Normal<T>& source) & { return this->template operator=<Normal<T>>(source); }
  const W<T>& operator=(const Normal<T>& source) && { return std::move(*this).template operator=<Normal<T>>(source); }
  // For `= {}`, which would fit the two above and a copy equally well.
  W<T>& operator=(std::initializer_list<Blank> /*nothing*/) & requires(!ScalarType<T>) { return *this = Normal<T>{}; }
  const W<T>& operator=(std::initializer_list<Blank> /*nothing*/) && requires(!ScalarType<T>) {
    return std::move(*this) = Normal<T>{};
  }

 private:
  struct GridloomCells {
    Cells<T> cells;
  };
  explicit Proxy(const GridloomCells& from) : Proxy(FromCells{from.cells.data()}) {}

  GRIDLOOM_INLINE_ static auto gridloom_zero() {
    if constexpr (ScalarType<T>) {
      return are_plain() ? Held<Normal<T>>{} : hold<Normal<T>>(constant_cell(Normal<T>{}), gridloom_is_variable);
    } else {
      return GridloomCells{};
    }
  }

  template <class S>
  GRIDLOOM_INLINE_ static auto gridloom_copy(const S& source) {
    if constexpr (ScalarType<T>) {
      return hold_as < Normal<T>, gridloom_is_variable ? Assignee::variable : Assignee::value > (source);
    } else {
      return GridloomCells{cells_as<T>(source)};
    }
  }

  template <Assignee Target, class S>
  GRIDLOOM_INLINE_ void gridloom_assign(const S& source) {
    if constexpr (ScalarType<T>) {
      Held<Normal<T>>& target = held_by(*this);
      const Held<Plain<S>> held = held_of(source);
      if (Target != Assignee::temporary && are_plain(target, held)) {
        target.plain = static_cast<Normal<T>>(held.plain);
      } else {
        constexpr Typing typing = typing_of<Normal<T>, Normal<T>, S>(Op::cast, Target);
        target = Held<Normal<T>>::from(assign_converted(typing, held.untyped(), target.leaf));
      }
    } else {
      const Cells<T> cells = cells_as<T>(source);
      std::size_t k = 0;
      for (Leaf* leaf : leaves_of<T>(*this)) assign_leaf(leaf, cells[k++], Target);
    }
  }
};
// NOLINTEND(misc-unconventional-assign-operator)

}  // namespace detail
}  // namespace gridloom
