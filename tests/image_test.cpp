#include <future>

#include <gridloom/interop.hpp>

#include "support/shim.hpp"
#include "support/test.hpp"

namespace {

using Addressing = Sampler::Addressing;

constexpr ImageFormat four_floats{ChannelOrder::rgba, ChannelType::float32};
constexpr ImageFormat four_bytes{ChannelOrder::rgba, ChannelType::uint8};
constexpr Grid one_pixel{.global = {1}};

const Program& image_program() {
  static const Program built = Program::from_source(R"(#include <gridloom/grid.cl>
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define Z ((int)get_global_id(2))
kernel void read_1d(image1d_t in, global float4* out) { out[X] = read_imagef(in, X); }
kernel void read_2d(read_only image2d_t in, global float4* out) {
  out[Y * get_image_width(in) + X] = read_imagef(in, (int2)(X, Y));
}
kernel void read_3d(read_only image3d_t in, global float4* out) {
  out[(Z * get_image_height(in) + Y) * get_image_width(in) + X] = read_imagef(in, (int4)(X, Y, Z, 0));
}
kernel void read_uints(read_only image2d_t in, global uint4* out) { out[X] = read_imageui(in, (int2)(X, 0)); }
kernel void read_ints(read_only image2d_t in, global int4* out) { out[X] = read_imagei(in, (int2)(X, 0)); }
kernel void add(loom_space space, read_only image2d_t in, write_only image2d_t out, global const float* amount) {
  LOOM_FOR_2D(space, y, x) write_imagef(out, (int2)(x, y), read_imagef(in, (int2)(x, y)) + *amount);
}
kernel void look_up(read_only image2d_t in, sampler_t how, float x, global float* out) {
  *out = read_imagef(in, how, (float2)(x, 0.5f)).x;
}
kernel void layers(read_only image2d_array_t in) {}
typedef struct { int width; } image_size_t;
kernel void sized(image_size_t size, global const image_size_t* sizes) {})");
  return built;
}

bool has_images() { return test::needs(default_device().capabilities().images, "images"); }

bool has_format(int rank, const ImageFormat& format) {
  const std::vector<ImageFormat> formats = image_formats(rank);
  return std::find(formats.begin(), formats.end(), format) != formats.end();
}

template <Number T, int Rank>
std::vector<T> read_back(const Image<Rank>& image) {
  std::vector<T> values(static_cast<std::size_t>(image.size_bytes()) / sizeof(T));
  copy(image, values);
  return values;
}

std::vector<float> raised_by(std::vector<float> values, float amount) {
  for (float& value : values) value += amount;
  return values;
}

/// What a kernel reads from the first two pixels of an image that holds `stored`.
template <Number Seen, Number Stored>
std::vector<Seen> seen_in(const ImageFormat& format, const std::vector<Stored>& stored) {
  const Image<2> image({1, 2}, format);
  copy(stored, image);
  const Array<Seen> out(8);
  const char* integers = std::is_signed_v<Seen> ? "read_ints" : "read_uints";
  image_program().kernel(std::is_floating_point_v<Seen> ? "read_2d" : integers)(Grid{.global = {2, 1}}, image, out);
  return out.to_vector();
}

template <Number Seen, Number Stored>
void check_format(const ImageFormat& format, const std::vector<Stored>& stored, const std::vector<Seen>& expected) {
  INFO(to_string(format));
  if (!test::needs(has_format(2, format), to_string(format))) return;
  const std::vector<Seen> seen = seen_in<Seen>(format, stored);
  for (std::size_t k = 0; k < expected.size(); ++k) {
    INFO("channel " << k << " is " << seen[k]);
    CHECK(std::abs(static_cast<double>(seen[k]) - static_cast<double>(expected[k])) < 1e-6);
  }
}

}  // namespace

TEST_CASE("a kernel finds each pixel of an image where its array had it", "[kernels]") {
  if (!has_images()) return;
  ON_BOTH_KINDS();
  const auto check = [](const auto& image, const char* kernel, const Shape& global) {
    const std::vector<float> values = test::iota<float>(4 * global.size());
    const Array<float> out(values.size());
    CHECK_SAME(read_back<float>(image), std::vector<float>(values.size()));
    copy(Array<float>(values), image);
    image_program().kernel(kernel)(Grid{.global = global}, image, out);
    CHECK_SAME(out.to_vector(), values);
    CHECK_SAME(read_back<float>(image), values);
  };
  check(Image<1>(7, four_floats), "read_1d", {7});
  check(Image<2>({3, 7}, four_floats), "read_2d", {7, 3});
  check(Image<3>({2, 3, 7}, four_floats), "read_3d", {7, 3, 2});
}

