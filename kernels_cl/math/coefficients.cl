// The math functions' constants and polynomials. tools/math_coefficients.py writes this file.
// clang-format off

// A name that ends in _LOW or _LOWER holds what the one before it leaves out.
#define LN2 BY_TYPE(0x1.62e43p-1f, 0x1.62e42fefa39efp-1)
#define LN2_LOW BY_TYPE(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)
#define LOG2_E BY_TYPE(0x1.715476p0f, 0x1.71547652b82fep0)
#define LOG2_E_LOW BY_TYPE(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56)
#define LOG10_E BY_TYPE(0x1.bcb7b2p-2f, 0x1.bcb7b1526e50ep-2)
#define LOG10_E_LOW BY_TYPE(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57)
#define LOG10_2 BY_TYPE(0x1.344136p-2f, 0x1.34413509f79ffp-2)
#define LOG10_2_LOW BY_TYPE(-0x1.ec10cp-27f, -0x1.9dc1da994fd21p-59)
#define HALF_PI BY_TYPE(0x1.921fb6p0f, 0x1.921fb54442d18p0)
#define HALF_PI_LOW BY_TYPE(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)
#define HALF_PI_LOWER BY_TYPE(-0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110)
#define TWO_OVER_PI BY_TYPE(0x1.45f306p-1f, 0x1.45f306dc9c883p-1)
#define THIRD BY_TYPE(0x1.555556p-2f, 0x1.5555555555555p-2)
#define STIRLING BY_TYPE(0x1.acfe3ap-2f, 0x1.acfe390c97d69p-2)
#define STIRLING_LOW BY_TYPE(-0x1.e6d052p-27f, 0x1.3494bc9001442p-56)
#define ERF_SWITCH BY_TYPE(0x1.ep-1f, 0x1.ep-1)
#define TANH_SWITCH BY_TYPE(0x1.ep-1f, 0x1.ep-1)

// A word of zeros, and then as many bits of 2 / pi as the largest exponent needs.
TABLE unit two_over_pi[] = {
#if DOUBLE
  0x0000000000000000u, 0xa2f9836e4e441529u, 0xfc2757d1f534ddc0u, 0xdb6295993c439041u, 0xfe5163abdebbc561u,
  0xb7246e3a424dd2e0u, 0x06492eea09d1921cu, 0xfe1deb1cb129a73eu, 0xe88235f52ebb4484u, 0xe99c7026b45f7e41u,
  0x3991d639835339f4u, 0x9c845f8bbdf9283bu, 0x1ff897ffde05980fu, 0xef2f118b5a0a6d1fu, 0x6d367ecf27cb09b7u,
  0x4f463f669e5fea2du, 0x7527bac7ebe5f17bu, 0x3d0739f78a5292eau, 0x6bfb5fb11f8d5d08u, 0x56033046fc7b6babu,
#else
  0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu,
#endif
};

// (e^x - 1 - x) / x^2.
// Weighted errors: 2^-28.3 for float, and 2^-57.9 for double.
TABLE scalar exp_terms[] = {
#if DOUBLE
  0x1.000000000000ap-1, 0x1.55555555555p-3, 0x1.55555555506a9p-5, 0x1.1111111126381p-7,
  0x1.6c16c1847d1f1p-10, 0x1.a01a01327a86ep-13, 0x1.a019994b61ca5p-16, 0x1.71df135375e7cp-19,
  0x1.28ae10d82f884p-22, 0x1.ad9bbac5db68dp-26,
#else
  0x1.fffffcp-2f, 0x1.555492p-3f, 0x1.5558aap-5f, 0x1.123986p-7f, 0x1.6a540cp-10f,
#endif
};
INLINE real exp_series(real x) {
#if DOUBLE
  real sum = TERM(exp_terms, 9);
  sum = fused(sum, x, TERM(exp_terms, 8));
  sum = fused(sum, x, TERM(exp_terms, 7));
  sum = fused(sum, x, TERM(exp_terms, 6));
  sum = fused(sum, x, TERM(exp_terms, 5));
  sum = fused(sum, x, TERM(exp_terms, 4));
  sum = fused(sum, x, TERM(exp_terms, 3));
  sum = fused(sum, x, TERM(exp_terms, 2));
  sum = fused(sum, x, TERM(exp_terms, 1));
  sum = fused(sum, x, TERM(exp_terms, 0));
  return sum;
#else
  real sum = TERM(exp_terms, 4);
  sum = fused(sum, x, TERM(exp_terms, 3));
  sum = fused(sum, x, TERM(exp_terms, 2));
  sum = fused(sum, x, TERM(exp_terms, 1));
  sum = fused(sum, x, TERM(exp_terms, 0));
  return sum;
#endif
}

// (2^x - 1) / x.
// Weighted errors: 2^-27.9 for float, and 2^-57.4 for double.
TABLE scalar exp2_terms[] = {
#if DOUBLE
  0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5a4p-3, 0x1.c6b08d704a127p-5, 0x1.3b2ab6fba01b2p-7,
  0x1.5d87fe78a0012p-10, 0x1.4309130ebe981p-13, 0x1.ffcbfc5e693fap-17, 0x1.62bfc7d7dee4fp-20,
  0x1.b525354c54d6bp-24, 0x1.e61af3c2bd511p-28, 0x1.e9558cbf9f4dep-32,
#else
  0x1.62e43p-1f, 0x1.ebfbd6p-3f, 0x1.c6af76p-5f, 0x1.3b3208p-7f, 0x1.5f0b86p-10f, 0x1.3eb4ccp-13f,
#endif
};
INLINE real exp2_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(exp2_terms, 10);
  even = fused(even, square, TERM(exp2_terms, 8));
  even = fused(even, square, TERM(exp2_terms, 6));
  even = fused(even, square, TERM(exp2_terms, 4));
  even = fused(even, square, TERM(exp2_terms, 2));
  real odd = TERM(exp2_terms, 9);
  odd = fused(odd, square, TERM(exp2_terms, 7));
  odd = fused(odd, square, TERM(exp2_terms, 5));
  odd = fused(odd, square, TERM(exp2_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(exp2_terms, 1)), x, TERM(exp2_terms, 0));
