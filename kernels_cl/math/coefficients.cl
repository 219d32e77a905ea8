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
#define CBRT_2 BY_TYPE(0x1.428a3p0f, 0x1.428a2f98d728bp0)
#define CBRT_HALF BY_TYPE(0x1.965feap-1f, 0x1.965fea53d6e3dp-1)
#define STIRLING BY_TYPE(0x1.acfe3ap-2f, 0x1.acfe390c97d69p-2)
#define STIRLING_LOW BY_TYPE(-0x1.e6d052p-27f, 0x1.3494bc9001442p-56)
#define ERF_SWITCH BY_TYPE(0x1.ep-1f, 0x1.ep-1)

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
INLINE real exp_series(real x) {
#if DOUBLE
  real sum = 0x1.ad9bbac5db68dp-26;
  sum = fused(sum, x, 0x1.28ae10d82f884p-22);
  sum = fused(sum, x, 0x1.71df135375e7cp-19);
  sum = fused(sum, x, 0x1.a019994b61ca5p-16);
  sum = fused(sum, x, 0x1.a01a01327a86ep-13);
  sum = fused(sum, x, 0x1.6c16c1847d1f1p-10);
  sum = fused(sum, x, 0x1.1111111126381p-7);
  sum = fused(sum, x, 0x1.55555555506a9p-5);
  sum = fused(sum, x, 0x1.55555555555p-3);
  sum = fused(sum, x, 0x1.000000000000ap-1);
  return sum;
#else
  real sum = 0x1.6a540cp-10f;
  sum = fused(sum, x, 0x1.123986p-7f);
  sum = fused(sum, x, 0x1.5558aap-5f);
  sum = fused(sum, x, 0x1.555492p-3f);
  sum = fused(sum, x, 0x1.fffffcp-2f);
  return sum;
#endif
}

// (2^x - 1) / x.
// Weighted errors: 2^-27.9 for float, and 2^-57.4 for double.
INLINE real exp2_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = 0x1.e9558cbf9f4dep-32;
  even = fused(even, square, 0x1.b525354c54d6bp-24);
  even = fused(even, square, 0x1.ffcbfc5e693fap-17);
  even = fused(even, square, 0x1.5d87fe78a0012p-10);
  even = fused(even, square, 0x1.c6b08d704a127p-5);
  real odd = 0x1.e61af3c2bd511p-28;
  odd = fused(odd, square, 0x1.62bfc7d7dee4fp-20);
  odd = fused(odd, square, 0x1.4309130ebe981p-13);
  odd = fused(odd, square, 0x1.3b2ab6fba01b2p-7);
  return fused(fused(fused(odd, x, even), x, 0x1.ebfbdff82c5a4p-3), x, 0x1.62e42fefa39efp-1);
#else
  real sum = 0x1.3eb4ccp-13f;
  sum = fused(sum, x, 0x1.5f0b86p-10f);
  sum = fused(sum, x, 0x1.3b3208p-7f);
  sum = fused(sum, x, 0x1.c6af76p-5f);
  sum = fused(sum, x, 0x1.ebfbd6p-3f);
  sum = fused(sum, x, 0x1.62e43p-1f);
  return sum;
#endif
}

// (e^x - 1 - x - x^2 / 2) / x^3.
// Weighted errors: 2^-31.0 for float, and 2^-61.6 for double.
INLINE real expm1_series(real x) {
#if DOUBLE
  real sum = 0x1.1f28c077b7dcfp-29;
  sum = fused(sum, x, 0x1.af5f1dcaeb77ap-26);
  sum = fused(sum, x, 0x1.27e50999ed56p-22);
  sum = fused(sum, x, 0x1.71ddf816ec84ep-19);
  sum = fused(sum, x, 0x1.a01a01929f6eep-16);
  sum = fused(sum, x, 0x1.a01a01b001028p-13);
  sum = fused(sum, x, 0x1.6c16c16c19c7bp-10);
  sum = fused(sum, x, 0x1.111111110f659p-7);
  sum = fused(sum, x, 0x1.555555555554fp-5);
  sum = fused(sum, x, 0x1.5555555555559p-3);
  return sum;
#else
  real sum = 0x1.9dfe6p-13f;
  sum = fused(sum, x, 0x1.6d412p-10f);
  sum = fused(sum, x, 0x1.11130cp-7f);
  sum = fused(sum, x, 0x1.5554f2p-5f);
  sum = fused(sum, x, 0x1.555554p-3f);
  return sum;
#endif
}

