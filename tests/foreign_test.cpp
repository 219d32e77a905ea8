// Kernels and OpenCL objects that were not made with gridloom in mind.
#include <complex>

#include <gridloom/interop.hpp>

#include "support/test.hpp"

namespace {

constexpr Grid one_item{.global = {1}};

const Program& foreign_program() {
  static const Program built = Program::from_source(R"(
typedef float2 pair;
typedef struct { float re, im; } parts;
kernel void optional(global const int* a, constant int* b, global int* out) { *out = (a ? *a : -1) + (b ? *b : -10); }
kernel void vectors(global float4* x, int2 add, local float4* room) {
  *room = x->wzyx;
  *x = *room + add.y;
}
kernel void conjugate(global pair* x, float2 shift, global const parts* same) { *x = (float2)(x->x, -x->y) + shift; }
kernel void others(global int2* a, global float3* b, global long* c) {})");
  return built;
}

/// Releases an OpenCL handle at the end of its scope.
template <class Object>
auto owned(Object* handle, cl_int (*release)(Object*)) {
  REQUIRE(handle != nullptr);
  return std::shared_ptr<Object>(handle, release);
}

auto raw_program(const char* options) {
  const char* text = R"(
    typedef int number;
    kernel void add(global const number* from, global number* to, number step) { *to = *from + step; })";
  auto program = owned(clCreateProgramWithSource(interop::context(default_device()), 1, &text, nullptr, nullptr),
                       clReleaseProgram);
  if (options != nullptr) REQUIRE(clBuildProgram(program.get(), 0, nullptr, options, nullptr, nullptr) == CL_SUCCESS);
  return program;
}

/// A buffer that holds 1, 2, 3 and 4.
Array<int> adopted_buffer(cl_mem_flags flags) {
  std::array values{1, 2, 3, 4};
  const auto buffer = owned(clCreateBuffer(interop::context(default_device()), flags | CL_MEM_COPY_HOST_PTR,
                                           sizeof(values), values.data(), nullptr),
                            clReleaseMemObject);
  return interop::adopt<int>(default_device(), buffer.get(), 4);
}

auto user_event() { return owned(clCreateUserEvent(interop::context(default_device()), nullptr), clReleaseEvent); }

int version_under(const std::vector<std::string>& flags) {
  const Array<int> out(1);
  Program::from_source("kernel void k(global int* x) { *x = __OPENCL_C_VERSION__; }", {.compiler_flags = flags})
      .kernel("k")(one_item, out);
  return out[0];
}

}  // namespace

TEST_CASE("a pointer may be null", "[kernels]") {
  const Kernel optional = foreign_program().kernel("optional");
  const Array<int> x{5, 70};
  const Array<int> out(2);
  optional(one_item, x, x, out);
  CHECK(out[0] == 10);
  optional(one_item, nullptr, x, out);
  CHECK(out[0] == 4);
  // These slices need offsets.
  optional(one_item, x.slice(1, 2), nullptr, out.slice(1, 2));
  CHECK(out[1] == 60);
  call(current_stream(), [] {});
  optional(one_item, nullptr, nullptr, out);
  CHECK(out[0] == -11);
  const Kernel vectors = foreign_program().kernel("vectors");
  CHECK_REFUSED(vectors(one_item, nullptr, nullptr, Local<cl_float4>{1}), ArgumentError, "got nullptr; pass cl_int2");
  CHECK_REFUSED(vectors(one_item, nullptr, cl_int2{}, nullptr), ArgumentError, "got nullptr; pass Local<cl_float4>");
}

