#include "support/shim.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>

#include "support/referee.hpp"

// A driver that calls these functions itself must not find this program's.
#pragma GCC visibility push(hidden)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#pragma GCC visibility pop

namespace test {
namespace {

struct Shim {
  std::mutex mutex;
  bool linked = false;
  bool gone = false;
  Failing how = Failing::at_once;
  std::int64_t countdown = -1;
  std::string struck;
  std::atomic<std::size_t> kernel_group_limit = SIZE_MAX;
  std::map<void*, int> references;
  std::map<void*, std::map<cl_uint, std::size_t>> parameter_sizes;  ///< For each kernel.
  std::size_t last_parameter_bytes = 0;
  std::set<void*> broken_queues;
  std::map<void*, void*> failed_events;                             ///< With their queues.
  std::map<std::pair<void*, cl_uint>, cl_mem> arguments;            ///< For the referee: by kernel and index.
  std::map<void*, std::pair<std::int64_t, std::int64_t>> launches;  ///< By queue: those given, and those waited for.
  std::map<void*, std::pair<void*, std::int64_t>> event_places;     ///< A queue, and its launches up to the event.
  std::int64_t deepest_backlog = 0;
  std::atomic<std::int64_t> binary_requests = 0;
};

Shim& shim() {
  static Shim& instance = *new Shim;
  return instance;
}

#define DRIVER(name)                                                                        \
  [] {                                                                                      \
    static const auto found = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name)); \
    return found;                                                                           \
  }()

bool strikes(const char* name, Failing how) {
  const std::scoped_lock lock(shim().mutex);
  shim().linked = true;
  if (shim().how != how || shim().countdown < 0 || shim().countdown-- != 0) return false;
  shim().struck = name;
  return true;
}

/// Drivers give either of these for want of memory.
cl_int injected_status() {
  static int turn = 0;
  return ++turn % 2 == 0 ? CL_OUT_OF_RESOURCES : CL_OUT_OF_HOST_MEMORY;
}

void count_reference(void* object, int change) {
  const std::scoped_lock lock(shim().mutex);
  if (shim().gone) std::abort();
  if (object == nullptr || (shim().references[object] += change) > 0) return;
  shim().references.erase(object);
  shim().parameter_sizes.erase(object);
  shim().failed_events.erase(object);
  shim().broken_queues.erase(object);
  shim().launches.erase(object);
  shim().event_places.erase(object);
}

template <class Function, class... Args>
cl_int call_plain(const char* name, Function function, Args... arguments) {
  return strikes(name, Failing::at_once) ? injected_status() : function(arguments...);
}

/// The last argument takes the status.
template <class Function, class... Args>
auto call_maker(const char* name, bool counted, Function function, Args... arguments)
    -> decltype(function(arguments...)) {
  if (strikes(name, Failing::at_once)) {
    if (cl_int* status = std::get<sizeof...(Args) - 1>(std::tuple(arguments...))) *status = injected_status();
    return nullptr;
  }
  auto* made = function(arguments...);
  if (counted) count_reference(made, 1);
  return made;
}

/// The buffers and images that a kernel has been given. Empty unless there is a referee.
std::vector<referee::Use> uses_of(cl_kernel kernel) {
  std::vector<referee::Use> uses;
  cl_uint count = 0;
  if (referee::is_on()) DRIVER(clGetKernelInfo)(kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, nullptr);
  for (cl_uint k = 0; k < count; ++k) {
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_type_qualifier type = 0;
    cl_kernel_arg_access_qualifier access = 0;
    DRIVER(clGetKernelArgInfo)(kernel, k, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof(space), &space, nullptr);
    DRIVER(clGetKernelArgInfo)(kernel, k, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof(type), &type, nullptr);
    DRIVER(clGetKernelArgInfo)(kernel, k, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof(access), &access, nullptr);
    const bool constant = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    const bool only_read =
        constant || (type & CL_KERNEL_ARG_TYPE_CONST) != 0 || access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
    const std::scoped_lock lock(shim().mutex);
    if (cl_mem buffer = shim().arguments[{kernel, k}];
        buffer != nullptr && (constant || space == CL_KERNEL_ARG_ADDRESS_GLOBAL))
      uses.push_back({buffer, !only_read, constant});
  }
  return uses;
}