#else
  real sum = TERM(exp2_terms, 5);
  sum = fused(sum, x, TERM(exp2_terms, 4));
  sum = fused(sum, x, TERM(exp2_terms, 3));
  sum = fused(sum, x, TERM(exp2_terms, 2));
  sum = fused(sum, x, TERM(exp2_terms, 1));
  sum = fused(sum, x, TERM(exp2_terms, 0));
  return sum;
#endif
}

// (e^x - 1 - x - x^2 / 2) / x^3.
// Weighted errors: 2^-31.0 for float, and 2^-61.6 for double.
TABLE scalar expm1_terms[] = {
#if DOUBLE
  0x1.5555555555559p-3, 0x1.555555555554fp-5, 0x1.111111110f659p-7, 0x1.6c16c16c19c7bp-10,
  0x1.a01a01b001028p-13, 0x1.a01a01929f6eep-16, 0x1.71ddf816ec84ep-19, 0x1.27e50999ed56p-22,
  0x1.af5f1dcaeb77ap-26, 0x1.1f28c077b7dcfp-29,
#else
  0x1.555554p-3f, 0x1.5554f2p-5f, 0x1.11130cp-7f, 0x1.6d412p-10f, 0x1.9dfe6p-13f,
#endif
};
INLINE real expm1_series(real x) {
#if DOUBLE
  real sum = TERM(expm1_terms, 9);
  sum = fused(sum, x, TERM(expm1_terms, 8));
  sum = fused(sum, x, TERM(expm1_terms, 7));
  sum = fused(sum, x, TERM(expm1_terms, 6));
  sum = fused(sum, x, TERM(expm1_terms, 5));
  sum = fused(sum, x, TERM(expm1_terms, 4));
  sum = fused(sum, x, TERM(expm1_terms, 3));
  sum = fused(sum, x, TERM(expm1_terms, 2));
  sum = fused(sum, x, TERM(expm1_terms, 1));
  sum = fused(sum, x, TERM(expm1_terms, 0));
  return sum;
#else
  real sum = TERM(expm1_terms, 4);
  sum = fused(sum, x, TERM(expm1_terms, 3));
  sum = fused(sum, x, TERM(expm1_terms, 2));
  sum = fused(sum, x, TERM(expm1_terms, 1));
  sum = fused(sum, x, TERM(expm1_terms, 0));
  return sum;
#endif
}

// (sinh(r) - r) / r^3, where x is r^2.
// Weighted errors: 2^-34.1 for float, and 2^-61.7 for double.
TABLE scalar sinh_terms[] = {
#if DOUBLE
  0x1.5555555555559p-3, 0x1.111111110f64dp-7, 0x1.a01a01b008252p-13, 0x1.71ddf801a3368p-19,
  0x1.af5f463dbfadp-26,
#else
  0x1.555556p-3f, 0x1.110fep-7f, 0x1.a293c6p-13f,
#endif
};
INLINE real sinh_series(real x) {
#if DOUBLE
  real sum = TERM(sinh_terms, 4);
  sum = fused(sum, x, TERM(sinh_terms, 3));
  sum = fused(sum, x, TERM(sinh_terms, 2));
  sum = fused(sum, x, TERM(sinh_terms, 1));
  sum = fused(sum, x, TERM(sinh_terms, 0));
  return sum;
#else
  real sum = TERM(sinh_terms, 2);
  sum = fused(sum, x, TERM(sinh_terms, 1));
  sum = fused(sum, x, TERM(sinh_terms, 0));
  return sum;
#endif
}

// (cosh(r) - 1) / r^2, where x is r^2.
// Weighted errors: 2^-33.2 for float, and 2^-70.0 for double.
TABLE scalar cosh_terms[] = {
#if DOUBLE
  0x1p-1, 0x1.5555555555558p-5, 0x1.6c16c16c15008p-10, 0x1.a01a01ad78a1dp-16,
  0x1.27e4cc2295f82p-22, 0x1.1f8bbd28492e2p-29,
#else
  0x1p-1f, 0x1.5554e4p-5f, 0x1.6d5154p-10f,
#endif
};
INLINE real cosh_series(real x) {
#if DOUBLE
  real sum = TERM(cosh_terms, 5);
  sum = fused(sum, x, TERM(cosh_terms, 4));
  sum = fused(sum, x, TERM(cosh_terms, 3));
  sum = fused(sum, x, TERM(cosh_terms, 2));
  sum = fused(sum, x, TERM(cosh_terms, 1));
  sum = fused(sum, x, TERM(cosh_terms, 0));
  return sum;
#else
  real sum = TERM(cosh_terms, 2);
  sum = fused(sum, x, TERM(cosh_terms, 1));
  sum = fused(sum, x, TERM(cosh_terms, 0));
  return sum;
#endif
}