TEST_CASE("vectors pass only for their own type, and structs and scalars as before", "[kernels]") {
  const Kernel vectors = foreign_program().kernel("vectors");
  const Array<cl_float4> x(std::vector<cl_float4>{{{1, 2, 3, 4}}});
  const Local<cl_float4> room{1};
  vectors(one_item, x, cl_int2{{0, 10}}, room);
  CHECK_SAME(x.to_vector(), {{{14, 13, 12, 11}}});
  const Array<float> floats{1, 2, 3, 4};
  vectors(one_item, floats, std::array{0, 1}, Local<std::array<float, 4>>{1});
  CHECK(floats.to_vector() == std::vector<float>{5, 4, 3, 2});

  CHECK_REFUSED(vectors(one_item, Array<cl_int4>(1), cl_int2{}, room), ArgumentError,
                "argument 1 (global float4* x): got Array<cl_int4>; pass Array<cl_float4>");
  CHECK_REFUSED(vectors(one_item, Array<cl_double2>(1), cl_int2{}, room), ArgumentError, "got Array<cl_double2>");
  CHECK_REFUSED(vectors(one_item, Array<cl_float2>(2), cl_int2{}, room), ArgumentError, "got Array<cl_float2>");
  CHECK_REFUSED(vectors(one_item, x, cl_float2{}, room), ArgumentError, "got cl_float2; pass cl_int2");
  CHECK_REFUSED(vectors(one_item, x, cl_int2{}, Local<cl_uint4>{1}), ArgumentError, "got Local<cl_uint4>");
  const Kernel others = foreign_program().kernel("others");
  CHECK_NOTHROW(others(one_item, Array<cl_int2>(1), Array<cl_float3>(1), nullptr));
  CHECK_REFUSED(others(one_item, nullptr, Array<cl_int3>(1), nullptr), ArgumentError, "pass Array<cl_float3>");
  CHECK_REFUSED(others(one_item, nullptr, nullptr, Array<cl_long2>(1)), ArgumentError, "pass Array<int64_t>");
}

TEST_CASE("a complex number passes for two of its parts", "[kernels]") {
  using Complex = std::complex<float>;
  const Array<Complex> z{Complex(1, 2)};
  const Kernel conjugate = foreign_program().kernel("conjugate");
  conjugate(one_item, z, Complex(10, 20), Array<Complex>(1));
  CHECK(z.to_vector()[0] == std::conj(Complex(1, 2)) + Complex(10, 20));
  CHECK_REFUSED(conjugate(one_item, Array<std::complex<double>>(1), Complex(), z), ArgumentError,
                "pass Array<cl_float2>");
  CHECK_REFUSED(foreign_program().kernel("others")(one_item, z, nullptr, nullptr), ArgumentError,
                "got Array<std::complex<float>>; pass Array<cl_int2>");
}

TEST_CASE("OpenCL's build options reach the compiler, and each has its own cache entry") {
  const test::Folder folder;
  const test::Variable place("GRIDLOOM_CACHE_DIR", folder.path().c_str());
  const test::Variable limit("GRIDLOOM_CACHE_MB", nullptr);
  CHECK(version_under({"-cl-std=CL1.2"}) == 120);
  CHECK(version_under({"-cl-std=CL1.2", "-cl-single-precision-constant", "-cl-denorms-are-zero", "-cl-opt-disable",
                       "-cl-uniform-work-group-size", "-cl-no-subgroup-ifp", "-cl-mad-enable", "-cl-no-signed-zeros",
                       "-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-fast-relaxed-math", "-Werror"}) ==
        120);
  CHECK(cache_info().entries == 2);
  if (test::needs(default_device().opencl_version().starts_with("OpenCL 3"), "OpenCL 3.0"))
    CHECK(version_under({"-cl-std=CL3.0"}) == 300);
}

TEST_CASE("a flag that the compiler does not accept is named") {
  CHECK_REFUSED(version_under({"-w", "-cl-mad-enabel"}), BuildError, "the flag \"-cl-mad-enabel\"", "-cl-mad-enable");
  CHECK_REFUSED(version_under({"-cl-std=CL9"}), BuildError, "\"-cl-std=CL9\"", default_device().opencl_version());
  CHECK_REFUSED(Program::from_source("mistake", {.compiler_flags = {"-w"}}), BuildError, "<source>:1");
}

