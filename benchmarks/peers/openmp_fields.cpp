/// \file
/// The loops of fields/ in OpenMP, with exact arithmetic.

// This pass carries a neighbour's terms from one point to the next, after which ShallowWater is not vectorized.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-pre")
#endif

#include "fields/peers.hpp"
#include "fields/sets.hpp"
#include "peers/host_buffer.hpp"

namespace bench::fields {
namespace {

/// One thread's share. It is apart from the parallel region, which would lose `__restrict__` and share the numbers.
template <class Loop, class... T>
[[gnu::flatten, gnu::noinline]] void run_share(Loop loop, T* __restrict__... data) {
  // g++ keeps a const struct in memory, which hinders vectorizing.
  auto point = point_function(loop, data...);
  auto space = loop.space();
  constexpr std::size_t rank = decltype(space)::rank;
  const int begin = space.margin;
  const int end = space.end(rank - 1);
  if constexpr (Scattering<Loop>) {  // NOLINT(bugprone-branch-clone): the pragmas differ.
#pragma omp for nowait
    for (int x = begin; x < end; ++x) point(0, 0, x);
  } else if constexpr (rank == 1) {
#pragma omp for simd nowait
    for (int x = begin; x < end; ++x) point(0, 0, x);
  } else if constexpr (rank == 2) {
#pragma omp for nowait
    for (int y = begin; y < space.end(0); ++y) {
#pragma omp simd
      for (int x = begin; x < end; ++x) point(0, y, x);
    }
  } else {
#pragma omp for collapse(2) nowait
    for (int z = begin; z < space.end(0); ++z) {
      for (int y = begin; y < space.end(1); ++y) {
#pragma omp simd
        for (int x = begin; x < end; ++x) point(z, y, x);
      }
    }
  }
}

template <class Loop, class... T>
void run_threads(const Loop& loop, const HostArray<T>&... arrays) {
#pragma omp parallel
  run_share(loop, arrays.data()...);
}

template <class P>
auto host_array(const P& plan, std::size_t seed) {
  HostArray<typename P::Stored> array(static_cast<std::size_t>(plan.size()));
  if constexpr (P::is_input) {
    const auto pattern = plan.pattern(seed);
    std::copy(pattern.begin(), pattern.end(), array.data());
    repeat_pattern(std::ssize(pattern), array.size(),
                   [&](std::int64_t to, std::int64_t length) { std::copy_n(array.data(), length, array.data() + to); });
  }
  return array;
}

Prepared on_threads(const auto& loop, const Places& places) {
  const auto arrays = map_items(loop.arrays(), [](const auto& plan, auto seed) { return host_array(plan, seed); });
  return {[=] { std::apply([&](const auto&... array) { run_threads(loop, array...); }, arrays); },
          [=] {
            std::vector<float> bytes;
            for_items(arrays, [&]<class T>(const HostArray<T>& array, std::size_t k) {
              std::vector<T> elements;
              for (const int place : places[k]) elements.push_back(array.data()[place]);
              append_bytes(bytes, elements);
            });
            return bytes;
          }};
}

}  // namespace
}  // namespace bench::fields

bench::Prepared bench::openmp::field_loop(const std::string& name, const Places& places) {
  return fields::plain::with_loop<Prepared>(name, false,
                                            [&](const auto& loop) { return fields::on_threads(loop, places); });
}
