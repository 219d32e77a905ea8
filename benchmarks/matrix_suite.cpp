/// \file
/// Dense and sparse matrix products, against the vendors' libraries.
#include <gridloom/gridloom.hpp>

#include "loop_jobs.hpp"
#include "peers/matrix_peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

/// Only the first samples are checked, as each takes a pass along the inner axis.
Judge product_judge(ProductSize size) {
  return [size, places = sampled_places(std::int64_t{size.batches} * size.rows * size.columns)](Floats result) {
    return relative_error(result.first(256), [&](std::size_t sample) {
      const std::int64_t line = places[sample] / size.columns;
      const std::int64_t column = line / size.rows * size.depth * size.columns + places[sample] % size.columns;
      double total = 0;
      for (std::int64_t k = 0; k < size.depth; ++k)
        total += double{input_at(0, line * size.depth + k)} * input_at(1, column + k * size.columns);
      return total;
    });
  };
}

/// The first size is a GPU's.
template <class T>
void compare_dense(const std::string& shape, ProductSize large, ProductSize small, double target) {
  const std::string name = "matmul " + shape;
  if (!wanted(name)) return;
  const ProductSize size = on_gpu() ? large : small;
  const auto a = device_input<T, 3>(0, {size.batches, size.rows, size.depth});
  const auto b = device_input<T, 3>(1, {size.batches, size.depth, size.columns});
  const Array<T, 3> c(Shape{size.batches, size.rows, size.columns});
  const Judge judge = product_judge(size);
  const bool suits_clblast = std::same_as<T, float> && size.batches == 1 && size.rows == size.depth;
  compare({.name = name, .tolerance = 3e-6, .rounds = 3},
          {contender("gridloom", {[&] { matmul(a, b, c).wait(); }, [&] { return device_samples(c); }}, judge),
           contender("cuBLAS", CUDA(matmul<T>(size)), judge, target),
           contender("OpenBLAS", OPENBLAS(matmul<T>(size)), judge, 0.7),
           contender("CLBlast", suits_clblast ? CLBLAST(matmul(size)) : Prepared{}, judge, 1)});
}

void compare_tensor_cores() {
  const std::string name = "matmul halves, tensor cores";
  if (!wanted(name) || !on_gpu()) return;
  const int n = 4096;
  const auto a = device_input<half, 2>(0, {n, n});
  const auto b = device_input<half, 2>(1, {n, n});
  const Array<half, 2> c(a.shape());
  const Judge judge = product_judge({1, n, n, n});
  compare(
      {.name = name, .tolerance = 1e-3, .rounds = 3},
      {contender("gridloom",
                 {[&] { matmul(a, b, c, {.tensor_cores = true}).wait(); }, [&] { return device_samples(c); }}, judge),
       contender("cuBLAS", CUDA(half_matmul(n)), judge, 0.6)});
}

/// Row lengths follow Pareto's law with an exponent of 1.1. Half the columns lie near the diagonal, and half anywhere.
Sparsity power_law_matrix(int rows) {
  Sparsity matrix{{0}, {}};
  std::uint64_t draws = 0;
  const auto below = [&](int count) {
    return static_cast<int>(scrambled(++draws) % static_cast<std::uint64_t>(count));
  };
  for (int row = 0; row < rows; ++row) {
    const double length = 3 * std::pow((below(1 << 30) + 1) * 0x1p-30, -1 / 1.1);
    for (int k = static_cast<int>(std::min<double>(length, rows)); k > 0; --k)
      matrix.columns.push_back(k % 2 == 0 ? below(rows) : (row + below(1000)) % rows);
    std::sort(matrix.columns.begin() + matrix.starts.back(), matrix.columns.end());
    matrix.starts.push_back(static_cast<int>(matrix.columns.size()));
  }
  return matrix;
}

template <int Rank>
void compare_sparse(const std::string& name, int width, Sparsity (*make)(int), int size) {
  if (!wanted(name)) return;
  const Sparsity matrix = make(size);
  const std::int64_t rows = std::ssize(matrix.starts) - 1;
  const CsrMatrix<float> a({rows, rows}, Array<int>(matrix.starts), Array<int>(matrix.columns),
                           device_input<float>(0, std::ssize(matrix.columns)));
  const auto x = device_input<float, Rank>(1, Rank == 1 ? Shape{rows} : Shape{rows, width});
  const Array<float, Rank> y(x.shape());
  const Judge judge = sample_judge(y.size(), [&](int place) {
    const int* bounds = matrix.starts.data() + place / width;
    double total = 0;
    for (int k = bounds[0]; k < bounds[1]; ++k)
      total += double{input_at(0, k)} *
               input_at(1, std::int64_t{matrix.columns[static_cast<std::size_t>(k)]} * width + place % width);
    return total;
  });
  compare(
      {.name = name, .bytes = static_cast<double>(8 * a.values().size() + 4 * rows + 2 * y.size_bytes()), .rounds = 3},
      {contender("gridloom", {[&] { matmul(a, x, y).wait(); }, [&] { return device_samples(y); }}, judge),
       contender("cuSPARSE", CUDA(sparse_product(matrix, width)), judge, 1),
       contender("OpenMP", OPENMP(sparse_product(matrix, width)), judge, 0.9)});
}

const Suite matrix_suite([] {
  compare_dense<float>("square", {1, 4096, 4096, 4096}, {1, 2048, 2048, 2048}, 0.9);
  compare_dense<double>("doubles", {1, 4096, 4096, 4096}, {1, 2048, 2048, 2048}, 0.9);
  compare_dense<float>("odd", {1, 3001, 2999, 3003}, {1, 1501, 1499, 1503}, 0.8);
  compare_dense<float>("small", {1, 1000, 1000, 1000}, {1, 700, 700, 700}, 0.8);
  compare_dense<float>("few columns", {1, 65536, 2048, 32}, {1, 32768, 1024, 32}, 0.8);
  compare_dense<float>("few rows", {1, 32, 8192, 8192}, {1, 32, 4096, 4096}, 0.8);
  compare_dense<float>("shallow", {1, 8192, 64, 8192}, {1, 4096, 64, 4096}, 0.8);
  compare_dense<float>("deep", {1, 128, 1 << 19, 128}, {1, 128, 1 << 17, 128}, 0.8);
  compare_dense<float>("batch of 64", {8192, 64, 64, 64}, {2048, 64, 64, 64}, 0.8);
  compare_dense<float>("batch of 200", {1000, 200, 200, 200}, {200, 200, 200, 200}, 0.8);
  compare_tensor_cores();
  compare_sparse<1>("sparse even", 1, banded_matrix, on_gpu() ? 200 : 128);
  compare_sparse<1>("sparse power law", 1, power_law_matrix, on_gpu() ? 3'000'000 : 1'000'000);
  compare_sparse<2>("sparse by 32, even", 32, banded_matrix, on_gpu() ? 120 : 64);
  compare_sparse<2>("sparse by 32, power law", 32, power_law_matrix, on_gpu() ? 1'000'000 : 200'000);
});

}  // namespace
}  // namespace bench
