/// \file
/// The gridloom command.
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include <gridloom/gridloom.hpp>

#include "commands.hpp"

namespace {

using namespace gridloom;

double mebibytes(std::int64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

void print_device(const Device& device, int index, bool is_default) {
  const Capabilities& has = device.capabilities();
  std::string features;
  const auto feature = [&](bool present, const char* name) {
    if (present) features += fmt::format("{}{}", features.empty() ? "" : ", ", name);
  };
  feature(has.fp64, "double");
  feature(has.atomics64, "64-bit atomics");
  feature(has.denormals, "denormals");
  feature(has.exact_division, "exact division");
  feature(has.sub_groups, "sub-groups");
  feature(has.images, "images");
  feature(has.timers, "timers");
  feature(has.shares_host_memory, "shares host memory");
  fmt::print("  {}: {} ({}){}\n", index, device.name(), to_string(device.kind()), is_default ? " [default]" : "");
  fmt::print("     {}, driver {}\n", device.opencl_version(), device.driver_version());
  fmt::print("     {} compute units, groups of up to {}, {} KiB of local memory\n", has.compute_units,
             has.max_group_size, has.local_memory_bytes / 1024);
  fmt::print("     {:.0f} MiB of memory, {:.0f} MiB in one array\n", mebibytes(has.memory_bytes),
             mebibytes(has.max_allocation_bytes));
  fmt::print("     {}\n", features.empty() ? "no optional features" : features);
}

void list_devices() {
  const Device chosen = default_device();
  int index = 0;
  for (const Platform& platform : platforms()) {
    fmt::print("{} ({})\n", platform.name, platform.version);
    for (const Device& device : platform.devices) print_device(device, index++, device == chosen);
    if (platform.devices.empty()) fmt::print("  no devices\n");
    if (!platform.problem.empty()) fmt::print("  {}\n", platform.problem);
  }
}

Device device_named(const std::string& selector) {
  return selector.empty() ? default_device() : select_device(selector);
}

struct BuildRequest {
  std::string file;
  std::vector<std::string> include_dirs;
  std::vector<std::string> defines;
  std::string device;
  std::vector<std::string> flags;
  bool fast_math = false;
  bool store_binary = false;
};

void build(const BuildRequest& request) {
  BuildOptions options{
      .fast_math = request.fast_math, .compiler_flags = request.flags, .store_binary = request.store_binary};
  options.include_dirs.assign(request.include_dirs.begin(), request.include_dirs.end());
  for (const std::string& define : request.defines) {
    const std::size_t equals = define.find('=');
    options.defines.emplace_back(define.substr(0, equals),
                                 equals == std::string::npos ? "1" : define.substr(equals + 1));
  }
  const Program program = Program::load(request.file, options, device_named(request.device));
  if (!program.log().empty()) fmt::print(stderr, "{}\n", program.log());
  if (program.kernels().empty()) fmt::print("{} has no kernels\n", request.file);
  for (const Kernel& kernel : program.kernels()) fmt::print("{}\n", kernel.signature());
}

void show_cache() {
  const CacheInfo cache = cache_info();
  if (cache.folder.empty())
    return fmt::print("The cache is off: GRIDLOOM_CACHE_MB is 0, or neither GRIDLOOM_CACHE_DIR nor HOME is set.\n");
  fmt::print("folder: {}\nentries: {}\nsize: {:.1f} MiB of {:.0f} MiB\n", cache.folder.string(), cache.entries,
             mebibytes(cache.bytes), mebibytes(cache.limit_bytes));
}

/// Becomes the command, whose programs then go to the folder.
[[noreturn]] void fill_cache(const std::filesystem::path& folder, std::vector<std::string> command) {
  std::filesystem::create_directories(folder);
  std::string setting = "GRIDLOOM_FILL_CACHE=" + std::filesystem::absolute(folder).string();
  putenv(setting.data());  // NOLINT(concurrency-mt-unsafe): there is no other thread yet.
  std::vector<char*> words(command.size() + 1);
  for (std::size_t k = 0; k < command.size(); ++k) words[k] = command[k].data();
  execvp(words[0], words.data());
  throw std::system_error(errno, std::generic_category(), "Could not run " + command[0]);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Lists, checks and tunes OpenCL devices, compiles kernel files, and shows gridloom's kernel cache.",
               "gridloom");
  app.set_version_flag("--version", "gridloom " GRIDLOOM_VERSION);
  app.require_subcommand(0, 1);
  app.add_subcommand("devices", "List the platforms and devices")->callback(list_devices);

  bool sound = true;
  app.add_subcommand("doctor", "Test each device, and explain faults of the set-up")->callback([&] {
    sound = tool::doctor();
  });

  tool::TuneRequest wishes;
  std::string tuned_device;
  CLI::App* tuner = app.add_subcommand("tune", "Measure a device, and store its best values for all programs");
  tuner->add_option("parts", wishes.parts, "What to tune; by default, all")
      ->check(CLI::IsMember({"loop", "reduce", "scan", "sort", "stencil"}));
  tuner->add_option("--device", tuned_device, "An index, gpu, cpu or part of a name");
  tuner->add_option("--elements", wishes.elements, "The size of the arrays to tune for")
      ->check(CLI::Range(std::int64_t{1000}, std::int64_t{1} << 40));
  tuner->add_flag("--reset", wishes.reset, "Remove the stored values");
  tuner->callback([&] { tool::tune(device_named(tuned_device), wishes); });

  BuildRequest request;
  CLI::App* builder =
      app.add_subcommand("build", "Compile a .cl file, and print its kernels' signatures or its errors");
  builder->add_option("file", request.file, "The OpenCL C file")->required();
  builder->add_option("-I", request.include_dirs, "A folder to look for includes in")
      ->type_name("DIR")
      ->allow_extra_args(false);
  builder->add_option("-D", request.defines, "A macro")->type_name("NAME[=VALUE]")->allow_extra_args(false);
  builder->add_option("--device", request.device, "An index, gpu, cpu or part of a name");
  builder->add_flag("--fast-math", request.fast_math, "Allow inexact floating-point arithmetic");
  builder->add_option("--flag", request.flags, "An option for the driver's compiler, as in --flag=-cl-std=CL2.0")
      ->type_name("OPTION")
      ->allow_extra_args(false);
  builder->add_flag("--store-binary", request.store_binary, "Cache the binary even where that takes long");
  builder->callback([&] { build(request); });

  CLI::App* cache =
      app.add_subcommand("cache", "Show or clear the kernel cache, or fill one to ship")->require_subcommand(0, 1);
  cache->add_subcommand("show", "Print its folder and size (the default)");
  const CLI::App* clear = cache->add_subcommand("clear", "Remove its entries");
  std::string shipped;
  std::vector<std::string> command;
  CLI::App* fill =
      cache->add_subcommand("fill", "Run an application, and keep all that it compiles in a folder to ship");
  fill->add_option("folder", shipped, "It is made if needed, and keeps the entries that it has")->required();
  fill->add_option("command", command, "After --, the application and its arguments")->required();
  cache->callback([&] {
    if (fill->parsed()) fill_cache(shipped, command);
    if (clear->parsed()) return fmt::print("removed: {}\n", clear_cache());
    show_cache();
  });

  CLI11_PARSE(app, argc, argv);
  if (app.get_subcommands().empty()) fmt::print("{}", app.help());
  return sound ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
