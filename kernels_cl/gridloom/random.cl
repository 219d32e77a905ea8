// The random numbers of random.hpp, for kernels.
#ifndef LOOM_RANDOM_CL
#define LOOM_RANDOM_CL

// The first two words of Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
static inline __attribute__((always_inline)) ulong loom_random_bits(ulong seed, ulong counter, ulong draw) {
  uint a = counter, b = counter >> 32, c = draw, d = draw >> 32;
#pragma unroll
  for (uint pass = 0; pass < 10; ++pass) {
    const ulong first = 0xD2511F53ul * a, second = 0xCD9E8D57ul * c;
    a = (uint)(second >> 32) ^ b ^ ((uint)seed + pass * 0x9E3779B9u);
    b = second;
    c = (uint)(first >> 32) ^ d ^ ((uint)(seed >> 32) + pass * 0xBB67AE85u);
    d = first;
  }
  return a | (ulong)b << 32;
}

#endif
