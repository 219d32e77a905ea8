#pragma once

#include <concepts>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gridloom/detail/type.hpp>
#include <gridloom/space.hpp>
#include <gridloom/staging.hpp>

namespace gridloom {

namespace detail {
/// OpenCL C for a number: of the same type, exact to the bit, and the same in every locale.
std::string literal(Scalar scalar, const void* value);
/// OpenCL C's name for a type.
std::string_view opencl_name(Scalar scalar);
}  // namespace detail

/// A macro for a program's source. The constructors throw ArgumentError unless the name is an identifier, or one
/// with parameters: `Define("SQR(x)", "((x) * (x))")`.
class Define {
 public:
  /// Defined as 1.
  explicit Define(std::string name) : Define(std::move(name), "1") {}

  /// A number, which keeps its type and its exact value: 0.5f is a float, and 7u a uint. A bool is 0 or 1.
  template <Number T>
  Define(std::string name, T value) : Define(std::move(name), detail::literal(detail::scalar_of<T>(), &value)) {}

  /// Source text, such as an expression. It must be one line, with no comment left open.
  Define(std::string name, std::string_view text);

  /// OpenCL C's name for T: `Define::type<std::uint8_t>("PIXEL")` is `uchar`.
  template <Number T>
  [[nodiscard]] static Define type(std::string name) {
    return {std::move(name), detail::opencl_name(detail::scalar_of<T>())};
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

struct BuildOptions {
  std::vector<Define> defines{};

  /// Where includes are looked for, in order: after the including file's folder for "...", and after gridloom's own
  /// headers for <...>.
  std::vector<std::filesystem::path> include_dirs{};

  /// Lets the compiler reorder, contract and approximate floating-point arithmetic, and assume that it is finite.
  bool fast_math = false;

  Traversal traversal = Traversal::automatic;

  /// Further options for the driver's compiler, one each: OpenCL's own, such as "-cl-std=CL3.0" and "-cl-mad-enable",
  /// or a vendor's. -I and -D throw ArgumentError, and one that the driver does not accept is named in a BuildError.
  std::vector<std::string> compiler_flags{};

  /// OpenCL C to put before the source, such as declaration<Body>().
  std::vector<std::string> declarations{};

  /// How kernels that use <gridloom/dma.cl> run.
  Staging staging = Staging::automatic;

  /// On NVIDIA's GPUs, a LOOM_FOR with no branch fetches a later point's elements into the cache. That speeds up a loop
  /// that is bound by memory, and slows down one that is bound by arithmetic.
  bool prefetch = true;

  /// Stores the binary in the disk cache even where getting it takes many times as long as the build, as it does on
  /// PoCL for a file of many kernels. Later loads then do not depend on the driver's own cache, with or without this
  /// option.
  bool store_binary = false;
};

/// A file compiled into the program by CMake's gridloom_embed_kernels().
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};
using EmbeddedFiles = std::span<const EmbeddedFile>;

}  // namespace gridloom
