#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include <gridloom/array.hpp>
#include <gridloom/detail/argument.hpp>
#include <gridloom/image.hpp>
#include <gridloom/parameter.hpp>
#include <gridloom/partitioned_array.hpp>
#include <gridloom/space.hpp>
#include <gridloom/stream.hpp>

namespace gridloom {

/// The argument for a `local T*` parameter: room for this many elements in each work-group.
template <Storable T>
struct Local {
  template <HostInteger I>
  explicit Local(I elements) : count(detail::to_index(elements)) {}

  std::int64_t count;
};

namespace detail {

class ProgramState;

template <Storable T, int Rank>
Argument to_argument(const Array<T, Rank>& array) {
  return {.kind = Argument::Kind::array,
          .read_only = std::is_const_v<T>,
          .strided = !array.is_dense(),
          .type = &type_of<std::remove_const_t<T>>,
          .view = &array.spanned()};
}

template <Recordable T, int Rank>
Argument to_argument(const PartitionedArray<T, Rank>& array) {
  return {.kind = Argument::Kind::array, .type = &type_of<T>, .partitioned = &array.state()};
}

template <class T>
inline constexpr bool is_partitioned = false;
template <class T, int Rank>
inline constexpr bool is_partitioned<PartitionedArray<T, Rank>> = true;

template <Storable T>
Argument to_argument(const Local<T>& local) {
  return {.kind = Argument::Kind::local, .type = &type_of<T>, .local_count = local.count};
}

template <int Rank>
Argument to_argument(const Image<Rank>& image) {
  return {.kind = Argument::Kind::image, .image = &image.state()};
}

inline Argument to_argument(const Sampler& sampler) { return {.kind = Argument::Kind::sampler, .value = &sampler}; }

inline Argument to_argument(std::nullptr_t) { return {.kind = Argument::Kind::null}; }

template <Storable T>
Argument to_argument(const T& value) {
  return value_argument(value);
}

}  // namespace detail

/// An Array, a PartitionedArray, a Local, an Image, a Sampler, nullptr, a number, an enum, a Parameter, or a struct
/// passed by value.
template <class T>
concept KernelArgument = requires(const T& argument) {
  detail::to_argument(argument);
};

/// A kernel of a Program, which it keeps alive. Several threads may launch one Kernel at once.
///
/// A launch checks its arguments against the signature, throwing ArgumentError, and returns without waiting. It runs
/// on its arrays' device, in current_stream() there, after all work that conflicts with it: a `const` or `constant`
/// pointer reads its array and a `read_only` image is read, and any other may be written.
class Kernel {
 public:
  Kernel(std::shared_ptr<detail::ProgramState> program, std::string name)
      : program_(std::move(program)), name_(std::move(name)) {}

  /// Launches a kernel whose first parameter is a `loom_space`. The arguments are those after it. With a
  /// PartitionedArray among them it runs on each member, in one or more launches over the rows that the member holds.
  template <KernelArgument... Args>
  Event operator()(const Space& space, const Args&... arguments) const {
    const std::array<detail::Argument, sizeof...(Args)> all{detail::to_argument(arguments)...};
    return (detail::is_partitioned<Args> || ...) ? launch_partitioned(space, all) : launch(space, all);
  }

  /// Launches any other kernel.
  template <KernelArgument... Args>
  Event operator()(const Grid& grid, const Args&... arguments) const {
    static_assert(!(detail::is_partitioned<Args> || ...),
                  "a PartitionedArray needs a Space, and a kernel with LOOM_FOR");
    return launch(grid, std::array<detail::Argument, sizeof...(Args)>{detail::to_argument(arguments)...});
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  /// For example "kernel void scale(loom_space space, float a, global float* x)".
  [[nodiscard]] std::string signature() const;

  /// The most work-items in one group of this kernel.
  [[nodiscard]] std::int64_t max_group_size(const Device& device = current_device()) const;

  /// The work-items that a launch over `space` gets, for sizing a Local or an array of results per group.
  [[nodiscard]] Grid grid_for(const Space& space, const Device& device = current_device()) const;

  [[nodiscard]] detail::ProgramState& program_state() const { return *program_; }

 private:
  Event launch(const Space& space, std::span<const detail::Argument> arguments) const;
  Event launch_partitioned(const Space& space, std::span<const detail::Argument> arguments) const;
  Event launch(const Grid& grid, std::span<const detail::Argument> arguments) const;

  std::shared_ptr<detail::ProgramState> program_;
  std::string name_;
};

}  // namespace gridloom
