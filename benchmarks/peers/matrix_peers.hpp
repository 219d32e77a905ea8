/// \file
/// The peers of matrix_suite.cpp and group_suite.cpp. They read inputs 0 and 1 of sampled.hpp, and give an array's
/// values at its sampled places.
#pragma once

#include "peers/peers.hpp"

namespace bench {

/// A batch of row-major products.
struct ProductSize {
  int batches, rows, depth, columns;
};

enum class RowJob : std::uint8_t { softmax, layer_norm };
inline constexpr float layer_norm_epsilon = 1e-5f;

namespace cuda {
/// cuBLAS, for float and double. Its pedantic mode keeps floats off the tensor cores, but not doubles.
template <class T>
Prepared matmul(ProductSize size);
/// Square, on tensor cores, with sums in float.
Prepared half_matmul(int n);
/// cuSPARSE, by a vector or a row-major block of so many columns.
Prepared sparse_product(const Sparsity& matrix, int columns);
namespace exact_arithmetic {
Prepared rows(RowJob job, int rows, int columns);
/// Each body is four numbers, and so is its force.
Prepared tiled_n_body(int n);
}  // namespace exact_arithmetic
}  // namespace cuda

namespace openmp {
Prepared rows(RowJob job, int rows, int columns);
Prepared tiled_n_body(int n);
Prepared sparse_product(const Sparsity& matrix, int columns);
}  // namespace openmp

namespace openblas {
template <class T>
Prepared matmul(ProductSize size);
}

namespace clblast {
/// For one matrix of floats.
Prepared matmul(ProductSize size);
}  // namespace clblast

}  // namespace bench

#define OPENBLAS(...) PEER_(HAVE_OPENBLAS, !bench::on_gpu(), bench::openblas::__VA_ARGS__)
