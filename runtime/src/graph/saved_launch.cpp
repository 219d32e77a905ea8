#include "graph/saved_launch.hpp"

#include "base/arithmetic.hpp"
#include "memory/storage.hpp"
#include "program/haltable_program.hpp"
#include "value/parameter.hpp"

namespace gridloom::detail::graph {
namespace {

View as_it_is(const View& view) { return view; }

}  // namespace

SavedLaunch::SavedLaunch(KernelState& kernel, const Grid& grid, std::span<const Argument> arguments,
                         FunctionRef<View(const View&)> keep)
    : kernel_(kernel.shared_from_this()),
      grid_(grid),
      arguments_(arguments.begin(), arguments.end()),
      owned_(arguments.size()) {
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    Argument& argument = arguments_[k];
    Owned& own = owned_[k];
    // launch() knows a space by the address of its type.
    const bool is_space = argument.type == &space_type;
    if (argument.type != nullptr && !is_space) argument.type = &(own.type = *argument.type);
    if (argument.view != nullptr) argument.view = &(own.view = keep(*argument.view));
    if (argument.image != nullptr) argument.image = &own.image.emplace(*argument.image);
    argument.origin = nullptr;
    if (argument.parameter != nullptr) {
      own.parameter = argument.parameter->shared_from_this();
    } else if (argument.kind == Argument::Kind::sampler) {
      argument.value = &(own.sampler = *static_cast<const Sampler*>(argument.value));
    } else if (argument.kind == Argument::Kind::value) {
      own.bytes.assign(static_cast<const char*>(argument.value),
                       is_space ? sizeof(DeviceSpace) : to_size(own.type.size));
      argument.value = own.bytes.data();
    }
  }
}

std::shared_ptr<const SavedLaunch> SavedLaunch::halted_by(const View& halt) const {
  if (!kernel_->haltable || &kernel_->device != &halt.storage->device()) return nullptr;
  const std::shared_ptr<KernelState> twin = kernel_->haltable->twin_of(*kernel_, grid_.local.size());
  if (!twin) return nullptr;
  std::vector<Argument> more = arguments_;
  more.push_back({.kind = Argument::Kind::whole_array, .view = &halt});
  return std::make_shared<SavedLaunch>(*twin, grid_, more, &as_it_is);
}

std::shared_ptr<const SavedLaunch> SavedLaunch::overwriting(FunctionRef<bool(const View&)> is_overwritten) const {
  std::vector<Argument> marked = arguments_;
  for (Argument& argument : marked) argument.overwrites |= argument.view != nullptr && is_overwritten(*argument.view);
  return std::make_shared<SavedLaunch>(*kernel_, grid_, marked, &as_it_is);
}

}  // namespace gridloom::detail::graph