// (tanh(a) - a) / a^3, where x is a^2.
// Weighted errors: 2^-28.9 for float, and 2^-58.8 for double.
TABLE scalar tanh_near_terms[] = {
#if DOUBLE
  -0x1.5555555555548p-2, 0x1.1111111110499p-3, -0x1.ba1ba1b99909fp-5, 0x1.664f486d13341p-6,
  -0x1.226e3338a7534p-7, 0x1.d6d389b9a6489p-9, -0x1.7da035ec7599p-10, 0x1.353e101a3c1b1p-11,
  -0x1.f444006275ba8p-13, 0x1.9105a696b475ep-14, -0x1.37320676d3bf4p-15, 0x1.ba6797b6fd2d1p-17,
  -0x1.04b600e08510cp-18, 0x1.b1417c2ef3c9ep-21, -0x1.6de24096dfae4p-24,
#else
  -0x1.55554ap-2f, 0x1.110e62p-3f, -0x1.b9ad6p-5f, 0x1.620f8p-6f, -0x1.0b6306p-7f, 0x1.456fe2p-9f,
  -0x1.b6cf6ep-12f,
#endif
};
INLINE real tanh_near_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(tanh_near_terms, 14);
  even = fused(even, square, TERM(tanh_near_terms, 12));
  even = fused(even, square, TERM(tanh_near_terms, 10));
  even = fused(even, square, TERM(tanh_near_terms, 8));
  even = fused(even, square, TERM(tanh_near_terms, 6));
  even = fused(even, square, TERM(tanh_near_terms, 4));
  even = fused(even, square, TERM(tanh_near_terms, 2));
  real odd = TERM(tanh_near_terms, 13);
  odd = fused(odd, square, TERM(tanh_near_terms, 11));
  odd = fused(odd, square, TERM(tanh_near_terms, 9));
  odd = fused(odd, square, TERM(tanh_near_terms, 7));
  odd = fused(odd, square, TERM(tanh_near_terms, 5));
  odd = fused(odd, square, TERM(tanh_near_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(tanh_near_terms, 1)), x, TERM(tanh_near_terms, 0));
#else
  real sum = TERM(tanh_near_terms, 6);
  sum = fused(sum, x, TERM(tanh_near_terms, 5));
  sum = fused(sum, x, TERM(tanh_near_terms, 4));
  sum = fused(sum, x, TERM(tanh_near_terms, 3));
  sum = fused(sum, x, TERM(tanh_near_terms, 2));
  sum = fused(sum, x, TERM(tanh_near_terms, 1));
  sum = fused(sum, x, TERM(tanh_near_terms, 0));
  return sum;
#endif
}

// -2 / (1 + x).
// Weighted errors: 2^-31.6 for float, and 2^-60.4 for double.
TABLE scalar tanh_far_terms[] = {
#if DOUBLE
  -0x1.ffffffffffffcp0, 0x1.ffffffffff921p0, -0x1.ffffffffbd7a6p0, 0x1.ffffffebb451cp0,
  -0x1.fffffc5b488b1p0, 0x1.ffff94f7781ap0, -0x1.fff7c4dc60669p0, 0x1.ff90a8e3804bap0,
  -0x1.fbecbbf284ca2p0, 0x1.e5c0d741c4342p0, -0x1.8ec45fd837394p0, 0x1.907e57b601336p-1,
#else
  -0x1.fffffep0f, 0x1.fffef8p0f, -0x1.ffd2ep0f, 0x1.fc6ec2p0f, -0x1.dacc9p0f, 0x1.37159ap0f,
#endif
};
INLINE real tanh_far_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(tanh_far_terms, 10);
  even = fused(even, square, TERM(tanh_far_terms, 8));
  even = fused(even, square, TERM(tanh_far_terms, 6));
  even = fused(even, square, TERM(tanh_far_terms, 4));
  even = fused(even, square, TERM(tanh_far_terms, 2));
  real odd = TERM(tanh_far_terms, 11);
  odd = fused(odd, square, TERM(tanh_far_terms, 9));
  odd = fused(odd, square, TERM(tanh_far_terms, 7));
  odd = fused(odd, square, TERM(tanh_far_terms, 5));
  odd = fused(odd, square, TERM(tanh_far_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(tanh_far_terms, 1)), x, TERM(tanh_far_terms, 0));
#else
  real sum = TERM(tanh_far_terms, 5);
  sum = fused(sum, x, TERM(tanh_far_terms, 4));
  sum = fused(sum, x, TERM(tanh_far_terms, 3));
  sum = fused(sum, x, TERM(tanh_far_terms, 2));
  sum = fused(sum, x, TERM(tanh_far_terms, 1));
  sum = fused(sum, x, TERM(tanh_far_terms, 0));
  return sum;
#endif
}

