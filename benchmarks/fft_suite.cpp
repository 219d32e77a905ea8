/// \file
/// Fourier transforms, against cuFFT and beside a copy of the same bytes.
#include <complex>
#include <numbers>

#include <gridloom/gridloom.hpp>

#include "loop_jobs.hpp"
#include "peers/fft_peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

/// Only a few samples are checked, as each takes a pass along its line. The first is left out: it is a line's total,
/// which would dwarf the others.
Judge fft_judge(FftSize size) {
  const std::vector<int> places = sampled_places(std::int64_t{2} * size.outer * size.length * size.inner);
  std::vector<double> expected;
  for (std::size_t sample = 1; sample <= (size.length > 1 << 16 ? 6 : 64); ++sample) {
    const std::int64_t element = places[sample] / 2;
    const std::int64_t k = element / size.inner % size.length;
    const double angle = -2 * std::numbers::pi * static_cast<double>(k) / size.length;
    const std::complex<double> step = std::polar(1.0, angle);
    std::complex<double> root = 1;
    std::complex<double> total = 0;
    for (std::int64_t j = 0; j < size.length; ++j, root *= step) {
      const std::int64_t at = 2 * (element + (j - k) * size.inner);
      total += std::complex<double>(input_at(0, at), input_at(0, at + 1)) * root;
    }
    expected.push_back(places[sample] % 2 == 0 ? total.real() : total.imag());
  }
  // An input repeats, so a long line's results are a few peaks over little else. Errors follow the peaks.
  return [expected, typical = std::sqrt(size.length / 3.0)](Floats result) {
    double worst = 0;
    for (std::size_t k = 0; k < expected.size(); ++k) {
      const double error = std::abs(result[k + 1] - expected[k]) / std::max(typical, std::abs(expected[k]));
      worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
    return worst;
  };
}

/// As many lines as fill 1 GiB on a GPU, and 64 MiB on a CPU. They are rows, or else columns.
template <class T>
void compare_fft(const std::string& shape, int length, bool in_rows, double target) {
  const std::string name = (std::same_as<T, float> ? "fft floats, " : "fft doubles, ") + shape;
  if (!wanted(name)) return;
  const int lines = std::max(1, (on_gpu() ? 1 << 30 : 1 << 26) / int{2 * sizeof(T)} / length);
  const FftSize size{in_rows ? lines : 1, length, in_rows ? 1 : lines};
  const auto parts = device_input<T, 3>(0, {size.outer, size.length, 2 * size.inner});
  const Array<T, 3> results(parts.shape());
  const auto x = parts.template reinterpret<std::complex<T>>();
  const auto y = results.template reinterpret<std::complex<T>>();
  const Judge judge = fft_judge(size);
  const Prepared called{[&] { fft(x, y, Axis{1}).wait(); }, [&] { return device_samples(results); }};
  const auto spare = x.clone();
  compare({.name = name, .bytes = 2 * static_cast<double>(x.size_bytes()), .tolerance = 2e-5, .rounds = 3},
          {contender("gridloom", called, judge), contender("cuFFT", CUFFT(fft<T>(size)), judge, target),
           Contender{"a copy", [&] { copy(x, spare).wait(); }, [] { return 0.0; }}});
}

template <class T>
void compare_fft_lengths() {
  for (const int bits : {6, 9, 10, 12, 16, 20, 24})
    compare_fft<T>("rows of 2^" + std::to_string(bits), 1 << bits, true, 0.8);
  for (const int bits : {9, 12}) compare_fft<T>("columns of 2^" + std::to_string(bits), 1 << bits, false, 0.8);
  for (const int length : {1000, 1009}) compare_fft<T>("rows of " + std::to_string(length), length, true, 0);
}

const Suite fft_suite([] {
  compare_fft_lengths<float>();
  if (default_device().capabilities().fp64) compare_fft_lengths<double>();
});

}  // namespace
}  // namespace bench
