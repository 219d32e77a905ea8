#include "program/compiler.hpp"

#include <algorithm>

#include <gridloom/cache.hpp>
#include <gridloom/error.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "plan/geometry.hpp"
#include "program/compiler_flags.hpp"
#include "program/disk_cache.hpp"
#include "program/haltable_program.hpp"
#include "program/include_folder.hpp"
#include "program/log.hpp"
#include "program/loop_edits.hpp"
#include "program/parameter_edits.hpp"
#include "program/shipped_cache.hpp"
#include "program/staging.hpp"

namespace gridloom {
namespace detail {
namespace {

std::atomic<std::int64_t> compiled_count;
std::atomic<std::int64_t> cached_count;

/// With more kernels than this, work that the driver repeats for each would dominate a first load.
constexpr std::size_t few_kernels = 4;

/// What gridloom's headers need to know of the device.
std::string prelude(const DeviceState& device, const BuildOptions& options) {
  const Capabilities& has = device.capabilities;
  std::string text;
  const auto define = [&](std::string_view name, bool value) { text += formatted("#define {} {:d}\n", name, value); };
  define("LOOM_CONTIGUOUS", resolve(options.traversal, has) == Traversal::contiguous);
  define("LOOM_FAST_MATH", wants_fast_math(options));
  define("LOOM_FP64", has.fp64);
  define("LOOM_ATOMICS64", has.atomics64);
  define("LOOM_SUB_GROUPS", has.sub_groups);
  define("LOOM_SHUFFLES", device.has_shuffles());
  define("LOOM_FLOAT_ATOMICS", device.lists_float_atomics);
  define("LOOM_CHECKS_RACES", device.quirks.checks_bounds);
  define("LOOM_AMDGCN", device.quirks.amdgcn);
  define("LOOM_MESA", device.quirks.mesa_compiler);
  define("LOOM_EMULATES_BARRIERS", device.quirks.emulates_barriers);
  define("LOOM_EMULATES_FMA", device.quirks.emulates_fma);
  define("LOOM_MISROUNDS_CONSTANTS", device.quirks.misrounds_constants);
  text += formatted("#define LOOM_PTX {}\n", device.quirks.ptx);
  if (const std::string size = environment("GRIDLOOM_SUB_GROUP_SIZE"); !size.empty())
    text += formatted("#define LOOM_SUB_GROUP_SIZE {}\n", std::strtol(size.c_str(), nullptr, 10));
  if (has.fp64) text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  return text;
}

Texts for_this_driver(const Quirks& quirks, bool prefetch, Texts texts) {
  prefetch = prefetch && quirks.ptx != 0 && mention(texts, "LOOM_GRID_CL");
  for (std::string& text : texts) {
    if (quirks.needs_a_parameter) text = add_placeholders(text);
    if (prefetch) text = add_prefetches(text);
  }
  return texts;
}

std::string cache_key(const DeviceState& device, Author author, const std::string& flags, const Texts& texts) {
  std::string all = formatted("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n", cache_format_version, device.platform_name,
                              device.platform_version, device.name, device.driver_version, device.opencl_version,
                              device.extensions, device.quirks.compiler_environment, author == Author::user, flags);
  for (const std::string& text : texts) all.append(std::to_string(text.size())).append("\n").append(text);
  return digest(all);
}

/// One program's place in the caches.
class CacheSlot {
 public:
  CacheSlot(const DeviceState& device, Author author, const std::string& flags, const Texts& texts)
      : key_(cache_key(device, author, flags, texts)) {
    const auto find_shipped_key = [&] {
      return shipped_key_ = cache_key(device, author, flags, without_folders(texts));
    };
    shipped_ = load_shipped(find_shipped_key);
  }

  /// If there is no entry, other processes that want it wait until this ends. So of the ranks that start together, one
  /// compiles.
  std::optional<CacheEntry> load_or_lock() {
    if (shipped_ || is_filling_) return std::move(shipped_);
    if (std::optional<CacheEntry> entry = load_cached(key_)) return entry;
    lock_ = lock_cached(key_);
    std::optional<CacheEntry> entry = load_cached(key_);
    if (entry) lock_.reset();
    return entry;
  }

  void store(FunctionRef<CacheEntry()> make) const {
    is_filling_ ? store_shipped(shipped_key_, make()) : store_cached(key_, make);
  }

