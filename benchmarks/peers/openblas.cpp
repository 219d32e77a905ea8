#include <cblas.h>

#include "peers/host_buffer.hpp"
#include "peers/matrix_peers.hpp"

namespace bench::openblas {

template <class T>
Prepared matmul(ProductSize size) {
  const std::int64_t a_size = std::int64_t{size.rows} * size.depth;
  const std::int64_t b_size = std::int64_t{size.depth} * size.columns;
  const std::int64_t c_size = std::int64_t{size.rows} * size.columns;
  const HostArray<T> c(static_cast<std::size_t>(size.batches * c_size));
  const auto one = [=, a = host_input<T>(0, size.batches * a_size),
                    b = host_input<T>(1, size.batches * b_size)](int k) {
    const auto call = [&](auto gemm) {
      gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, size.rows, size.columns, size.depth, 1, a.data() + k * a_size,
           size.depth, b.data() + k * b_size, size.columns, 0, c.data() + k * c_size, size.columns);
    };
    if constexpr (std::same_as<T, float>) {
      call(cblas_sgemm);
    } else {
      call(cblas_dgemm);
    }
  };
  // Inside a parallel loop, OpenBLAS's build for OpenMP keeps to one thread.
  return {[=] {
            if (size.batches == 1) return one(0);
#pragma omp parallel for
            for (int k = 0; k < size.batches; ++k) one(k);
          },
          host_samples(c)};
}

template Prepared matmul<float>(ProductSize size);
template Prepared matmul<double>(ProductSize size);

}  // namespace bench::openblas
