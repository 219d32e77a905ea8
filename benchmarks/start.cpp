/// \file
/// Usage: gridloom_start kernel|program|file|typedefs gridloom|source|binary DEVICE FILE
///
/// Gets one result, and prints the seconds that took and its error. `kernel` is a saxpy. `program` is three loops, a
/// sum, a scan and a sort. `file` loads 40 kernels and launches one, and `typedefs` is the same with parameter types
/// that gridloom must measure. `source` and `binary` use raw OpenCL, and `binary` keeps what it builds in FILE.
#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <optional>

#include <gridloom/gridloom.hpp>

#include "raw_opencl.hpp"
#include "tuned.hpp"

namespace {

using Words = std::vector<std::uint32_t>;

constexpr int saxpy_size = 64;
constexpr std::uint32_t key_count = 1 << 16;
constexpr std::uint32_t scramble = 2654435761U;

std::vector<float> saxpy_with_gridloom() {
  using namespace gridloom;
  const Program program = Program::from_source(R"(#include <gridloom/grid.cl>
    kernel void saxpy(loom_space space, float a, global const float* x, global float* y) {
      LOOM_FOR(space, i) y[i] += a * x[i];
    })");
  const Array<float> x(std::vector<float>(saxpy_size, 1));
  const Array<float> y(std::vector<float>(saxpy_size, 0));
  program.kernel("saxpy")(saxpy_size, 2, x, y);
  return y.to_vector();
}

Words program_with_gridloom() {
  using namespace gridloom;
  const Array<std::uint32_t> keys(key_count);
  const Array<std::uint32_t> counts(key_count);
  const Array<std::uint32_t> offsets(key_count);
  parallel_for(key_count, [&](auto i) { keys[i] = cast<std::uint32_t>(i) * scramble; });
  parallel_for(key_count, [&](auto i) { counts[i] = keys[i] % 7U; });
  const auto total = static_cast<std::uint32_t>(sum(counts));
  inclusive_scan(counts, offsets);
  sort(keys);
  parallel_for(key_count, [&](auto i) { keys[i] = (keys[i] ^ offsets[i]) + total; });
  return keys.to_vector();
}

Words program_on_host() {
  Words keys(key_count);
  Words offsets(key_count);
  std::uint32_t total = 0;
  for (std::uint32_t i = 0; i < key_count; ++i) {
    keys[i] = i * scramble;
    offsets[i] = total += keys[i] % 7;
  }
  std::sort(keys.begin(), keys.end());
  for (std::uint32_t i = 0; i < key_count; ++i) keys[i] = (keys[i] ^ offsets[i]) + total;
  return keys;
}

/// One device through raw OpenCL, with one program built for it.
class Driver {
 public:
  /// With no `binary_file`, it builds from source each time.
  Driver(const std::string& device_name, const char* source, const std::string& binary_file)
      : device_(find_device(device_name)),
        context_(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr)),
        queue_(clCreateCommandQueue(context_, device_, 0, nullptr)) {
    build_seconds_ = bench::seconds_of([&] {
      program_ = binary_file.empty() ? raw::build(context_, device_, source) : load_or_build(source, binary_file);
    });
  }

  [[nodiscard]] double build_seconds() const { return build_seconds_; }

  template <class T>
  [[nodiscard]] cl_mem upload(std::vector<T> values) const {
    return clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data(), nullptr);
  }

  template <class T>
  [[nodiscard]] std::vector<T> download(cl_mem buffer, std::size_t count) const {
    std::vector<T> values(count);
    raw::check(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, count * sizeof(T), values.data(), 0, nullptr, nullptr));
    return values;
  }

  /// A function that launches this kernel with its arguments.
  [[nodiscard]] auto kernel(const char* name, std::size_t items) const {
    return [items, queue = queue_, handle = clCreateKernel(program_, name, nullptr)](const auto&... arguments) {
      raw::set_arguments(handle, arguments...);
      raw::launch(queue, handle, items, 64);
    };
  }

 private:
  static cl_device_id find_device(const std::string& name) {
    std::array<cl_platform_id, 16> platforms{};
    raw::check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
    for (cl_platform_id platform : platforms) {
      std::array<cl_device_id, 16> devices{};
      if (platform != nullptr) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
      for (cl_device_id device : devices) {
        std::array<char, 256> text{};
        if (device != nullptr) clGetDeviceInfo(device, CL_DEVICE_NAME, text.size(), text.data(), nullptr);
        if (std::string(text.data()).find(name) != std::string::npos) return device;
      }
    }
    throw std::runtime_error("No device is called " + name);
  }

  cl_program load_or_build(const char* source, const std::string& file) const {
    std::ifstream in(file, std::ios::binary);
    std::vector<unsigned char> binary(std::istreambuf_iterator<char>(in), {});
    std::size_t bytes = binary.size();
    if (bytes != 0) {
      const unsigned char* start = binary.data();
      cl_program program = clCreateProgramWithBinary(context_, 1, &device_, &bytes, &start, nullptr, nullptr);
      raw::check(clBuildProgram(program, 1, &device_, "", nullptr, nullptr));
      return program;
    }
    cl_program program = raw::build(context_, device_, source);
    raw::check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(bytes), &bytes, nullptr));
    std::string saved(bytes, '\0');
    char* start = saved.data();
    raw::check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(start), &start, nullptr));
    std::ofstream(file, std::ios::binary) << saved;
    return program;
  }

  cl_device_id device_;
  cl_context context_;
  cl_command_queue queue_;
  cl_program program_ = nullptr;
  double build_seconds_ = 0;
};

std::vector<float> saxpy_with(const Driver& driver) {
  cl_mem y = driver.upload(std::vector<float>(saxpy_size, 0));
  driver.kernel("saxpy", saxpy_size)(2.0f, saxpy_size, driver.upload(std::vector<float>(saxpy_size, 1)), y);
  return driver.download<float>(y, saxpy_size);
}

