/// \file
/// Inputs, and errors against a reference.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace bench {

using Floats = std::span<const float>;

/// The size of a large input: 2^28 on a GPU, 2^26 on a CPU.
std::int64_t large_size();

bool on_gpu();

/// The start of one of two fixed sequences, uniform in [0, 1). At most large_size() values.
Floats uniform(int sequence, std::int64_t count);

/// The sum of term(i) over [0, count), in extended precision. Several threads may call `term`.
double exact_sum(std::int64_t count, const std::function<double(std::size_t)>& term);

double relative_error(double value, double exact);

/// The largest error over the largest exact value, at 2^16 or more places spread over the whole. NaN if a value is.
double relative_error(Floats values, const std::function<double(std::size_t)>& exact);

}  // namespace bench
