/// \file
/// Sparse matrices, and their products with dense arrays (docs/matrices.md).
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <ranges>
#include <vector>

#include <gridloom/array.hpp>

namespace gridloom {

namespace detail {

/// How the rows of a sparse matrix are shared out. It does not depend on the values.
struct SparsePlan;

/// Throws ArgumentError, which names the row, for a malformed matrix.
std::shared_ptr<const SparsePlan> plan_sparse(const Shape& shape, const std::vector<std::int64_t>& starts,
                                              const Array<const int>& columns, const View& values, std::int64_t count);
const Array<const int>& starts_of(const SparsePlan& plan);

/// For float and double, and ranks 1 and 2.
template <std::floating_point T, int Rank>
Event multiply_sparse(const SparsePlan& plan, const Array<const int>& columns, const Array<const T>& values,
                      const Array<const T, Rank>& x, const Array<T, Rank>& y);

template <class T>
concept SparseIndex = SameElement<T, int> || SameElement<T, std::int64_t>;

template <std::ranges::input_range R>
std::vector<std::int64_t> widened(const R& indices) {
  return {std::ranges::begin(indices), std::ranges::end(indices)};
}

}  // namespace detail

/// A matrix in compressed sparse rows. Row r has the entries from `starts[r]` up to `starts[r + 1]`, each with a column
/// and a value. A row's columns may come in any order, and may repeat. Copying the handle copies no elements.
///
/// The constructors wait for the device, and throw ArgumentError for a malformed matrix, naming the row. Rows, columns
/// and entries must each be fewer than 2^31.
template <class T>
requires std::same_as<T, float> || std::same_as<T, double>
class CsrMatrix {
 public:
  using value_type = T;

  /// Shares `columns` and `values`, which lie on one device. The values may change later, but the columns must not.
  template <detail::SparseIndex I>
  CsrMatrix(const Shape& shape, const Array<I>& starts, const Array<const int>& columns, const Array<T>& values)
      : CsrMatrix(detail::widened(starts.to_vector()), shape, columns, values) {}

  /// Copies host values to the current device.
  template <std::ranges::input_range Starts, HostRangeOf<int> Columns, HostRangeOf<T> Values>
  requires detail::SparseIndex<std::ranges::range_value_t<Starts>> CsrMatrix(const Shape& shape, const Starts& starts,
                                                                             const Columns& columns,
                                                                             const Values& values)
      : CsrMatrix(detail::widened(starts), shape, Array<int>(columns), Array<T>(values)) {}

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t extent(int axis) const { return shape_[axis]; }
  [[nodiscard]] Device device() const { return starts().device(); }

  /// Lambdas may index these.
  [[nodiscard]] const Array<const int>& starts() const { return detail::starts_of(*plan_); }
  [[nodiscard]] const Array<const int>& columns() const { return columns_; }
  [[nodiscard]] const Array<T>& values() const { return values_; }

  [[nodiscard]] const detail::SparsePlan& plan() const { return *plan_; }

 private:
  CsrMatrix(const std::vector<std::int64_t>& starts, const Shape& shape, const Array<const int>& columns,
            const Array<T>& values)
      : shape_(shape),
        columns_(columns),
        values_(values),
        plan_(detail::plan_sparse(shape, starts, columns, values.strided().view, values.size())) {}

  Shape shape_;
  Array<const int> columns_;
  Array<T> values_;
  std::shared_ptr<const detail::SparsePlan> plan_;
};

/// Sets `y` to the product of `a` and a vector, or a dense matrix, without waiting. Either may be a view. The order of
/// operations is fixed, so the bits are the same on every device with denormals. Throws ArgumentError if the shapes do
/// not match, or `y` overlaps an input.
template <class T, SameElement<T> X, int Rank>
requires(Rank <= 2) Event matmul(const CsrMatrix<T>& a, const Array<X, Rank>& x, const Array<T, Rank>& y) {
  return detail::multiply_sparse<T, Rank>(a.plan(), a.columns(), a.values(), x, y);
}

/// The same, as a new array on the matrix's device.
template <class T, SameElement<T> X, int Rank>
requires(Rank <= 2) [[nodiscard]] Array<T, Rank> matmul(const CsrMatrix<T>& a, const Array<X, Rank>& x) {
  Shape shape = x.shape();
  shape[0] = a.extent(0);
  auto y = Array<T, Rank>::uninitialized(a.device(), shape);
  matmul(a, x, y);
  return y;
}

}  // namespace gridloom
