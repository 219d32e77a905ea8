// The files of kernels_cl/math as C++, for the type `real`. math.cpp includes this once for each type.

using scalar = real;
using unit = uword;
using mask = bool;
using std::fabs;
using std::fma;

inline real as_real(uword bits) { return std::bit_cast<real>(bits); }
inline uword as_uword(real x) { return std::bit_cast<uword>(x); }
inline real fused(real a, real b, real c) { return std::fma(a, b, c); }
inline uword mul_hi(uword a, uword b) {
  return static_cast<uword>(DOUBLE ? ir::high_product(a, b) : std::uint64_t{a} * b >> 32);
}
inline bool any_lane(bool condition) { return condition; }
inline bool rarely(bool condition) { return condition; }

// Each file uses only those before it.
#include <math/coefficients.cl>
#include <math/format.cl>
#include <math/reciprocal.cl>
#include <math/pair.cl>
#include <math/exp.cl>
#include <math/log.cl>
#include <math/pow.cl>
#include <math/roots.cl>
#include <math/angle.cl>
#include <math/trig.cl>
#include <math/inverse_trig.cl>
#include <math/hyperbolic.cl>
#include <math/erf.cl>
#include <math/gamma.cl>
#include <math/exact.cl>

MathFunction<real> function_for(Op op) {
#define CASE(name) case Op::name: return best_copy<loom_##name, real>();
  switch (op) {
    CASE(rsqrt) CASE(cbrt) CASE(exp) CASE(exp2) CASE(expm1) CASE(log) CASE(log2) CASE(log10) CASE(log1p) CASE(logb)
    CASE(sin) CASE(cos) CASE(tan) CASE(asin) CASE(acos) CASE(atan) CASE(sinh) CASE(cosh) CASE(tanh)
    CASE(asinh) CASE(acosh) CASE(atanh) CASE(erf) CASE(erfc) CASE(tgamma) CASE(lgamma)
    CASE(pow) CASE(atan2) CASE(hypot) CASE(fmod) CASE(remainder) CASE(fdim) CASE(nextafter)
    default: return nullptr;
  }
#undef CASE
}
