/// \file
/// Why a driver that is installed may show no device. All but the platforms' own reports is Linux's.
#include <fmt/core.h>

#ifdef __linux__
#include <dlfcn.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>

#include "commands.hpp"

namespace tool {
namespace {

namespace fs = std::filesystem;
using Faults = std::vector<std::string>;

bool has_platform(std::string_view part) {
  return std::any_of(gridloom::platforms().begin(), gridloom::platforms().end(),
                     [&](const auto& platform) { return platform.name.find(part) != std::string::npos; });
}

#ifdef __linux__

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Empty if it loads.
std::string load_error(const std::string& library) {
  return dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr ? "" : dlerror();
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code unreadable;
  return {fs::directory_iterator(folder, unreadable), fs::directory_iterator()};
}

/// Gives the libraries that the ICD files name.
std::string check_icd_files(const fs::path& place, Faults& faults) {
  std::string named = variable("OCL_ICD_FILENAMES");
  for (const fs::path& file : place.extension() == ".icd" ? std::vector{place} : entries_of(place)) {
    std::string library;
    if (file.extension() != ".icd" || !std::getline(std::ifstream(file), library)) continue;
    named += ' ' + library;
    if (const std::string error = load_error(library); !error.empty())
      faults.push_back(
          fmt::format("{} names a library that does not load: {}. Install that driver again, or remove the file.",
                      file.string(), error));
  }
  return named;
}

void check_loader(Faults& faults) {
  const std::string chosen = variable("OCL_ICD_VENDORS");
  const fs::path place = chosen.empty() ? "/etc/OpenCL/vendors" : chosen;
  const std::string named = check_icd_files(place, faults);
  if (!chosen.empty() && named.empty())
    faults.push_back(fmt::format("OCL_ICD_VENDORS is {}, where there is no ICD file. Unset it.", chosen));
  struct Vendor {
    std::string file, library, platform;
  };
  for (const Vendor& vendor : {Vendor{"nvidia", "libnvidia-opencl.so.1", "NVIDIA"},
                               {"amd", "libamdocl64.so", "AMD"},
                               {"intel", "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so", "Intel"},
                               {"mali", "libmali.so", "ARM"},
                               {"pocl", "libpocl.so.2", "Portable"}}) {
    const bool listed = named.find(fs::path(vendor.library).filename()) != std::string::npos;
    if (listed || has_platform(vendor.platform) || !load_error(vendor.library).empty()) continue;
    const fs::path folder = place.extension() == ".icd" ? place.parent_path() : place;
    faults.push_back(
        fmt::format("{0} is installed, but no ICD file names it, so the loader does not see it. Run:\n"
                    "  mkdir -p '{1}' && echo {0} >'{1}/{2}.icd'",
                    vendor.library, folder.string(), vendor.file));
  }
}

void check_system(Faults& faults) {
  std::vector<fs::path> nodes = entries_of("/dev/dri");
  std::erase_if(nodes, [](const fs::path& node) { return !node.filename().string().starts_with("render"); });
  nodes.insert(nodes.end(), {"/dev/kfd", "/dev/nvidiactl"});
  for (const fs::path& node : nodes) {
    if (access(node.c_str(), F_OK) == 0 && access(node.c_str(), R_OK | W_OK) != 0)
      faults.push_back(fmt::format(
          "This user cannot open {}, which a GPU needs. Join its group, usually render or video.", node.string()));
  }
  bool has_linker = false;
  std::istringstream path(variable("PATH"));
  for (std::string folder; std::getline(path, folder, ':');) has_linker |= access((folder + "/ld").c_str(), X_OK) == 0;
  if (has_platform("Portable") && !has_linker)
    faults.emplace_back("PoCL needs ld to run a kernel, and there is none on the PATH. Install binutils.");
}

#endif

}  // namespace

std::vector<std::string> setup_faults() {
  Faults faults;
  const bool has_gpu =
      std::any_of(gridloom::devices().begin(), gridloom::devices().end(), std::mem_fn(&gridloom::Device::is_gpu));
  for (const gridloom::Platform& platform : gridloom::platforms()) {
    if (!platform.problem.empty()) faults.push_back(fmt::format("{}: {}", platform.name, platform.problem));
    if (platform.name == "rusticl" && platform.devices.empty() && !has_gpu)
      faults.emplace_back(
          "rusticl shows no device. For a GPU, set RUSTICL_ENABLE to its driver, such as radeonsi or iris.");
  }
#ifdef __linux__
  check_loader(faults);
  check_system(faults);
#endif
  return faults;
}

}  // namespace tool