// (sinh(r) - r) / r^3, where x is r^2.
// Weighted errors: 2^-34.1 for float, and 2^-61.7 for double.
INLINE real sinh_series(real x) {
#if DOUBLE
  real sum = 0x1.af5f463dbfadp-26;
  sum = fused(sum, x, 0x1.71ddf801a3368p-19);
  sum = fused(sum, x, 0x1.a01a01b008252p-13);
  sum = fused(sum, x, 0x1.111111110f64dp-7);
  sum = fused(sum, x, 0x1.5555555555559p-3);
  return sum;
#else
  real sum = 0x1.a293c6p-13f;
  sum = fused(sum, x, 0x1.110fep-7f);
  sum = fused(sum, x, 0x1.555556p-3f);
  return sum;
#endif
}

// (cosh(r) - 1) / r^2, where x is r^2.
// Weighted errors: 2^-33.2 for float, and 2^-70.0 for double.
INLINE real cosh_series(real x) {
#if DOUBLE
  real sum = 0x1.1f8bbd28492e2p-29;
  sum = fused(sum, x, 0x1.27e4cc2295f82p-22);
  sum = fused(sum, x, 0x1.a01a01ad78a1dp-16);
  sum = fused(sum, x, 0x1.6c16c16c15008p-10);
  sum = fused(sum, x, 0x1.5555555555558p-5);
  sum = fused(sum, x, 0x1p-1);
  return sum;
#else
  real sum = 0x1.6d5154p-10f;
  sum = fused(sum, x, 0x1.5554e4p-5f);
  sum = fused(sum, x, 0x1p-1f);
  return sum;
#endif
}

// (log(1 + x) - x + x^2 / 2) / x^3.
// Weighted errors: 2^-27.7 for float, and 2^-59.4 for double.
INLINE real log_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = 0x1.5c64c824f92f7p-4;
  even = fused(even, square, 0x1.55c38582e1442p-5);
  even = fused(even, square, 0x1.efd4c61ac0675p-5);
  even = fused(even, square, 0x1.1067f35649ff8p-4);
  even = fused(even, square, 0x1.3b1dd8afb75cbp-4);
  even = fused(even, square, 0x1.745cb418d3bf6p-4);
  even = fused(even, square, 0x1.c71c741bf68aep-4);
  even = fused(even, square, 0x1.249249208cf72p-3);
  even = fused(even, square, 0x1.99999999a0747p-3);
  real odd = -0x1.47d2cceec100dp-4;
  odd = fused(odd, square, -0x1.4977c7ec41723p-5);
  odd = fused(odd, square, -0x1.d344f9f396606p-5);
  odd = fused(odd, square, -0x1.fee0c532a5f95p-5);
  odd = fused(odd, square, -0x1.249ab5e1d6227p-4);
  odd = fused(odd, square, -0x1.5555049299b85p-4);
  odd = fused(odd, square, -0x1.99999b7a48663p-4);
  odd = fused(odd, square, -0x1.fffffff982484p-4);
  odd = fused(odd, square, -0x1.555555555b04ap-3);
  return fused(fused(fused(odd, x, even), x, -0x1.fffffffffffc6p-3), x, 0x1.5555555555535p-2);
#else
  real sum = -0x1.0332d4p-3f;
  sum = fused(sum, x, 0x1.1ece7ep-3f);
  sum = fused(sum, x, -0x1.f51dd8p-4f);
  sum = fused(sum, x, 0x1.1ebf92p-3f);
  sum = fused(sum, x, -0x1.558c6ep-3f);
  sum = fused(sum, x, 0x1.99d1d2p-3f);
  sum = fused(sum, x, -0x1.ffff4ap-3f);
  sum = fused(sum, x, 0x1.555502p-2f);
  return sum;
#endif
}

