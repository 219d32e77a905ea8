#include "driver/quirks.hpp"

#include <cstdlib>

#include "base/system.hpp"
#include "base/text.hpp"

namespace gridloom::detail {

std::vector<cl::Platform> installed_platforms() {
  // Khronos's loader splits this list in place, so that child processes would see only its first driver.
  const char* const list = "OCL_ICD_FILENAMES";
  const std::string whole = environment(list);
  std::vector<cl::Platform> handles;
  cl_int status = cl::Platform::get(&handles);
  if (status != CL_SUCCESS) status = cl::Platform::get(&handles);
  if (status != CL_SUCCESS) handles.clear();
  if (environment(list) != whole) publish_variable(list, whole);
  return handles;
}

bool wants_vendor_paths() { return environment("GRIDLOOM_VENDOR_PATHS") != "0"; }

Quirks quirks_of(const cl::Device& device, const std::string& platform_name, const std::string& device_name) {
  const bool cpu = (info<cl_device_type>(device, CL_DEVICE_TYPE, "query a device") &
                    ~cl_device_type{CL_DEVICE_TYPE_DEFAULT}) == CL_DEVICE_TYPE_CPU;
  const long version = std::strtol(info<std::string>(device, CL_DRIVER_VERSION, "query a device").c_str(), nullptr, 10);
  Quirks quirks;
  quirks.emulates_barriers = cpu;
  const auto note = [&](std::initializer_list<const char*> variables) {
    for (const char* name : variables) quirks.compiler_environment += environment(name) + '\n';
  };
  if (contains(platform_name, "Portable Computing Language")) {
    quirks.in_place_alignment = cpu ? 1 : 0;
    quirks.shares_buffers = quirks.groups_are_threads = cpu;
    quirks.compiles_at_launch = quirks.compiles_for_binary = true;
    // Each of its threads takes the next work-groups in order, and runs them to completion.
    quirks.earlier_groups_progress = device_name.starts_with("pthread");
    quirks.starts_without_flush = true;
    if (cpu) {
      quirks.sound_vector_math = " acos asin asinh atan cbrt cosh erf erfc exp exp2 expm1 log log10 log2 sinh tanh ";
      quirks.misrounds_constants = quirks.miscompiles_barriers = quirks.emulates_shuffles = true;
    }
    quirks.sub_buffers_race = version >= 6;
    if (version >= 7) {
      // PoCL 7 rematerializes a load after a barrier instead of keeping its value, even if the memory has changed
      // since. Only this variable turns that off.
      const char* const repeats_loads = "POCL_PREGION_VALUE_REMAT";
      if (std::getenv(repeats_loads) == nullptr) publish_variable(repeats_loads, "0");
      note({repeats_loads});
    }
    note({"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD", "POCL_LLVM_CPU_NAME", "POCL_KERNELLIB_NAME"});
  } else if (contains(platform_name, "NVIDIA")) {
    quirks.starts_without_flush = true;
    quirks.understates_max_allocation = true;  // It reports a quarter of the memory.
    quirks.allocates_lazily = true;
    quirks.merges_read_only_loads = true;
    quirks.shares_buffers = quirks.writes_mapped_buffers = true;
    quirks.understates_kernel_group_size = true;
    quirks.needs_a_parameter = true;
    quirks.log_ignores_line_in = "<kernel>";
    cl_uint major = 0;
    cl_uint minor = 0;
    device.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, &major);
    device.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, &minor);
    if (major >= 5) quirks.ptx = static_cast<int>(10 * major + minor);
    if (major >= 5) quirks.register_flag = "-cl-nv-maxrregcount=";
    if (major == 9 && version >= 580) quirks.declarable_local_bytes = 100 << 10;
    quirks.earlier_groups_progress = major >= 7;  // Before that, a warp's waiting lanes can starve its others.
  } else if (contains(platform_name, "Oclgrind")) {
    quirks.checks_bounds = quirks.optimizes_teams_wrongly = quirks.shares_buffers = true;
    quirks.log_ignores_line_in = "input.cl";
    note({"OCLGRIND_BUILD_OPTIONS"});
  } else if (contains(platform_name, "Intel") && cpu) {
    // Below this alignment, the driver works on a copy.
    quirks.in_place_alignment = info<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, "query a device") / 8;
    quirks.sound_vector_math =
        " acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 hypot log log10 log1p log2 pow "
        "rsqrt sin sinh tan tanh ";
    quirks.shares_buffers = true;
    // Its code for AVX-512 gets some totals wrong, and no pragma or attribute avoids that. Its code for AVX2 is right.
    const char* const target = "CL_CONFIG_CPU_TARGET_ARCH";
    if (std::getenv(target) == nullptr &&
        info<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, "query a device") >= 16)
      publish_variable(target, "core-avx2");
    note({target, "CL_CONFIG_CPU_VECTORIZER_MODE"});
  } else if (contains(platform_name, "rusticl")) {
    quirks.waits_miss_flushed = true;
    quirks.mesa_compiler = true;
    quirks.fakes_times = info<std::size_t>(device, CL_DEVICE_PROFILING_TIMER_RESOLUTION, "query a device") == 0;
    if (contains(device_name, "llvmpipe")) {
      quirks.shares_buffers = true;
      quirks.loop_limit = 65535;
      quirks.garbles_narrow_structs = quirks.doubles_local_memory = quirks.emulates_fma = true;
      quirks.defects =
          "this driver silently ends a work-item's loops after 65535 iterations in all, and makes up its times. In .cl "
          "files it miscopies structs that have padding, or only members of 1 or 2 bytes. It may take -0 + 0 for -0";
      quirks.understates_kernel_group_size = true;
    }
  } else if (contains(platform_name, "AMD")) {
    note({"AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"});
    quirks.amdgcn = device_name.starts_with("gfx");
    constexpr cl_device_info max_work_group_size_amd = 0x4031;  // cl_amd_device_attribute_query
    std::size_t largest = 0;
    if (quirks.amdgcn) device.getInfo(max_work_group_size_amd, &largest);
    quirks.requirable_group_size = static_cast<std::int64_t>(largest);
  }
  // Intel documents these two sizes for its integrated GPUs. But no vendor promises that mapping can be left out.
  if (environment("GRIDLOOM_SHARE_MEMORY") == "1" &&
      info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY, "query a device") == CL_TRUE) {
    quirks.in_place_alignment = 4096;
    quirks.in_place_grain = 64;
  }
  if (!wants_vendor_paths()) static_cast<VendorPaths&>(quirks) = {};
  if (environment("GRIDLOOM_CONFORMING") == "1") static_cast<Shortcuts&>(quirks) = {};
  return quirks;
}