TEST_CASE("an adopted program's kernels are checked, and ordered across streams") {
  const Program program = interop::adopt(default_device(), raw_program("-cl-kernel-arg-info").get());
  const Kernel add = program.kernel("add");
  const Array<int> a{1, 0};
  const Array<int> b(1);
  const Stream held;
  call(held, [] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
  {
    const StreamScope on(held);
    add(one_item, a, b, 10);
  }
  add(one_item, b, a, 100);
  CHECK(a[0] == 111);
  CHECK_REFUSED(add(one_item, Array<float>(1), b, 0), ArgumentError, "<adopted>: kernel add, argument 1",
                "pass Array<int>");
  CHECK_REFUSED(add(one_item, a, Array<const int>(b), 0), ArgumentError, "argument 2");
  CHECK_REFUSED(add(one_item, a.slice(1, 2), b, 0), ArgumentError, "adopted", "a slice must start at");
  CHECK_REFUSED(add(1, a, b, 0), ArgumentError, "takes a Grid");
  CHECK_REFUSED(add(one_item, nullptr, Array<int>(test::counterpart(), 1), 0), ArgumentError, "adopted for");
  CHECK_REFUSED(program.function<int()>("add"), ArgumentError, "Program::load");
}

TEST_CASE("an adopted kernel keeps the arguments that its owner set") {
  const auto program = raw_program("-cl-kernel-arg-info");
  const auto raw = owned(clCreateKernel(program.get(), "add", nullptr), clReleaseKernel);
  const cl_int step = 7;
  REQUIRE(clSetKernelArg(raw.get(), 2, sizeof(step), &step) == CL_SUCCESS);
  const Array<int> x{1};
  interop::adopt(default_device(), raw.get())(one_item, x, x, 100);
  interop::enqueue({{x, Access::read_write}}, [&](cl_command_queue queue, const std::vector<cl_mem>& buffers) {
    const std::size_t items = 1;
    for (const cl_uint index : {0U, 1U}) clSetKernelArg(raw.get(), index, sizeof(cl_mem), buffers.data());
    CHECK(clEnqueueNDRangeKernel(queue, raw.get(), 1, nullptr, &items, nullptr, 0, nullptr, nullptr) == CL_SUCCESS);
  });
  CHECK(x[0] == 108);
}

TEST_CASE("a program that cannot be adopted gets its cause") {
  CHECK_REFUSED(interop::adopt(default_device(), cl_program{}), ArgumentError, "the program is null");
  CHECK_REFUSED(interop::adopt(default_device(), raw_program(nullptr).get()), ArgumentError, "not built");
  const auto bare = raw_program("-w");
  CHECK_REFUSED(interop::adopt(test::counterpart(), bare.get()), ArgumentError, "another context");
  const auto kernel = owned(clCreateKernel(bare.get(), "add", nullptr), clReleaseKernel);
  std::size_t size = 0;
  if (test::needs(clGetKernelArgInfo(kernel.get(), 0, CL_KERNEL_ARG_NAME, 0, nullptr, &size) != CL_SUCCESS,
                  "a way to withhold parameters")) {
    CHECK_REFUSED(interop::adopt(default_device(), bare.get()), ArgumentError, "-cl-kernel-arg-info");
    CHECK_REFUSED(interop::adopt(default_device(), kernel.get()), ArgumentError, "-cl-kernel-arg-info");
  }
}

TEST_CASE("other code launches gridloom's programs and kernels, and does not disturb them") {
  const Kernel optional = foreign_program().kernel("optional");
  const auto exposed =
      owned(GENERATE(false, true) ? interop::retained_kernel(optional)
                                  : clCreateKernel(interop::program(foreign_program()), "optional", nullptr),
            clReleaseKernel);
  const Array<int> x{5};
  const Array<int> ours(1);
  const Array<int> theirs(1);
  optional(one_item, x, x, ours);
  interop::enqueue({{theirs, Access::overwrite}}, [&](cl_command_queue queue, const std::vector<cl_mem>& buffers) {
    const std::size_t items = 1;
    for (const cl_uint index : {0U, 1U, 2U})
      clSetKernelArg(exposed.get(), index, sizeof(cl_mem), index == 2 ? buffers.data() : nullptr);
    CHECK(clEnqueueNDRangeKernel(queue, exposed.get(), 1, nullptr, &items, nullptr, 0, nullptr, nullptr) == CL_SUCCESS);
  });
  x.fill(6);
  optional(one_item, x, x, ours);
  CHECK(std::vector<int>{ours[0], theirs[0]} == std::vector{12, -11});
}

TEST_CASE("a stream waits for an adopted event, and inherits its failure") {
  const auto gate = user_event();
  const Event adopted = interop::adopt(gate.get());
  const Array<int> x(1);
  const StreamScope on{Stream()};
  current_stream().wait(adopted);
  const Event filled = x.fill(3);
  const bool early = adopted.done() || filled.done();
  const bool fails = GENERATE(false, true);
  REQUIRE(clSetUserEventStatus(gate.get(), fails ? CL_OUT_OF_RESOURCES : CL_COMPLETE) == CL_SUCCESS);
  CHECK_FALSE(early);
  if (fails) {
    CHECK_REFUSED(x.to_vector(), DeviceError, "adopted event", "CL_OUT_OF_RESOURCES");
    CHECK_REFUSED(adopted.wait(), DeviceError, "adopted event");
  } else {
    CHECK(x[0] == 3);
    CHECK(interop::adopt(gate.get()).done());
  }
}

TEST_CASE("an adopted event orders a command of the caller's own queue") {
  const Device device = default_device();
  const auto queue = owned(clCreateCommandQueue(interop::context(device), interop::device_id(device), 0, nullptr),
                           clReleaseCommandQueue);
  const Array<int> x = adopted_buffer(CL_MEM_READ_WRITE);
  const cl_int nine = 9;
  cl_event filled = nullptr;
  REQUIRE(clEnqueueFillBuffer(queue.get(), interop::buffer(x), &nine, 4, 0, 8, 0, nullptr, &filled) == CL_SUCCESS);
  current_stream().wait(interop::adopt(owned(filled, clReleaseEvent).get()));
  CHECK(x.clone().to_vector() == std::vector{9, 9, 3, 4});
  CHECK(interop::adopt(interop::retained_event(Event())).done());
}

TEST_CASE("an adopted buffer is used only as its flags allow", "[kernels]") {
  const Kernel optional = foreign_program().kernel("optional");
  const Array<int> input = adopted_buffer(CL_MEM_READ_ONLY);
  const Array<int> output = adopted_buffer(CL_MEM_WRITE_ONLY);
  input[0] = 8;
  optional(one_item, input, nullptr, output);
  parallel_for(1, [&](auto i) { output[i + 1] = input[i + 3]; });
  CHECK(output.to_vector() == std::vector{-2, 4, 3, 4});
  CHECK(sum(input) == 17);
  CHECK_REFUSED(optional(one_item, nullptr, nullptr, input), ArgumentError, "(global int* out)", "CL_MEM_READ_ONLY");
  CHECK_REFUSED(test::increment(input), ArgumentError, "CL_MEM_READ_ONLY");
  CHECK_REFUSED(optional(one_item, output, nullptr, Array<int>(1)), ArgumentError, "int* a", "CL_MEM_WRITE_ONLY");

  const Array<int> hidden = adopted_buffer(CL_MEM_HOST_NO_ACCESS);
  CHECK_REFUSED(hidden.to_vector(), ArgumentError, "CL_MEM_HOST_NO_ACCESS", "copy()");
  CHECK_REFUSED(call(
                    current_stream(), [](std::span<int>) {}, hidden),
                ArgumentError, "CL_MEM_HOST_NO_ACCESS");
  const Array<int> readable = adopted_buffer(CL_MEM_HOST_READ_ONLY);
  CHECK_REFUSED(readable[0] = 0, ArgumentError, "cannot write", "CL_MEM_HOST_READ_ONLY");
  const Array<int> writable = adopted_buffer(CL_MEM_HOST_WRITE_ONLY);
  CHECK_REFUSED(writable.host_read(), ArgumentError, "cannot read", "CL_MEM_HOST_WRITE_ONLY");
  copy(std::vector{5, 6, 7, 8}, writable);
  copy(writable, hidden);
  copy(hidden, readable);
  CHECK(readable.to_vector() == std::vector{5, 6, 7, 8});
}

TEST_CASE("an image is not adopted as a buffer") {
  if (!test::needs(default_device().capabilities().images, "images")) return;
  const cl_image_format format{CL_RGBA, CL_FLOAT};
  cl_image_desc description{};
  description.image_type = CL_MEM_OBJECT_IMAGE2D;
  description.image_width = description.image_height = 4;
  const auto image = owned(
      clCreateImage(interop::context(default_device()), CL_MEM_READ_WRITE, &format, &description, nullptr, nullptr),
      clReleaseMemObject);
  CHECK_REFUSED(interop::adopt<float>(default_device(), image.get(), 4), ArgumentError, "an image", "not a buffer");
}
