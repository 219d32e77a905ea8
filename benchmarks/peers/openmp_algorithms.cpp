/// \file
/// Scan, select and radix sort. Scratch is allocated beforehand.
#include <numeric>

#include "peers/host_buffer.hpp"
#include "peers/passes.hpp"
#include "peers/peers.hpp"

namespace bench::openmp {
namespace {

/// `count` is a multiple of 32.
float add_block(const float* in, std::int64_t count) {
  std::array<float, 32> lanes{};
  for (const float* const end = in + count; in != end; in += lanes.size()) {
#pragma omp simd
    for (std::size_t k = 0; k < lanes.size(); ++k) lanes[k] += in[k];
  }
  return std::accumulate(lanes.begin(), lanes.end(), 0.0f);
}

void scan_block(const float* in, float* out, std::int64_t count, float before) {
  float running = 0;
#pragma omp simd reduction(inscan, + : running)
  for (std::int64_t i = 0; i < count; ++i) {
    running += in[i];
#pragma omp scan inclusive(running)
    out[i] = before + running;
  }
}

}  // namespace

Prepared scan(Floats x) {
  const HostBuffer out(x.size());
  return {[out, in = HostBuffer(x)] {
            const float* values = in.data();
            const auto total = [=](std::int64_t begin, std::int64_t end) {
              return add_block(values + begin, end - begin);
            };
            in_blocks<double>(in.size(), total, [&](std::int64_t begin, std::int64_t end, double before, double) {
              scan_block(values + begin, out.data() + begin, end - begin, static_cast<float>(before));
            });
          },
          out};
}

Prepared select(Floats x, float limit) {
  const HostBuffer out(x.size());
  const auto kept = std::make_shared<std::int64_t>();
  return {[=, in = HostBuffer(x)] {
            *kept = in_blocks<std::int64_t>(
                in.size(),
                [&](std::int64_t begin, std::int64_t end) {
                  return count_above(in.data() + begin, in.data() + end, limit);
                },
                [&](std::int64_t begin, std::int64_t, std::int64_t before, std::int64_t own) {
                  copy_above(in.data() + begin, limit, out.data() + before, own);
                });
          },
          [=] { return std::vector(out.data(), out.data() + *kept); }};
}

Prepared radix_sort(Floats x) {
  const HostBuffer keys(x.size());
  return {[keys, spare = HostBuffer(x.size())] {
            float* from = keys.data();
            float* to = spare.data();
            for (int shift = 0; shift < 32; shift += 8) {
              distribute(from, to, keys.size(), [=](float value) { return ordered_bits(value) >> shift & 255U; });
              std::swap(from, to);
            }
          },
          keys, [=] { std::copy(x.begin(), x.end(), keys.data()); }};
}

}  // namespace bench::openmp