// (log(1 + x) - x + x^2 / 2) / x^3.
// Weighted errors: 2^-27.7 for float, and 2^-59.4 for double.
TABLE scalar log_terms[] = {
#if DOUBLE
  0x1.5555555555535p-2, -0x1.fffffffffffc6p-3, 0x1.99999999a0747p-3, -0x1.555555555b04ap-3,
  0x1.249249208cf72p-3, -0x1.fffffff982484p-4, 0x1.c71c741bf68aep-4, -0x1.99999b7a48663p-4,
  0x1.745cb418d3bf6p-4, -0x1.5555049299b85p-4, 0x1.3b1dd8afb75cbp-4, -0x1.249ab5e1d6227p-4,
  0x1.1067f35649ff8p-4, -0x1.fee0c532a5f95p-5, 0x1.efd4c61ac0675p-5, -0x1.d344f9f396606p-5,
  0x1.55c38582e1442p-5, -0x1.4977c7ec41723p-5, 0x1.5c64c824f92f7p-4, -0x1.47d2cceec100dp-4,
#else
  0x1.555502p-2f, -0x1.ffff4ap-3f, 0x1.99d1d2p-3f, -0x1.558c6ep-3f, 0x1.1ebf92p-3f, -0x1.f51dd8p-4f,
  0x1.1ece7ep-3f, -0x1.0332d4p-3f,
#endif
};
INLINE real log_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(log_terms, 18);
  even = fused(even, square, TERM(log_terms, 16));
  even = fused(even, square, TERM(log_terms, 14));
  even = fused(even, square, TERM(log_terms, 12));
  even = fused(even, square, TERM(log_terms, 10));
  even = fused(even, square, TERM(log_terms, 8));
  even = fused(even, square, TERM(log_terms, 6));
  even = fused(even, square, TERM(log_terms, 4));
  even = fused(even, square, TERM(log_terms, 2));
  real odd = TERM(log_terms, 19);
  odd = fused(odd, square, TERM(log_terms, 17));
  odd = fused(odd, square, TERM(log_terms, 15));
  odd = fused(odd, square, TERM(log_terms, 13));
  odd = fused(odd, square, TERM(log_terms, 11));
  odd = fused(odd, square, TERM(log_terms, 9));
  odd = fused(odd, square, TERM(log_terms, 7));
  odd = fused(odd, square, TERM(log_terms, 5));
  odd = fused(odd, square, TERM(log_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(log_terms, 1)), x, TERM(log_terms, 0));
#else
  real sum = TERM(log_terms, 7);
  sum = fused(sum, x, TERM(log_terms, 6));
  sum = fused(sum, x, TERM(log_terms, 5));
  sum = fused(sum, x, TERM(log_terms, 4));
  sum = fused(sum, x, TERM(log_terms, 3));
  sum = fused(sum, x, TERM(log_terms, 2));
  sum = fused(sum, x, TERM(log_terms, 1));
  sum = fused(sum, x, TERM(log_terms, 0));
  return sum;
#endif
}

// (2 atanh(s / 2) - s) / s^3, where x is s^2.
// Weighted errors: 2^-37.5 for float, and 2^-66.7 for double.
// The constants are its first coefficients, and the function has the rest.
#define PRECISE_LOG_0 BY_TYPE(0x1.555554p-4f, 0x1.5555555555555p-4)
#define PRECISE_LOG_0_LOW BY_TYPE(0x1.fa83e4p-29f, -0x1.76a1ca7c07f5ap-59)
TABLE scalar precise_log_terms[] = {
#if DOUBLE
  0x1.9999999999e06p-7, 0x1.249249242ab32p-9, 0x1.c71c7259a4e88p-12, 0x1.745cde0165a48p-14,
  0x1.3b20b4792fd98p-16, 0x1.0f5c001ff1e4fp-18, 0x1.0f6a34f5b3e43p-20,
#else
  0x1.999a7cp-7f, 0x1.243866p-9f, 0x1.e308aap-12f,
#endif
};
INLINE real precise_log_series(real x) {
#if DOUBLE
  real sum = TERM(precise_log_terms, 6);
  sum = fused(sum, x, TERM(precise_log_terms, 5));
  sum = fused(sum, x, TERM(precise_log_terms, 4));
  sum = fused(sum, x, TERM(precise_log_terms, 3));
  sum = fused(sum, x, TERM(precise_log_terms, 2));
  sum = fused(sum, x, TERM(precise_log_terms, 1));
  sum = fused(sum, x, TERM(precise_log_terms, 0));
  return sum;
#else
  real sum = TERM(precise_log_terms, 2);
  sum = fused(sum, x, TERM(precise_log_terms, 1));
  sum = fused(sum, x, TERM(precise_log_terms, 0));
  return sum;
#endif
}

// 1 / sqrt(x).
// Weighted errors: 2^-9.5 for float, and 2^-9.5 for double.
TABLE scalar rsqrt_terms[] = {
#if DOUBLE
  0x1.7015a9992db76p0, -0x1.c1b93c816d923p-2,
#else
  0x1.7015aap0f, -0x1.c1b93ep-2f,
#endif
};
INLINE real rsqrt_series(real x) {
#if DOUBLE
  real sum = TERM(rsqrt_terms, 1);
  sum = fused(sum, x, TERM(rsqrt_terms, 0));
  return sum;
#else
  real sum = TERM(rsqrt_terms, 1);
  sum = fused(sum, x, TERM(rsqrt_terms, 0));
  return sum;
#endif
}

// (sin(r) - r) / r^3, where x is r^2.
// Weighted errors: 2^-27.8 for float, and 2^-57.9 for double.
TABLE scalar sin_terms[] = {
#if DOUBLE
  -0x1.5555555555548p-3, 0x1.111111110f75ap-7, -0x1.a01a019bf18e2p-13, 0x1.71de355e665e3p-19,
  -0x1.ae5e53e450a07p-26, 0x1.5d8e08184987ep-33,
#else
  -0x1.555544p-3f, 0x1.1106dp-7f, -0x1.99214ap-13f,
#endif
};
INLINE real sin_series(real x) {
#if DOUBLE
  real sum = TERM(sin_terms, 5);
  sum = fused(sum, x, TERM(sin_terms, 4));
  sum = fused(sum, x, TERM(sin_terms, 3));
  sum = fused(sum, x, TERM(sin_terms, 2));
  sum = fused(sum, x, TERM(sin_terms, 1));
  sum = fused(sum, x, TERM(sin_terms, 0));
  return sum;
#else
  real sum = TERM(sin_terms, 2);
  sum = fused(sum, x, TERM(sin_terms, 1));
  sum = fused(sum, x, TERM(sin_terms, 0));
  return sum;
#endif
}

