/// \file
/// Sparse products over a group. Each member multiplies its own rows, which have the bits that they have in the whole.
#include <gridloom/partitioned_sparse.hpp>
#include <gridloom/reduce.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "cluster/spread.hpp"
#include "launch/own_loop.hpp"

namespace gridloom::detail {
namespace {

Range columns_in_use(const Array<const int>& columns) {
  if (columns.empty()) return 0;
  const auto [least, most] = min_max(columns);
  return {least, most + 1};
}

/// The matrix without the columns before and after those that are `kept`, which must hold all its entries.
template <class T>
CsrMatrix<T> narrowed(const CsrMatrix<T>& matrix, const Range& kept) {
  if (kept.size() == matrix.extent(1)) return matrix;
  const auto columns = Array<int>::uninitialized(matrix.columns().size());
  own_loop("PartitionedCsrMatrix", columns.size(),
           [&](const IndexValue& k) { columns[k] = matrix.columns()[k] - static_cast<int>(kept.begin); });
  return {{matrix.extent(0), kept.size()}, matrix.starts(), columns, matrix.values()};
}

void check_operands(const DeviceGroup& group, const Shape& matrix, const Partitioned& x, const Partitioned& y) {
  if (x.group != group.state() || y.group != group.state())
    throw ArgumentError("matmul: the matrix and the arrays are of two groups; make them of one DeviceGroup");
  if (x.is_in_blocks() || y.is_in_blocks())
    throw ArgumentError("matmul: a sparse product takes arrays that are split in rows; make them without Blocks");
  if (&x == &y) throw ArgumentError("matmul: the output is also the input; give it an array of its own");
  Shape product = x.shape;
  product[0] = matrix[0];
  if (x.shape[0] != matrix[1] || y.shape != product) {
    throw ArgumentError(formatted("matmul: a sparse matrix of {} cannot take an input of {} to an output of {}",
                                  to_string(matrix), to_string(x.shape), to_string(y.shape)));
  }
}

}  // namespace

template <class T>
CsrMatrix<T> copy_of_rows(const CsrMatrix<T>& whole, const Range& rows) {
  std::vector<int> starts = whole.starts().slice(rows.begin, rows.end + 1).to_vector();
  const Range entries{starts.front(), starts.back()};
  for (int& start : starts) start -= static_cast<int>(entries.begin);
  const Device device = current_device();
  return {{rows.size(), whole.extent(1)},
          Array<int>(starts),
          whole.columns().section(entries).clone(device),
          whole.values().section(entries).clone(device)};
}

template <class T>
SplitMatrix<T> split_matrix(const DeviceGroup& group, const Shape& shape,
                            const std::function<CsrMatrix<T>(const Range&)>& rows_of) {
  if (shape.rank() != 2 || std::min(shape[0], shape[1]) < 0)
    throw ArgumentError(
        formatted("PartitionedCsrMatrix: the shape is {}; it needs rows and columns", to_string(shape)));
  Group& members = *group.state();
  const Division division = divide(shape[0], members.size(), members.weights);
  SplitMatrix<T> split{group, shape};
  std::vector<std::int64_t> bounds(2 * to_size(members.size()));
  members.together([&] {
    for (const int member : members.local) {
      const StreamScope on(current_stream(members.device(member)));
      const Range rows = division.slab(0, member);
      const CsrMatrix<T> part = rows_of(rows);
      if (part.shape() != Shape{rows.size(), shape[1]} || part.device() != members.device(member)) {
        throw ArgumentError(
            formatted("PartitionedCsrMatrix: rows {} to {} need a matrix of {} x {} on {}, and got {} on {}",
                      rows.begin, rows.end, rows.size(), shape[1], members.device(member).name(),
                      to_string(part.shape()), part.device().name()));
      }
      const Range used = columns_in_use(part.columns());
      split.parts.emplace(member, narrowed(part, used));
      bounds[2 * to_size(member)] = used.begin;
      bounds[2 * to_size(member) + 1] = used.end;
    }
    members.add_up(formatted("a PartitionedCsrMatrix of {}", to_string(shape)), bounds);
  });
  for (std::size_t k = 0; k < bounds.size(); k += 2) split.columns.emplace_back(bounds[k], bounds[k + 1]);
  return split;
}

template <class T, int Rank>
Event multiply_split(const SplitMatrix<T>& a, const Partitioned& x, const Partitioned& y) {
  check_operands(a.group, a.shape, x, y);
  Spread spread("matmul", y.shape);
  spread.add({&y, {}, true});
  const Triple cells = cells_of_shape(x.shape);
  const Holdings fetched = spread.fetch(x, {a.columns, {Range{cells[1]}}, {Range{cells[2]}}}, std::nullopt);
  return spread.run([&](int member, const Space& part, bool /*with_halos*/) {
    const Range& rows = a.columns[to_size(member)];
    Shape input = x.shape;
    input[0] = rows.size();
    const View from = fetched.at(member).span_of({{rows.begin, 0, 0}, {rows.end, cells[1], cells[2]}});
    return matmul(a.parts.at(member), Array<T, Rank>(from, input), Array<T, Rank>(y.share(member), part.shape()));
  });
}

template CsrMatrix<float> copy_of_rows(const CsrMatrix<float>&, const Range&);
template CsrMatrix<double> copy_of_rows(const CsrMatrix<double>&, const Range&);
template SplitMatrix<float> split_matrix(const DeviceGroup&, const Shape&,
                                         const std::function<CsrMatrix<float>(const Range&)>&);
template SplitMatrix<double> split_matrix(const DeviceGroup&, const Shape&,
                                          const std::function<CsrMatrix<double>(const Range&)>&);
template Event multiply_split<float, 1>(const SplitMatrix<float>&, const Partitioned&, const Partitioned&);
template Event multiply_split<float, 2>(const SplitMatrix<float>&, const Partitioned&, const Partitioned&);
template Event multiply_split<double, 1>(const SplitMatrix<double>&, const Partitioned&, const Partitioned&);
template Event multiply_split<double, 2>(const SplitMatrix<double>&, const Partitioned&, const Partitioned&);

}  // namespace gridloom::detail