// (2 atanh(s / 2) - s) / s^3, where x is s^2.
// Weighted errors: 2^-37.5 for float, and 2^-66.7 for double.
// The constants are its first coefficients, and the function has the rest.
#define PRECISE_LOG_0 BY_TYPE(0x1.555554p-4f, 0x1.5555555555555p-4)
#define PRECISE_LOG_0_LOW BY_TYPE(0x1.fa83e4p-29f, -0x1.76a1ca7c07f5ap-59)
INLINE real precise_log_series(real x) {
#if DOUBLE
  real sum = 0x1.0f6a34f5b3e43p-20;
  sum = fused(sum, x, 0x1.0f5c001ff1e4fp-18);
  sum = fused(sum, x, 0x1.3b20b4792fd98p-16);
  sum = fused(sum, x, 0x1.745cde0165a48p-14);
  sum = fused(sum, x, 0x1.c71c7259a4e88p-12);
  sum = fused(sum, x, 0x1.249249242ab32p-9);
  sum = fused(sum, x, 0x1.9999999999e06p-7);
  return sum;
#else
  real sum = 0x1.e308aap-12f;
  sum = fused(sum, x, 0x1.243866p-9f);
  sum = fused(sum, x, 0x1.999a7cp-7f);
  return sum;
#endif
}

// 1 / sqrt(x).
// Weighted errors: 2^-9.5 for float, and 2^-9.5 for double.
INLINE real rsqrt_series(real x) {
#if DOUBLE
  real sum = -0x1.c1b93c816d923p-2;
  sum = fused(sum, x, 0x1.7015a9992db76p0);
  return sum;
#else
  real sum = -0x1.c1b93ep-2f;
  sum = fused(sum, x, 0x1.7015aap0f);
  return sum;
#endif
}

// 1 / cbrt(3/2 + x).
// Weighted errors: 2^-17.4 for float, and 2^-17.4 for double.
INLINE real cbrt_series(real x) {
#if DOUBLE
  real sum = -0x1.16c41bd27554fp-6;
  sum = fused(sum, x, 0x1.d1c75cb10705ap-6);
  sum = fused(sum, x, -0x1.6b810d55e236p-5);
  sum = fused(sum, x, 0x1.5ff9db477e482p-4);
  sum = fused(sum, x, -0x1.8d9a1c1d0736p-3);
  sum = fused(sum, x, 0x1.bf4695a362af9p-1);
  return sum;
#else
  real sum = -0x1.16c3ep-6f;
  sum = fused(sum, x, 0x1.d1c9cp-6f);
  sum = fused(sum, x, -0x1.6b8116p-5f);
  sum = fused(sum, x, 0x1.5ff9acp-4f);
  sum = fused(sum, x, -0x1.8d9a1cp-3f);
  sum = fused(sum, x, 0x1.bf4696p-1f);
  return sum;
#endif
}

// (sin(r) - r) / r^3, where x is r^2.
// Weighted errors: 2^-27.8 for float, and 2^-57.9 for double.
INLINE real sin_series(real x) {
#if DOUBLE
  real sum = 0x1.5d8e08184987ep-33;
  sum = fused(sum, x, -0x1.ae5e53e450a07p-26);
  sum = fused(sum, x, 0x1.71de355e665e3p-19);
  sum = fused(sum, x, -0x1.a01a019bf18e2p-13);
  sum = fused(sum, x, 0x1.111111110f75ap-7);
  sum = fused(sum, x, -0x1.5555555555548p-3);
  return sum;
#else
  real sum = -0x1.99214ap-13f;
  sum = fused(sum, x, 0x1.1106dp-7f);
  sum = fused(sum, x, -0x1.555544p-3f);
  return sum;
#endif
}

// (cos(r) - 1 + r^2 / 2) / r^4, where x is r^2.
// Weighted errors: 2^-32.8 for float, and 2^-63.9 for double.
INLINE real cos_series(real x) {
#if DOUBLE
  real sum = -0x1.8fa6812770fd4p-37;
  sum = fused(sum, x, 0x1.1ee9dbd5a1282p-29);
  sum = fused(sum, x, -0x1.27e4f7f1ac3ecp-22);
  sum = fused(sum, x, 0x1.a01a019c8f5a7p-16);
  sum = fused(sum, x, -0x1.6c16c16c15017p-10);
  sum = fused(sum, x, 0x1.555555555554bp-5);
  return sum;
#else
  real sum = 0x1.99e22p-16f;
  sum = fused(sum, x, -0x1.6c0c1cp-10f);
  sum = fused(sum, x, 0x1.55554ap-5f);
  return sum;
#endif
}

