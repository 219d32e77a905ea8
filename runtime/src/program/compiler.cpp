#include "program/compiler.hpp"

#include <algorithm>

#include <gridloom/cache.hpp>
#include <gridloom/error.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "plan/geometry.hpp"
#include "program/disk_cache.hpp"
#include "program/loop_edits.hpp"
#include "program/parameter_edits.hpp"
#include "program/staging.hpp"

namespace gridloom {
namespace detail {
namespace {

std::atomic<std::int64_t> compiled_count;
std::atomic<std::int64_t> cached_count;

/// What gridloom's headers need to know of the device.
std::string prelude(const DeviceState& device, const BuildOptions& options) {
  const Capabilities& has = device.capabilities;
  std::string text;
  const auto define = [&](std::string_view name, bool value) { text += formatted("#define {} {:d}\n", name, value); };
  define("LOOM_CONTIGUOUS", resolve(options.traversal, has) == Traversal::contiguous);
  define("LOOM_FAST_MATH", options.fast_math);
  define("LOOM_FP64", has.fp64);
  define("LOOM_ATOMICS64", has.atomics64);
  define("LOOM_SUB_GROUPS", has.sub_groups);
  define("LOOM_MESA", device.quirks.mesa_compiler);
  text += formatted("#define LOOM_PTX {}\n", device.quirks.ptx);
  if (has.fp64) text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  return text;
}

std::string compiler_options(const DeviceState& device, const BuildOptions& options) {
  std::string text = "-cl-kernel-arg-info";
  if (options.fast_math) {
    text += " -cl-fast-relaxed-math";
  } else if (device.capabilities.exact_division) {
    text += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  for (const std::string& flag : options.compiler_flags) {
    if (!flag.starts_with('-') || flag.starts_with("-I") || flag.starts_with("-D") || flag.starts_with("-include") ||
        std::any_of(flag.begin(), flag.end(), [](char c) { return c <= ' ' || c == '"' || c == '\''; })) {
      throw ArgumentError(
          formatted("The compiler flag \"{}\" is not allowed: give one option in each, and use BuildOptions' defines "
                    "and include_dirs for -D and -I",
                    flag));
    }
    text += ' ' + flag;
  }
  return text;
}

std::string for_this_driver(const Quirks& quirks, const BuildOptions& options, std::string text) {
  if (quirks.needs_a_parameter) text = add_placeholders(text);
  return options.prefetch && quirks.ptx != 0 && contains(text, "LOOM_GRID_CL") ? add_prefetches(text) : text;
}

struct Attempt {
  cl::Program program;
  cl_int status = CL_SUCCESS;
};

Attempt build_source(DeviceState& device, const std::string& text, const std::string& flags) {
  Attempt attempt;
  attempt.program = cl::Program(device.context(), text, false, &attempt.status);
  check(attempt.status, "hand source to the compiler");
  cl_device_id id = device.handle();
  attempt.status = clBuildProgram(attempt.program(), 1, &id, flags.c_str(), nullptr, nullptr);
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

}  // namespace

Compiled compile(DeviceState& device, const Source& source, const BuildOptions& options, Author author) {
  const TraceScope traced("build", source.name);
  if (author == Author::user) device.warn_of_defects();
  // Some drivers count warnings on standard error, and a user can do nothing about the library's.
  const std::string flags = compiler_options(device, options) + (author == Author::library ? " -w" : "");
  const std::string before = prelude(device, options) + staging_prelude(Device(device), source, options.staging);
  std::string text =
      before + (author == Author::user ? for_this_driver(device.quirks, options, source.text) : source.text);
  const auto readable = [&](const std::string& log) {
    return translate_log(source, log, static_cast<int>(std::count(before.begin(), before.end(), '\n')));
  };
  const std::string key =
      digest(formatted("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", cache_format_version, device.platform_name,
                       device.platform_version, device.name, device.driver_version, device.opencl_version,
                       device.extensions, device.quirks.compiler_environment, author == Author::user, flags, text));

  if (std::optional<CacheEntry> entry = load_cached(key)) {
    if (cl::Program program = build_binary(device, entry->binary, flags); program() != nullptr) {
      ++cached_count;
      return {std::move(program), std::move(entry->signatures), readable(entry->log)};
    }
  }

  Attempt attempt = build_source(device, text, flags);
  // The edits go by the text alone, and macros or scopes may give a name another meaning.
  if (attempt.status == CL_BUILD_PROGRAM_FAILURE && text.size() != before.size() + source.text.size())
    attempt = build_source(device, text = before + source.text, flags);
  std::string log;
  const cl_int log_status = attempt.program.getBuildInfo(device.handle, CL_PROGRAM_BUILD_LOG, &log);
  if (attempt.status == CL_SUCCESS) check(log_status, "read the compiler's log");
  if (means_out_of_memory(attempt.status) || attempt.status == CL_OUT_OF_RESOURCES)
    throw_status(attempt.status, "build " + source.name);
  if (attempt.status != CL_SUCCESS) {
    std::string cause;
    if (attempt.status != CL_BUILD_PROGRAM_FAILURE) {
      cause = formatted(" ({}, with the options {})", status_name(attempt.status), flags);
    } else if (blames_local_memory(log)) {
      cause = formatted(", which has {} of local memory", byte_count(device.capabilities.local_memory_bytes));
    }
    throw BuildError(formatted("{} did not build for {}{}:\n{}", source.name, device.name, cause, readable(log)));
  }
  ++compiled_count;
  std::vector<Signature> signatures = query_signatures(attempt.program);
  for (Signature& signature : signatures)
    std::erase_if(signature.parameters, [](const Parameter& each) { return each.name == placeholder_name; });
  if (const std::string probe = author == Author::user ? type_probe(signatures) : ""; !probe.empty()) {
    // This fails for a type with no size, such as a struct that is only declared. Those types then go unchecked.
    const Attempt probing = build_source(device, text + probe, flags);
    if (probing.status != CL_BUILD_PROGRAM_FAILURE) {
      check(probing.status, "build " + source.name);
      run_type_probe(device, probing.program, signatures);
    }
  }
  if (!signatures.empty()) {
    store_cached(key, [&] { return CacheEntry{fetch_binary(device, attempt.program), log, signatures}; });
  }
  return {attempt.program, std::move(signatures), readable(log)};
}

}  // namespace detail

BuildCounts build_counts() { return {detail::compiled_count, detail::cached_count}; }

}  // namespace gridloom
