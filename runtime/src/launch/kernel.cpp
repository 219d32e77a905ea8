#include <algorithm>
#include <bit>

#include <gridloom/error.hpp>
#include <gridloom/program.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "launch/arguments.hpp"
#include "launch/launch.hpp"
#include "launch/same_bits.hpp"
#include "program/includes.hpp"
#include "program/lexer.hpp"
#include "record/recording.hpp"

namespace gridloom {
namespace {

using detail::KernelState;

/// Runs `plan`, and prefixes any ArgumentError with the kernel's name, which the planner does not know.
template <class F>
auto naming(const KernelState& kernel, const F& plan) {
  try {
    return plan();
  } catch (const ArgumentError& error) {
    throw ArgumentError(formatted("{}: {}", kernel.where, error.what()));
  }
}

detail::LoopPlan plan_for(const KernelState& kernel, const Space& space) {
  if (kernel.adopted) {
    throw ArgumentError(
        formatted("{}: an adopted kernel takes a Grid. To use a Space, build it with Program::load", kernel.where));
  }
  if (kernel.loop_ranks != 0 && (kernel.loop_ranks >> static_cast<unsigned>(space.rank()) & 1U) == 0) {
    throw ArgumentError(formatted("{}: it loops over a space of rank {}, but got one of rank {}", kernel.where,
                                  std::countr_zero(kernel.loop_ranks), space.rank()));
  }
  return naming(kernel, [&] { return plan_launch(kernel, space); });
}

Event run(detail::ProgramState& program, KernelState& kernel, const Grid& grid,
          const detail::CheckedArguments& arguments) {
  if (!kernel.launched && detail::watches_bits()) {
    detail::note_other_bits(
        kernel.where, program.adopted() ? "other code built it, so its arithmetic is unknown"
                                        : source_of_other_bits(*program.source().files, program.options().fast_math));
  }
  return launch(arguments.with_offsets() ? program.with_offsets(kernel) : kernel, grid, arguments.list());
}

}  // namespace

Event Kernel::launch(const Space& space, std::span<const detail::Argument> arguments) const {
  KernelState& kernel = program_->kernel(device_for(arguments, name_), name_);
  const detail::LoopPlan plan = plan_for(kernel, space);
  return run(*program_, kernel, plan.grid, {kernel, &plan.space, arguments});
}

Event Kernel::launch(const Grid& grid, std::span<const detail::Argument> arguments) const {
  KernelState& kernel = program_->kernel(device_for(arguments, name_), name_);
  const detail::CheckedArguments checked(kernel, nullptr, arguments);
  return run(*program_, kernel,
             naming(kernel, [&] { return checked_grid(grid, kernel.device.capabilities, kernel.limits); }), checked);
}

std::shared_ptr<const detail::ExternalFunction> Program::external_function(std::string_view name) const {
  const detail::Source& source = state_->source();
  if (state_->adopted())
    throw ArgumentError(formatted("A lambda cannot call {} of an adopted program; build it with Program::load", name));
  const detail::Texts& texts = state_->home().texts;
  const auto may_define = [&](const std::string& text) { return detail::may_define(text, name); };
  if (!detail::is_identifier(name) || std::none_of(texts.begin(), texts.end(), may_define))
    throw ArgumentError(formatted("{} has no function called {}", source.name, name));
  return std::make_shared<detail::ExternalFunction>(
      detail::ExternalFunction{std::string(name), source.files, detail::fingerprint(*source.files, texts)});
}

std::string Kernel::signature() const { return to_string(program_->kernel(program_->home_device(), name_).signature); }

std::int64_t Kernel::max_group_size(const Device& device) const {
  const detail::GroupLimits& limits = program_->kernel(device.state(), name_).limits;
  return limits.required.rank() != 0 ? limits.required.size() : limits.dependable_size;
}

Grid Kernel::grid_for(const Space& space, const Device& device) const {
  return plan_for(program_->kernel(device.state(), name_), space).grid;
}

}  // namespace gridloom
