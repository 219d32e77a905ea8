/// \file
/// The distributions are compiled here, so that a program's own flags cannot change their bits.
#include <numbers>

#include <gridloom/random.hpp>

#include "ir/evaluate.hpp"

namespace gridloom::detail {

template <class Real>
Real Distributions<Real>::exponential(const Real& uniform) {
  return fabs(log(constant_among<Real>(Plain<Real>{1}) - uniform));
}

/// Box and Muller's method.
template <class Real>
Real Distributions<Real>::normal(const Real& first, const Real& second) {
  const Real half_square = exponential(first);
  return sqrt(half_square + half_square) * cos(constant_among<Real>(2 * std::numbers::pi_v<Plain<Real>>) * second);
}

template struct Distributions<float>;
template struct Distributions<double>;
template struct Distributions<Value<float>>;
template struct Distributions<Value<double>>;

std::uint64_t philox(std::uint64_t seed, std::uint64_t counter, std::uint64_t draw) {
  return ir::random_bits_of(seed, counter, draw);
}

std::uint64_t high_product(std::uint64_t a, std::uint64_t b) { return ir::high_product(a, b); }

}  // namespace gridloom::detail
