/// \file
/// The NAS kernels as plain OpenMP loops, for nas_suite.cpp. Each makes its input, and is then run once, for the part
/// that NASA times. Its result is the value that the sample `npb` prints.
#pragma once

#include <span>

#include "peers/peers.hpp"

namespace bench::openmp {

Prepared nas_ep(int log_pairs);
/// `places` are those of the test keys.
Prepared nas_is(int log_keys, int key_bits, const std::array<int, 5>& places);
Prepared nas_cg(const Sparsity& matrix, std::span<const double> values, int iterations, double shift);
Prepared nas_mg(int side, int cycles, const std::array<double, 4>& smoother);
/// The extents are powers of two, the outermost first.
Prepared nas_ft(const std::array<int, 3>& extents, int steps);

}  // namespace bench::openmp