/// The last three arguments are the events to wait for, and the command's own.
template <class Function, class... Args>
cl_int call_command(const char* name, bool blocks, const std::vector<referee::Use>& uses, Function function,
                    cl_command_queue queue, Args... arguments) {
  if (strikes(name, Failing::at_once)) return injected_status();
  const std::tuple all(arguments...);
  cl_event* event = std::get<sizeof...(Args) - 1>(all);
  bool dropped = strikes(name, Failing::later);
  std::unique_lock lock(shim().mutex);
  dropped = dropped || shim().broken_queues.contains(queue);
  if (dropped && blocks) {
    shim().broken_queues.erase(queue);
    return CL_OUT_OF_RESOURCES;
  }
  if (dropped) shim().broken_queues.insert(queue);
  lock.unlock();
  const cl_int status = dropped ? DRIVER(clEnqueueBarrierWithWaitList)(queue, std::get<sizeof...(Args) - 3>(all),
                                                                       std::get<sizeof...(Args) - 2>(all), event)
                                : function(queue, arguments...);
  if (status == CL_SUCCESS && referee::is_on()) {
    const cl_event* waits = std::get<sizeof...(Args) - 2>(all);
    referee::command(queue, std::vector<const void*>(waits, waits + std::get<sizeof...(Args) - 3>(all)),
                     event != nullptr ? *event : nullptr, uses);
    // A blocking write promises only that the host's memory is free again.
    if (blocks && !uses[0].writes) referee::synchronized(referee::clock_of(queue));
  }
  if (status != CL_SUCCESS || event == nullptr) return status;
  count_reference(*event, 1);
  lock.lock();
  shim().event_places[*event] = {queue, shim().launches[queue].first};
  if (dropped) shim().failed_events[*event] = queue;
  return status;
}

/// Writes the program's text into the folder GRIDLOOM_TEST_SOURCES, if that is set.
std::filesystem::path keep_source(cl_program program) {
  const char* folder = std::getenv("GRIDLOOM_TEST_SOURCES");
  std::size_t size = 0;
  if (folder == nullptr || DRIVER(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, nullptr, &size) != CL_SUCCESS ||
      size <= 1)
    return {};
  std::string text(size, '\0');
  DRIVER(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, size, text.data(), nullptr);
  text.pop_back();
  std::filesystem::create_directories(folder);
  std::filesystem::path file = std::filesystem::path(folder) / (std::to_string(std::hash<std::string>()(text)) + ".cl");
  std::ofstream(file) << text;
  return file;
}

void note_wait(cl_event event) {
  if (referee::is_on()) referee::synchronized(referee::clock_of(event));
  const std::scoped_lock lock(shim().mutex);
  const auto place = shim().event_places.find(event);
  if (place == shim().event_places.end()) return;
  if (const auto queue = shim().launches.find(place->second.first); queue != shim().launches.end())
    queue->second.second = std::max(queue->second.second, place->second.second);
}

/// Telling of an event's failure mends its queue.
bool tell_failure(cl_event event) {
  const std::scoped_lock lock(shim().mutex);
  const auto found = shim().failed_events.find(event);
  if (found == shim().failed_events.end()) return false;
  shim().broken_queues.erase(found->second);
  return true;
}

}  // namespace

bool shim_is_linked() { return shim().linked; }

std::int64_t live_objects() {
  const std::scoped_lock lock(shim().mutex);
  return std::ssize(shim().references);
}

void abort_on_late_releases() {
  thread_local const std::shared_ptr<void> state(nullptr, [](void*) { shim().gone = true; });
}

InjectedFault::InjectedFault(Failing how, std::int64_t number) {
  const std::scoped_lock lock(shim().mutex);
  shim().how = how;
  shim().countdown = number;
  shim().struck.clear();
}

InjectedFault::~InjectedFault() {
  const std::scoped_lock lock(shim().mutex);
  shim().countdown = -1;
}

KernelGroupLimit::KernelGroupLimit(std::size_t most) { shim().kernel_group_limit = most; }
KernelGroupLimit::~KernelGroupLimit() { shim().kernel_group_limit = SIZE_MAX; }

