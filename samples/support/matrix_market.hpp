/// \file
/// Matrix Market coordinate files: real or integer, general or symmetric.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sample {

/// A square matrix by rows. Row r holds the entries [starts[r], starts[r + 1]), in order of column.
struct SparseMatrix {
  std::vector<std::int64_t> starts;
  std::vector<std::int32_t> columns;
  std::vector<double> values;
};

/// A symmetric file's entries are mirrored, and entries given twice are added. Throws a std::runtime_error that names
/// the file and the line, also for a matrix that is not square or has an empty row.
SparseMatrix read_matrix_market(const std::string& path);

}  // namespace sample