 private:
  bool is_filling_ = !folder_to_fill().empty();
  std::string key_;
  std::string shipped_key_;
  std::optional<CacheEntry> shipped_;
  std::unique_ptr<FileLock> lock_;
};

struct Attempt {
  cl::Program program;
  cl_int status = CL_SUCCESS;
  std::string log;
};

Attempt build_source(DeviceState& device, std::string_view name, const Texts& texts, const std::string& flags) {
  const IncludeFolder folder(texts, name);
  Attempt attempt;
  attempt.program = cl::Program(device.context(), folder.text(), false, &attempt.status);
  check(attempt.status, "hand source to the compiler");
  cl_device_id id = device.handle();
  attempt.status = clBuildProgram(attempt.program(), 1, &id, flags.c_str(), nullptr, nullptr);
  const cl_int log_status = attempt.program.getBuildInfo(device.handle, CL_PROGRAM_BUILD_LOG, &attempt.log);
  if (attempt.status == CL_SUCCESS) check(log_status, "read the compiler's log");
  attempt.log = translate_log(attempt.log, texts, device.quirks.log_ignores_line_in, folder.path());
  return attempt;
}

/// Null if the driver will not take it.
cl::Program build_binary(DeviceState& device, const std::string& binary, const std::string& flags) {
  cl_device_id id = device.handle();
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl::Program program(clCreateProgramWithBinary(device.context()(), 1, &id, &size, &bytes, nullptr, nullptr));
  if (program() == nullptr || clBuildProgram(program(), 1, &id, flags.c_str(), nullptr, nullptr) != CL_SUCCESS)
    return {};
  return program;
}

std::string fetch_binary(const DeviceState& device, const cl::Program& program) {
  // An adopted context may have other devices, which have no binary.
  std::vector<cl::Device> devices;
  cl::Program::Binaries binaries;
  check(program.getInfo(CL_PROGRAM_DEVICES, &devices), "fetch a binary");
  check(program.getInfo(CL_PROGRAM_BINARIES, &binaries), "fetch a binary");
  for (std::size_t k = 0; k < std::min(devices.size(), binaries.size()); ++k) {
    if (devices[k]() == device.handle() && !binaries[k].empty()) return {binaries[k].begin(), binaries[k].end()};
  }
  throw_status(CL_INVALID_BINARY, "fetch a binary");
}

/// Drivers report a bad flag in many ways, some without naming it. So each is tried on a trivial kernel.
void throw_if_a_flag_is_refused(DeviceState& device, const std::string& name, const BuildOptions& options) {
  const auto try_flags = [&](std::vector<std::string> flags) {
    return build_source(device, name, {"kernel void loom_trial(global int* x) { *x = 0; }\n"},
                        compiler_options(device, {.compiler_flags = std::move(flags)}));
  };
  const auto is_refusal = [](const Attempt& attempt) {
    return attempt.status == CL_BUILD_PROGRAM_FAILURE || attempt.status == CL_INVALID_BUILD_OPTIONS;
  };
  if (options.compiler_flags.empty() || !is_refusal(try_flags(options.compiler_flags)) || is_refusal(try_flags({})))
    return;
  for (const std::string& flag : options.compiler_flags) {
    if (const Attempt alone = try_flags({flag}); is_refusal(alone)) {
      throw BuildError(formatted("{} did not build for {}: {}\n{}", name, device.name,
                                 explain_refused_flag(device, flag), alone.log));
    }
  }
}

[[noreturn]] void throw_failure(DeviceState& device, const std::string& name, const BuildOptions& options,
                                const std::string& flags, const Attempt& attempt) {
  if (means_out_of_memory(attempt.status) || attempt.status == CL_OUT_OF_RESOURCES)
    throw_status(attempt.status, "build " + name);
  throw_if_a_flag_is_refused(device, name, options);
  std::string cause;
  if (attempt.status != CL_BUILD_PROGRAM_FAILURE) {
    cause = formatted(" ({}, with the options {})", status_name(attempt.status), flags);
  } else if (blames_local_memory(attempt.log)) {
    cause = formatted(", which has {} of local memory", byte_count(device.capabilities.local_memory_bytes));
  } else if (contains(flags, "-cl-std=CL1.1") && contains(attempt.log, "gridloom/")) {
    cause = " (gridloom's headers need OpenCL C 1.2; leave out -cl-std=CL1.1)";
  }
  throw BuildError(formatted("{} did not build for {}{}:\n{}", name, device.name, cause, attempt.log));
}

/// `kernels` counts all those in `texts`.
void measure_types(DeviceState& device, const std::string& name, Texts texts, const std::string& flags,
                   std::size_t kernels, std::vector<Signature>& signatures) {
  const std::string probe = type_probe(signatures);
  if (probe.empty()) return;
  texts[0] += probe;
  // Only the probe will run, so many other kernels are not worth optimizing, unless they do not build otherwise.
  const bool quickly = kernels > few_kernels;
  Attempt probing = build_source(device, name, texts, quickly ? flags + " -cl-opt-disable" : flags);
  if (quickly && probing.status == CL_BUILD_PROGRAM_FAILURE) probing = build_source(device, name, texts, flags);
  // This fails for a type with no size, such as a struct that is only declared, and for an adopted program whose
  // options the driver reports in its own words. Those types then go unchecked.
  if (probing.status == CL_BUILD_PROGRAM_FAILURE || probing.status == CL_INVALID_BUILD_OPTIONS) return;
  check(probing.status, "build " + name);
  run_type_probe(device, probing.program, signatures);
}

/// A driver that compiles every kernel for a binary takes many times as long over that as over the build. Without the
/// binary, later loads build from source, which that driver's own cache makes quick.
bool is_worth_a_binary(const DeviceState& device, const BuildOptions& options, std::size_t kernels) {
  return !device.quirks.compiles_for_binary || kernels <= few_kernels || options.store_binary ||
         !folder_to_fill().empty();
}

/// Returns nothing if the build failed but its log added to `answers`, so that the caller should try again.
std::optional<Compiled> try_to_compile(DeviceState& device, const Source& source, const BuildOptions& options,
                                       Author author, Answers& answers) {
  // Some drivers print a count of warnings to standard error, and users can do nothing about those in the library's
  // code.
  const std::string flags = compiler_options(device, options) + (author == Author::library ? " -w" : "");
  Texts plain = write_out(source, answers);
  const bool has_outer_loops = mention(plain, "#define LOOM_OUTER_LOOPS_");
  Texts kept = author == Author::user ? plain : Texts();
  plain[0].insert(0, prelude(device, options) + staging_prelude(Device(device), source.name, plain, options.staging));
  Texts texts =
      source.has_users_code ? for_this_driver(device.quirks, author == Author::user && options.prefetch, plain) : plain;
  CacheSlot slot(device, author, flags, texts);

  std::optional<CacheEntry> entry = slot.load_or_lock();
  if (entry && lacks_image_access(entry->signatures)) entry.reset();
  if (entry && !entry->binary.empty()) {
    if (cl::Program program = build_binary(device, entry->binary, flags); program() != nullptr) {
      ++cached_count;
      return Compiled{std::move(program), std::move(entry->signatures), std::move(entry->log), std::move(kept),
                      has_outer_loops};
    }
    entry.reset();
  } else if (entry && entry->signatures.empty()) {
    if (learn(source, entry->log, answers)) return std::nullopt;
    entry.reset();
  }

  Attempt attempt = build_source(device, source.name, texts, flags);
  if (attempt.status == CL_BUILD_PROGRAM_FAILURE && learn(source, attempt.log, answers)) {
    slot.store([&] { return CacheEntry{"", attempt.log, {}}; });
    return std::nullopt;
  }
  // Retry without the driver-specific edits. They are purely textual, so macros or shadowed names can make them wrong.
  if (attempt.status == CL_BUILD_PROGRAM_FAILURE && texts != plain)
    attempt = build_source(device, source.name, texts = plain, flags);
  if (attempt.status != CL_SUCCESS) throw_failure(device, source.name, options, flags, attempt);
  ++compiled_count;
  const bool stored = entry.has_value();
  if (!stored) {
    entry = CacheEntry{"", attempt.log, query_signatures(attempt.program)};
    if (author == Author::user)
      measure_types(device, source.name, std::move(texts), flags, entry->signatures.size(), entry->signatures);
  }
  const bool with_binary = !source.has_users_code || is_worth_a_binary(device, options, entry->signatures.size());
  if (!entry->signatures.empty() && (with_binary || !stored)) {
    slot.store([&] {
      return CacheEntry{with_binary ? fetch_binary(device, attempt.program) : "", entry->log, entry->signatures};
    });
  }
  return Compiled{attempt.program, std::move(entry->signatures), std::move(entry->log), std::move(kept),
                  has_outer_loops};
}

}  // namespace

Compiled compile(DeviceState& device, const Source& source, const BuildOptions& options, Author author) {
  const DriverCall call(DriverCall::Kind::compiling);
  const TraceScope traced("build", source.name);
  if (author == Author::user) device.warn_of_defects();
  for (Answers answers;;) {
    std::optional<Compiled> compiled = try_to_compile(device, source, options, author, answers);
    if (!compiled) continue;
    compiled->haltable = std::make_shared<HaltableProgram>(
        author == Author::user ? Source{source.name, compiled->texts} : source, options);
    return std::move(*compiled);
  }
}

Compiled describe_adopted(DeviceState& device, const cl::Program& program, std::vector<Signature> signatures) {
  const DriverCall call(DriverCall::Kind::compiling);
  constexpr std::string_view action = "query a program";
  std::string flags;
  std::string log;
  check(program.getBuildInfo(device.handle, CL_PROGRAM_BUILD_OPTIONS, &flags), action);
  check(program.getBuildInfo(device.handle, CL_PROGRAM_BUILD_LOG, &log), action);
  if (const std::string text(trim(info<std::string>(program, CL_PROGRAM_SOURCE, action))); !text.empty()) {
    measure_types(device, std::string(adopted_name), {text + '\n'}, std::string(trim(flags)),
                  info<std::size_t>(program, CL_PROGRAM_NUM_KERNELS, action), signatures);
  }
  return {program, std::move(signatures), translate_log(log, {}, "", "")};
}

}  // namespace detail

BuildCounts build_counts() { return {detail::compiled_count, detail::cached_count}; }

}  // namespace gridloom