// (cos(r) - 1 + r^2 / 2) / r^4, where x is r^2.
// Weighted errors: 2^-32.8 for float, and 2^-63.9 for double.
TABLE scalar cos_terms[] = {
#if DOUBLE
  0x1.555555555554bp-5, -0x1.6c16c16c15017p-10, 0x1.a01a019c8f5a7p-16, -0x1.27e4f7f1ac3ecp-22,
  0x1.1ee9dbd5a1282p-29, -0x1.8fa6812770fd4p-37,
#else
  0x1.55554ap-5f, -0x1.6c0c1cp-10f, 0x1.99e22p-16f,
#endif
};
INLINE real cos_series(real x) {
#if DOUBLE
  real sum = TERM(cos_terms, 5);
  sum = fused(sum, x, TERM(cos_terms, 4));
  sum = fused(sum, x, TERM(cos_terms, 3));
  sum = fused(sum, x, TERM(cos_terms, 2));
  sum = fused(sum, x, TERM(cos_terms, 1));
  sum = fused(sum, x, TERM(cos_terms, 0));
  return sum;
#else
  real sum = TERM(cos_terms, 2);
  sum = fused(sum, x, TERM(cos_terms, 1));
  sum = fused(sum, x, TERM(cos_terms, 0));
  return sum;
#endif
}

// (asin(s) - s) / s^3, where x is s^2.
// Weighted errors: 2^-27.6 for float, and 2^-55.9 for double.
TABLE scalar asin_terms[] = {
#if DOUBLE
  0x1.5555555555387p-3, 0x1.333333336f85dp-4, 0x1.6db6db41d63c6p-5, 0x1.f1c72c6c6c243p-6,
  0x1.6e89ef90ce899p-6, 0x1.1c6c26541f801p-6, 0x1.c6f89a7034f6dp-7, 0x1.8ee3e7640e8b3p-7,
  0x1.aaba2bdc3455ep-8, 0x1.40ad6eaf3ea08p-6, -0x1.0aede0a626766p-6, 0x1.05cbfba300405p-5,
#else
  0x1.5555cap-3f, 0x1.33016cp-4f, 0x1.7489e4p-5f, 0x1.8bb868p-6f, 0x1.59c9acp-5f,
#endif
};
INLINE real asin_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(asin_terms, 10);
  even = fused(even, square, TERM(asin_terms, 8));
  even = fused(even, square, TERM(asin_terms, 6));
  even = fused(even, square, TERM(asin_terms, 4));
  even = fused(even, square, TERM(asin_terms, 2));
  real odd = TERM(asin_terms, 11);
  odd = fused(odd, square, TERM(asin_terms, 9));
  odd = fused(odd, square, TERM(asin_terms, 7));
  odd = fused(odd, square, TERM(asin_terms, 5));
  odd = fused(odd, square, TERM(asin_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(asin_terms, 1)), x, TERM(asin_terms, 0));
#else
  real sum = TERM(asin_terms, 4);
  sum = fused(sum, x, TERM(asin_terms, 3));
  sum = fused(sum, x, TERM(asin_terms, 2));
  sum = fused(sum, x, TERM(asin_terms, 1));
  sum = fused(sum, x, TERM(asin_terms, 0));
  return sum;
#endif
}

// (atan(t) - t) / t^3, where x is t^2.
// Weighted errors: 2^-27.5 for float, and 2^-57.8 for double.
TABLE scalar atan_terms[] = {
#if DOUBLE
  -0x1.5555555555518p-2, 0x1.99999999914d5p-3, -0x1.249249216fc4bp-3, 0x1.c71c709680164p-4,
  -0x1.745cf54d68e29p-4, 0x1.3b114535216bdp-4, -0x1.10f366b29dc2p-4, 0x1.dfed0a8ce18ep-5,
  -0x1.a3a7724fb7251p-5, 0x1.571de8285dbddp-5, -0x1.c1faac459992cp-6, 0x1.4c2875fe684fp-7,
#else
  -0x1.555514p-2f, 0x1.997bb2p-3f, -0x1.22526ep-3f, 0x1.a053b4p-4f, -0x1.a5098cp-5f,
#endif
};
INLINE real atan_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(atan_terms, 10);
  even = fused(even, square, TERM(atan_terms, 8));
  even = fused(even, square, TERM(atan_terms, 6));
  even = fused(even, square, TERM(atan_terms, 4));
  even = fused(even, square, TERM(atan_terms, 2));
  real odd = TERM(atan_terms, 11);
  odd = fused(odd, square, TERM(atan_terms, 9));
  odd = fused(odd, square, TERM(atan_terms, 7));
  odd = fused(odd, square, TERM(atan_terms, 5));
  odd = fused(odd, square, TERM(atan_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(atan_terms, 1)), x, TERM(atan_terms, 0));
#else
  real sum = TERM(atan_terms, 4);
  sum = fused(sum, x, TERM(atan_terms, 3));
  sum = fused(sum, x, TERM(atan_terms, 2));
  sum = fused(sum, x, TERM(atan_terms, 1));
  sum = fused(sum, x, TERM(atan_terms, 0));
  return sum;
#endif
}

