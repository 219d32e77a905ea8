/// \file
/// What Value, Var and Element share: a tree of leaves in the shape of a C++ type.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <gridloom/detail/leaf.hpp>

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

/// A Value, Var, Element or LoopCounter.
template <class T>
concept Wrapped = detail::role_of<T>
!= detail::Role::plain&& Recordable<Plain<T>>;

/// A number or enum, wrapped or not.
template <class T>
concept Operand = detail::ScalarType<Plain<T>>;

template <class T>
concept IntegerOperand = std::integral<Plain<T>>;

/// S, wrapped or not, converts to T implicitly.
template <class S, class T>
concept ConvertsTo = Recordable<Plain<S>> &&(std::same_as<Plain<S>, detail::Normal<T>> ||
                                             (Operand<S> && detail::ScalarType<T> && std::convertible_to<Plain<S>, T>));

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
  explicit Parts(Blank) { leaf_.cell.scalar = scalar_of<T>(); }

  friend void collect(const Parts& parts, Leaf**& leaves) { *leaves++ = &parts.leaf_; }

 private:
  mutable Leaf leaf_;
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

template <class T, class P>
std::array<Leaf*, layout_of<T>.leaves> leaves_of(const P& parts) {
  std::array<Leaf*, layout_of<T>.leaves> leaves{};
  Leaf** next = leaves.data();
  collect(parts, next);
  return leaves;
}

/// One cell for each leaf of anything Recordable, wrapped or not.
template <class S>
Cells<Plain<S>> cells_of(const S& source) {
  Cells<Plain<S>> cells;
  if constexpr (Wrapped<S>) {
    std::size_t k = 0;
    for (const Leaf* leaf : leaves_of<Plain<S>>(source))
      cells[k++] = role_of<S> == Role::variable ? read_variable(*leaf) : read_value(*leaf);
  } else if constexpr (ScalarType<S>) {
    cells[0] = host_cell(source);
  } else {
    split(layout_of<S>, &source, cells.data());
  }
  return cells;
}

template <Operand S>
Cell cell_of(const S& source) {
  return cells_of(source)[0];
}

/// Whether the host works out an operation on these, if it knows their values. Along a path it does not for a Value,
/// which another path may reach as a device's: the two would then record different operations, and could not merge.
template <class... Operands>
bool host_computes() {
  return !any_is<Role::value, Operands...> || !follows_path();
}

/// As static_cast does.
template <ScalarType T, Operand S>
Cell cell_as(const S& source) {
  if constexpr (!Wrapped<S>) {
    return host_cell(static_cast<T>(source));
  } else if constexpr (scalar_of<T>() == scalar_of<Plain<S>>()) {
    return cell_of(source);
  } else {
    const Cell cell = cell_of(source);
    if (!cell.on_host() || !host_computes<S>()) return record_operation(Op::cast, scalar_of<T>(), cell);
    Cell result = host_cell(static_cast<T>(host_number<Plain<S>>(cell)));
    result.constant = cell.constant;
    return result;
  }
}

template <class T, ConvertsTo<T> S>
Cells<T> cells_as(const S& source) {
  if constexpr (ScalarType<T>) {
    return {cell_as<T>(source)};
  } else {
    return cells_of(source);
  }
}

template <ScalarType T>
Cell constant_cell(T value) {
  Cell cell = host_cell(value);
  cell.constant = true;
  return cell;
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

 public:
  Proxy(Blank blank) : Parts<W, Normal<T>>(blank) {}
  template <class F>
  Proxy(const StartedBy<F>& by) : Proxy(Blank{}) {
    by.start(leaves_of<T>(*this).data());
  }
  Proxy(FromCells from) : Proxy(Blank{}) {
    Cells<T> cells;
    std::size_t k = 0;
    for (const Leaf* leaf : leaves_of<T>(*this)) {
      cells[k] = convert(from.cells[k], leaf->cell.scalar);
      ++k;
    }
    gridloom_start(cells);
  }
  Proxy(FromCell from) : Proxy(Blank{}) { gridloom_start({from.cell}); }

  /// Zero.
  Proxy() : Proxy(Blank{}) {
    Cells<T> zeros;
    std::size_t k = 0;
    for (const Leaf* leaf : leaves_of<T>(*this)) zeros[k++] = {.scalar = leaf->cell.scalar, .constant = true};
    gridloom_start(zeros);
  }
  Proxy(const Proxy& other) : Proxy(Blank{}) { gridloom_start(cells_of(static_cast<const W<T>&>(other))); }
  // An Element or a LoopCounter converts to T. The reverse would make `flag ? x[0] : 1.0f` ambiguous.
  template <ConvertsTo<T> S>
  explicit(role_of<W<T>> < Role::value) Proxy(const S& source) : Proxy(Blank{}) {
    gridloom_start(cells_as<T>(source));
  }
  ~Proxy() = default;

  Proxy& operator=(const Proxy&) & = delete;
  template <ConvertsTo<T> S>
  W<T>& operator=(const S& source) & {
    gridloom_assign<false>(cells_as<T>(source));
    return static_cast<W<T>&>(*this);
  }
  template <ConvertsTo<T> S>
  const W<T>& operator=(const S& source) && {
    gridloom_assign<true>(cells_as<T>(source));
    return static_cast<W<T>&>(*this);
  }
  // For a braced list.
  W<T>& operator=(const Normal<T>& source) & { return this->template operator=<Normal<T>>(source); }
  const W<T>& operator=(const Normal<T>& source) && { return std::move(*this).template operator=<Normal<T>>(source); }

 private:
  // These have names that no member of a user's struct will have.
  void gridloom_start(const Cells<T>& cells) {
    const auto leaves = leaves_of<T>(*this);
    if constexpr (role_of<W<T>> != Role::variable) {
      for (std::size_t k = 0; k < cells.size(); ++k) start_value(*leaves[k], cells[k]);
    } else {
      for (Leaf* leaf : leaves) leaf->live = true;
      if (is_recording()) {
        const Cell address = record_variable(layout_of<T>, cells[0]);
        for (std::size_t k = 0; k < cells.size(); ++k)
          leaves[k]->place = {.address = address, .at = static_cast<std::int64_t>(k)};
        if (ScalarType<T>) return;
      }
      gridloom_assign<false>(cells);
    }
  }

  template <bool IsTemporary>
  void gridloom_assign(const Cells<T>& cells) {
    std::size_t k = 0;
    for (Leaf* leaf : leaves_of<T>(*this)) {
      const Cell cell = cells[k++];
      if constexpr (role_of<W<T>> == Role::variable) {
        assign_variable(*leaf, cell);
      } else if constexpr (IsTemporary) {
        put(leaf->place, cell);
        leaf->cell = follows_path() ? record_assignment(leaf->tracking, leaf->depth, cell) : cell;
      } else {
        assign_value(*leaf, cell);
      }
    }
  }
};
// NOLINTEND(misc-unconventional-assign-operator)

}  // namespace detail
}  // namespace gridloom