// (asin(s) - s) / s^3, where x is s^2.
// Weighted errors: 2^-27.6 for float, and 2^-55.9 for double.
INLINE real asin_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = -0x1.0aede0a626766p-6;
  even = fused(even, square, 0x1.aaba2bdc3455ep-8);
  even = fused(even, square, 0x1.c6f89a7034f6dp-7);
  even = fused(even, square, 0x1.6e89ef90ce899p-6);
  even = fused(even, square, 0x1.6db6db41d63c6p-5);
  real odd = 0x1.05cbfba300405p-5;
  odd = fused(odd, square, 0x1.40ad6eaf3ea08p-6);
  odd = fused(odd, square, 0x1.8ee3e7640e8b3p-7);
  odd = fused(odd, square, 0x1.1c6c26541f801p-6);
  odd = fused(odd, square, 0x1.f1c72c6c6c243p-6);
  return fused(fused(fused(odd, x, even), x, 0x1.333333336f85dp-4), x, 0x1.5555555555387p-3);
#else
  real sum = 0x1.59c9acp-5f;
  sum = fused(sum, x, 0x1.8bb868p-6f);
  sum = fused(sum, x, 0x1.7489e4p-5f);
  sum = fused(sum, x, 0x1.33016cp-4f);
  sum = fused(sum, x, 0x1.5555cap-3f);
  return sum;
#endif
}

// (atan(t) - t) / t^3, where x is t^2.
// Weighted errors: 2^-27.5 for float, and 2^-57.8 for double.
INLINE real atan_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = -0x1.c1faac459992cp-6;
  even = fused(even, square, -0x1.a3a7724fb7251p-5);
  even = fused(even, square, -0x1.10f366b29dc2p-4);
  even = fused(even, square, -0x1.745cf54d68e29p-4);
  even = fused(even, square, -0x1.249249216fc4bp-3);
  real odd = 0x1.4c2875fe684fp-7;
  odd = fused(odd, square, 0x1.571de8285dbddp-5);
  odd = fused(odd, square, 0x1.dfed0a8ce18ep-5);
  odd = fused(odd, square, 0x1.3b114535216bdp-4);
  odd = fused(odd, square, 0x1.c71c709680164p-4);
  return fused(fused(fused(odd, x, even), x, 0x1.99999999914d5p-3), x, -0x1.5555555555518p-2);
#else
  real sum = -0x1.a5098cp-5f;
  sum = fused(sum, x, 0x1.a053b4p-4f);
  sum = fused(sum, x, -0x1.22526ep-3f);
  sum = fused(sum, x, 0x1.997bb2p-3f);
  sum = fused(sum, x, -0x1.555514p-2f);
  return sum;
#endif
}

// erf(a) / a - 1, where x is a^2.
// Weighted errors: 2^-30.1 for float, and 2^-56.3 for double.
INLINE real erf_near_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = 0x1.b3efa84a25ddp-34;
  even = fused(even, square, 0x1.04ebef7002c8dp-26);
  even = fused(even, square, 0x1.ba0cb952d150fp-20);
  even = fused(even, square, 0x1.f9a34e1e654d1p-14);
  even = fused(even, square, 0x1.565bcd16505ecp-8);
  even = fused(even, square, 0x1.ce2f21a043a09p-4);
  real odd = -0x1.747de52aa6c5dp-30;
  odd = fused(odd, square, -0x1.60b58ed3a2d37p-23);
  odd = fused(odd, square, -0x1.f4d54ccc19815p-17);
  odd = fused(odd, square, -0x1.c02db55cd45abp-11);
  odd = fused(odd, square, -0x1.b82ce312c1422p-6);
  return fused(fused(fused(odd, x, even), x, -0x1.812746b037a01p-2), x, 0x1.06eba8214db69p-3);
#else
  real sum = 0x1.5a7084p-14f;
  sum = fused(sum, x, -0x1.a98p-11f);
  sum = fused(sum, x, 0x1.54b154p-8f);
  sum = fused(sum, x, -0x1.b80c08p-6f);
  sum = fused(sum, x, 0x1.ce2de6p-4f);
  sum = fused(sum, x, -0x1.812742p-2f);
  sum = fused(sum, x, 0x1.06eba8p-3f);
  return sum;