TEST_CASE("channels reach a kernel as their format says", "[kernels]") {
  if (!has_images()) return;
  using Bytes = std::vector<std::uint8_t>;
  using Shorts = std::vector<std::uint16_t>;
  using Floats = std::vector<float>;
  using Uints = std::vector<std::uint32_t>;
  check_format({ChannelOrder::r, ChannelType::float32}, Floats{2, 3}, Floats{2, 0, 0, 1, 3});
  check_format({ChannelOrder::rg, ChannelType::float32}, Floats{2, 3, 4, 5}, Floats{2, 3, 0, 1, 4, 5});
  check_format({ChannelOrder::rgba, ChannelType::float16}, Shorts{0x3c00, 0xc000, 0x3800, 0, 0x4200, 0, 0, 0},
               Floats{1, -2, 0.5f, 0, 3});
  check_format({ChannelOrder::bgra, ChannelType::unorm8}, Bytes{0, 51, 255, 102, 0, 0, 51, 0},
               Floats{1, 0.2f, 0, 0.4f, 0.2f});
  check_format({ChannelOrder::rgba, ChannelType::unorm16}, Shorts{65535, 13107, 0, 0, 13107, 0, 0, 0},
               Floats{1, 0.2f, 0, 0, 0.2f});
  check_format({ChannelOrder::rgba, ChannelType::snorm8}, std::vector<std::int8_t>{127, -127, 0, 0, 127, 0, 0, 0},
               Floats{1, -1, 0, 0, 1});
  check_format(four_bytes, Uints{0x01010101, 0xffffffff}, Uints{1, 1, 1, 1, 255});
  check_format({ChannelOrder::rgba, ChannelType::uint32}, Uints{1, 2, 3, 4000000000, 5, 6, 7, 8},
               Uints{1, 2, 3, 4000000000, 5});
  check_format({ChannelOrder::rgba, ChannelType::int16}, std::vector<std::int16_t>{-300, 2, 3, 4, 5, 6, 7, 8},
               std::vector{-300, 2, 3, 4, 5});
}

TEST_CASE("every format of the device keeps its pixels' bytes", "[kernels]") {
  if (!has_images()) return;
  REQUIRE(has_format(2, four_floats));
  for (const ImageFormat& format : image_formats(2)) {
    INFO(to_string(format));
    const Image<2> image({2, 3}, format);
    const auto round_trip = [&]<std::size_t Size>(std::array<std::uint8_t, Size> /*pixel*/) {
      if (image.size_bytes() != 6 * Size) return 0;
      std::vector<std::array<std::uint8_t, Size>> pixels(6);
      auto back = pixels;
      std::uint8_t next = 0;
      for (auto& pixel : pixels) std::generate(pixel.begin(), pixel.end(), [&] { return ++next; });
      copy(pixels, image);
      copy(image, back);
      return back == pixels ? 1 : 0;
    };
    CHECK(round_trip(std::array<std::uint8_t, 1>{}) + round_trip(std::array<std::uint8_t, 2>{}) +
              round_trip(std::array<std::uint8_t, 4>{}) + round_trip(std::array<std::uint8_t, 8>{}) +
              round_trip(std::array<std::uint8_t, 16>{}) ==
          1);
  }
}

TEST_CASE("a sampler decides what lies between and beyond the pixels", "[kernels]") {
  if (!has_images()) return;
  const Image<2> ramp({1, 4}, four_floats);
  copy(std::vector<cl_float4>{{{10}}, {{20}}, {{30}}, {{40}}}, ramp);
  const Array<float> out(1);
  const auto at = [&](float x, const Sampler& sampler) {
    image_program().kernel("look_up")(one_pixel, ramp, sampler, x, out);
    return out.to_vector()[0];
  };
  CHECK(at(1.75f, {}) == 20);
  CHECK(at(9, {}) == 40);
  CHECK(at(9, {.addressing = Addressing::clamp}) == 0);
  CHECK(std::abs(at(1.75f, {.filter = Sampler::Filter::linear}) - 22.5f) < 0.1f);
  CHECK(at(0.625f, {.normalized = true}) == 30);
  CHECK(at(1.125f, {.normalized = true, .addressing = Addressing::repeat}) == 10);
  CHECK(at(1.125f, {.normalized = true, .addressing = Addressing::mirrored_repeat}) == 40);
  CHECK_REFUSED(at(0, {.addressing = Addressing::repeat}), ArgumentError, "argument 2 (sampler_t how)", ".normalized");
}

