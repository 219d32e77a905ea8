/// \file
/// Finding the installed devices, and choosing among them.
#include <algorithm>
#include <tuple>

#include <gridloom/device.hpp>
#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "driver/device_state.hpp"

namespace gridloom {
namespace {

using namespace detail;

constexpr std::string_view cpu_advice = "For the CPU, install PoCL (Debian, Ubuntu: apt install pocl-opencl-icd).";
constexpr std::string_view gpu_advice =
    "For a GPU, install its OpenCL driver (NVIDIA: nvidia-opencl-icd; Intel: intel-opencl-icd; AMD: ROCm or "
    "mesa-opencl-icd), and check that /etc/OpenCL/vendors lists it.";

Platform query_platform(const cl::Platform& handle) {
  Platform platform;
  try {
    platform.name = trim(info<std::string>(handle, CL_PLATFORM_NAME, "query a platform"));
    platform.version = trim(info<std::string>(handle, CL_PLATFORM_VERSION, "query a platform"));
  } catch (const Error& error) {
    platform.problem = error.what();
  }
  std::vector<cl::Device> found;
  const cl_int status = handle.getDevices(CL_DEVICE_TYPE_ALL, &found);
  if (status != CL_SUCCESS && status != CL_DEVICE_NOT_FOUND) platform.problem = status_name(status);
  for (const cl::Device& device : found) {
    try {
      platform.devices.emplace_back(DeviceState::create(query_device(device)));
    } catch (const Error& error) {
      // One broken driver must not hide the others.
      platform.problem = error.what();
    }
  }
  return platform;
}

struct Installed {
  Installed() {
    const DriverCall call;
    for (const cl::Platform& handle : installed_platforms()) {
      Platform& platform = platforms.emplace_back(query_platform(handle));
      // Retry once: the list is built only once, so a transient failure would hide devices for good.
      if (!platform.problem.empty()) platform = query_platform(handle);
      devices.insert(devices.end(), platform.devices.begin(), platform.devices.end());
    }
  }

  std::vector<Platform> platforms;
  std::vector<Device> devices;
};

std::string inventory() {
  std::string text;
  int index = 0;
  for (const Platform& platform : platforms()) {
    for (const Device& device : platform.devices) {
      text += formatted("\n  {}: {} ({}, {})", index++, device.name(), to_string(device.kind()), platform.name);
    }
    if (platform.devices.empty() || !platform.problem.empty()) {
      text += formatted("\n  {}: {}", platform.name, platform.problem.empty() ? "no devices" : platform.problem);
    }
  }
  return text;
}

auto merit(const Device& device) {
  const DeviceState& state = device.state();
  return std::tuple(device.is_gpu(), !device.is_cpu(), state.discrete,
                    state.capabilities.compute_units * state.clock_mhz);
}

Device choose(std::string_view selector, std::string_view origin) {
  const std::vector<Device>& all = devices();
  if (all.empty())
    throw DeviceError(formatted("No OpenCL device found. {}\n{}{}", cpu_advice, gpu_advice, inventory()));

  const std::string wanted = lowercase(trim(selector));
  const auto index = parse_integer(wanted);
  std::vector<Device> matches;
  const auto collect = [&](const auto& predicate) {
    if (matches.empty()) std::copy_if(all.begin(), all.end(), std::back_inserter(matches), predicate);
  };
  if (wanted == "gpu" || wanted == "cpu") {
    collect([&](const Device& device) { return lowercase(to_string(device.kind())) == wanted; });
  } else if (index && *index < 100) {  // A larger number is part of a name, as in "4090".
    collect([&](const Device& device) { return &device - all.data() == *index; });
  } else {
    collect([&](const Device& device) { return contains(lowercase(device.name()), wanted); });
    collect([&](const Device& device) {
      const DeviceState& state = device.state();
      return contains(lowercase(formatted("{}\n{}\n{}", state.vendor, state.platform_name, state.platform_version)),
                      wanted);
    });
  }
  if (matches.empty()) {
    throw DeviceError(formatted(
        "No OpenCL device matches {}\"{}\". Give an index, \"gpu\", \"cpu\" or part of a name from this list:{}\n{}",
        origin, selector, inventory(), wanted == "cpu" ? cpu_advice : gpu_advice));
  }
  return *std::max_element(matches.begin(), matches.end(),
                           [](const Device& a, const Device& b) { return merit(a) < merit(b); });
}

std::atomic<DeviceState*> chosen_default;

}  // namespace

const std::vector<Platform>& platforms() { return immortal<Installed>().platforms; }
const std::vector<Device>& devices() { return immortal<Installed>().devices; }

Device select_device(std::string_view selector) { return choose(selector, ""); }

std::vector<Device> similar_devices(const Device& device) {
  for (const Platform& platform : platforms()) {
    std::vector<Device> found = platform.devices;
    if (std::find(found.begin(), found.end(), device) == found.end()) continue;
    std::erase_if(found, [&](const Device& other) {
      return other.kind() != device.kind() || other.state().discrete != device.state().discrete;
    });
    return found;
  }
  return {device};
}

Device default_device() {
  if (chosen_default == nullptr) {
    DeviceState* none = nullptr;
    chosen_default.compare_exchange_strong(none, &choose(environment("GRIDLOOM_DEVICE"), "GRIDLOOM_DEVICE=").state());
  }
  return Device(*chosen_default);
}

void set_default_device(const Device& device) { chosen_default = &device.state(); }

}  // namespace gridloom