#endif
}

// log(erfc(a)) + a^2, where x is a - 1.
// Weighted errors: 2^-29.2 for float, and 2^-58.0 for double.
INLINE real erf_far_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = 0x1.60bc0b6a61a22p-40;
  even = fused(even, square, 0x1.d09bf41e9b222p-32);
  even = fused(even, square, 0x1.19a93666f6257p-26);
  even = fused(even, square, 0x1.cd09de4e86df1p-24);
  even = fused(even, square, -0x1.11e2f199e2e84p-19);
  even = fused(even, square, -0x1.c776c9199dfb3p-16);
  even = fused(even, square, 0x1.f1b484c322d39p-13);
  even = fused(even, square, 0x1.48c9d40c45e62p-7);
  even = fused(even, square, 0x1.4150fb975c38bp-3);
  real odd = -0x1.2a1b36df065dp-35;
  odd = fused(odd, square, -0x1.b961f69f69d4bp-29);
  odd = fused(odd, square, -0x1.e564053b77a7ep-25);
  odd = fused(odd, square, 0x1.10b828d888f8ap-23);
  odd = fused(odd, square, 0x1.41d848d3f9df8p-17);
  odd = fused(odd, square, 0x1.b8c751b1af92ap-16);
  odd = fused(odd, square, -0x1.033f6944b9a98p-9);
  odd = fused(odd, square, -0x1.5477f09cb2ce6p-5);
  return fused(fused(fused(odd, x, even), x, -0x1.4726c001b08efp-1), x, -0x1.b2ff7e4f54542p-1);
#else
  real sum = 0x1.933efp-13f;
  sum = fused(sum, x, -0x1.e5f5d6p-10f);
  sum = fused(sum, x, 0x1.457246p-7f);
  sum = fused(sum, x, -0x1.5431aep-5f);
  sum = fused(sum, x, 0x1.414f3ep-3f);
  sum = fused(sum, x, -0x1.4726c4p-1f);
  sum = fused(sum, x, -0x1.b2ff7ep-1f);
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
INLINE real erfc_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = 0x1.2ce7a3e7cee93p-32;
  even = fused(even, square, -0x1.c62a3cebdf1eep-29);
  even = fused(even, square, 0x1.8225e577708fbp-27);
  even = fused(even, square, 0x1.ac0b5bbc8440ap-29);
  even = fused(even, square, -0x1.3925b0465d3a7p-23);
  even = fused(even, square, 0x1.0d83d78566d03p-21);
  even = fused(even, square, -0x1.2eba0ffa569cep-22);
  even = fused(even, square, -0x1.6bfe1364c176ep-18);
  even = fused(even, square, 0x1.2efa14ece5d67p-15);
  even = fused(even, square, -0x1.5ba437a34912p-13);
  even = fused(even, square, 0x1.9517bb6d5264ap-11);
  even = fused(even, square, -0x1.606e415525d7bp-8);
  real odd = 0x1.7a926ccf62996p-35;
  odd = fused(odd, square, -0x1.1dac0c3c34d8ep-28);
  odd = fused(odd, square, 0x1.f887c353abd6p-26);
  odd = fused(odd, square, -0x1.614d142d8134p-24);
  odd = fused(odd, square, 0x1.0d8d1e7f0725dp-30);
  odd = fused(odd, square, 0x1.e8fdaac69b5c5p-21);
  odd = fused(odd, square, -0x1.0e76334de3791p-18);
  odd = fused(odd, square, 0x1.1e761a921a83fp-17);
  odd = fused(odd, square, 0x1.20541e58add84p-17);
  odd = fused(odd, square, -0x1.b6fbf9b052906p-13);
  odd = fused(odd, square, 0x1.a89eaff896c87p-10);
  return fused(fused(fused(odd, x, even), x, -0x1.2a88e6107d7a9p-7), x, 0x1.1e2deea6b1165p-4);
