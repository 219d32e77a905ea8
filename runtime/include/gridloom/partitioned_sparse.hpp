/// \file
/// Sparse matrices whose rows are split over several devices or ranks (docs/several-devices.md).
#pragma once

#include <concepts>
#include <functional>
#include <map>
#include <vector>

#include <gridloom/partitioned_array.hpp>
#include <gridloom/sparse.hpp>

namespace gridloom {

namespace detail {

template <class T>
struct SplitMatrix {
  DeviceGroup group;
  Shape shape;
  std::vector<Range> columns{};         ///< For each member: from the first that its rows use to the last.
  std::map<int, CsrMatrix<T>> parts{};  ///< By local member, with columns that count from that first.
};

// For float and double, and ranks 1 and 2.
template <class T>
SplitMatrix<T> split_matrix(const DeviceGroup& group, const Shape& shape,
                            const std::function<CsrMatrix<T>(const Range&)>& rows_of);
/// On the current device.
template <class T>
CsrMatrix<T> copy_of_rows(const CsrMatrix<T>& whole, const Range& rows);
template <class T, int Rank>
Event multiply_split(const SplitMatrix<T>& a, const Partitioned& x, const Partitioned& y);

}  // namespace detail

/// A CsrMatrix whose rows are split as those of a PartitionedArray are. Copying the handle copies no elements.
template <class T>
requires std::same_as<T, float> || std::same_as<T, double>
class PartitionedCsrMatrix {
 public:
  using value_type = T;

  /// Calls `rows_of(rows)` for each local member, with that member's device as the current one. It gives those rows,
  /// which may be none, as a matrix with all the columns. So no rank needs the whole. The constructor waits, and throws
  /// ArgumentError for a part of another shape or device.
  PartitionedCsrMatrix(const DeviceGroup& group, const Shape& shape,
                       const std::function<CsrMatrix<T>(const Range& rows)>& rows_of)
      : state_(detail::split_matrix(group, shape, rows_of)) {}

  /// Copies each local member's rows from a whole matrix, which every rank must have.
  PartitionedCsrMatrix(const DeviceGroup& group, const CsrMatrix<T>& whole)
      : PartitionedCsrMatrix(group, whole.shape(),
                             [&](const Range& rows) { return detail::copy_of_rows(whole, rows); }) {}

  [[nodiscard]] const Shape& shape() const { return state_.shape; }
  [[nodiscard]] std::int64_t extent(int axis) const { return state_.shape[axis]; }
  [[nodiscard]] const DeviceGroup& group() const { return state_.group; }

  /// The values of a local member's rows, which may change between products. Throws ArgumentError for another member.
  [[nodiscard]] const Array<T>& values(int member) const {
    static_cast<void>(group().device(member));
    return state_.parts.at(member).values();
  }

  [[nodiscard]] const detail::SplitMatrix<T>& state() const { return state_; }

 private:
  detail::SplitMatrix<T> state_;
};

/// Sets `y` to the product of `a` and a vector, or a dense matrix, with the bits of one device. A member is sent the
/// rows of `x` from the first that its columns name to the last. If its halo has room for those, they take no scratch.
/// Throws ArgumentError if the groups or shapes do not match, `y` is `x`, or either is in Blocks.
template <class T, int Rank>
requires(Rank <= 2) Event
    matmul(const PartitionedCsrMatrix<T>& a, const PartitionedArray<T, Rank>& x, const PartitionedArray<T, Rank>& y) {
  return detail::multiply_split<T, Rank>(a.state(), x.state(), y.state());
}

/// The same, as a new array with no halo.
template <class T, int Rank>
requires(Rank <= 2) [[nodiscard]] PartitionedArray<T, Rank> matmul(const PartitionedCsrMatrix<T>& a,
                                                                   const PartitionedArray<T, Rank>& x) {
  Shape shape = x.shape();
  shape[0] = a.extent(0);
  PartitionedArray<T, Rank> y(a.group(), shape);
  matmul(a, x, y);
  return y;
}

}  // namespace gridloom
