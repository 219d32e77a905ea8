/// \file
/// How a Fourier transform is cut up. Its stages of butterflies follow from the length alone, and decide the bits. Its
/// passes over memory, each of a few stages, follow from the device and the layout, and decide only the speed.
#pragma once

#include <cstdint>
#include <vector>

#include <gridloom/device.hpp>

namespace gridloom::detail {

/// Whether no prime factor is too large for a butterfly.
bool has_fft_stages(std::int64_t length);

/// The radix of each stage, from 2 to 16. The length must have stages, and be at least 2.
std::vector<int> fft_radices(std::int64_t length);

/// Transforms along the middle axis of [outer][length][inner].
struct FftProblem {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
  std::int64_t element_size;
};

/// A pass of Stockham's algorithm. It reads a line as [length][after][before], and writes it as
/// [after][length][before]. A *column* is the `length` elements that differ only in that index, and a *tile* is the
/// neighbouring columns that a team transforms in local memory.
struct FftPass {
  std::size_t first_stage = 0;
  std::vector<int> radices;
  std::int64_t before = 1;   ///< The product of the earlier passes' radices.
  std::int64_t length = 1;   ///< That of its own.
  std::int64_t after = 1;    ///< That of the later ones'.
  std::int64_t columns = 0;  ///< In the whole array.

  int width = 1;   ///< The columns in a tile.
  int lanes = 0;   ///< The work-items of a team. 0 on a CPU, where vectors hold a row of the tile.
  int gap = 0;     ///< Unused places after each of the first stage's parts of a column, against bank conflicts.
  int height = 0;  ///< The places that a column takes, with its gaps.
};

/// The passes that are likely to take the least time.
std::vector<FftPass> plan_fft(const FftProblem& problem, const Capabilities& device);

}  // namespace gridloom::detail
