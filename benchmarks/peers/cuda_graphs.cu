/// \file
/// Many small launches in a CUDA stream, and under a CUDA graph.
#define ARITHMETIC graph_arithmetic
#include "peers/cuda_launch.hpp"
#include "peers/cuda_libraries.hpp"
#include "peers/graph_peers.hpp"

namespace bench::cuda {
namespace {

using namespace graph_arithmetic;

using OwnedStream = std::shared_ptr<CUstream_st>;

OwnedStream new_stream() {
  return owned<CUstream_st>(cudaStreamDestroy, [](auto made) { return cudaStreamCreate(made); });
}

/// A function that launches what `calls` puts on the stream, as a graph.
std::function<void()> captured(const OwnedStream& stream, const std::function<void()>& calls) {
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeRelaxed));
  calls();
  const auto graph =
      owned<CUgraph_st>(cudaGraphDestroy, [&](auto made) { return cudaStreamEndCapture(stream.get(), made); });
  const auto ready = owned<CUgraphExec_st>(
      cudaGraphExecDestroy, [&](auto made) { return cudaGraphInstantiateWithFlags(made, graph.get(), 0); });
  return [stream, ready, calls] { check(cudaGraphLaunch(ready.get(), stream.get())); };
}

__global__ void chain_step(const float* from, float* to, int shift) {
  const int i = thread_x();
  to[i] = Chain::factor * from[(i + shift) % Chain::points] + 1;
}

/// The numbers that conjugate gradient keeps on the device.
struct Scalars {
  double squares, new_squares, curvature, step, minus_step, turn, one;
};

__global__ void find_step(Scalars* s) {
  s->step = s->squares / s->curvature;
  s->minus_step = -s->step;
}

__global__ void find_turn(Scalars* s) {
  s->turn = s->new_squares / s->squares;
  s->squares = s->new_squares;
}

}  // namespace

Prepared chain(Chain chain, bool as_graph) {
  const Buffer<float> x = input<float>(0, Chain::points);
  const Buffer<float> y(Chain::points);
  const OwnedStream stream = new_stream();
  std::function<void()> launch = [=] {
    for (int step = 0; step < Chain::steps; step += 2) {
      chain_step<<<Chain::points / 256, 256, 0, stream.get()>>>(x.data(), y.data(), chain.neighbours);
      chain_step<<<Chain::points / 256, 256, 0, stream.get()>>>(y.data(), x.data(), chain.neighbours);
    }
  };
  if (as_graph) launch = captured(stream, launch);
  return {[=] {
            launch();
            check(cudaStreamSynchronize(stream.get()));
          },
          [x] { return samples_of(x); }};
}

Prepared conjugate_gradient(const LinearSystem& system, int iterations) {
  const int n = static_cast<int>(system.pattern.starts.size()) - 1;
  const Buffer<int> starts{std::span(system.pattern.starts)};
  const Buffer<int> columns{std::span(system.pattern.columns)};
  const Buffer<double> values{std::span(system.values)};
  const Buffer<double> b = input<double>(0, n);
  const Buffer<double> x(n), r(n), p(n), q(n);
  const Scalars first{.one = 1};
  const Buffer<Scalars> scalars{std::span(&first, 1)};
  Scalars* const s = scalars.data();

  const OwnedStream stream = new_stream();
  const auto blas = owned<cublasContext>(cublasDestroy, cublasCreate);
  check_blas(cublasSetStream(blas.get(), stream.get()));
  check_blas(cublasSetPointerMode(blas.get(), CUBLAS_POINTER_MODE_DEVICE));
  const Buffer<char> blas_room(std::size_t{32} << 20);
  check_blas(cublasSetWorkspace(blas.get(), blas_room.data(), blas_room.size()));
  const auto sparse = owned<cusparseContext>(cusparseDestroy, cusparseCreate);
  check_sparse(cusparseSetStream(sparse.get(), stream.get()));
  const auto a = owned<cusparseSpMatDescr>(cusparseDestroySpMat, [&](auto made) {
    return cusparseCreateCsr(made, n, n, columns.size(), starts.data(), columns.data(), values.data(),
                             CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  });
  const auto as_vector = [&](const Buffer<double>& dense) {
    return owned<cusparseDnVecDescr>(cusparseDestroyDnVec,
                                     [&](auto made) { return cusparseCreateDnVec(made, n, dense.data(), CUDA_R_64F); });
  };
  const auto product = [=, in = as_vector(p), out = as_vector(q)](auto routine, auto last) {
    const double one = 1;
    const double zero = 0;
    check_sparse(routine(sparse.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a.get(), in.get(), &zero, out.get(),
                         CUDA_R_64F, CUSPARSE_SPMV_CSR_ALG1, last));
  };
  std::size_t bytes = 0;
  product(cusparseSpMV_bufferSize, &bytes);
  const Buffer<char> room(bytes + 1);
  product(cusparseSpMV_preprocess, room.data());

  // The function keeps all that the graph uses alive.
  const auto solve = captured(stream, [=, held = std::tuple(starts, columns, values, scalars, blas_room)] {
    check(cudaMemsetAsync(x.data(), 0, n * sizeof(double), stream.get()));
    check_blas(cublasDcopy(blas.get(), n, b.data(), 1, r.data(), 1));
    check_blas(cublasDcopy(blas.get(), n, b.data(), 1, p.data(), 1));
    check_blas(cublasDdot(blas.get(), n, r.data(), 1, r.data(), 1, &s->squares));
    for (int k = 0; k < iterations; ++k) {
      product(cusparseSpMV, room.data());
      check_blas(cublasDdot(blas.get(), n, p.data(), 1, q.data(), 1, &s->curvature));
      find_step<<<1, 1, 0, stream.get()>>>(s);
      check_blas(cublasDaxpy(blas.get(), n, &s->step, p.data(), 1, x.data(), 1));
      check_blas(cublasDaxpy(blas.get(), n, &s->minus_step, q.data(), 1, r.data(), 1));
      check_blas(cublasDdot(blas.get(), n, r.data(), 1, r.data(), 1, &s->new_squares));
      find_turn<<<1, 1, 0, stream.get()>>>(s);
      check_blas(cublasDscal(blas.get(), n, &s->turn, p.data(), 1));
      check_blas(cublasDaxpy(blas.get(), n, &s->one, r.data(), 1, p.data(), 1));
    }
  });
  return {[=] {
            solve();
            check(cudaStreamSynchronize(stream.get()));
          },
          [x] { return samples_of(x); }};
}

}  // namespace bench::cuda
