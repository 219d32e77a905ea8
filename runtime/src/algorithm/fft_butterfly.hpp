/// \file
/// Fourier transforms of a few recorded numbers, as straight code. Every schedule's arithmetic comes from here.
#pragma once

#include <concepts>
#include <vector>

#include <gridloom/math.hpp>

#include "algorithm/fft_twiddles.hpp"
#include "base/arithmetic.hpp"

namespace gridloom::detail {

/// A complex number whose product uses fused multiply-adds, unlike a Value's.
template <std::floating_point T>
struct Phasor {
  Value<T> re;
  Value<T> im;

  static Phasor of(const Value<std::complex<T>>& z) { return {z.re, z.im}; }
  [[nodiscard]] Value<std::complex<T>> whole() const { return make<std::complex<T>>(re, im); }

  friend Phasor operator+(const Phasor& a, const Phasor& b) { return {a.re + b.re, a.im + b.im}; }
  friend Phasor operator-(const Phasor& a, const Phasor& b) { return {a.re - b.re, a.im - b.im}; }
  friend Phasor operator*(const Phasor& a, const Phasor& b) {
    return {gridloom::fma(a.re, b.re, -(a.im * b.im)), gridloom::fma(a.re, b.im, a.im * b.re)};
  }
};

template <std::floating_point T>
using Phasors = std::vector<Phasor<T>>;

/// z exp(-2 pi i k / n), for less than half a turn.
template <std::floating_point T>
Phasor<T> turned(const Phasor<T>& z, std::int64_t k, std::int64_t n) {
  if (k == 0) return z;
  if (4 * k == n) return {z.im, -z.re};
  const std::complex<T> root(root_of_unity(k, n));
  return z * Phasor<T>{constant(root.real()), constant(root.imag())};
}

/// Outputs k and n - k have the same cosines and opposite sines, so they share their sums.
template <std::floating_point T>
Phasors<T> odd_butterfly(const Phasors<T>& x) {
  const std::size_t n = x.size();
  Phasors<T> sums;
  Phasors<T> differences;
  Phasors<T> out(n, x[0]);
  for (std::size_t j = 1; 2 * j < n; ++j) {
    sums.push_back(x[j] + x[n - j]);
    differences.push_back(x[j] - x[n - j]);
    out[0] = out[0] + sums.back();
  }
  const auto add_times = [](const Phasor<T>& total, const Phasor<T>& z, T factor) -> Phasor<T> {
    return {gridloom::fma(z.re, constant(factor), total.re), gridloom::fma(z.im, constant(factor), total.im)};
  };
  for (std::size_t k = 1; 2 * k < n; ++k) {
    const auto root = [&](std::size_t j) { return std::complex<T>(root_of_unity(to_index(j * k), to_index(n))); };
    Phasor<T> even = add_times(x[0], sums[0], root(1).real());
    Phasor<T> odd{differences[0].re * constant(root(1).imag()), differences[0].im * constant(root(1).imag())};
    for (std::size_t j = 2; 2 * j < n; ++j) {
      even = add_times(even, sums[j - 1], root(j).real());
      odd = add_times(odd, differences[j - 1], root(j).imag());
    }
    out[k] = Phasor<T>{even.re - odd.im, even.im + odd.re};
    out[n - k] = Phasor<T>{even.re + odd.im, even.im - odd.re};
  }
  return out;
}

/// The forward transform. An even number of inputs is halved, by decimation in frequency.
template <std::floating_point T>
Phasors<T> butterfly(const Phasors<T>& x) {
  if (x.size() % 2 != 0) return odd_butterfly(x);
  const std::size_t half = x.size() / 2;
  Phasors<T> sums;
  Phasors<T> differences;
  for (std::size_t j = 0; j < half; ++j) {
    sums.push_back(x[j] + x[j + half]);
    differences.push_back(turned(x[j] - x[j + half], to_index(j), std::ssize(x)));
  }
  const Phasors<T> even = butterfly(sums);
  const Phasors<T> odd = butterfly(differences);
  Phasors<T> out;
  for (std::size_t k = 0; k < x.size(); ++k) out.push_back((k % 2 == 0 ? even : odd)[k / 2]);
  return out;
}

}  // namespace gridloom::detail
