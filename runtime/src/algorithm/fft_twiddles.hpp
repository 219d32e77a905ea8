/// \file
/// The roots of unity that a Fourier transform multiplies by. They have the same bits on every host.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <vector>

#include <gridloom/array.hpp>

namespace gridloom::detail {

/// exp(-2 pi i k / n), for k of at least 0.
std::complex<double> root_of_unity(std::int64_t k, std::int64_t n);

/// A stage multiplies output k of the butterfly at place j by the root to the power of j k. The table has a row for
/// some k, and each of the others is the product of two of those.
constexpr bool has_twiddle_row(int k) { return k < 4 || k % 4 == 0; }

/// A row holds the places below this. A stage with more also has coarse rows, which hold the multiples of this.
inline constexpr std::int64_t fine_twiddles = 1024;

/// Where a stage's rows lie in the table.
struct StageTwiddles {
  std::int64_t fine_start = 0;
  std::int64_t fine_length = 0;  ///< 0 for the last stage, which needs none.
  std::int64_t coarse_start = 0;
  std::int64_t coarse_length = 0;
};

template <std::floating_point T>
struct Twiddles {
  /// For a length that has stages.
  Twiddles(const Device& device, std::int64_t length);

  std::vector<StageTwiddles> stages;
  Array<const std::complex<T>> table;
};

}  // namespace gridloom::detail
