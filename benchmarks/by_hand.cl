// The jobs of lambda_suite.cpp as kernels, under a lambda's math settings.
#include <gridloom/grid.cl>

#if !LOOM_FAST_MATH
#pragma OPENCL FP_CONTRACT OFF
#endif

kernel void saxpy(loom_space space, float a, global const float* restrict x, global float* restrict y) {
  LOOM_FOR(space, i) y[i] += a * x[i];
}

kernel void five_point(loom_space space, long side, global const float* restrict in, global float* restrict out) {
  LOOM_FOR_2D(space, r, c) {
    const long at = r * side + c;
    out[at] = 0.2f * (in[at] + in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
  }
}

static inline float below(float d) {
  const float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  const float tail = 0.39894228f * exp(-0.5f * d * d) * k *
                     (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  return 0.5f + copysign(0.5f - tail, d);
}

kernel void black_scholes(loom_space space, global const float* restrict x, global const float* restrict y,
                          global float* restrict out) {
  LOOM_FOR(space, i) {
    const float spot = 50.0f + 100.0f * x[i], strike = 50.0f + 100.0f * y[i];
    const float d = (log(spot / strike) + 0.065f) / 0.3f;
    out[i] = spot * below(d) - 0.98019867f * strike * below(d - 0.3f);
  }
}

kernel void mandelbrot(loom_space space, long side, float step, int limit, global float* restrict out) {
  LOOM_FOR_2D(space, r, c) {
    const float re = c * step - 2.0f, im = r * step - 1.25f;
    float x = 0, y = 0;
    int n = 0;
    for (; n < limit && x * x + y * y <= 4.0f; ++n) {
      const float next = x * x - y * y + re;
      y = 2.0f * x * y + im;
      x = next;
    }
    out[r * side + c] = n;
  }
}

kernel void n_body(loom_space space, int n, global const float* restrict bodies, global float* restrict out) {
  global const float *x = bodies, *y = x + n, *z = y + n, *mass = z + n;
  LOOM_FOR(space, i) {
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; ++j) {
      const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const float inverse = 1.0f / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
      const float factor = mass[j] * inverse * inverse * inverse;
      ax += factor * dx;
      ay += factor * dy;
      az += factor * dz;
    }
    out[i] = ax;
    out[n + i] = ay;
    out[2 * n + i] = az;
  }
}
