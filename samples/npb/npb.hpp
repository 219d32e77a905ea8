/// \file
/// What the five kernels of the NAS Parallel Benchmarks share.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace npb {

/// Which of the classes S, W, A, B and C, counted from 0.
using ProblemClass = std::size_t;

struct Result {
  double value = 0;
  bool verified = false;
  double seconds = 0;
  double operations = 0;  ///< By NASA's count.
  std::string details;    ///< Further lines to print.
};

Result ep(ProblemClass size);
Result is(ProblemClass size);
Result cg(ProblemClass size);
Result mg(ProblemClass size);
Result ft(ProblemClass size);

/// Throws unless the device has doubles, and room for so many bytes in all and in one array.
void require_room(std::int64_t bytes, std::int64_t largest_array);

/// The time from an idle device until it has finished `work`.
double seconds_for(const std::function<void()>& work);

/// False for a NaN.
inline bool agrees(std::complex<double> value, std::complex<double> published, double tolerance) {
  return std::abs(value - published) <= tolerance * std::abs(published);
}

}  // namespace npb
