#include "program/program_state.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "program/loop_edits.hpp"
#include "program/parameter_edits.hpp"

namespace gridloom::detail {
namespace {

const Signature& find_signature(const Compiled& compiled, std::string_view name, const Source& source) {
  std::string names;
  for (const Signature& signature : compiled.signatures) {
    if (signature.name == name) return signature;
    names += (names.empty() ? "" : ", ") + signature.name;
  }
  throw ArgumentError(
      formatted("{} has no kernel called {}. It has: {}", source.name, name, names.empty() ? "none" : names));
}

/// Where a slice must start to be passed without an offset.
std::string slice_start(const DeviceState& device) {
  return device.quirks.sub_buffers_race ? "0 on this driver"
                                        : formatted("a multiple of {} bytes", device.base_alignment);
}

}  // namespace

KernelState::KernelState(DeviceState& target, const Compiled& compiled, Signature declared,
                         std::string_view source_name)
    : device(target),
      program(compiled.program),
      signature(std::move(declared)),
      where(formatted("{}: kernel {}", source_name, signature.name)),
      held(signature.parameters.size()) {
  has_outer_loops = compiled.has_outer_loops;
  haltable = compiled.haltable;
  const std::string action = "load " + where;
  handle = create_handle();
  std::size_t most = 0;
  std::array<std::size_t, 3> required{};
  cl_ulong local_bytes = 0;
  check(handle.getWorkGroupInfo(device.handle, CL_KERNEL_WORK_GROUP_SIZE, &most), action);
  check(handle.getWorkGroupInfo(device.handle, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, &required), action);
  check(handle.getWorkGroupInfo(device.handle, CL_KERNEL_LOCAL_MEM_SIZE, &local_bytes), action);
  own_local_bytes = static_cast<std::int64_t>(local_bytes) / (device.quirks.doubles_local_memory ? 2 : 1);
  limits.dependable_size = std::min(static_cast<std::int64_t>(most), device.capabilities.max_group_size);
  limits.max_size =
      device.quirks.understates_kernel_group_size ? device.capabilities.max_group_size : limits.dependable_size;
  if (required[0] != 0) limits.required = {required[0], required[1], required[2]};
  // Give each work-item few points, which leaves most of the driver's iteration limit for loops in the body.
  if (device.quirks.loop_limit != 0)
    limits.points_per_item = std::max<std::int64_t>(1, device.quirks.loop_limit / 4096);
}

cl::Kernel KernelState::create_handle() const {
  const std::string action = "load " + where;
  cl_int status = CL_SUCCESS;
  cl::Kernel kernel(program, signature.name.c_str(), &status);
  check(status, action);
  // This is the parameter that add_placeholders() gave it.
  if (signature.parameters.empty() && info<cl_uint>(kernel, CL_KERNEL_NUM_ARGS, action) == 1)
    check(kernel.setArg(0, cl_int{0}), action);
  return kernel;
}

ProgramState::ProgramState(Source source, BuildOptions options, Author author, DeviceState& home)
    : source_(std::move(source)), options_(std::move(options)), author_(author), home_device_(home) {
  home_ = &build_for(home).compiled;
}

ProgramState::ProgramState(Compiled adopted, DeviceState& home)
    : source_{std::string(adopted_name)}, author_(Author::user), home_device_(home), adopted_(true) {
  home_ = &builds_.emplace(&home, Build{ContextUser(home), std::move(adopted)}).first->second.compiled;
}

ProgramState::Build& ProgramState::build_for(DeviceState& device) {
  const auto found = builds_.find(&device);
  if (found != builds_.end()) return found->second;
  if (adopted_) {
    throw ArgumentError(
        formatted("{}: it was adopted for {}, and cannot be built for {}; adopt a program of that device", source_.name,
                  home_device_.name, device.name));
  }
  return builds_.emplace(&device, Build{ContextUser(device), compile(device, source_, options_, author_)})
      .first->second;
}

const Compiled& ProgramState::compiled_for(DeviceState& device) {
  refuse_after_fork();
  const std::scoped_lock lock(mutex_);
  return build_for(device).compiled;
}

KernelState& ProgramState::kernel(DeviceState& device, std::string_view name) {
  refuse_after_fork();
  const std::scoped_lock lock(mutex_);
  Build& build = build_for(device);
  if (const auto found = build.kernels.find(name); found != build.kernels.end()) return *found->second;
  const Signature& signature = find_signature(build.compiled, name, source_);
  auto made = std::make_shared<KernelState>(device, build.compiled, signature, source_.name);
  KernelState& kernel = *build.kernels.emplace(signature.name, std::move(made)).first->second;
  kernel.adopted = adopted_;
  kernel.traversal = resolve(options_.traversal, device.capabilities);
  for (const std::string& text : build.compiled.texts)
    kernel.loop_ranks |= signature.takes_space() ? loop_ranks(text, name) : 0;
  return kernel;
}

KernelState& ProgramState::with_offsets(KernelState& kernel) {
  if (adopted_) {
    throw ArgumentError(
        formatted("{}: an adopted kernel cannot be built again with offsets, so a slice must start at {}{}. Pass a "
                  "clone(), or the whole array and an offset",
                  kernel.where, slice_start(kernel.device),
                  kernel.device.quirks.shares_buffers ? "" : ", and not share an array with another argument"));
  }
  const std::scoped_lock lock(mutex_);
  if (const auto found = with_offsets_.find(&kernel); found != with_offsets_.end()) return *found->second;
  const Texts& texts = build_for(kernel.device).compiled.texts;
  const Signature& original = kernel.signature;
  const auto keep = [&](const Compiled& compiled, const Signature& signature) -> KernelState& {
    auto made = std::make_shared<KernelState>(kernel.device, compiled, signature, source_.name);
    made->where = kernel.where;
    return *with_offsets_.emplace(&kernel, std::move(made)).first->second;
  };
  const auto try_edit = [&](auto edit, const std::string& name) -> KernelState* {
    Source source{source_.name, texts};
    for (std::string& text : source.texts) text = edit(text, original);
    if (source.texts == texts) return nullptr;
    try {
      const Compiled compiled = compile(kernel.device, source, options_, Author::library);
      for (const Signature& signature : compiled.signatures) {
        if (signature.name == name && signature.parameters.size() > original.parameters.size())
          return &keep(compiled, signature);
      }
    } catch (const BuildError&) {
      // Macros defeated this edit. The caller tries another.
    }
    return nullptr;
  };
  if (KernelState* built = try_edit(add_offsets, offset_name(original))) return *built;
  // Calling a kernel that declares local memory is undefined. Some drivers count a few bytes for every kernel.
  if (kernel.own_local_bytes <= 1 || kernel.device.quirks.ptx != 0) {
    Source source{source_.name, texts};
    source.texts[0] += offset_entry_point(original);
    const Compiled compiled = compile(kernel.device, source, options_, Author::library);
    return keep(compiled, find_signature(compiled, offset_name(original), source));
  }
  if (KernelState* built = try_edit(add_offsets_to_lookalikes, original.name)) return *built;
  throw ArgumentError(
      formatted("{}: a slice must start at {}, because the kernel declares local memory, and macros hide its "
                "definition. Write out its name and parameters, or pass the whole array and an offset",
                kernel.where, slice_start(kernel.device)));
}

}  // namespace gridloom::detail
