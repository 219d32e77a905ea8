/// \file
/// Highway's routines use one core, so OpenMP gives each thread a part.
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/highway.h>

#include "peers/host_buffer.hpp"
#include "peers/passes.hpp"
#include "peers/peers.hpp"

namespace bench::highway {
namespace {

/// As copy_above(). It stores whole vectors while they fit in the output.
void compress_above(const float* from, float limit, float* to, std::int64_t count) {
  namespace simd = hwy::HWY_NAMESPACE;
  const simd::ScalableTag<float> tag;
  const auto lanes = static_cast<std::int64_t>(simd::Lanes(tag));
  const float* const end = to + count;
  for (; end - to >= lanes; from += lanes) {
    const auto values = simd::LoadU(tag, from);
    to += simd::CompressStore(values, simd::Gt(values, simd::Set(tag, limit)), tag, to);
  }
  copy_above(from, limit, to, end - to);
}

/// The bucket for each 16 leading bits of a key, such that a sample of the keys fills the buckets evenly.
std::vector<std::uint8_t> even_buckets(const HostBuffer& keys) {
  constexpr std::int64_t samples = 1 << 16;
  std::vector<std::int64_t> counts(1 << 16);
  for (std::int64_t k = 0; k < samples; ++k) ++counts[ordered_bits(keys.data()[k * keys.size() / samples]) >> 16];
  std::vector<std::uint8_t> buckets;
  buckets.reserve(counts.size());
  std::int64_t before = 0;
  for (const std::int64_t count : counts) {
    buckets.push_back(static_cast<std::uint8_t>(before * std::int64_t{bucket_count} / (samples + 1)));
    before += count;
  }
  return buckets;
}

}  // namespace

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
                  compress_above(in.data() + begin, limit, out.data() + before, own);
                });
          },
          [=] { return std::vector(out.data(), out.data() + *kept); }};
}

// A sample sort, with vqsort on each bucket.
Prepared sort(Floats x) {
  const HostBuffer out(x.size());
  return {
      [out, in = HostBuffer(x)] {
        const std::vector<std::uint8_t> buckets = even_buckets(in);
        const BucketStarts starts = distribute(in.data(), out.data(), in.size(), [table = buckets.data()](float value) {
          return table[ordered_bits(value) >> 16];
        });
#pragma omp parallel
        {
          const hwy::Sorter sorter;
#pragma omp for schedule(dynamic)
          for (std::size_t k = 0; k < bucket_count; ++k)
            sorter(out.data() + starts[k], static_cast<std::size_t>(starts[k + 1] - starts[k]), hwy::SortAscending());
        }
      },
      out};
}

}  // namespace bench::highway
