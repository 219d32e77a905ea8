#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <gridloom/array.hpp>

namespace gridloom {

namespace detail {

struct ExternalFunction;

/// A value's cells, or an array.
struct CallArgument {
  const Layout* layout = nullptr;
  const Cell* cells = nullptr;
  std::optional<Indexed> array{};
};

/// `result` is null for void.
void record_call(const std::shared_ptr<const ExternalFunction>& function, std::initializer_list<CallArgument> arguments,
                 const Layout* result, Cell* cells);

template <class T>
class CallParameter {
 public:
  template <ConvertsTo<T> S>
  CallParameter(const S& source) : cells_(cells_of(Value<T>(source))) {}
  [[nodiscard]] CallArgument argument() const { return {.layout = &layout_of<T>, .cells = cells_.data()}; }

 private:
  Cells<T> cells_;
};

template <class T, int Rank>
class CallParameter<Array<T, Rank>> {
 public:
  template <std::convertible_to<Array<T, Rank>> S>
  CallParameter(S array) : array_(std::move(array)) {}
  [[nodiscard]] CallArgument argument() const { return {.array = array_.indexed()}; }

 private:
  Array<T, Rank> array_;
};

}  // namespace detail

template <class Signature>
class DeviceFunction;

/// A function of a .cl file, for lambdas to call. Program::function() gives one.
///
/// Its parameters and result are Recordable, a struct being declared there by declaration(). An `Array<T>` parameter
/// is a `global T*`. A signature that differs from the file's makes the launch throw BuildError.
template <class R, class... Parameters>
requires(std::is_void_v<R> || Recordable<R>) class DeviceFunction<R(Parameters...)> {
 public:
  explicit DeviceFunction(std::shared_ptr<const detail::ExternalFunction> function) : function_(std::move(function)) {}

  /// Gives a Value<R>, or nothing. Throws ArgumentError outside a lambda.
  auto operator()(const detail::CallParameter<Parameters>&... arguments) const {
    if constexpr (std::is_void_v<R>) {
      detail::record_call(function_, {arguments.argument()...}, nullptr, nullptr);
    } else {
      detail::Cells<R> cells;
      detail::record_call(function_, {arguments.argument()...}, &detail::layout_of<R>, cells.data());
      return Value<R>(detail::FromCells{cells.data()});
    }
  }

 private:
  std::shared_ptr<const detail::ExternalFunction> function_;
};

}  // namespace gridloom