// The kernels that are quickest to build, not to run: a launch for each step of a tree, a scan and a bitonic sort.
constexpr const char* program_source = R"(
    #define I get_global_id(0)
    kernel void make_keys(global uint* keys, uint scramble) { keys[I] = (uint)I * scramble; }
    kernel void make_counts(global const uint* keys, global uint* counts) { counts[I] = keys[I] % 7; }
    kernel void sum_step(global uint* x, uint gap) { if (I < gap) x[I] += x[I + gap]; }
    kernel void scan_step(global const uint* in, global uint* out, uint gap) {
      out[I] = in[I] + (I >= gap ? in[I - gap] : 0);
    }
    kernel void sort_step(global uint* keys, uint run, uint gap) {
      if (I & gap) return;
      const uint a = keys[I], b = keys[I + gap];
      if ((a > b) == ((I & run) == 0)) keys[I] = b, keys[I + gap] = a;
    }
    kernel void combine(global uint* keys, global const uint* offsets, uint total) {
      keys[I] = (keys[I] ^ offsets[I]) + total;
    })";

Words program_with(const Driver& driver) {
  cl_mem keys = driver.upload(Words(key_count));
  cl_mem counts = driver.upload(Words(key_count));
  cl_mem spare = driver.upload(Words(key_count));
  driver.kernel("make_keys", key_count)(keys, scramble);
  const auto make_counts = driver.kernel("make_counts", key_count);
  make_counts(keys, counts);
  make_counts(keys, spare);
  const auto sum_step = driver.kernel("sum_step", key_count);
  for (std::uint32_t gap = key_count / 2; gap > 0; gap /= 2) sum_step(spare, gap);
  const std::uint32_t total = driver.download<std::uint32_t>(spare, 1)[0];
  const auto scan_step = driver.kernel("scan_step", key_count);
  for (std::uint32_t gap = 1; gap < key_count; gap *= 2) {
    scan_step(counts, spare, gap);
    std::swap(counts, spare);
  }
  const auto sort_step = driver.kernel("sort_step", key_count);
  for (std::uint32_t run = 2; run <= key_count; run *= 2) {
    for (std::uint32_t gap = run / 2; gap > 0; gap /= 2) sort_step(keys, run, gap);
  }
  driver.kernel("combine", key_count)(keys, counts, total);
  return driver.download<std::uint32_t>(keys, key_count);
}

/// Each kernel adds its number to the sum of 64 values, and holds more code that a launch with no rounds skips.
std::string many_kernels(const std::string& type) {
  std::string text = "typedef float real;\n#define T " + type + R"(
    #define KERNEL(number) \
      kernel void sum_##number(global const T* x, global T* y, int rounds) { \
        local float tile[64]; \
        const int id = get_local_id(0); \
        tile[id] = x[id]; \
        for (int round = 0; round < rounds; ++round) { \
          for (int k = 0; k < 8; ++k) tile[id] += sin(x[id] * (k + number)) * exp(x[(round + k) % rounds]); \
        } \
        for (int gap = 32; gap > 0; gap /= 2) { \
          barrier(CLK_LOCAL_MEM_FENCE); \
          if (id < gap) tile[id] += tile[id + gap]; \
        } \
        if (id == 0) *y = tile[0] + number; \
      }
  )";
  for (int number = 0; number < 40; ++number) text += "KERNEL(" + std::to_string(number) + ")\n";
  return text;
}

/// Prints the seconds until the result and its error, and then the seconds of the build alone.
void load_many_kernels(const std::string& source, const std::string& way, const std::string& device_name) {
  const std::vector<float> ones(64, 1);
  std::vector<float> result;
  double building = 0;
  const auto with_gridloom = [&] {
    using namespace gridloom;
    const Array<float> x(ones);
    const Array<float> y(1);
    std::optional<Program> program;
    building = bench::seconds_of([&] { program = Program::from_source(source); });
    program->kernel("sum_7")(Grid{.global = 64, .local = 64}, x, y, 0);
    result = y.to_vector();
  };
  const auto with_driver = [&] {
    const Driver driver(device_name, source.c_str(), "");
    building = driver.build_seconds();
    cl_mem y = driver.upload(std::vector<float>(1));
    driver.kernel("sum_7", 64)(driver.upload(ones), y, 0);
    result = driver.download<float>(y, 1);
  };
  const double seconds = bench::seconds_of([&] { way == "gridloom" ? with_gridloom() : with_driver(); });
  std::printf("%g\n%d\n%g\n", seconds, result == std::vector{71.0f} ? 0 : 1, building);
}

template <class Result, class Compute>
void print_time_and_error(const Result& expected, const Compute& compute) {
  Result result;
  const double seconds = bench::seconds_of([&] { result = compute(); });
  std::printf("%g\n%d\n", seconds, result == expected ? 0 : 1);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("This program serves gridloom_bench; run `gridloom_bench start`");
  const std::string way = argv[2];
  const auto driver = [&](const char* source) { return Driver(argv[3], source, way == "binary" ? argv[4] : ""); };
  const std::string work = argv[1];
  if (work == "file" || work == "typedefs") {
    load_many_kernels(many_kernels(work == "file" ? "float" : "real"), way, argv[3]);
  } else if (work == "kernel") {
    print_time_and_error(std::vector<float>(saxpy_size, 2), [&] {
      return way == "gridloom" ? saxpy_with_gridloom() : saxpy_with(driver(raw::saxpy_source));
    });
  } else {
    print_time_and_error(program_on_host(), [&] {
      return way == "gridloom" ? program_with_gridloom() : program_with(driver(program_source));
    });
  }
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
