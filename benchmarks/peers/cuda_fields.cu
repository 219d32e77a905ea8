/// \file
/// The loops of fields/ in CUDA, with a thread for each point and exact arithmetic.
#include "fields/peers.hpp"
#include "fields/sets.hpp"
#include "peers/cuda_launch.hpp"

namespace bench::cuda::ARITHMETIC {

template <class Loop, class... T>
__global__ void field_kernel(const Loop loop, T* __restrict__... data) {
  const auto space = loop.space();
  constexpr std::size_t rank = decltype(space)::rank;
  const int x = space.margin + thread_x();
  const int y = space.margin + thread_y();
  const int z = space.margin + thread_z();
  if (x >= space.end(rank - 1) || (rank > 1 && y >= space.end(rank - 2)) || (rank > 2 && z >= space.end(0))) return;
  fields::point_function(loop, data...)(z, y, x);
}

/// An array whose pointer is const if it is an input.
template <class T>
struct FieldArray {
  Buffer<std::remove_const_t<T>> buffer;
  T* data() const { return buffer.data(); }
};

template <class T, std::size_t Rank, class Next>
FieldArray<T> field_array(const fields::Plan<T, Rank, Next>& plan, std::size_t seed) {
  const Buffer<std::remove_const_t<T>> values(static_cast<std::size_t>(plan.size()));
  if constexpr (std::is_const_v<T>) {
    const auto pattern = plan.pattern(seed);
    check(cudaMemcpy(values.data(), pattern.data(), pattern.size() * sizeof(T), cudaMemcpyHostToDevice));
    fields::repeat_pattern(std::ssize(pattern), values.size(), [&](std::int64_t to, std::int64_t length) {
      check(cudaMemcpy(values.data() + to, values.data(), length * sizeof(T), cudaMemcpyDeviceToDevice));
    });
  }
  return {values};
}

template <class T>
__global__ void gather_elements(const T* values, const int* places, T* out, int count) {
  const int i = thread_x();
  if (i < count) out[i] = values[places[i]];
}

template <class T>
std::vector<T> elements_at(const Buffer<T>& values, const std::vector<int>& on_host) {
  if (on_host.empty()) return {};
  const Buffer<int> places{std::span(on_host)};
  const Buffer<T> elements(on_host.size());
  gather_elements<<<(places.size() + 255) / 256, 256>>>(values.data(), places.data(), elements.data(), places.size());
  finish();
  return elements();
}

template <class Loop, class... T>
Prepared as_kernel(const Loop& loop, const Places& places, const std::tuple<FieldArray<T>...>& arrays) {
  const auto space = loop.space();
  constexpr std::size_t rank = decltype(space)::rank;
  const dim3 points(space.count(rank - 1), rank > 1 ? space.count(rank - 2) : 1, rank > 2 ? space.count(0) : 1);
  const auto blocks = rank == 1 ? line_blocks() : rank == 2 ? plane_blocks() : cube_blocks();
  Prepared best = best_block(points, blocks, [=](dim3 grid, dim3 block) {
    std::apply([&](const FieldArray<T>&... array) { field_kernel<<<grid, block>>>(loop, array.data()...); }, arrays);
  });
  fields::for_items(arrays, [&](const auto& array, std::size_t k) {
    if (!places[k].empty()) array.buffer.clear();
  });
  best.result = [=] {
    std::vector<float> bytes;
    fields::for_items(arrays, [&](const auto& array, std::size_t k) {
      fields::append_bytes(bytes, elements_at(array.buffer, places[k]));
    });
    return bytes;
  };
  return best;
}

}  // namespace bench::cuda::ARITHMETIC

bench::Prepared bench::cuda::field_loop(const std::string& name, const Places& places) {
  return fields::plain::with_loop<Prepared>(name, true, [&](const auto& loop) {
    const auto make = [](const auto& plan, std::size_t seed) { return ARITHMETIC::field_array(plan, seed); };
    return ARITHMETIC::as_kernel(loop, places, fields::map_items(loop.arrays(), make));
  });
}