TEST_CASE("images are copied to and from slices, and arrays of another device", "[kernels]") {
  if (!has_images()) return;
  const Image<2> image({2, 3}, four_floats);
  for (const Device& device : {default_device(), test::counterpart()}) {
    for (const int offset : {1, 4}) {
      const Array<float> x(device, test::iota<float>(64));
      copy(x.slice(offset, offset + 24), image);
      copy(image, x.slice(32 + offset, 56 + offset));
      std::vector<float> expected = test::iota<float>(64);
      std::copy_n(expected.begin() + offset, 24, expected.begin() + 32 + offset);
      CHECK_SAME(x.to_vector(), expected);
    }
  }
}

TEST_CASE("streams wait for each other's images, even behind a host function", "[kernels]") {
  if (!has_images()) return;
  ON_BOTH_KINDS();
  const Shape shape{5, 3};
  const std::vector<float> values = test::iota<float>(60);
  const Array<float> steps{0, 1};
  const Array<float> result(60);
  const Array<float> sample(1);
  const std::array streams{Stream(), Stream(), Stream()};
  std::promise<void> gate;
  {
    const Image<2> a(shape, four_floats);
    const Image<2> b(shape, four_floats);
    copy(values, a);
    call(streams[0], [opened = gate.get_future().share()] { opened.wait(); });
    // The slice needs an offset, so the images also pass through the kernel's second build.
    for (std::size_t k = 0; k < 6; ++k) {
      const StreamScope on(streams.at(k % 3));
      image_program().kernel("add")(shape, k % 2 == 0 ? a : b, k % 2 == 0 ? b : a, steps.slice(1, 2));
    }
    {
      const StreamScope on(streams[0]);
      image_program().kernel("look_up")(one_pixel, a, Sampler{}, 1.5f, sample);
      copy(a, result);
    }
    const StreamScope on(streams[1]);
    copy(std::vector<float>(60), a);
  }
  gate.set_value();
  CHECK_SAME(result.to_vector(), raised_by(values, 6));
  CHECK(sample[0] == values[4] + 6);
}

TEST_CASE("a kernel may read and write one image where the device allows it") {
  if (!has_images()) return;
  std::optional<Program> program;
  for (const char* version : {"-cl-std=CL2.0", "-cl-std=CL3.0"}) {
    try {
      if (!program) {
        program = Program::from_source(
            "kernel void k(read_write image2d_t x) { write_imagef(x, (int2)0, read_imagef(x, (int2)0) + 1); }",
            {.compiler_flags = {version}});
      }
    } catch (const BuildError&) {
      // Such images are optional.
    }
  }
  if (!test::needs(program.has_value(), "read_write images")) return;
  const Image<2> image({1, 1}, four_floats);
  if (!image.state().allows_read_write) {
    CHECK_REFUSED(program->kernel("k")(one_pixel, image), ArgumentError, "read_write image2d_t x", "write another");
    return;
  }
  program->kernel("k")(one_pixel, image);
  const StreamScope on{Stream()};
  program->kernel("k")(one_pixel, image);
  CHECK(read_back<float>(image) == std::vector<float>(4, 2));
}

TEST_CASE("an image or a sampler that does not fit its parameter is refused") {
  if (!has_images()) return;
  const Image<2> image({2, 2}, four_floats);
  const Array<float> x(16);
  const auto kernel = [](const char* name) { return image_program().kernel(name); };
  CHECK_REFUSED(kernel("read_1d")(one_pixel, image, x), ArgumentError,
                "argument 1 (read_only image1d_t in): got an Image<2> of rgba float32; pass an Image<1>");
  CHECK_REFUSED(kernel("read_2d")(one_pixel, x, x), ArgumentError, "got Array<float>; pass an Image<2>");
  CHECK_REFUSED(kernel("read_2d")(one_pixel, nullptr, x), ArgumentError, "got nullptr; pass an Image<2>");
  CHECK_REFUSED(kernel("read_2d")(one_pixel, Image<2>(), x), ArgumentError, "got an empty Image");
  CHECK_REFUSED(kernel("read_2d")(one_pixel, image, image), ArgumentError, "argument 2", "pass Array<cl_float4>");
  CHECK_REFUSED(kernel("read_2d")(one_pixel, image, x.clone(test::counterpart())), ArgumentError, "two devices");
  CHECK_REFUSED(kernel("look_up")(one_pixel, image, 0, 0, x), ArgumentError, "pass a Sampler");
  CHECK_REFUSED(kernel("look_up")(one_pixel, image, Sampler{}, Sampler{}, x), ArgumentError,
                "got a Sampler; pass one float");
  CHECK_REFUSED(kernel("add")(Shape{2, 2}, image, image, x), ArgumentError, "write_only image2d_t out", "two images");
  CHECK_REFUSED(kernel("layers")(one_pixel, image), ArgumentError, "image2d_array_t in", "only to image1d_t");
  struct Size {
    int width;
  };
  CHECK_NOTHROW(kernel("sized")(Grid{.global = {0}}, Size{}, Array<Size>(1)));
}

