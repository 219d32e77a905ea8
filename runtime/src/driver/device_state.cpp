#include "driver/device_state.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/warning.hpp"

namespace gridloom {
namespace detail {
namespace {

template <class T>
T device_info(const cl::Device& device, cl_device_info name) {
  return info<T>(device, name, "query a device");
}

std::string text_info(const cl::Device& device, cl_device_info name) {
  return std::string(trim(device_info<std::string>(device, name)));
}

template <class T>
std::int64_t limit_info(const cl::Device& device, cl_device_info name) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(device_info<T>(device, name), INT64_MAX));
}

bool lists(const std::string& extensions, std::string_view extension) {
  return contains(extensions, formatted(" {} ", extension));
}

Capabilities query_capabilities(const DeviceFacts& facts) {
  const cl::Device& device = facts.handle;
  Capabilities c;
  const auto type = device_info<cl_device_type>(device, CL_DEVICE_TYPE);
  c.kind = (type & CL_DEVICE_TYPE_GPU) != 0   ? DeviceKind::gpu
           : (type & CL_DEVICE_TYPE_CPU) != 0 ? DeviceKind::cpu
                                              : DeviceKind::accelerator;
  c.compute_units = std::max<std::int64_t>(1, limit_info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
  c.max_group_size = limit_info<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  auto shape = device_info<std::vector<std::size_t>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  shape.resize(3, 1);
  std::copy(shape.begin(), shape.end(), c.max_group_shape.begin());
  c.memory_bytes = limit_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  c.max_allocation_bytes = facts.quirks.understates_max_allocation
                               ? c.memory_bytes
                               : limit_info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  c.local_memory_bytes = limit_info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  c.constant_memory_bytes = limit_info<cl_ulong>(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  c.address_bits = static_cast<int>(device_info<cl_uint>(device, CL_DEVICE_ADDRESS_BITS));
  c.fp64 = lists(facts.extensions, "cl_khr_fp64");
  c.atomics64 = lists(facts.extensions, "cl_khr_int64_base_atomics");
  const auto single = device_info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  c.denormals = (single & CL_FP_DENORM) != 0;
  c.exact_division = (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  c.sub_groups = lists(facts.extensions, "cl_khr_subgroups") || lists(facts.extensions, "cl_intel_subgroups");
  c.shares_host_memory = facts.quirks.in_place_alignment != 0;
  c.timers = !facts.quirks.fakes_times;
  c.max_parameter_bytes = limit_info<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);
  c.images = device_info<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE;
  if (c.images) {
    const auto most = [&](cl_device_info name) { return limit_info<std::size_t>(device, name); };
    c.max_image_shape_2d = {most(CL_DEVICE_IMAGE2D_MAX_WIDTH), most(CL_DEVICE_IMAGE2D_MAX_HEIGHT)};
    c.max_image_shape_3d = {most(CL_DEVICE_IMAGE3D_MAX_WIDTH), most(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
                            most(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
  }
  return c;
}

struct AllDevices {
  std::mutex mutex;
  std::vector<std::unique_ptr<DeviceState>> states;
};

}  // namespace

DeviceFacts query_device(const cl::Device& handle) {
  const DriverCall call;
  DeviceFacts facts;
  facts.handle = handle;
  const cl::Platform platform(device_info<cl_platform_id>(handle, CL_DEVICE_PLATFORM));
  facts.platform_name = trim(info<std::string>(platform, CL_PLATFORM_NAME, "query a platform"));
  facts.platform_version = trim(info<std::string>(platform, CL_PLATFORM_VERSION, "query a platform"));
  facts.name = text_info(handle, CL_DEVICE_NAME);
  facts.vendor = text_info(handle, CL_DEVICE_VENDOR);
  facts.driver_version = text_info(handle, CL_DRIVER_VERSION);
  facts.opencl_version = text_info(handle, CL_DEVICE_VERSION);
  facts.extensions = formatted(" {} ", text_info(handle, CL_DEVICE_EXTENSIONS));
  if (facts.opencl_version.starts_with("OpenCL 1.0") || facts.opencl_version.starts_with("OpenCL 1.1")) {
    throw DeviceError(formatted("{} has {}; gridloom needs OpenCL 1.2", facts.name, facts.opencl_version));
  }
  if (device_info<cl_bool>(handle, CL_DEVICE_AVAILABLE) == CL_FALSE ||
      device_info<cl_bool>(handle, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    throw DeviceError(formatted("{} is unavailable or has no compiler", facts.name));
  }
  if (text_info(handle, CL_DEVICE_PROFILE) != "FULL_PROFILE" && !lists(facts.extensions, "cles_khr_int64"))
    throw DeviceError(formatted("{} has no 64-bit integers, which gridloom needs", facts.name));
  if ((device_info<cl_bool>(handle, CL_DEVICE_ENDIAN_LITTLE) == CL_TRUE) !=
      (std::endian::native == std::endian::little))
    throw DeviceError(formatted("{} has another byte order than the host", facts.name));
  facts.wide_vectors = device_info<cl_uint>(handle, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT) >= 16;
  facts.quirks = quirks_of(handle, facts.platform_name, facts.name);
  facts.capabilities = query_capabilities(facts);
  facts.base_alignment = std::max<std::int64_t>(1, limit_info<cl_uint>(handle, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
  facts.clock_mhz = limit_info<cl_uint>(handle, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  facts.discrete = device_info<cl_bool>(handle, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE;
  const bool shuffles_suit = !facts.quirks.emulates_shuffles || !environment("GRIDLOOM_SUB_GROUP_SIZE").empty();
  facts.lists_shuffles =
      wants_vendor_paths() && shuffles_suit &&
      (lists(facts.extensions, "cl_khr_subgroup_shuffle") || lists(facts.extensions, "cl_intel_subgroups"));
  facts.lists_float_atomics = wants_vendor_paths() && lists(facts.extensions, "cl_ext_float_atomics");
  facts.lacks_local_memory = facts.capabilities.kind != DeviceKind::cpu &&
                             device_info<cl_device_local_mem_type>(handle, CL_DEVICE_LOCAL_MEM_TYPE) != CL_LOCAL;
  return facts;
}

std::int64_t largest_required_group(const DeviceFacts& device) {
  const Capabilities& has = device.capabilities;
  return std::max(std::min(has.max_group_size, has.max_group_shape[0]), device.quirks.requirable_group_size);
}

DeviceState& DeviceState::create(DeviceFacts facts, cl::Context context) {
  auto& all = immortal<AllDevices>();
  const std::scoped_lock lock(all.mutex);
  return *all.states.emplace_back(new DeviceState(std::move(facts), std::move(context)));
}

std::vector<DeviceState*> DeviceState::all() {
  auto& all = immortal<AllDevices>();
  const std::scoped_lock lock(all.mutex);
  std::vector<DeviceState*> states(all.states.size());
  std::transform(all.states.begin(), all.states.end(), states.begin(), [](const auto& state) { return state.get(); });
  return states;
}

const cl::Context& DeviceState::context() {
  refuse_after_fork();
  const std::scoped_lock lock(mutex_);
  if (context_() == nullptr) {
    if (adopted_) throw DeviceError(formatted("shutdown() let go of the context of {}; adopt it again", name));
    cl_int status = CL_SUCCESS;
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM,
        reinterpret_cast<cl_context_properties>(device_info<cl_platform_id>(handle, CL_DEVICE_PLATFORM)), 0};
    context_ = cl::Context(handle, properties.data(), nullptr, nullptr, &status);
    check(status, "open " + name);
  }
  return context_;
}

bool DeviceState::has_context(cl_context wanted) {
  const std::scoped_lock lock(mutex_);
  return context_() == wanted;
}

void DeviceState::release_parts() {
  const auto destroy_all = [&] {
    for (Part& part : parts_) {
      if (part.destroy != nullptr) part.destroy(part.object.exchange(nullptr));
    }
  };
  // Destroy twice. A destroyed part may return memory to the pool, and the pool's let_go() may then recreate the
  // transfer queue to unmap it.
  destroy_all();
  for (const Part& part : parts_) {
    if (part.let_go != nullptr) part.let_go(part.object);
  }
  destroy_all();
}

bool DeviceState::close_if_unused() {
  const std::scoped_lock lock(mutex_);
  if (context_users_ == 0) context_ = cl::Context();
  return context_() == nullptr;
}

void DeviceState::warn_of_defects() {
  if (!quirks.defects.empty() && !warned_.exchange(true)) warn(("warning: " + name).c_str(), quirks.defects.c_str());
}

std::size_t DeviceState::next_slot() {
  static std::atomic<std::size_t> count;
  return count++;
}

}  // namespace detail

std::string_view to_string(DeviceKind kind) {
  return kind == DeviceKind::cpu ? "CPU" : kind == DeviceKind::gpu ? "GPU" : "accelerator";
}

const std::string& Device::name() const { return state_->name; }
const std::string& Device::vendor() const { return state_->vendor; }
const std::string& Device::platform_name() const { return state_->platform_name; }
const std::string& Device::driver_version() const { return state_->driver_version; }
const std::string& Device::opencl_version() const { return state_->opencl_version; }
const std::string& Device::known_defects() const { return state_->quirks.defects; }
const Capabilities& Device::capabilities() const { return state_->capabilities; }
bool Device::has_extension(std::string_view extension) const { return detail::lists(state_->extensions, extension); }

Device emulate(const Device& hardware, const Capabilities& capabilities) {
  const Capabilities& real = hardware.capabilities();
  const auto require = [&](std::string_view field, std::int64_t claimed, std::int64_t least, std::int64_t most) {
    if (claimed < least || claimed > most) {
      throw ArgumentError(
          formatted("emulate: {} is {}; {} allows {} to {}", field, claimed, hardware.name(), least, most));
    }
  };
#define GRIDLOOM_AT_MOST(field, least) \
  require(#field, static_cast<std::int64_t>(capabilities.field), least, static_cast<std::int64_t>(real.field))
  GRIDLOOM_AT_MOST(max_group_size, 1);
  GRIDLOOM_AT_MOST(max_group_shape[0], 1);
  GRIDLOOM_AT_MOST(max_group_shape[1], 1);
  GRIDLOOM_AT_MOST(max_group_shape[2], 1);
  GRIDLOOM_AT_MOST(memory_bytes, 1);
  GRIDLOOM_AT_MOST(max_allocation_bytes, 1);
  GRIDLOOM_AT_MOST(local_memory_bytes, 1024);
  GRIDLOOM_AT_MOST(constant_memory_bytes, 0);
  GRIDLOOM_AT_MOST(address_bits, 32);
  GRIDLOOM_AT_MOST(fp64, 0);
  GRIDLOOM_AT_MOST(atomics64, 0);
  GRIDLOOM_AT_MOST(denormals, 0);
  GRIDLOOM_AT_MOST(exact_division, 0);
  GRIDLOOM_AT_MOST(sub_groups, 0);
  GRIDLOOM_AT_MOST(shares_host_memory, 0);
  GRIDLOOM_AT_MOST(timers, 0);
  GRIDLOOM_AT_MOST(images, 0);
  GRIDLOOM_AT_MOST(max_image_shape_2d[0], 0);
  GRIDLOOM_AT_MOST(max_image_shape_2d[1], 0);
  GRIDLOOM_AT_MOST(max_image_shape_3d[0], 0);
  GRIDLOOM_AT_MOST(max_image_shape_3d[1], 0);
  GRIDLOOM_AT_MOST(max_image_shape_3d[2], 0);
  if (capabilities.max_parameter_bytes != 0) GRIDLOOM_AT_MOST(max_parameter_bytes, 256);
#undef GRIDLOOM_AT_MOST
  require("compute_units", capabilities.compute_units, 1, 1 << 20);

  detail::DeviceFacts facts = hardware.state();
  facts.name = formatted("emulated {} on {}", to_string(capabilities.kind), facts.name);
  facts.capabilities = capabilities;
  if (capabilities.max_parameter_bytes == 0) facts.capabilities.max_parameter_bytes = real.max_parameter_bytes;
  return Device(detail::DeviceState::create(std::move(facts)));
}

}  // namespace gridloom
