/// \file
/// `<complex>` for Value, Var and Element of std::complex<float> and std::complex<double>. Call the functions without
/// `std::`, and build a number with `make<std::complex<T>>(re, im)`.
///
/// Results are within a few units in the last place of the larger part, and branch cuts are C's. A result may overflow
/// if it or an operand is within a factor of 2 of doing so. Infinities and NaN follow from the formulas, and not from
/// the special cases of C's Annex G. The formulas use math.hpp's functions, so they have the same bits on every device
/// with `denormals` and `exact_division`.
#pragma once

#include <complex>
#include <numbers>
#include <type_traits>

#include <gridloom/detail/compound.hpp>
#include <gridloom/math.hpp>

namespace gridloom {
namespace detail {

template <class Z>
concept Complex = ComplexType<Plain<Z>>;
template <class Z>
concept WrappedComplex = Complex<Z> && Wrapped<Z>;
template <class Z>
concept ComplexOrReal = Complex<Z> || Operand<Z>;

template <class A, class B>
concept ComplexOperands = (Wrapped<A> || Wrapped<B>)&&(Complex<A> || Complex<B>)&&ComplexOrReal<A>&& ComplexOrReal<B>;

/// The type of a result's parts: double if any complex operand has those. A real operand is converted to it.
template <class... Z>
using PartOf = std::conditional_t<(std::same_as<Plain<Z>, std::complex<double>> || ...), double, float>;

template <class T, ComplexOrReal Z>
auto real_as(const Z& z) {
  if constexpr (Complex<Z>) {
    return cast<T>(z.real());
  } else {
    return cast<T>(z);
  }
}
template <class T, ComplexOrReal Z>
auto imag_as(const Z& z) {
  if constexpr (Complex<Z>) {
    return cast<T>(z.imag());
  } else {
    return T{};
  }
}

template <class Re, class Im>
auto complex_of(const Re& re, const Im& im) {
  return make<std::complex<Plain<Re>>>(re, im);
}

/// i z and -i z.
auto times_i(const WrappedComplex auto& z) { return complex_of(-z.im, z.re); }
auto over_i(const WrappedComplex auto& z) { return complex_of(z.im, -z.re); }

// Only argument-dependent lookup finds these, since many programs have a `real` or an `arg` of their own.

[[nodiscard]] auto real(const WrappedComplex auto& z) { return real_as<PartOf<decltype(z)>>(z); }
[[nodiscard]] auto imag(const WrappedComplex auto& z) { return imag_as<PartOf<decltype(z)>>(z); }
[[nodiscard]] auto arg(const WrappedComplex auto& z) { return atan2(z.im, z.re); }
[[nodiscard]] auto conj(const WrappedComplex auto& z) { return complex_of(z.re, -z.im); }

// So that one function serves real and complex numbers. As in <complex>, an integer counts as a double.
[[nodiscard]] auto real(const WrappedOperands auto& x) { return cast<Floating<decltype(x)>>(x); }
[[nodiscard]] auto imag(const WrappedOperands auto& x) { return Result<Floating<decltype(x)>, decltype(x)>(); }
[[nodiscard]] auto conj(const WrappedOperands auto& x) { return complex_of(real(x), -imag(x)); }

template <class R, class A>
requires WrappedOperands<R, A>
[[nodiscard]] auto polar(const R& radius, const A& angle) {
  const auto turn = cast<Floating<R, A>>(angle);
  return complex_of(radius * cos(turn), radius * sin(turn));
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_COMPLEX_(op)                                 \
  template <class A, class B, class T = detail::PartOf<A, B>> \
  requires detail::ComplexOperands<A, B>                      \
  [[nodiscard]] auto operator op(const A& a, const B& b)
// NOLINTEND(bugprone-macro-parentheses)

// As in C, a real operand has no imaginary 0 that could change a sign or make a NaN.

GRIDLOOM_COMPLEX_(+) {
  const auto re = detail::real_as<T>(a) + detail::real_as<T>(b);
  if constexpr (Operand<A>) {
    return detail::complex_of(re, detail::imag_as<T>(b));
  } else if constexpr (Operand<B>) {
    return detail::complex_of(re, detail::imag_as<T>(a));
  } else {
    return detail::complex_of(re, detail::imag_as<T>(a) + detail::imag_as<T>(b));
  }
}

GRIDLOOM_COMPLEX_(-) {
  const auto re = detail::real_as<T>(a) - detail::real_as<T>(b);
  if constexpr (Operand<A>) {
    return detail::complex_of(re, -detail::imag_as<T>(b));
  } else if constexpr (Operand<B>) {
    return detail::complex_of(re, detail::imag_as<T>(a));
  } else {
    return detail::complex_of(re, detail::imag_as<T>(a) - detail::imag_as<T>(b));
  }
}

GRIDLOOM_COMPLEX_(*) {
  const auto x = detail::real_as<T>(a);
  const auto u = detail::real_as<T>(b);
  if constexpr (Operand<A>) {
    return detail::complex_of(x * u, x * detail::imag_as<T>(b));
  } else if constexpr (Operand<B>) {
    return detail::complex_of(x * u, detail::imag_as<T>(a) * u);
  } else {
    const auto y = detail::imag_as<T>(a);
    const auto v = detail::imag_as<T>(b);
    return detail::complex_of(x * u - y * v, x * v + y * u);
  }
}

GRIDLOOM_COMPLEX_(/) {
  const auto x = detail::real_as<T>(a);
  const auto y = detail::imag_as<T>(a);
  const auto u = detail::real_as<T>(b);
  if constexpr (Operand<B>) {
    return detail::complex_of(x / u, y / u);
  } else {
    // Smith's method, which squares nothing, so that small and large numbers keep their range.
    const auto v = detail::imag_as<T>(b);
    const auto is_wide = fabs(u) >= fabs(v);
    const auto greater = select(is_wide, u, v);
    const auto lesser = select(is_wide, v, u);
    const auto ratio = select(greater == T{0}, lesser, lesser / greater);
    const auto scale = greater + lesser * ratio;
    return detail::complex_of(select(is_wide, x + y * ratio, x * ratio + y) / scale,
                              select(is_wide, y - x * ratio, y * ratio - x) / scale);
  }
}

GRIDLOOM_COMPLEX_(==) {
  return cast<bool>((detail::real_as<T>(a) == detail::real_as<T>(b)) &
                    (detail::imag_as<T>(a) == detail::imag_as<T>(b)));
}
GRIDLOOM_COMPLEX_(!=) { return !(a == b); }

#undef GRIDLOOM_COMPLEX_

[[nodiscard]] auto operator+(const detail::WrappedComplex auto& z) { return detail::complex_of(z.re, z.im); }
[[nodiscard]] auto operator-(const detail::WrappedComplex auto& z) { return detail::complex_of(-z.re, -z.im); }

[[nodiscard]] auto abs(const detail::WrappedComplex auto& z) { return hypot(z.re, z.im); }
/// The square of abs().
[[nodiscard]] auto norm(const detail::WrappedComplex auto& z) { return z.re * z.re + z.im * z.im; }
[[nodiscard]] auto norm(const detail::WrappedOperands auto& x) { return detail::real(x) * detail::real(x); }

/// To either precision, from a real or a complex number.
template <detail::ComplexType Z, ConvertsTo<Z> A>
[[nodiscard]] Result<Z, A> cast(const A& a) {
  return detail::from_cells<Result<Z, A>>(detail::cells_as<Z>(a).data());
}

[[nodiscard]] auto exp(const detail::WrappedComplex auto& z) { return detail::polar(exp(z.re), z.im); }

template <detail::WrappedComplex Z, class T = detail::PartOf<Z>>
[[nodiscard]] auto log(const Z& z) {
  // Near the unit circle, the logarithm of the rounded abs() would lose what tells it from 0.
  const auto greater = fmax(fabs(z.re), fabs(z.im));
  const auto lesser = fmin(fabs(z.re), fabs(z.im));
  const auto size = abs(z);
  const auto near_one = log1p((greater - T{1}) * (greater + T{1}) + lesser * lesser) / T{2};
  return detail::complex_of(select(size > T{0.75} && size < T{1.5}, near_one, log(size)), detail::arg(z));
}

template <detail::WrappedComplex Z>
[[nodiscard]] auto log10(const Z& z) {
  return log(z) * std::numbers::log10e_v<detail::PartOf<Z>>;
}

template <detail::WrappedComplex Z, class T = detail::PartOf<Z>>
[[nodiscard]] auto sqrt(const Z& z) {
  // The scale keeps the sum from overflowing, and tiny parts from losing bits.
  const auto is_large = fmax(fabs(z.re), fabs(z.im)) > T{1};
  const auto scaled = z * select(is_large, T{0.25}, T{0x1p60});
  const auto greater = sqrt((fabs(scaled.re) + abs(scaled)) / T{2}) * select(is_large, T{2}, T{0x1p-30});
  const auto lesser = select(greater == T{0}, greater, fabs(z.im) / (T{2} * greater));
  const auto is_right = z.re >= T{0};
  return detail::complex_of(select(is_right, greater, lesser), copysign(select(is_right, lesser, greater), z.im));
}

/// exp(b log(a)), whose error grows with the size of that product. It is 1 if b is 0, and else 0 if a is.
template <class A, class B, class T = detail::PartOf<A, B>>
requires detail::ComplexOperands<A, B>
[[nodiscard]] auto pow(const A& a, const B& b) {
  using Z = std::complex<T>;
  const Result<Z, A, B> base(detail::complex_of(detail::real_as<T>(a), detail::imag_as<T>(a)));
  return select(b == T{0}, Z(1), select(base == T{0}, Z(0), exp(b * log(base))));
}

[[nodiscard]] auto sinh(const detail::WrappedComplex auto& z) {
  return detail::complex_of(sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im));
}
[[nodiscard]] auto cosh(const detail::WrappedComplex auto& z) {
  return detail::complex_of(cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im));
}

// The formulas from here on are Kahan's, from "Branch Cuts for Complex Elementary Functions" (1987).

template <detail::WrappedComplex Z, class T = detail::PartOf<Z>>
[[nodiscard]] auto tanh(const Z& z) {
  // Further out the result is 1 to the last place, and the square below could overflow.
  constexpr T saturated = sizeof(T) == 4 ? 12 : 24;
  const auto s = sinh(select(fabs(z.re) > saturated, copysign(saturated, z.re), z.re));
  const auto t = tan(z.im);
  const auto beta = T{1} + t * t;
  return detail::complex_of(beta * sqrt(T{1} + s * s) * s, t) / (T{1} + beta * s * s);
}

[[nodiscard]] auto sin(const detail::WrappedComplex auto& z) { return detail::over_i(sinh(detail::times_i(z))); }
[[nodiscard]] auto cos(const detail::WrappedComplex auto& z) { return cosh(detail::times_i(z)); }
[[nodiscard]] auto tan(const detail::WrappedComplex auto& z) { return detail::over_i(tanh(detail::times_i(z))); }

[[nodiscard]] auto asin(const detail::WrappedComplex auto& z) {
  const auto a = sqrt(1 - z);
  const auto b = sqrt(1 + z);
  return detail::complex_of(atan2(z.re, a.re * b.re - a.im * b.im), asinh(a.re * b.im - a.im * b.re));
}
[[nodiscard]] auto acos(const detail::WrappedComplex auto& z) {
  const auto a = sqrt(1 - z);
  const auto b = sqrt(1 + z);
  return detail::complex_of(2 * atan2(a.re, b.re), asinh(b.re * a.im - b.im * a.re));
}
[[nodiscard]] auto acosh(const detail::WrappedComplex auto& z) {
  const auto a = sqrt(z - 1);
  const auto b = sqrt(z + 1);
  return detail::complex_of(asinh(a.re * b.re + a.im * b.im), 2 * atan2(a.im, b.re));
}
[[nodiscard]] auto atanh(const detail::WrappedComplex auto& z) {
  // It is odd, and the right half-plane has no cancellation. Dividing by `distance` twice avoids its square.
  const auto x = fabs(z.re);
  const auto distance = hypot(1 - x, z.im);
  const auto size = select(distance < 0x1p-30f, log(2 / distance) / 2, log1p(4 * (x / distance) / distance) / 4);
  const auto scale = fmax(distance, Plain<decltype(x)>{1});
  return detail::complex_of(copysign(size, z.re),
                            atan2(2 * (z.im / scale), (1 - x) / scale * (1 + x) - z.im / scale * z.im) / 2);
}
[[nodiscard]] auto asinh(const detail::WrappedComplex auto& z) { return detail::over_i(asin(detail::times_i(z))); }
[[nodiscard]] auto atan(const detail::WrappedComplex auto& z) { return detail::over_i(atanh(detail::times_i(z))); }

}  // namespace gridloom