std::size_t last_parameter_bytes() {
  const std::scoped_lock lock(shim().mutex);
  return shim().last_parameter_bytes;
}

std::int64_t deepest_backlog() {
  const std::scoped_lock lock(shim().mutex);
  return std::exchange(shim().deepest_backlog, 0);
}

std::int64_t binary_requests() { return shim().binary_requests; }

std::string struck_function() {
  const std::scoped_lock lock(shim().mutex);
  return shim().struck;
}

/// The type of a function's parameter.
template <class F, std::size_t K>
struct ParameterOf;
template <class R, class... Args, std::size_t K>
struct ParameterOf<R(Args...), K> : std::tuple_element<K, std::tuple<Args...>> {};

}  // namespace test

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
#define PARAMETER(name, k) test::ParameterOf<decltype(name), k>::type a##k
#define ARGUMENT(name, k) a##k
#define LIST_1(X, name) X(name, 0)
#define LIST_2(X, name) LIST_1(X, name), X(name, 1)
#define LIST_3(X, name) LIST_2(X, name), X(name, 2)
#define LIST_4(X, name) LIST_3(X, name), X(name, 3)
#define LIST_5(X, name) LIST_4(X, name), X(name, 4)
#define LIST_6(X, name) LIST_5(X, name), X(name, 5)
#define LIST_7(X, name) LIST_6(X, name), X(name, 6)
#define LIST_8(X, name) LIST_7(X, name), X(name, 7)
#define LIST_9(X, name) LIST_8(X, name), X(name, 8)
#define LIST_10(X, name) LIST_9(X, name), X(name, 9)

