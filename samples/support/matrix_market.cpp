#include "support/matrix_market.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <stdexcept>
#include <tuple>

namespace sample {
namespace {

/// A file as lines of lowercase words.
class Lines {
 public:
  explicit Lines(const std::string& path) : path_(path), in_(path, std::ios::binary) {
    if (in_) in_.peek();
    if (!in_.is_open() || in_.bad())
      throw std::runtime_error(fmt::format("{}: {}", path, std::generic_category().message(errno)));
  }

  /// The next line that is not blank, without its comment unless `with_comment`. Empty at the end.
  std::vector<std::string> next(bool with_comment = false) {
    std::vector<std::string> words;
    for (std::string line; words.empty() && read_line(line);) {
      if (++number_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
      if (line.find('\0') != std::string::npos) fail("this is UTF-16 or binary data; unpack it, or save it as UTF-8");
      for (std::size_t at = 0; (at = line.find("\xC2\xA0", at)) != std::string::npos; ++at)
        line[at] = line[at + 1] = ' ';  // No-break spaces.
      bool in_word = false;
      for (const char c : with_comment ? line : line.substr(0, line.find('%'))) {
        const bool blank = c == ' ' || c == '\t';
        if (!blank && !in_word) words.emplace_back();
        if (!blank) words.back() += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        in_word = !blank;
      }
    }
    return words;
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw std::runtime_error(fmt::format("{}: line {}: {}", path_, std::max<std::int64_t>(number_, 1), problem));
  }

  template <class T>
  T number(std::string word, std::string_view what) const {
    const std::string shown = word.substr(0, 40);
    std::replace(word.begin(), word.end(), 'd', 'e');  // Fortran's exponent.
    const char* end = word.data() + word.size();
    T value{};
    const auto parsed = std::from_chars(word.data() + (word.starts_with('+') ? 1 : 0), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(static_cast<double>(value)))
      fail(fmt::format("\"{}\" is not a valid {}", shown, what));
    return value;
  }

 private:
  /// A line ends with LF, CRLF or CR.
  bool read_line(std::string& line) {
    line.clear();
    std::streambuf& bytes = *in_.rdbuf();
    int c = 0;
    while ((c = bytes.sbumpc()) != EOF && c != '\n' && c != '\r') {
      if (line.size() == 1 << 20) fail("a line is longer than the limit of 1 MiB");
      line += static_cast<char>(c);
    }
    if (c == '\r' && bytes.sgetc() == '\n') bytes.sbumpc();
    return c != EOF || !line.empty();
  }

  std::string path_;
  std::ifstream in_;
  std::int64_t number_ = 0;
};

struct Entry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// Gives whether the matrix is symmetric.
bool read_banner(Lines& lines) {
  const std::vector<std::string> words = lines.next(true);
  if (words.size() != 5 || (words[0] != "%%matrixmarket" && words[0] != "%matrixmarket") || words[1] != "matrix") {
    lines.fail("expected a first line such as \"%%MatrixMarket matrix coordinate real general\"");
  }
  if (words[2] != "coordinate") lines.fail(fmt::format("the format is {}; only coordinate is supported", words[2]));
  if (words[3] != "real" && words[3] != "integer" && words[3] != "double")
    lines.fail(fmt::format("the values are {}; only real and integer are supported", words[3]));
  if (words[4] != "general" && words[4] != "symmetric")
    lines.fail(fmt::format("the matrix is {}; only general and symmetric are supported", words[4]));
  return words[4] == "symmetric";
}

}  // namespace

SparseMatrix read_matrix_market(const std::string& path) {
  Lines lines(path);
  const bool symmetric = read_banner(lines);
  std::vector<std::string> words = lines.next();
  if (words.size() != 3) lines.fail("expected the numbers of rows, columns and entries");
  const auto size = lines.number<std::int32_t>(words[0], "number of rows");
  const auto width = lines.number<std::int32_t>(words[1], "number of columns");
  const auto count = lines.number<std::uint64_t>(words[2], "number of entries");
  if (size != width || size < 1)
    lines.fail(fmt::format("the matrix is {} x {}; it must be square, and not empty", size, width));

  std::vector<Entry> entries;
  for (std::uint64_t k = 0; k < count; ++k) {
    words = lines.next();
    if (words.empty()) lines.fail(fmt::format("the file ends after {} of {} entries", k, count));
    if (words.size() != 3) lines.fail("expected a row, a column and a value");
    const auto row = lines.number<std::int32_t>(words[0], "row");
    const auto column = lines.number<std::int32_t>(words[1], "column");
    if (std::min(row, column) < 1 || std::max(row, column) > size)
      lines.fail(fmt::format("({}, {}) lies outside 1 to {}", row, column, size));
    const auto value = lines.number<double>(words[2], "value");
    entries.push_back({row - 1, column - 1, value});
    if (symmetric && row != column) entries.push_back({column - 1, row - 1, value});
  }
  if (!lines.next().empty()) lines.fail(fmt::format("there are more than the {} entries declared", count));

  std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.row, a.column) < std::tie(b.row, b.column);
  });
  SparseMatrix matrix;
  for (const Entry& entry : entries) {
    if (entry.row > std::ssize(matrix.starts)) break;
    if (entry.row == std::ssize(matrix.starts)) {
      matrix.starts.push_back(std::ssize(matrix.values));
    } else if (matrix.columns.back() == entry.column) {
      matrix.values.back() += entry.value;
      continue;
    }
    matrix.columns.push_back(entry.column);
    matrix.values.push_back(entry.value);
  }
  if (std::ssize(matrix.starts) < size)
    throw std::runtime_error(
        fmt::format("{}: row {} is empty, so the matrix is singular", path, matrix.starts.size() + 1));
  matrix.starts.push_back(std::ssize(matrix.values));
  return matrix;
}

}  // namespace sample
