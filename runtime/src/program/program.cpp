#include <gridloom/program.hpp>

#include "program/program_state.hpp"

namespace gridloom {
namespace {

auto build(detail::Source source, const BuildOptions& options, const Device& device) {
  return std::make_shared<detail::ProgramState>(std::move(source), options, detail::Author::user, device.state());
}

}  // namespace

Program Program::load(const std::filesystem::path& file, const BuildOptions& options, const Device& device) {
  return Program(build(detail::source_from_file(file, options), options, device));
}

Program Program::load(EmbeddedFiles files, std::string_view name, const BuildOptions& options, const Device& device) {
  return Program(build(detail::source_from_embedded(files, name, options), options, device));
}

Program Program::from_source(std::string_view text, const BuildOptions& options, const Device& device) {
  return Program(build(detail::source_from_string(text, options), options, device));
}

Kernel Program::kernel(std::string_view name) const {
  return {state_, state_->kernel(state_->home_device(), name).signature.name};
}

std::vector<Kernel> Program::kernels() const {
  std::vector<Kernel> all;
  for (const detail::Signature& signature : state_->home().signatures) all.emplace_back(state_, signature.name);
  return all;
}

const std::string& Program::log() const { return state_->home().log; }

}  // namespace gridloom
