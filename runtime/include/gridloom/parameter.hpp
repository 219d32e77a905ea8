/// \file
/// Host numbers that a graph reads at each run (docs/graphs.md).
#pragma once

#include <memory>

#include <gridloom/detail/argument.hpp>
#include <gridloom/value.hpp>

namespace gridloom {
namespace detail {

std::shared_ptr<ParameterState> make_parameter(Cell value);
/// Throws ArgumentError inside a lambda or a capture.
void set_parameter(ParameterState& parameter, Cell value);
Leaf* leaf_of(ParameterState& parameter);
const void* value_of(const ParameterState& parameter);

}  // namespace detail

/// A shared handle to a number. A lambda uses it as any other, and a .cl kernel takes it as an argument. A graph that
/// has captured those uses the value that it has when Graph::run() is called.
///
/// On the host it converts to T. Inside capture() that throws ArgumentError, since it would fix today's value in the
/// graph. Do not assign to it while another thread uses it, or runs such a graph.
template <class T>
class Parameter {
  static_assert(detail::ScalarType<T>, "a Parameter holds a number or an enum; use several, or an Array of a struct");

 public:
  using HostType = T;

  explicit Parameter(T value = {}) : state_(detail::make_parameter(detail::host_cell(value))) {}
  /// The copy is the same parameter.
  Parameter(const Parameter&) = default;
  ~Parameter() = default;

  /// This could mean another handle or another value. For the value, write `a = b.value()`.
  Parameter& operator=(const Parameter&) = delete;
  /// Runs that were started before keep the old value. Throws ArgumentError inside a lambda or a capture.
  Parameter& operator=(T value) {
    detail::set_parameter(*state_, detail::host_cell(value));
    return *this;
  }

  [[nodiscard]] T value() const { return host_value(*this); }
  operator T() const requires(!std::same_as<T, bool>) { return value(); }
  explicit(!std::same_as<T, bool>) operator bool() const { return detail::decide(*this); }

  [[nodiscard]] detail::ParameterState& state() const { return *state_; }
  friend detail::Held<T> held_by(const Parameter& parameter) { return {.leaf = detail::leaf_of(*parameter.state_)}; }

 private:
  std::shared_ptr<detail::ParameterState> state_;
};

template <class T>
Parameter(T) -> Parameter<T>;

namespace detail {

template <class T>
Argument to_argument(const Parameter<T>& parameter) {
  return {.type = &type_of<T>, .value = value_of(parameter.state()), .parameter = &parameter.state()};
}

}  // namespace detail
}  // namespace gridloom