#define PLAIN(name, n) \
  cl_int name(LIST_##n(PARAMETER, name)) { return test::call_plain(#name, DRIVER(name), LIST_##n(ARGUMENT, name)); }
#define MAKER(Type, name, n) \
  Type name(LIST_##n(PARAMETER, name)) { return test::call_maker(#name, true, DRIVER(name), LIST_##n(ARGUMENT, name)); }
#define COMMAND(name, n, blocks, ...)                                                                \
  cl_int name(LIST_##n(PARAMETER, name)) {                                                           \
    return test::call_command(#name, blocks, {__VA_ARGS__}, DRIVER(name), LIST_##n(ARGUMENT, name)); \
  }
#define ORDERING(name, n)                                                                \
  cl_int name(LIST_##n(PARAMETER, name)) {                                               \
    return test::call_command(#name, false, {}, DRIVER(name), LIST_##n(ARGUMENT, name)); \
  }
#define COUNTED(Kind, Type)                 \
  cl_int clRetain##Kind(Type object) {      \
    test::count_reference(object, 1);       \
    return DRIVER(clRetain##Kind)(object);  \
  }                                         \
  cl_int clRelease##Kind(Type object) {     \
    test::count_reference(object, -1);      \
    return DRIVER(clRelease##Kind)(object); \
  }

PLAIN(clGetPlatformIDs, 3)
PLAIN(clGetDeviceIDs, 5)
PLAIN(clGetProgramBuildInfo, 6)
PLAIN(clGetKernelInfo, 5)
PLAIN(clGetKernelArgInfo, 6)
PLAIN(clSetMemObjectDestructorCallback, 3)
PLAIN(clGetEventProfilingInfo, 5)
PLAIN(clGetSupportedImageFormats, 6)
PLAIN(clFlush, 1)
MAKER(cl_context, clCreateContext, 6)
MAKER(cl_command_queue, clCreateCommandQueue, 4)
MAKER(cl_program, clCreateProgramWithSource, 5)
MAKER(cl_program, clCreateProgramWithBinary, 7)
MAKER(cl_kernel, clCreateKernel, 3)
MAKER(cl_sampler, clCreateSampler, 5)
COMMAND(clEnqueueFillImage, 8, false, {a1, true})
COMMAND(clEnqueueCopyBufferToImage, 9, false, {a1, false}, {a2, true})
COMMAND(clEnqueueCopyImageToBuffer, 9, false, {a1, false}, {a2, true})
COMMAND(clEnqueueFillBuffer, 9, false, {a1, true})
COMMAND(clEnqueueCopyBuffer, 9, false, {a1, false}, {a2, true})
COMMAND(clEnqueueReadBuffer, 9, a2 == CL_TRUE, {a1, false})
COMMAND(clEnqueueWriteBuffer, 9, a2 == CL_TRUE, {a1, true})
ORDERING(clEnqueueMigrateMemObjects, 7)
ORDERING(clEnqueueMarkerWithWaitList, 4)
ORDERING(clEnqueueBarrierWithWaitList, 4)
COUNTED(Context, cl_context)
COUNTED(CommandQueue, cl_command_queue)
COUNTED(MemObject, cl_mem)
COUNTED(Program, cl_program)
COUNTED(Kernel, cl_kernel)
COUNTED(Event, cl_event)
COUNTED(Sampler, cl_sampler)

#define PASS_ON(name, n) test::call_plain(#name, DRIVER(name), LIST_##n(ARGUMENT, name))

cl_int clGetPlatformInfo(LIST_5(PARAMETER, clGetPlatformInfo)) {
  const cl_int status = PASS_ON(clGetPlatformInfo, 5);
  if (status == CL_SUCCESS && a1 == CL_PLATFORM_NAME && a3 != nullptr && test::referee::hides_platform())
    std::memset(a3, '?', std::strlen(static_cast<char*>(a3)));
  return status;
}

cl_int clGetDeviceInfo(LIST_5(PARAMETER, clGetDeviceInfo)) {
  const cl_int status = PASS_ON(clGetDeviceInfo, 5);
  if (status == CL_SUCCESS && a1 == CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE && a3 != nullptr && test::referee::is_on())
    *static_cast<cl_ulong*>(a3) = test::referee::constant_bytes;
  return status;
}

cl_int clGetProgramInfo(LIST_5(PARAMETER, clGetProgramInfo)) {
  if (a1 == CL_PROGRAM_BINARY_SIZES || a1 == CL_PROGRAM_BINARIES) ++test::shim().binary_requests;
  return PASS_ON(clGetProgramInfo, 5);
}

cl_int clSetKernelArg(LIST_4(PARAMETER, clSetKernelArg)) {
  {
    const std::scoped_lock lock(test::shim().mutex);
    test::shim().parameter_sizes[a0][a1] = a3 != nullptr ? a2 : sizeof(void*);
    if (test::referee::is_on() && a2 == sizeof(cl_mem) && a3 != nullptr)
      std::memcpy(&test::shim().arguments[{a0, a1}], a3, a2);
  }
  return PASS_ON(clSetKernelArg, 4);
}

cl_mem clCreateBuffer(LIST_5(PARAMETER, clCreateBuffer)) {
  cl_mem made = test::call_maker("clCreateBuffer", true, DRIVER(clCreateBuffer), LIST_5(ARGUMENT, clCreateBuffer));
  if (test::referee::is_on()) test::referee::buffer_made(made, a2, (a1 & CL_MEM_USE_HOST_PTR) != 0);
  return made;
}

cl_mem clCreateImage(LIST_6(PARAMETER, clCreateImage)) {
  cl_mem made = test::call_maker("clCreateImage", true, DRIVER(clCreateImage), LIST_6(ARGUMENT, clCreateImage));
  // An image is only used whole, so its size does not matter.
  if (test::referee::is_on()) test::referee::buffer_made(made, 1, (a1 & CL_MEM_USE_HOST_PTR) != 0);
  return made;
}

cl_mem clCreateSubBuffer(LIST_5(PARAMETER, clCreateSubBuffer)) {
  cl_mem made =
      test::call_maker("clCreateSubBuffer", true, DRIVER(clCreateSubBuffer), LIST_5(ARGUMENT, clCreateSubBuffer));
  const auto* region = static_cast<const cl_buffer_region*>(a3);
  if (test::referee::is_on()) test::referee::sub_buffer_made(made, a0, region->origin, region->size);
  return made;
}

void* clEnqueueMapBuffer(LIST_10(PARAMETER, clEnqueueMapBuffer)) {
  if (test::referee::is_on()) test::referee::buffer_mapped(a1, true);
  return test::call_maker("clEnqueueMapBuffer", false, DRIVER(clEnqueueMapBuffer),
                          LIST_10(ARGUMENT, clEnqueueMapBuffer));
}

cl_int clEnqueueUnmapMemObject(LIST_6(PARAMETER, clEnqueueUnmapMemObject)) {
  if (test::referee::is_on()) test::referee::buffer_mapped(a1, false);
  return test::call_command("clEnqueueUnmapMemObject", false, {}, DRIVER(clEnqueueUnmapMemObject),
                            LIST_6(ARGUMENT, clEnqueueUnmapMemObject));
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  const cl_int status =
      test::call_plain("clCreateKernelsInProgram", DRIVER(clCreateKernelsInProgram), program, room, kernels, count);
  for (cl_uint k = 0; status == CL_SUCCESS && k < room; ++k) test::count_reference(kernels[k], 1);
  return status;
}

cl_int clGetKernelWorkGroupInfo(LIST_6(PARAMETER, clGetKernelWorkGroupInfo)) {
  const cl_int status = test::call_plain("clGetKernelWorkGroupInfo", DRIVER(clGetKernelWorkGroupInfo),
                                         LIST_6(ARGUMENT, clGetKernelWorkGroupInfo));
  auto* most = static_cast<std::size_t*>(a4);
  if (status == CL_SUCCESS && a2 == CL_KERNEL_WORK_GROUP_SIZE && most != nullptr)
    *most = std::min<std::size_t>(*most, test::shim().kernel_group_limit);
  return status;
}

cl_int clEnqueueNDRangeKernel(LIST_9(PARAMETER, clEnqueueNDRangeKernel)) {
  {
    const std::scoped_lock lock(test::shim().mutex);
    test::shim().last_parameter_bytes = 0;
    for (const auto& [index, size] : test::shim().parameter_sizes[a1]) test::shim().last_parameter_bytes += size;
  }
  std::size_t group_size = 1;
  for (cl_uint dimension = 0; a5 != nullptr && dimension < a2; ++dimension) group_size *= a5[dimension];
  if (group_size > test::shim().kernel_group_limit) return CL_INVALID_WORK_GROUP_SIZE;
  {
    const std::scoped_lock lock(test::shim().mutex);
    auto& [given, waited] = test::shim().launches[a0];
    test::shim().deepest_backlog = std::max(test::shim().deepest_backlog, ++given - waited);
  }
  return test::call_command("clEnqueueNDRangeKernel", false, test::uses_of(a1), DRIVER(clEnqueueNDRangeKernel),
                            LIST_9(ARGUMENT, clEnqueueNDRangeKernel));
}

cl_int clBuildProgram(LIST_6(PARAMETER, clBuildProgram)) {
  const std::filesystem::path kept = test::keep_source(a0);
  const cl_int status = test::call_plain("clBuildProgram", DRIVER(clBuildProgram), LIST_6(ARGUMENT, clBuildProgram));
  if (status != CL_SUCCESS && !kept.empty()) std::filesystem::remove(kept);
  return status;
}

cl_int clFinish(cl_command_queue queue) {
  const test::referee::Clock before = test::referee::is_on() ? test::referee::clock_of(queue) : test::referee::Clock();
  // As another thread may at any moment. Some drivers' clFinish then returns too soon.
  static_cast<void>(DRIVER(clFlush)(queue));
  const cl_int status = test::call_plain("clFinish", DRIVER(clFinish), queue);
  if (status == CL_SUCCESS) test::referee::synchronized(before);
  const std::scoped_lock lock(test::shim().mutex);
  test::shim().launches[queue].second = test::shim().launches[queue].first;
  return status == CL_SUCCESS && test::shim().broken_queues.erase(queue) != 0 ? CL_OUT_OF_RESOURCES : status;
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  const cl_int status = test::call_plain("clWaitForEvents", DRIVER(clWaitForEvents), count, events);
  if (status == CL_SUCCESS) test::note_wait(events[0]);
  return status == CL_SUCCESS && test::tell_failure(events[0]) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, std::size_t room, void* value, std::size_t* size) {
  const cl_int status = test::call_plain("clGetEventInfo", DRIVER(clGetEventInfo), event, name, room, value, size);
  auto* state = static_cast<cl_int*>(value);
  if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && *state == CL_COMPLETE &&
      test::tell_failure(event))
    *state = CL_OUT_OF_RESOURCES;
  return status;
}
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