// erf(a) / a - 1, where x is a^2.
// Weighted errors: 2^-30.1 for float, and 2^-56.3 for double.
TABLE scalar erf_near_terms[] = {
#if DOUBLE
  0x1.06eba8214db69p-3, -0x1.812746b037a01p-2, 0x1.ce2f21a043a09p-4, -0x1.b82ce312c1422p-6,
  0x1.565bcd16505ecp-8, -0x1.c02db55cd45abp-11, 0x1.f9a34e1e654d1p-14, -0x1.f4d54ccc19815p-17,
  0x1.ba0cb952d150fp-20, -0x1.60b58ed3a2d37p-23, 0x1.04ebef7002c8dp-26, -0x1.747de52aa6c5dp-30,
  0x1.b3efa84a25ddp-34,
#else
  0x1.06eba8p-3f, -0x1.812742p-2f, 0x1.ce2de6p-4f, -0x1.b80c08p-6f, 0x1.54b154p-8f, -0x1.a98p-11f,
  0x1.5a7084p-14f,
#endif
};
INLINE real erf_near_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(erf_near_terms, 12);
  even = fused(even, square, TERM(erf_near_terms, 10));
  even = fused(even, square, TERM(erf_near_terms, 8));
  even = fused(even, square, TERM(erf_near_terms, 6));
  even = fused(even, square, TERM(erf_near_terms, 4));
  even = fused(even, square, TERM(erf_near_terms, 2));
  real odd = TERM(erf_near_terms, 11);
  odd = fused(odd, square, TERM(erf_near_terms, 9));
  odd = fused(odd, square, TERM(erf_near_terms, 7));
  odd = fused(odd, square, TERM(erf_near_terms, 5));
  odd = fused(odd, square, TERM(erf_near_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(erf_near_terms, 1)), x, TERM(erf_near_terms, 0));
#else
  real sum = TERM(erf_near_terms, 6);
  sum = fused(sum, x, TERM(erf_near_terms, 5));
  sum = fused(sum, x, TERM(erf_near_terms, 4));
  sum = fused(sum, x, TERM(erf_near_terms, 3));
  sum = fused(sum, x, TERM(erf_near_terms, 2));
  sum = fused(sum, x, TERM(erf_near_terms, 1));
  sum = fused(sum, x, TERM(erf_near_terms, 0));
  return sum;
#endif
}

// log(erfc(a)) + a^2, where x is a - 1.
// Weighted errors: 2^-29.2 for float, and 2^-58.0 for double.
TABLE scalar erf_far_terms[] = {
#if DOUBLE
  -0x1.b2ff7e4f54542p-1, -0x1.4726c001b08efp-1, 0x1.4150fb975c38bp-3, -0x1.5477f09cb2ce6p-5,
  0x1.48c9d40c45e62p-7, -0x1.033f6944b9a98p-9, 0x1.f1b484c322d39p-13, 0x1.b8c751b1af92ap-16,
  -0x1.c776c9199dfb3p-16, 0x1.41d848d3f9df8p-17, -0x1.11e2f199e2e84p-19, 0x1.10b828d888f8ap-23,
  0x1.cd09de4e86df1p-24, -0x1.e564053b77a7ep-25, 0x1.19a93666f6257p-26, -0x1.b961f69f69d4bp-29,
  0x1.d09bf41e9b222p-32, -0x1.2a1b36df065dp-35, 0x1.60bc0b6a61a22p-40,
#else
  -0x1.b2ff7ep-1f, -0x1.4726c4p-1f, 0x1.414f3ep-3f, -0x1.5431aep-5f, 0x1.457246p-7f, -0x1.e5f5d6p-10f,
  0x1.933efp-13f,
#endif
};
INLINE real erf_far_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(erf_far_terms, 18);
  even = fused(even, square, TERM(erf_far_terms, 16));
  even = fused(even, square, TERM(erf_far_terms, 14));
  even = fused(even, square, TERM(erf_far_terms, 12));
  even = fused(even, square, TERM(erf_far_terms, 10));
  even = fused(even, square, TERM(erf_far_terms, 8));
  even = fused(even, square, TERM(erf_far_terms, 6));
  even = fused(even, square, TERM(erf_far_terms, 4));
  even = fused(even, square, TERM(erf_far_terms, 2));
  real odd = TERM(erf_far_terms, 17);
  odd = fused(odd, square, TERM(erf_far_terms, 15));
  odd = fused(odd, square, TERM(erf_far_terms, 13));
  odd = fused(odd, square, TERM(erf_far_terms, 11));
  odd = fused(odd, square, TERM(erf_far_terms, 9));
  odd = fused(odd, square, TERM(erf_far_terms, 7));
  odd = fused(odd, square, TERM(erf_far_terms, 5));
  odd = fused(odd, square, TERM(erf_far_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(erf_far_terms, 1)), x, TERM(erf_far_terms, 0));
#else
  real sum = TERM(erf_far_terms, 6);
  sum = fused(sum, x, TERM(erf_far_terms, 5));
  sum = fused(sum, x, TERM(erf_far_terms, 4));
  sum = fused(sum, x, TERM(erf_far_terms, 3));
  sum = fused(sum, x, TERM(erf_far_terms, 2));
  sum = fused(sum, x, TERM(erf_far_terms, 1));
  sum = fused(sum, x, TERM(erf_far_terms, 0));
  return sum;
#endif
}

