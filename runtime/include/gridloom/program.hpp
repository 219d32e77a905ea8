#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gridloom/build_options.hpp>
#include <gridloom/device_function.hpp>
#include <gridloom/kernel.hpp>
#include <gridloom/stream.hpp>

namespace gridloom {

/// A shared handle to compiled OpenCL C.
///
/// The source and its includes are read once, and built at once for `device`, from the disk cache where possible. Its
/// kernels run on any device: the program is built for another when first launched there. Failures throw BuildError.
class Program {
 public:
  [[nodiscard]] static Program load(const std::filesystem::path& file, const BuildOptions& options = {},
                                    const Device& device = current_device());

  /// The embedded file called `name`. It may include the other embedded files.
  [[nodiscard]] static Program load(EmbeddedFiles files, std::string_view name, const BuildOptions& options = {},
                                    const Device& device = current_device());

  /// Messages call the text "<source>".
  [[nodiscard]] static Program from_source(std::string_view text, const BuildOptions& options = {},
                                           const Device& device = current_device());

  /// Throws an ArgumentError that lists the kernels if there is none of this name.
  [[nodiscard]] Kernel kernel(std::string_view name) const;

  /// Every kernel, by name.
  [[nodiscard]] std::vector<Kernel> kernels() const;

  /// A function, for lambdas to call: `program.function<float(float, int)>("name")`. Throws ArgumentError if the source
  /// does not have the name.
  template <class Signature>
  requires std::is_function_v<Signature>
  [[nodiscard]] DeviceFunction<Signature> function(std::string_view name) const {
    return DeviceFunction<Signature>(external_function(name));
  }

  /// The compiler's warnings, the same from a warm cache.
  [[nodiscard]] const std::string& log() const;

  explicit Program(std::shared_ptr<detail::ProgramState> state) : state_(std::move(state)) {}
  [[nodiscard]] detail::ProgramState& state() const { return *state_; }

 private:
  [[nodiscard]] std::shared_ptr<const detail::ExternalFunction> external_function(std::string_view name) const;

  std::shared_ptr<detail::ProgramState> state_;
};

}  // namespace gridloom