cl_int finish(const cl::CommandQueue& queue, const Quirks& quirks) {
  if (!quirks.waits_miss_flushed) return queue.finish();
  cl::Event marker;
  const cl_int status = queue.enqueueMarkerWithWaitList(nullptr, &marker);
  const cl_int finished = queue.finish();
  return std::min(finished, status == CL_SUCCESS ? marker.wait() : status);
}

cl::Buffer create_host_visible_buffer(const cl::Device& device, const cl::Context& context, std::size_t bytes) {
  if (!contains(device.getInfo<CL_DEVICE_EXTENSIONS>(), "cl_nv_create_buffer")) return {};
  cl_platform_id platform = nullptr;
  if (device.getInfo(CL_DEVICE_PLATFORM, &platform) != CL_SUCCESS) return {};
  using Create = cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  const auto create = reinterpret_cast<Create>(clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV"));
  if (create == nullptr) return {};
  constexpr cl_bitfield location_host = 1;
  cl_int status = CL_SUCCESS;
  return cl::Buffer(create(context(), CL_MEM_READ_WRITE, location_host, bytes, nullptr, &status));
}

bool blames_local_memory(std::string_view log) { return contains(log, "uses too much shared data"); }  // NVIDIA

bool is_log_noise(std::string_view line) {
  return contains(line, "is a kernel, so overriding noinline attribute") ||  // NVIDIA, for every kernel
         contains(line, "failed to build the program") ||                    // PoCL
         line == "Compilation started" || line == "Compilation done" || line == "Linking started" ||  // Intel
         line == "Linking done" || line == "Device build started" || line == "Device build done" || line == "Done." ||
         line.starts_with("Options used by backend compiler") ||
         (line.starts_with("Kernel ") && line.ends_with(" vectorized")) ||
         (line.starts_with("Kernel ") && contains(line, " was successfully vectorized"));
}

}  // namespace gridloom::detail