// e^(a^2) erfc(a) / v, where v is 4 / (a + 2), and x is 1 - v.
// Weighted errors: 2^-31.1 for float, and 2^-58.6 for double.
// The constants are its first coefficients, and the function has the rest.
#define ERFC_0 BY_TYPE(0x1.058672p-2f, 0x1.058671b52c776p-2)
#define ERFC_0_LOW BY_TYPE(-0x1.27ee1cp-28f, -0x1.165bf604c6079p-58)
#define ERFC_1 BY_TYPE(-0x1.5fd386p-3f, -0x1.5fd386754eff9p-3)
#define ERFC_1_LOW BY_TYPE(-0x1.29a184p-28f, 0x1.cb0a3d12a6c94p-57)
TABLE scalar erfc_terms[] = {
#if DOUBLE
  0x1.1e2deea6b1165p-4, -0x1.2a88e6107d7a9p-7, -0x1.606e415525d7bp-8, 0x1.a89eaff896c87p-10,
  0x1.9517bb6d5264ap-11, -0x1.b6fbf9b052906p-13, -0x1.5ba437a34912p-13, 0x1.20541e58add84p-17,
  0x1.2efa14ece5d67p-15, 0x1.1e761a921a83fp-17, -0x1.6bfe1364c176ep-18, -0x1.0e76334de3791p-18,
  -0x1.2eba0ffa569cep-22, 0x1.e8fdaac69b5c5p-21, 0x1.0d83d78566d03p-21, 0x1.0d8d1e7f0725dp-30,
  -0x1.3925b0465d3a7p-23, -0x1.614d142d8134p-24, 0x1.ac0b5bbc8440ap-29, 0x1.f887c353abd6p-26,
  0x1.8225e577708fbp-27, -0x1.1dac0c3c34d8ep-28, -0x1.c62a3cebdf1eep-29, 0x1.7a926ccf62996p-35,
  0x1.2ce7a3e7cee93p-32,
#else
  0x1.1e2deep-4f, -0x1.2a889ap-7f, -0x1.606d2ap-8f, 0x1.a88536p-10f, 0x1.94bc14p-11f, -0x1.b3b9c4p-13f,
  -0x1.54e5d6p-13f, 0x1.b17c38p-18f, 0x1.ea5f8cp-16f, 0x1.ebfa3cp-18f,
#endif
};
INLINE real erfc_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(erfc_terms, 24);
  even = fused(even, square, TERM(erfc_terms, 22));
  even = fused(even, square, TERM(erfc_terms, 20));
  even = fused(even, square, TERM(erfc_terms, 18));
  even = fused(even, square, TERM(erfc_terms, 16));
  even = fused(even, square, TERM(erfc_terms, 14));
  even = fused(even, square, TERM(erfc_terms, 12));
  even = fused(even, square, TERM(erfc_terms, 10));
  even = fused(even, square, TERM(erfc_terms, 8));
  even = fused(even, square, TERM(erfc_terms, 6));
  even = fused(even, square, TERM(erfc_terms, 4));
  even = fused(even, square, TERM(erfc_terms, 2));
  real odd = TERM(erfc_terms, 23);
  odd = fused(odd, square, TERM(erfc_terms, 21));
  odd = fused(odd, square, TERM(erfc_terms, 19));
  odd = fused(odd, square, TERM(erfc_terms, 17));
  odd = fused(odd, square, TERM(erfc_terms, 15));
  odd = fused(odd, square, TERM(erfc_terms, 13));
  odd = fused(odd, square, TERM(erfc_terms, 11));
  odd = fused(odd, square, TERM(erfc_terms, 9));
  odd = fused(odd, square, TERM(erfc_terms, 7));
  odd = fused(odd, square, TERM(erfc_terms, 5));
  odd = fused(odd, square, TERM(erfc_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(erfc_terms, 1)), x, TERM(erfc_terms, 0));
#else
  real sum = TERM(erfc_terms, 9);
  sum = fused(sum, x, TERM(erfc_terms, 8));
  sum = fused(sum, x, TERM(erfc_terms, 7));
  sum = fused(sum, x, TERM(erfc_terms, 6));
  sum = fused(sum, x, TERM(erfc_terms, 5));
  sum = fused(sum, x, TERM(erfc_terms, 4));
  sum = fused(sum, x, TERM(erfc_terms, 3));
  sum = fused(sum, x, TERM(erfc_terms, 2));
  sum = fused(sum, x, TERM(erfc_terms, 1));
  sum = fused(sum, x, TERM(erfc_terms, 0));
  return sum;
#endif
}

// log(gamma(2 + x)) / x.
// Weighted errors: 2^-34.2 for float, and 2^-61.9 for double.
// The constants are its first coefficients, and the function has the rest.
#define LGAMMA_0 BY_TYPE(0x1.b0ee6p-2f, 0x1.b0ee6072093cep-2)
#define LGAMMA_0_LOW BY_TYPE(0x1.c854bcp-28f, 0x1.70ddcaf751a44p-58)
#define LGAMMA_1 BY_TYPE(0x1.4a34ccp-2f, 0x1.4a34cc4a60fa6p-2)
#define LGAMMA_1_LOW BY_TYPE(0x1.3ae45cp-28f, 0x1.0e53c970babe5p-56)
#define LGAMMA_2 BY_TYPE(-0x1.13e002p-4f, -0x1.13e001a55760ap-4)
#define LGAMMA_2_LOW BY_TYPE(0x1.6a808p-31f, 0x1.12b814735bc72p-58)
TABLE scalar lgamma_terms[] = {
#if DOUBLE
  0x1.51322ac7d84aep-6, -0x1.e404fc218db6bp-8, 0x1.7add6eadb029ap-9, -0x1.38ac5c2d4ad3bp-10,
  0x1.0b36af89fe766p-11, -0x1.d3fd4b65dee42p-13, 0x1.a127ae90e5a02p-14, -0x1.78de9b07d52b1p-15,
  0x1.580e42980d55fp-16, -0x1.3cb3b5a9f3684p-17, 0x1.2589d6dea6793p-18, -0x1.127773456b1e1p-19,
  0x1.016e59a0147bfp-20, -0x1.ce0e48ed4912cp-22, 0x1.af2622a80bbf7p-23, -0x1.2019d6167b41bp-23,
  0x1.1a38a40cd8407p-24,
#else
  0x1.513216p-6f, -0x1.e40488p-8f, 0x1.7aebeep-9f, -0x1.38c7b4p-10f, 0x1.0926fp-11f, -0x1.ce283ap-13f,
  0x1.e1bdc8p-14f, -0x1.c18d4p-15f,
#endif
};
INLINE real lgamma_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = TERM(lgamma_terms, 16);
  even = fused(even, square, TERM(lgamma_terms, 14));
  even = fused(even, square, TERM(lgamma_terms, 12));
  even = fused(even, square, TERM(lgamma_terms, 10));
  even = fused(even, square, TERM(lgamma_terms, 8));
  even = fused(even, square, TERM(lgamma_terms, 6));
  even = fused(even, square, TERM(lgamma_terms, 4));
  even = fused(even, square, TERM(lgamma_terms, 2));
  real odd = TERM(lgamma_terms, 15);
  odd = fused(odd, square, TERM(lgamma_terms, 13));
  odd = fused(odd, square, TERM(lgamma_terms, 11));
  odd = fused(odd, square, TERM(lgamma_terms, 9));
  odd = fused(odd, square, TERM(lgamma_terms, 7));
  odd = fused(odd, square, TERM(lgamma_terms, 5));
  odd = fused(odd, square, TERM(lgamma_terms, 3));
  return fused(fused(fused(odd, x, even), x, TERM(lgamma_terms, 1)), x, TERM(lgamma_terms, 0));
