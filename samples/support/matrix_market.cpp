#include "support/matrix_market.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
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

  [[nodiscard]] std::int64_t line_number() const { return std::max<std::int64_t>(number_, 1); }

  [[noreturn]] void fail(const std::string& problem) const { fail_at(line_number(), problem); }
  [[noreturn]] void fail_at(std::int64_t line, const std::string& problem) const {
    throw std::runtime_error(fmt::format("{}: line {}: {}", path_, line, problem));
  }

  template <class T>
  T number(std::string word, std::string_view what) const {
    const std::string shown = word.substr(0, 40);
    std::replace(word.begin(), word.end(), 'd', 'e');  // Fortran's exponent.
    const char* begin = word.data() + (word.starts_with('+') && !word.starts_with("+-") ? 1 : 0);
    const char* end = word.data() + word.size();
    T value{};
    auto [stop, error] = std::from_chars(begin, end, value);
    // from_chars treats a value that rounds to 0 like one that overflows.
    if (error == std::errc::result_out_of_range && stop == end) {
      if (std::strtod(begin, nullptr) != 0) fail(fmt::format("\"{}\" is too large for a {}", shown, what));
      error = std::errc();
    }
    if (error != std::errc() || stop != end || !std::isfinite(static_cast<double>(value)))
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

enum class Symmetry : std::uint8_t { general, symmetric, skew };

struct Header {
  bool is_array = false;
  Symmetry symmetry = Symmetry::general;
  std::int32_t size = 0;
  std::uint64_t count = 0;  ///< Of the entries that the file lists.
};

struct Entry {
  std::int32_t row = 0;
  std::int32_t column = 0;
  double value = 0;
  std::int64_t line = 0;
  bool mirrored = false;
};

Header read_header(Lines& lines) {
  std::vector<std::string> words = lines.next(true);
  if (words.empty()) lines.fail("the file is empty");
  if (words.size() != 5 || (words[0] != "%%matrixmarket" && words[0] != "%matrixmarket") || words[1] != "matrix") {
    lines.fail("expected a first line such as \"%%MatrixMarket matrix coordinate real general\"");
  }
  Header header{.is_array = words[2] == "array"};
  if (!header.is_array && words[2] != "coordinate")
    lines.fail(fmt::format("the format is {}; it must be coordinate or array", words[2]));
  if (words[3] != "real" && words[3] != "integer" && words[3] != "double" && words[3] != "unsigned-integer")
    lines.fail(fmt::format("the values are {}; only real and integer are supported", words[3]));
  if (words[4] == "symmetric" || words[4] == "hermitian") {
    header.symmetry = Symmetry::symmetric;
  } else if (words[4] == "skew-symmetric") {
    header.symmetry = Symmetry::skew;
  } else if (words[4] != "general") {
    lines.fail(fmt::format("the matrix is {}; it must be general, symmetric or skew-symmetric", words[4]));
  }

  words = lines.next();
  if (header.is_array && words.size() != 2) lines.fail("expected an array's numbers of rows and columns");
  if (!header.is_array && words.size() != 3) lines.fail("expected the numbers of rows, columns and entries");
  header.size = lines.number<std::int32_t>(words[0], "number of rows");
  const auto width = lines.number<std::int32_t>(words[1], "number of columns");
  if (header.size != width || width < 1)
    lines.fail(fmt::format("the matrix is {} x {}; it must be square, and not empty", header.size, width));
  const auto n = static_cast<std::uint64_t>(width);
  if (!header.is_array) {
    header.count = lines.number<std::uint64_t>(words[2], "number of entries");
  } else if (header.symmetry == Symmetry::general) {
    header.count = n * n;
  } else {
    header.count = n * (n - 1) / 2 + (header.symmetry == Symmetry::symmetric ? n : 0);
  }
  return header;
}

/// An array is listed by columns: whole, from the diagonal down, or if it is skew-symmetric from below the diagonal.
std::int32_t first_listed_row(Symmetry symmetry, std::int32_t column) {
  return symmetry == Symmetry::general ? 0 : column + (symmetry == Symmetry::skew ? 1 : 0);
}

/// With their mirror images.
std::vector<Entry> read_entries(Lines& lines, const Header& header) {
  std::vector<Entry> entries;
  std::int32_t row = first_listed_row(header.symmetry, 0) - 1;
  std::int32_t column = 0;
  for (std::uint64_t k = 0; k < header.count; ++k) {
    const std::vector<std::string> words = lines.next();
    if (words.empty()) lines.fail(fmt::format("the file ends after {} of {} entries", k, header.count));
    if (header.is_array) {
      if (words.size() != 1) lines.fail("expected one value; an array has a line for each, column after column");
      if (++row == header.size) row = first_listed_row(header.symmetry, ++column);
    } else {
      if (words.size() != 3) lines.fail("expected a row, a column and a value");
      row = lines.number<std::int32_t>(words[0], "row");
      column = lines.number<std::int32_t>(words[1], "column");
      if (std::min(row, column) < 1 || std::max(row, column) > header.size)
        lines.fail(fmt::format("({}, {}) lies outside 1 to {}", row, column, header.size));
      --row;
      --column;
    }
    const auto value = lines.number<double>(words.back(), "value");
    const bool skew = header.symmetry == Symmetry::skew;
    if (skew && row == column && value != 0) lines.fail("a skew-symmetric matrix has only zeros on its diagonal");
    if (header.is_array && value == 0) continue;
    entries.push_back({row, column, value, lines.line_number()});
    if (header.symmetry != Symmetry::general && row != column)
      entries.push_back({column, row, skew ? -value : value, lines.line_number(), true});
  }
  if (!lines.next().empty()) {
    lines.fail(fmt::format("there are more than the {} entries {}", header.count,
                           header.is_array && header.symmetry != Symmetry::general
                               ? "of one triangle; if the file lists both, call the matrix general"
                               : "declared"));
  }
  return entries;
}

}  // namespace

SparseMatrix read_matrix_market(const std::string& path) {
  Lines lines(path);
  const Header header = read_header(lines);
  std::vector<Entry> entries = read_entries(lines, header);
  std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.row, a.column) < std::tie(b.row, b.column);
  });
  SparseMatrix matrix;
  for (std::size_t k = 0; k < entries.size() && entries[k].row <= std::ssize(matrix.starts); ++k) {
    const Entry& entry = entries[k];
    if (entry.row == std::ssize(matrix.starts)) {
      matrix.starts.push_back(std::ssize(matrix.values));
    } else if (const Entry& earlier = entries[k - 1]; earlier.column == entry.column) {
      if (earlier.mirrored != entry.mirrored) {
        lines.fail_at(entry.line, fmt::format("this entry mirrors that of line {}; list one triangle only, or call "
                                              "the matrix general",
                                              earlier.line));
      }
      matrix.values.back() += entry.value;
      if (std::isinf(matrix.values.back())) lines.fail_at(entry.line, "this entry is repeated, and the sum overflows");
      continue;
    }
    matrix.columns.push_back(entry.column);
    matrix.values.push_back(entry.value);
  }
  if (std::ssize(matrix.starts) < header.size)
    throw std::runtime_error(
        fmt::format("{}: row {} is empty, so the matrix is singular", path, matrix.starts.size() + 1));
  matrix.starts.push_back(std::ssize(matrix.values));
  return matrix;
}

}  // namespace sample
