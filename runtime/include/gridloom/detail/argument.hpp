#pragma once

#include <cstdint>

#include <gridloom/detail/type.hpp>
#include <gridloom/detail/view.hpp>

namespace gridloom::detail {

struct ImageState;
struct ParameterState;

/// One argument of a launch. It refers to the caller's values, and lives no longer than the call.
struct Argument {
  enum class Kind : std::uint8_t {
    value,
    array,
    /// An array for the library's own kernels, which take it as two parameters: the start of its allocation, and its
    /// offset in bytes as a long.
    array_and_offset,
    whole_array,  ///< The start of the array's allocation alone.
    local,
    null,     ///< A null pointer.
    image,    ///< In `image`.
    sampler,  ///< `value` points to a Sampler.
  };

  Kind kind = Kind::value;
  bool read_only = false;
  bool overwrites = false;  ///< The kernel writes all of the array, and reads none of it.
  bool strided = false;     ///< The array is not dense, and `view` is all that it spans.
  const Type* type = nullptr;
  const void* value = nullptr;
  const View* view = nullptr;
  std::int64_t local_count = 0;
  const Partitioned* partitioned = nullptr;  ///< Set instead of `view`, until the launch is split by member.
  /// For a part of such an array: the offset in its allocation at which element 0 would lie.
  const std::int64_t* origin = nullptr;
  const ImageState* image = nullptr;
  ParameterState* parameter = nullptr;  ///< If the value is a Parameter's.
};

template <Storable T>
Argument value_argument(const T& value) {
  return {.type = &type_of<T>, .value = &value};
}

}  // namespace gridloom::detail