#else
  real sum = TERM(lgamma_terms, 7);
  sum = fused(sum, x, TERM(lgamma_terms, 6));
  sum = fused(sum, x, TERM(lgamma_terms, 5));
  sum = fused(sum, x, TERM(lgamma_terms, 4));
  sum = fused(sum, x, TERM(lgamma_terms, 3));
  sum = fused(sum, x, TERM(lgamma_terms, 2));
  sum = fused(sum, x, TERM(lgamma_terms, 1));
  sum = fused(sum, x, TERM(lgamma_terms, 0));
  return sum;
#endif
}

// a (log(gamma(a)) - (a - 1/2) log(a) + a - log(2 pi) / 2), where x is 1 / a^2.
// Weighted errors: 2^-33.7 for float, and 2^-64.5 for double.
TABLE scalar stirling_terms[] = {
#if DOUBLE
  0x1.5555555555555p-4, -0x1.6c16c16c10b13p-9, 0x1.a01a015edb0c9p-11, -0x1.3813330780ae4p-11,
  0x1.b92152f9dc1dfp-11, -0x1.ee784d75724a2p-10, 0x1.46b073c6cafa7p-8,
#else
  0x1.555556p-4f, -0x1.6c256p-9f, 0x1.a53152p-11f,
#endif
};
INLINE real stirling_series(real x) {
#if DOUBLE
  real sum = TERM(stirling_terms, 6);
  sum = fused(sum, x, TERM(stirling_terms, 5));
  sum = fused(sum, x, TERM(stirling_terms, 4));
  sum = fused(sum, x, TERM(stirling_terms, 3));
  sum = fused(sum, x, TERM(stirling_terms, 2));
  sum = fused(sum, x, TERM(stirling_terms, 1));
  sum = fused(sum, x, TERM(stirling_terms, 0));
  return sum;
#else
  real sum = TERM(stirling_terms, 2);
  sum = fused(sum, x, TERM(stirling_terms, 1));
  sum = fused(sum, x, TERM(stirling_terms, 0));
  return sum;
#endif
}

// (sin(pi f) / (pi f) - 1) / f^2, where x is f^2.
// Weighted errors: 2^-35.3 for float, and 2^-71.0 for double.
// The constants are its first coefficients, and the function has the rest.
#define SINPI_0 BY_TYPE(-0x1.a51a66p0f, -0x1.a51a6625307d3p0)
#define SINPI_0_LOW BY_TYPE(-0x1.40191ep-28f, -0x1.16a3bd446d0dep-55)
#define SINPI_1 BY_TYPE(0x1.9f9cacp-1f, 0x1.9f9cb402bc46cp-1)
#define SINPI_1_LOW BY_TYPE(0x1.79651p-26f, 0x1.79b4962c2d7d2p-58)
TABLE scalar sinpi_terms[] = {
#if DOUBLE
  -0x1.86a8e4720db2cp-3, 0x1.ac6805cf32016p-6, -0x1.33816aa2f3f1cp-9, 0x1.3747192b5951ap-13,
  -0x1.d424070f18ca4p-18, 0x1.0faa9daac9386p-22, -0x1.e763074ebfbaap-28,
#else
  -0x1.86a6dep-3f, 0x1.abe8e2p-6f, -0x1.25397ap-9f,
#endif
};
INLINE real sinpi_series(real x) {
#if DOUBLE
  real sum = TERM(sinpi_terms, 6);
  sum = fused(sum, x, TERM(sinpi_terms, 5));
  sum = fused(sum, x, TERM(sinpi_terms, 4));
  sum = fused(sum, x, TERM(sinpi_terms, 3));
  sum = fused(sum, x, TERM(sinpi_terms, 2));
  sum = fused(sum, x, TERM(sinpi_terms, 1));
  sum = fused(sum, x, TERM(sinpi_terms, 0));
  return sum;
#else
  real sum = TERM(sinpi_terms, 2);
  sum = fused(sum, x, TERM(sinpi_terms, 1));
  sum = fused(sum, x, TERM(sinpi_terms, 0));
  return sum;
#endif
}
