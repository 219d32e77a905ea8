// The jobs of lambda_suite.cpp in plain OpenCL C. A work-item takes WIDTH neighbouring elements, and the launch covers
// the data exactly, but for the stencil's.
#ifndef __FAST_RELAXED_MATH__
#pragma OPENCL FP_CONTRACT OFF
#endif

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#if WIDTH == 1
#define real float
#define load(from) (*(from))
#define store(value, to) (*(to) = (value))
#else
#define real JOIN(float, WIDTH)
#define load(from) JOIN(vload, WIDTH)(0, from)
#define store(value, to) JOIN(vstore, WIDTH)(value, 0, to)
#endif

kernel void saxpy(global real* restrict y, global const real* restrict x, float a) {
  y[get_global_id(0)] += a * x[get_global_id(0)];
}

// A work-item takes ROWS rows. The last of a row steps back over its neighbour's points, and stores the same values.
kernel void five_point(global float* restrict out, global const float* restrict in, int side) {
  const int column = 1 + (int)get_global_id(0) * WIDTH, top = 1 + (int)get_global_id(1) * ROWS;
  if (column >= side - 1) return;
#pragma unroll
  for (int k = 0; k < ROWS; ++k) {
    const int at = min(top + k, side - 2) * side + (WIDTH == 1 ? column : min(column, side - 1 - WIDTH));
    global const float* here = in + at;
    store(0.2f * (load(here) + load(here - 1) + load(here + 1) + load(here - side) + load(here + side)), out + at);
  }
}

static inline real below(real d) {
  const real k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  const real tail = 0.39894228f * exp(-0.5f * d * d) * k *
                    (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  return 0.5f + copysign(0.5f - tail, d);
}

kernel void black_scholes(global real* restrict out, global const real* restrict x, global const real* restrict y) {
  const size_t i = get_global_id(0);
  const real spot = 50.0f + 100.0f * x[i], strike = 50.0f + 100.0f * y[i];
  const real d = (log(spot / strike) + 0.065f) / 0.3f;
  out[i] = spot * below(d) - 0.98019867f * strike * below(d - 0.3f);
}

constant float lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

kernel void mandelbrot(global real* restrict out, float step, int limit) {
  const real re = ((float)((int)get_global_id(0) * WIDTH) + load(lanes)) * step - 2.0f;
  const float im = (int)get_global_id(1) * step - 1.25f;
  real x = 0, y = 0;
#if WIDTH == 1
  int passes = 0;
  for (; passes < limit && x * x + y * y <= 4.0f; ++passes) {
#else
  real passes = 0;
  JOIN(int, WIDTH) inside = -1;
  for (int n = 0; n < limit && any(inside &= x * x + y * y <= 4.0f); ++n) {
    passes = select(passes, passes + 1.0f, inside);
#endif
    const real next = x * x - y * y + re;
    y = 2.0f * x * y + im;
    x = next;
  }
  out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = passes;
}

kernel void n_body(global real* restrict out, global const float* restrict bodies, int n) {
  global const float *x = bodies, *y = x + n, *z = y + n, *mass = z + n;
  const int i = get_global_id(0);
  const real px = load(x + i * WIDTH), py = load(y + i * WIDTH), pz = load(z + i * WIDTH);
  real ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; ++j) {
    const real dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz;
    const real inverse = 1.0f / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    const real factor = mass[j] * inverse * inverse * inverse;
    ax += factor * dx;
    ay += factor * dy;
    az += factor * dz;
  }
  out[i] = ax;
  out[n / WIDTH + i] = ay;
  out[2 * n / WIDTH + i] = az;
}
