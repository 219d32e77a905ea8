/// \file
/// cuBLAS's dense products and cuSPARSE's sparse ones.
#define ARITHMETIC library_arithmetic
#include "peers/cuda_launch.hpp"
#include "peers/cuda_libraries.hpp"
#include "peers/matrix_peers.hpp"

namespace bench::cuda {

using namespace library_arithmetic;

template <class T>
Prepared matmul(ProductSize size) {
  const auto handle = owned<cublasContext>(cublasDestroy, cublasCreate);
  cublasSetMathMode(handle.get(), CUBLAS_PEDANTIC_MATH);
  const int m = size.rows;
  const int k = size.depth;
  const int n = size.columns;
  const Buffer<T> c(static_cast<std::size_t>(size.batches) * m * n);
  return {[=, a = input<T>(0, size.batches * m * k), b = input<T>(1, size.batches * k * n)] {
            const T one = 1;
            const T zero = 0;
            // cuBLAS takes columns for rows, so it works out the transposed product.
            const auto call = [&](auto single, auto batched) {
              return size.batches == 1 ? single(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.data(), n,
                                                a.data(), k, &zero, c.data(), n)
                                       : batched(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.data(), n,
                                                 k * n, a.data(), k, m * k, &zero, c.data(), n, m * n, size.batches);
            };
            if constexpr (std::same_as<T, float>) {
              require(call(cublasSgemm, cublasSgemmStridedBatched) == 0, "cuBLAS");
            } else {
              require(call(cublasDgemm, cublasDgemmStridedBatched) == 0, "cuBLAS");
            }
            finish();
          },
          [c] { return samples_of(c); }};
}
template Prepared matmul<float>(ProductSize size);
template Prepared matmul<double>(ProductSize size);

Prepared half_matmul(int n) {
  const auto handle = owned<cublasContext>(cublasDestroy, cublasCreate);
  const Buffer<__half> c(static_cast<std::size_t>(n) * n);
  return {[=, a = input<__half>(0, n * n), b = input<__half>(1, n * n)] {
            const float one = 1;
            const float zero = 0;
            require(cublasGemmEx(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.data(), CUDA_R_16F, n,
                                 a.data(), CUDA_R_16F, n, &zero, c.data(), CUDA_R_16F, n, CUBLAS_COMPUTE_32F,
                                 CUBLAS_GEMM_DEFAULT) == 0,
                    "cuBLAS");
            finish();
          },
          [c] { return samples_of(c); }};
}

Prepared sparse_product(const Sparsity& matrix, int columns) {
  const int rows = static_cast<int>(matrix.starts.size()) - 1;
  const Buffer<int> starts{std::span(matrix.starts)};
  const Buffer<int> places{std::span(matrix.columns)};
  const auto values = input<float>(0, places.size());
  const auto x = input<float>(1, rows * columns);
  const Buffer<float> y(x.size());
  const auto handle = owned<cusparseContext>(cusparseDestroy, cusparseCreate);
  const auto as_vector = [&](const Buffer<float>& dense) {
    return owned<cusparseDnVecDescr>(
        cusparseDestroyDnVec, [&](auto made) { return cusparseCreateDnVec(made, rows, dense.data(), CUDA_R_32F); });
  };
  const auto as_block = [&](const Buffer<float>& dense) {
    return owned<cusparseDnMatDescr>(cusparseDestroyDnMat, [&](auto made) {
      return cusparseCreateDnMat(made, rows, columns, columns, dense.data(), CUDA_R_32F, CUSPARSE_ORDER_ROW);
    });
  };
  static const float one = 1;
  static const float zero = 0;
  constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  // `call(routine, matrix, last)` passes the operands to one of the three routines.
  const auto variant = [&](const char* name, auto size_of_scratch, auto preprocess, auto multiply,
                           auto call) -> Prepared {
    const auto a = owned<cusparseSpMatDescr>(cusparseDestroySpMat, [&](auto made) {
      return cusparseCreateCsr(made, rows, rows, places.size(), starts.data(), places.data(), values.data(),
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    });
    std::size_t bytes = 0;
    check_sparse(call(size_of_scratch, a.get(), &bytes));
    const Buffer<char> scratch(bytes + 1);
    check_sparse(call(preprocess, a.get(), scratch.data()));
    return {[=, kept = std::tuple(starts, places, values, x)] {
              check_sparse(call(multiply, a.get(), scratch.data()));
              finish();
            },
            [y] { return samples_of(y); },
            {},
            name};
  };
  const auto by_vector = [&](const char* name, cusparseSpMVAlg_t algorithm) {
    return variant(name, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV,
                   [=, in = as_vector(x), out = as_vector(y)](auto routine, auto a, auto last) {
                     return routine(handle.get(), plain, &one, a, in.get(), &zero, out.get(), CUDA_R_32F, algorithm,
                                    last);
                   });
  };
  const auto by_block = [&](const char* name, cusparseSpMMAlg_t algorithm) {
    return variant(name, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM,
                   [=, in = as_block(x), out = as_block(y)](auto routine, auto a, auto last) {
                     return routine(handle.get(), plain, plain, &one, a, in.get(), &zero, out.get(), CUDA_R_32F,
                                    algorithm, last);
                   });
  };
  const Prepared best = fastest(
      columns == 1 ? std::vector{by_vector("ALG1", CUSPARSE_SPMV_CSR_ALG1), by_vector("ALG2", CUSPARSE_SPMV_CSR_ALG2)}
                   : std::vector{by_block("ALG2", CUSPARSE_SPMM_CSR_ALG2), by_block("ALG3", CUSPARSE_SPMM_CSR_ALG3)},
      tuning_rounds);
  y.clear();
  return best;
}

}  // namespace bench::cuda
