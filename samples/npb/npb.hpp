/// \file
/// What the five kernels of the NAS Parallel Benchmarks share.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include <gridloom/device_group.hpp>
#include <gridloom/sparse.hpp>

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

// Each splits its arrays over the group, and gives every rank the result.
Result ep(const gridloom::DeviceGroup& group, ProblemClass size);
Result is(const gridloom::DeviceGroup& group, ProblemClass size);
Result cg(const gridloom::DeviceGroup& group, ProblemClass size);
Result mg(const gridloom::DeviceGroup& group, ProblemClass size);
Result ft(const gridloom::DeviceGroup& group, ProblemClass size);

/// Some rows of CG's matrix.
gridloom::CsrMatrix<double> cg_rows(ProblemClass size, const gridloom::Range& rows);

/// Throws unless this rank's device has doubles, and room for its share of so many bytes, in all and in one array.
void require_room(const gridloom::DeviceGroup& group, std::int64_t bytes, std::int64_t largest_array);

/// The time from when all ranks are idle until all have finished `work`.
double seconds_for(const gridloom::DeviceGroup& group, const std::function<void()>& work);

/// False for a NaN.
inline bool agrees(std::complex<double> value, std::complex<double> published, double tolerance) {
  return std::abs(value - published) <= tolerance * std::abs(published);
}

}  // namespace npb
