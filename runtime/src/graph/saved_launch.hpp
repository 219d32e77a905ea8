#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <gridloom/image.hpp>

#include "launch/launch.hpp"

namespace gridloom::detail::graph {

/// A call of launch() that owns its arguments. A Parameter among them is read at each run.
class SavedLaunch {
 public:
  /// `keep` gives the handle by which an argument's memory is held.
  SavedLaunch(KernelState& kernel, const Grid& grid, std::span<const Argument> arguments,
              FunctionRef<View(const View&)> keep);
  SavedLaunch(const SavedLaunch&) = delete;
  SavedLaunch& operator=(const SavedLaunch&) = delete;

  Event run() const { return launch(*kernel_, grid_, arguments_); }  // NOLINT(modernize-use-nodiscard)

  /// The same launch, but it does nothing unless the long that starts `halt` is 0. Null if the kernel has no such form.
  [[nodiscard]] std::shared_ptr<const SavedLaunch> halted_by(const View& halt) const;
  /// The same launch, which overwrites the arrays for which `is_overwritten` holds.
  [[nodiscard]] std::shared_ptr<const SavedLaunch> overwriting(FunctionRef<bool(const View&)> is_overwritten) const;

 private:
  /// What an argument points to.
  struct Owned {
    Type type;
    std::string bytes;
    View view;
    std::optional<ImageState> image;
    Sampler sampler;
    std::shared_ptr<ParameterState> parameter;
  };

  std::shared_ptr<KernelState> kernel_;
  Grid grid_;
  std::vector<Argument> arguments_;
  std::vector<Owned> owned_;
};

}  // namespace gridloom::detail::graph
