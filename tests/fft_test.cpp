/// \file
/// Fourier transforms agree with the definition in long double, and have the same bits however they are scheduled.
#include <complex>
#include <numbers>

#include "base/arithmetic.hpp"
#include "plan/fft_plan.hpp"
#include "support/test.hpp"

namespace {

template <class T>
using Waves = Array<std::complex<T>, 3>;

template <class T>
Waves<T> random_waves(const Shape& shape) {
  const Array<T> parts(test::random_values<T>(2 * shape.size()));
  return parts.template reinterpret<std::complex<T>>().template reshape<3>(shape);
}

/// The error of a transform along the middle axis over its results' size, both as root mean squares and in units of
/// epsilon. A large one is checked at some of its elements, with the first and the last among them.
template <class T>
double error_of_transform(const Waves<T>& x, const Waves<T>& result, bool inverse) {
  using Exact = std::complex<long double>;
  const auto in = x.to_vector();
  const auto out = result.to_vector();
  const auto n = detail::to_size(x.extent(1));
  const auto inner = detail::to_size(x.extent(2));
  std::vector<Exact> roots;
  for (std::size_t k = 0; k < n; ++k)
    roots.push_back(std::polar(1.0L, (inverse ? 2 : -2) * std::numbers::pi_v<long double> * k / n));
  const std::size_t checked = std::min(out.size(), std::max<std::size_t>(12, 400'000 / n));
  std::mt19937_64 random(n);
  long double error = 0;
  long double size = 0;
  for (std::size_t sample = 0; sample < checked; ++sample) {
    const std::size_t at = checked == out.size() ? sample
                           : sample < 2          ? sample * (out.size() - 1)
                                                 : random() % out.size();
    const std::size_t k = at / inner % n;
    Exact total = 0;
    for (std::size_t j = 0; j < n; ++j) total += Exact(in[at - k * inner + j * inner]) * roots[j * k % n];
    if (inverse) total /= n;
    error += std::norm(Exact(out[at]) - total);
    size += std::norm(total);
  }
  return static_cast<double>(std::sqrt(error / size) / std::numeric_limits<T>::epsilon());
}

/// Both directions are right, and have the same bits on the other kind of device.
template <class T>
void check_transforms(const Shape& shape) {
  INFO(to_string(shape) << " of " << sizeof(T) << "-byte parts");
  if (std::same_as<T, double> && !test::needs(default_device().capabilities().fp64, "doubles")) return;
  const Waves<T> x = random_waves<T>(shape);
  const Waves<T> forward = fft(x, Axis{1});
  const Waves<T> backward = ifft(x, Axis{1});
  const double bound = 1 + 0.2 * std::log2(shape[1]);
  CHECK(error_of_transform(x, forward, false) < bound);
  CHECK(error_of_transform(x, backward, true) < bound);
  if (test::kinds() == 1) return;
  const Waves<T> elsewhere = x.clone(test::counterpart());
  CHECK_SAME(fft(elsewhere, Axis{1}).to_vector(), forward.to_vector());
  CHECK_SAME(ifft(elsewhere, Axis{1}).to_vector(), backward.to_vector());
}

}  // namespace

TEST_CASE("fft and ifft follow the definition, along rows and across them", "[kernels]") {
  check_transforms<float>({19, 32, 1});
  check_transforms<float>({2, 21, 5});
  check_transforms<double>({1, 512, 8});
}

TEST_CASE("a length with a large prime factor is transformed too") { check_transforms<float>({19, 17, 1}); }

TEST_CASE("a long line takes several passes") { check_transforms<double>({1, 20480, 1}); }

TEST_CASE("fft takes views, works in place, and may overlap its output") {
  const Array<std::complex<float>, 2> x = random_waves<float>({1, 19, 32}).row(0);
  const auto expected = fft(x).to_vector();
  const Array<std::complex<float>, 2> wide(Shape{19, 64});
  const auto even = wide.section(Range{19}, Range{0, 64, 2});
  const auto odd = wide.section(Range{18, -1, -1}, Range{1, 64, 2});
  fft(x, even);
  CHECK_SAME(even.to_vector(), expected);
  CHECK_SAME(odd.to_vector(), std::vector<std::complex<float>>(expected.size()));
  copy(x, odd);
  CHECK_SAME(fft(Array<const std::complex<float>, 2>(odd)).to_vector(), expected);
  CHECK_SAME(odd.to_vector(), x.to_vector());
  fft(odd, odd, Axis{1});
  CHECK_SAME(odd.to_vector(), expected);

  const Array<std::complex<float>, 2> tall(Shape{20, 32});
  for (const int shift : {0, 1}) {
    copy(x, tall.slice(0, 19));
    fft(tall.slice(0, 19), tall.slice(shift, shift + 19));
    CHECK_SAME(tall.slice(shift, shift + 19).to_vector(), expected);
  }
}

TEST_CASE("a graph repeats a transform on new data") {
  const int length = GENERATE(19, 32);
  const Waves<float> x = random_waves<float>({19, length, 1});
  const Waves<float> y(x.shape());
  const Graph twice = capture([&] { fft(fft(y, Axis{1}), y, Axis{1}); });
  copy(x, y);
  twice.run(2);
  Waves<float> expected = x;
  for (int turn = 0; turn < 4; ++turn) expected = fft(expected, Axis{1});
  CHECK_SAME(y.to_vector(), expected.to_vector());
}

TEST_CASE("fft keeps no array of an earlier call alive") {
  std::weak_ptr<detail::Storage> storage;
  {
    const Waves<float> more = random_waves<float>({23, 32, 1});
    storage = more.view().storage;
    fft(more, Waves<float>(more.shape()), Axis{1}).wait();
  }
  CHECK(storage.expired());
}

TEST_CASE("fft of no elements does nothing, and of one copies it") {
  CHECK(fft(Waves<float>(Shape{3, 0, 2}), Axis{1}).shape() == Shape{3, 0, 2});
  CHECK(ifft(Array<std::complex<float>>()).empty());
  const Waves<float> x = random_waves<float>({3, 2, 1});
  CHECK_SAME(ifft(x).to_vector(), x.to_vector());
}

TEST_CASE("fft names what is wrong with its arguments") {
  const Waves<float> x(Shape{2, 3, 4});
  CHECK_REFUSED(fft(x, Axis{3}), ArgumentError, "fft", "no axis 3");
  CHECK_REFUSED(ifft(x, Waves<float>(Shape{2, 4, 3})), ArgumentError, "ifft", "2 x 3 x 4", "2 x 4 x 3");
  CHECK_REFUSED(fft(x, x.clone(test::counterpart())), ArgumentError, "fft", "device");
  CHECK_REFUSED(parallel_for(1, [&](auto /*i*/) { fft(x, x); }), ArgumentError, "Fourier");
  const Device plain = test::emulated([](Capabilities& claimed) { claimed.fp64 = false; });
  CHECK_REFUSED(fft(Waves<double>(plain, x.shape())), DeviceError, "fft", "double");
}

TEST_CASE("a transform's passes take its stages in order, and fit the device") {
  Capabilities gpu{.kind = DeviceKind::gpu, .max_group_size = 1024, .max_group_shape = {1024, 1024, 64}};
  gpu.local_memory_bytes = GENERATE(1 << 10, 16 << 10, 48 << 10);
  const std::int64_t size = GENERATE(8, 16);
  for (const std::int64_t length : {2, 15, 512, 1000, 2187, 4096, 30030, 1 << 20, 1 << 27}) {
    for (const std::int64_t inner : {1, 3, 512}) {
      CAPTURE(length, inner, size, gpu.local_memory_bytes);
      std::vector<int> radices;
      std::int64_t done = 1;
      for (const detail::FftPass& pass : detail::plan_fft({7, length, inner, size}, gpu)) {
        radices.insert(radices.end(), pass.radices.begin(), pass.radices.end());
        CHECK((pass.radices.size() == 1 || pass.width * pass.height * size <= gpu.local_memory_bytes));
        CHECK(pass.before == done);
        done *= pass.length;
      }
      CHECK(done == length);
      CHECK(radices == detail::fft_radices(length));
    }
  }
}

TEST_CASE("a row that a GPU takes in two passes does not start with a lone stage, whose stores would not coalesce") {
  Capabilities gpu{.kind = DeviceKind::gpu, .max_group_size = 1024, .max_group_shape = {1024, 1024, 64}};
  gpu.local_memory_bytes = 48 << 10;
  const std::vector<detail::FftPass> passes = detail::plan_fft({1 << 14, 4096, 1, 16}, gpu);
  REQUIRE(passes.size() == 2);
  CHECK(passes[0].radices == std::vector{16, 16});
}

TEST_CASE("fft is right at every radix, and at many lengths", "[.][sweep][fft]") {
  for (const int length : {2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 97, 143, 360, 512, 1000, 2187, 4096}) {
    check_transforms<float>({33, length, 1});
    check_transforms<double>({2, length, length % 2 == 0 ? 16 : 3});
  }
}

TEST_CASE("fft is right on long lines, also in place and in little local memory", "[.][sweep][fft]") {
  const Device cramped = test::emulated([](Capabilities& claimed) {
    claimed.kind = DeviceKind::gpu;
    claimed.local_memory_bytes = 4096;
  });
  for (const int length : {30030, 65537, 1 << 20, 1 << 22}) {
    CAPTURE(length);
    check_transforms<float>({1, length, 1});
    const Waves<float> x = random_waves<float>({1, length, 1});
    const auto expected = fft(x, Axis{1}).to_vector();
    for (const Device& device : {default_device(), cramped}) {
      const Waves<float> y = x.clone(device);
      fft(y, y, Axis{1});
      CHECK_SAME(y.to_vector(), expected);
    }
  }
}
