// gridloom's math functions, for kernels. They give the same bits as in a lambda and on the host (docs/math.md).
//
// Each is overloaded for float, double, and their vectors:
//
//   loom_exp loom_exp2 loom_expm1 loom_log loom_log2 loom_log10 loom_log1p loom_pow loom_rsqrt loom_cbrt loom_hypot
//   loom_sin loom_cos loom_tan loom_asin loom_acos loom_atan loom_atan2
//   loom_sinh loom_cosh loom_tanh loom_asinh loom_acosh loom_atanh loom_erf loom_erfc loom_tgamma loom_lgamma
//   loom_fmod loom_remainder loom_logb loom_fdim loom_nextafter loom_floor loom_ceil loom_trunc loom_round loom_rint
//
// With fast math they are the driver's. The library sees this guard, and defines the functions that the program names.
#ifndef LOOM_MATH_CL
#define LOOM_MATH_CL
#endif
