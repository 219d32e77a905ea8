#include "program/haltable_program.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "program/parameter_edits.hpp"

namespace gridloom::detail {

std::shared_ptr<KernelState> HaltableProgram::twin_of(const KernelState& kernel, std::int64_t group_size) {
  const std::scoped_lock lock(mutex_);
  if (!compiled_) {
    Source edited = source_;
    for (std::string& text : edited.texts) text = add_halt_parameters(text);
    try {
      compiled_ = compile(kernel.device, edited, options_, Author::library);
    } catch (const BuildError&) {
      compiled_.emplace();
    }
  }
  const std::vector<Signature>& signatures = compiled_->signatures;
  const auto signature = std::find_if(signatures.begin(), signatures.end(), [&](const Signature& each) {
    return each.name == kernel.signature.name && each.parameters.size() == kernel.signature.parameters.size() + 1;
  });
  if (signature == signatures.end()) return nullptr;
  std::shared_ptr<KernelState>& twin = twins_[signature->name];
  if (!twin) {
    twin = std::make_shared<KernelState>(kernel.device, *compiled_, *signature, source_.name);
    twin->where = kernel.where;
  }
  return twin->limits.max_size >= group_size ? twin : nullptr;
}

}  // namespace gridloom::detail
