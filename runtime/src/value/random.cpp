/// \file
/// RandomStream's distributions. They use + - * / and sqrt alone, and the library is built without contraction, so that
/// the host and a device round alike.
#include <numbers>

#include <gridloom/random.hpp>

#include "ir/evaluate.hpp"

namespace gridloom::detail {
namespace {

/// Sums `term(k) * x^k` for k below `count`.
template <class Real, std::invocable<int> Term>
Real series(const Real& x, int count, const Term& term) {
  Real sum = constant_among<Real>(static_cast<Plain<Real>>(term(count - 1)));
  for (int k = count - 2; k >= 0; --k) sum = sum * x + constant_among<Real>(static_cast<Plain<Real>>(term(k)));
  return sum;
}

/// -log(x), for x in (0, 1]. With x = m * 2^e and m near 1, log(m) is 2 atanh((m - 1) / (m + 1)).
template <class Real>
Real negated_log(const Real& x) {
  using T = Plain<Real>;
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  const auto fixed = [](auto number) { return constant_among<Real>(number); };
  const auto fraction_bits = fixed(std::numeric_limits<T>::digits - 1);
  const auto bits = bit_cast<Bits>(x);
  const auto exponent = (bits - fixed(std::bit_cast<Bits>(std::numbers::sqrt2_v<T> / 2))) >> fraction_bits;
  const Real m = bit_cast<T>(bits - (exponent << fraction_bits));
  const Real s = (fixed(T{1}) - m) / (m + fixed(T{1}));
  const Real odd_powers = series<Real>(s * s, sizeof(T) == 4 ? 5 : 11, [](int k) { return 2.0 / (2 * k + 1); });
  return s * odd_powers - cast<T>(cast<int>(exponent)) * fixed(std::numbers::ln2_v<T>);
}

template <class Real>
Real exponential_of(const Real& uniform) {
  return negated_log<Real>(constant_among<Real>(Plain<Real>{1}) - uniform);
}

/// Box and Muller's method. The sine over half a turn has the distribution of the cosine over a whole one.
template <class Real>
Real normal_of(const Real& first, const Real& second) {
  using T = Plain<Real>;
  const Real angle = (second - constant_among<Real>(T{0.5})) * constant_among<Real>(std::numbers::pi_v<T>);
  const auto taylor_term = [](int k) {
    double factorial = 1;
    for (int factor = 2; factor <= 2 * k + 1; ++factor) factorial *= factor;
    return (k % 2 == 0 ? 1 : -1) / factorial;
  };
  const Real half_square = exponential_of(first);
  return sqrt(half_square + half_square) * (angle * series<Real>(angle * angle, sizeof(T) == 4 ? 7 : 11, taylor_term));
}

}  // namespace

template <class Real>
Real Distributions<Real>::exponential(const Real& uniform) {
  return exponential_of(uniform);
}

template <class Real>
Real Distributions<Real>::normal(const Real& first, const Real& second) {
  return normal_of(first, second);
}

template struct Distributions<float>;
template struct Distributions<double>;
template struct Distributions<Value<float>>;
template struct Distributions<Value<double>>;

std::uint64_t philox(std::uint64_t seed, std::uint64_t counter, std::uint64_t draw) {
  return ir::random_bits_of(seed, counter, draw);
}

std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
  return ir::evaluate({.op = Op::mul_hi, .scalar = Scalar::u64}, Scalar::u64, a, b);
}

}  // namespace gridloom::detail
