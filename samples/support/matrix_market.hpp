/// \file
/// Matrix Market files: coordinate or array; real or integer; general, symmetric or skew-symmetric.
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

/// A symmetric or skew-symmetric file's entries are mirrored, entries given twice are added, and an array's zeros are
/// left out. Throws a std::runtime_error that names the file and the line, also for a matrix that is not square or has
/// an empty row, and for a file that lists an entry as well as its mirror image.
SparseMatrix read_matrix_market(const std::string& path);

}  // namespace sample
