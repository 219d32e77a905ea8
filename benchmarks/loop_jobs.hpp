/// \file
/// What the suites of loops and programs share: inputs on the device, sampled results, and the peers' contenders.
#pragma once

#include <gridloom/gridloom.hpp>

#include "peers/peers.hpp"
#include "sampled.hpp"

namespace bench {

/// An input of sampled.hpp, in row-major order.
template <class T, int Rank = 1>
gridloom::Array<T, Rank> device_input(int sequence, const gridloom::Shape& shape) {
  const auto flat = gridloom::Array<T>::uninitialized(shape.size());
  fill_with_input<T>(
      sequence, flat.size(), [&](const std::vector<T>& start) { gridloom::copy(start, flat.slice(0, start.size())); },
      [&](std::int64_t to, std::int64_t length) {
        gridloom::copy(flat.slice(0, length), flat.slice(to, to + length));
      });
  return flat.template reshape<Rank>(shape);
}

/// The values at the sampled places. Only those leave the device.
template <class T, int Rank>
std::vector<float> device_samples(const gridloom::Array<T, Rank>& values) {
  const auto flat = values.flatten();
  const gridloom::Array<int> places(sampled_places(flat.size()));
  const gridloom::Array<float> samples(places.size());
  gridloom::parallel_for(places.size(), [&](auto i) { samples[i] = gridloom::cast<float>(flat[places[i]]); });
  return samples.to_vector();
}

/// Judges a result that holds the samples of an array of `size` values, followed by some totals, such as an energy.
/// The error is the sum of the samples' and each total's.
inline Judge sample_judge(std::int64_t size, const std::function<double(int)>& exact,
                          const std::vector<double>& totals = {}) {
  std::vector<double> samples;
  for (const int place : sampled_places(size)) samples.push_back(exact(place));
  return [samples, totals](Floats result) {
    if (result.size() != samples.size() + totals.size()) return HUGE_VAL;
    double error = relative_error(result.first(samples.size()), [&](std::size_t k) { return samples[k]; });
    for (std::size_t k = 0; k < totals.size(); ++k) error += relative_error(result[samples.size() + k], totals[k]);
    return error;
  };
}

/// The matrix of a 27-point stencil on a cube. Its bands wrap around, so that every row is full.
inline Sparsity banded_matrix(int side) {
  const int rows = side * side * side;
  std::vector<int> bands(27);
  for (int k = 0; k < 27; ++k)
    bands[static_cast<std::size_t>(k)] = ((k / 9 - 1) * side + k / 3 % 3 - 1) * side + k % 3 - 1;
  Sparsity matrix{{0}, {}};
  matrix.columns.reserve(bands.size() * static_cast<std::size_t>(rows));
  for (int row = 0; row < rows; ++row) {
    for (const int band : bands) {
      const int column = row + band;
      matrix.columns.push_back(column >= 0 && column < rows ? column : (column + rows) % rows);
    }
    matrix.starts.push_back(static_cast<int>(matrix.columns.size()));
  }
  return matrix;
}

/// A member of LoopPeers, as OpenMP runs it. Empty on a GPU.
template <class Member, class... Args>
Prepared openmp_loop(bool fast, Member member, const Args&... arguments) {
  return PEER_(HAVE_OPENMP, !on_gpu(), ((fast ? openmp::fast_loops() : openmp::exact_loops()).*member)(arguments...));
}

/// The same in CUDA, with the lambda's arithmetic. An exact lambda also meets nvcc's default, with no target.
template <class Member, class... Args>
std::vector<Contender> cuda_loops(bool fast, const Judge& judge, Member member, const Args&... arguments) {
  if constexpr (HAVE_CUDA) {
    if (!peers_wanted() || !on_gpu() || !cuda::same_device(gridloom::default_device().name())) return {};
    if (fast) return {contender("CUDA", (cuda::fast_loops().*member)(arguments...), judge, 0.95)};
    return {contender("CUDA", (cuda::exact_loops().*member)(arguments...), judge, 0.95),
            contender("CUDA with fmad", (cuda::default_loops().*member)(arguments...), judge)};
  }
  return {};
}

}  // namespace bench