#else
  real sum = 0x1.ebfa3cp-18f;
  sum = fused(sum, x, 0x1.ea5f8cp-16f);
  sum = fused(sum, x, 0x1.b17c38p-18f);
  sum = fused(sum, x, -0x1.54e5d6p-13f);
  sum = fused(sum, x, -0x1.b3b9c4p-13f);
  sum = fused(sum, x, 0x1.94bc14p-11f);
  sum = fused(sum, x, 0x1.a88536p-10f);
  sum = fused(sum, x, -0x1.606d2ap-8f);
  sum = fused(sum, x, -0x1.2a889ap-7f);
  sum = fused(sum, x, 0x1.1e2deep-4f);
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
INLINE real lgamma_series(real x) {
#if DOUBLE
  const real square = x * x;
  real even = 0x1.1a38a40cd8407p-24;
  even = fused(even, square, 0x1.af2622a80bbf7p-23);
  even = fused(even, square, 0x1.016e59a0147bfp-20);
  even = fused(even, square, 0x1.2589d6dea6793p-18);
  even = fused(even, square, 0x1.580e42980d55fp-16);
  even = fused(even, square, 0x1.a127ae90e5a02p-14);
  even = fused(even, square, 0x1.0b36af89fe766p-11);
  even = fused(even, square, 0x1.7add6eadb029ap-9);
  real odd = -0x1.2019d6167b41bp-23;
  odd = fused(odd, square, -0x1.ce0e48ed4912cp-22);
  odd = fused(odd, square, -0x1.127773456b1e1p-19);
  odd = fused(odd, square, -0x1.3cb3b5a9f3684p-17);
  odd = fused(odd, square, -0x1.78de9b07d52b1p-15);
  odd = fused(odd, square, -0x1.d3fd4b65dee42p-13);
  odd = fused(odd, square, -0x1.38ac5c2d4ad3bp-10);
  return fused(fused(fused(odd, x, even), x, -0x1.e404fc218db6bp-8), x, 0x1.51322ac7d84aep-6);
#else
  real sum = -0x1.c18d4p-15f;
  sum = fused(sum, x, 0x1.e1bdc8p-14f);
  sum = fused(sum, x, -0x1.ce283ap-13f);
  sum = fused(sum, x, 0x1.0926fp-11f);
  sum = fused(sum, x, -0x1.38c7b4p-10f);
  sum = fused(sum, x, 0x1.7aebeep-9f);
  sum = fused(sum, x, -0x1.e40488p-8f);
  sum = fused(sum, x, 0x1.513216p-6f);
  return sum;
#endif
}

// a (log(gamma(a)) - (a - 1/2) log(a) + a - log(2 pi) / 2), where x is 1 / a^2.
// Weighted errors: 2^-33.7 for float, and 2^-64.5 for double.
INLINE real stirling_series(real x) {
#if DOUBLE
  real sum = 0x1.46b073c6cafa7p-8;
  sum = fused(sum, x, -0x1.ee784d75724a2p-10);
  sum = fused(sum, x, 0x1.b92152f9dc1dfp-11);
  sum = fused(sum, x, -0x1.3813330780ae4p-11);
  sum = fused(sum, x, 0x1.a01a015edb0c9p-11);
  sum = fused(sum, x, -0x1.6c16c16c10b13p-9);
  sum = fused(sum, x, 0x1.5555555555555p-4);
  return sum;
#else
  real sum = 0x1.a53152p-11f;
  sum = fused(sum, x, -0x1.6c256p-9f);
  sum = fused(sum, x, 0x1.555556p-4f);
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
INLINE real sinpi_series(real x) {
#if DOUBLE
  real sum = -0x1.e763074ebfbaap-28;
  sum = fused(sum, x, 0x1.0faa9daac9386p-22);
  sum = fused(sum, x, -0x1.d424070f18ca4p-18);
  sum = fused(sum, x, 0x1.3747192b5951ap-13);
  sum = fused(sum, x, -0x1.33816aa2f3f1cp-9);
  sum = fused(sum, x, 0x1.ac6805cf32016p-6);
  sum = fused(sum, x, -0x1.86a8e4720db2cp-3);
  return sum;
#else
  real sum = -0x1.25397ap-9f;
  sum = fused(sum, x, 0x1.abe8e2p-6f);
  sum = fused(sum, x, -0x1.86a6dep-3f);
  return sum;
#endif
}