TEST_CASE("an image that the device cannot have, or a copy that does not fit, is refused") {
  if (!has_images()) return;
  const Device without = test::emulated([](Capabilities& claimed) { claimed.images = false; });
  CHECK_REFUSED(Image<2>(without, {2, 2}, four_floats), DeviceError, without.name(), "no images");
  CHECK(image_formats(2, without).empty());
  const Device small = test::emulated([](Capabilities& claimed) {
    claimed.max_image_shape_2d = {64, 32};
    claimed.max_image_shape_3d = {16, 8, 4};
    claimed.max_allocation_bytes = 16384;
  });
  CHECK(Image<2>(small, {32, 64}, four_bytes).size_bytes() == 8192);
  CHECK_REFUSED(Image<1>(small, 65, four_bytes), DeviceError, "is 65", "at most 64");
  CHECK_REFUSED(Image<2>(small, {33, 2}, four_bytes), DeviceError, "33 x 2", "at most 32 x 64");
  CHECK_REFUSED(Image<3>(small, {5, 1, 1}, four_bytes), DeviceError, "5 x 1 x 1", "at most 4 x 8 x 16");
  CHECK_REFUSED(Image<2>(small, {32, 64}, four_floats), OutOfMemory, "32 KiB", "16 KiB");
  CHECK_REFUSED(Image<2>({0, 2}, four_bytes), ArgumentError, "0 x 2", "at least 1");
  CHECK_REFUSED(Image<2>(4, four_bytes), ArgumentError, "pass 2");
  // OpenCL defines no such format, but some drivers list it.
  if (const ImageFormat odd{ChannelOrder::luminance, ChannelType::uint32}; !has_format(2, odd))
    CHECK_REFUSED(Image<2>({2, 2}, odd), DeviceError, "no format luminance uint32", "rgba uint32");

  const Image<2> image({2, 3}, four_floats);
  CHECK_REFUSED(copy(Array<float>(6), image), ArgumentError, "2 x 3", "needs 24", "got 6");
  CHECK_REFUSED(copy(image, Array<int>(24)), ArgumentError, "rgba float32", "is int", "use float or cl_float4");
  CHECK_REFUSED(copy(std::vector<cl_int4>(6), image), ArgumentError, "cl_int4");
  CHECK_REFUSED(copy(Array<float>(), Image<1>()), ArgumentError, "empty");
}

TEST_CASE("whichever call fails, a job on images is right or throws, and gives its memory back") {
  if (!has_images() || !test::needs(test::shim_is_linked(), "a static library")) return;
  const auto job = [] {
    const Image<2> image({1, 2}, four_floats);
    const Array<float> out(1);
    copy(test::iota<float>(8), image);
    image_program().kernel("look_up")(one_pixel, image, Sampler{}, 1.5f, out);
    return out.to_vector()[0] == 4 && read_back<float>(image) == test::iota<float>(8);
  };
  REQUIRE(job());
  const std::int64_t used = memory_usage().used_bytes;
  const auto how = GENERATE(test::Failing::at_once, test::Failing::later);
  std::int64_t calls = 0;
  do {
    bool sound = true;
    try {
      const test::InjectedFault fault(how, calls++);
      sound = job();
    } catch (const Error&) {
      // The failure was reported.
    }
    INFO(test::struck_function());
    REQUIRE(sound);
    REQUIRE(job());
  } while (!test::struck_function().empty());
  CHECK(calls > 4);
  CHECK(memory_usage().used_bytes == used);
  const Image<2> image({4, 4}, four_floats);
  CHECK(memory_usage().used_bytes == used + 256);
}
