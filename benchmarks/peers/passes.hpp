/// \file
/// The parallel frames of the CPU's scans, selections and sorts.
#pragma once

#include <omp.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

namespace bench {

/// Calls `finish(begin, end, before, own)` for each block, where `own` is the block's `total(begin, end)` and `before`
/// adds up those of all earlier blocks. A block is still in the cache by then, so memory is read once.
template <class Sum, class Total, class Finish>
Sum in_blocks(std::int64_t count, const Total& total, const Finish& finish) {
  constexpr std::int64_t block = 1 << 16;
  std::vector<Sum> totals(static_cast<std::size_t>(count / block + omp_get_max_threads() + 1));
  Sum whole = 0;
#pragma omp parallel
  {
    const int threads = omp_get_num_threads();
    const int thread = omp_get_thread_num();
    Sum before = 0;
    for (std::int64_t first = 0; first * block < count; first += threads) {
      Sum* const round = totals.data() + first;
      const std::int64_t begin = std::min(count, (first + thread) * block);
      const std::int64_t end = std::min(count, begin + block);
      round[thread] = total(begin, end);
#pragma omp barrier
      for (int other = 0; other < threads; ++other) {
        if (other == thread) finish(begin, end, before, round[thread]);
        before += round[other];
      }
    }
    if (thread == 0) whole = before;
  }
  return whole;
}

inline std::int64_t count_above(const float* first, const float* last, float limit) {
  int count = 0;
  for (; first != last; ++first) count += *first > limit ? 1 : 0;
  return count;
}

/// Copies the first `count` values above the limit, with no branch on them.
inline void copy_above(const float* from, float limit, float* to, std::int64_t count) {
  for (const float* const end = to + count; to != end; ++from) {
    const float value = *from;
    *to = value;
    to += value > limit ? 1 : 0;
  }
}

/// Bits that are in the same order as the values.
inline std::uint32_t ordered_bits(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return bits ^ (-(bits >> 31) | 0x80000000U);
}

inline constexpr std::size_t bucket_count = 256;
using BucketStarts = std::array<std::int64_t, bucket_count + 1>;

/// Copies the values in order of `bucket_of(value)`, keeping their order within a bucket. A thread gathers several
/// cache lines for a bucket before it stores them.
template <class BucketOf>
BucketStarts distribute(const float* in, float* out, std::int64_t count, const BucketOf& bucket_of) {
  std::vector<std::array<std::int64_t, bucket_count>> places(static_cast<std::size_t>(omp_get_max_threads()));
  BucketStarts starts{};
#pragma omp parallel
  {
    const std::int64_t begin = count * omp_get_thread_num() / omp_get_num_threads();
    const std::int64_t end = count * (omp_get_thread_num() + 1) / omp_get_num_threads();
    auto& place = places[static_cast<std::size_t>(omp_get_thread_num())];
    // Several copies of the counters, so that neighbours in one bucket do not wait for each other.
    std::array<std::array<std::uint32_t, bucket_count>, 4> counts{};
    for (std::int64_t i = begin; i < end; ++i) ++counts[static_cast<std::size_t>(i & 3)][bucket_of(in[i])];
    for (std::size_t bucket = 0; bucket < bucket_count; ++bucket) {
      for (const auto& copy : counts) place[bucket] += copy[bucket];
    }
#pragma omp barrier
#pragma omp single
    for (std::size_t bucket = 0; bucket < bucket_count; ++bucket) {
      std::int64_t next = starts[bucket];
      for (auto& each : places) next += std::exchange(each[bucket], next);
      starts[bucket + 1] = next;
    }
    constexpr std::uint32_t batch = 64;
    std::array<std::array<float, batch>, bucket_count> waiting;
    std::array<std::uint32_t, bucket_count> filled{};
    for (std::int64_t i = begin; i < end; ++i) {
      const std::size_t bucket = bucket_of(in[i]);
      waiting[bucket][filled[bucket]++] = in[i];
      if (filled[bucket] < batch) continue;
      std::memcpy(out + place[bucket], waiting[bucket].data(), sizeof(waiting[bucket]));
      place[bucket] += std::exchange(filled[bucket], 0);
      for (std::int64_t ahead = 16; ahead <= batch; ahead += 16)
        __builtin_prefetch(out + std::min(place[bucket] + ahead, count), 1, 2);
    }
    for (std::size_t bucket = 0; bucket < bucket_count; ++bucket)
      std::copy_n(waiting[bucket].data(), filled[bucket], out + place[bucket]);
  }
  return starts;
}

}  // namespace bench
