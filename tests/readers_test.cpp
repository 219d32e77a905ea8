// The samples' file readers. scripts/samples.sh gives the samples themselves such files, and JPEG ones.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <sstream>

#include "support/matrix_market.hpp"
#include "support/netpbm.hpp"
#include "support/npy.hpp"
#include "support/orientation.hpp"
#include "support/test.hpp"

namespace {

using namespace std::string_literals;
using Pixels = std::vector<std::uint8_t>;
using Rows = std::vector<std::vector<double>>;

Pixels pixels_of(const std::string& file) { return sample::decode_netpbm(file).bytes; }

/// A PGM or PPM file of one row.
std::string netpbm_row(int kind, int maxval, const std::vector<int>& samples) {
  std::string file = fmt::format("P{}\n{} 1\n{}\n", kind, samples.size() / (kind % 3 == 0 ? 3 : 1), maxval);
  for (const int value : samples) {
    if (kind <= 3) file += fmt::format("{} ", value);
    if (kind > 3 && maxval > 255) file += static_cast<char>(value / 256);
    if (kind > 3) file += static_cast<char>(value % 256);
  }
  return file;
}

Rows matrix_of(const std::string& kind, const std::string& lines) {
  const test::Folder folder;
  const sample::SparseMatrix matrix =
      sample::read_matrix_market(folder.write("a.mtx", "%%MatrixMarket matrix " + kind + '\n' + lines).string());
  Rows rows(matrix.starts.size() - 1, std::vector<double>(matrix.starts.size() - 1));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (auto k = static_cast<std::size_t>(matrix.starts[row]); std::cmp_less(k, matrix.starts[row + 1]); ++k)
      rows[row].at(static_cast<std::size_t>(matrix.columns[k])) = matrix.values[k];
  }
  return rows;
}

double value_of(const std::string& word) { return matrix_of("coordinate real general", "1 1 1\n1 1 " + word)[0][0]; }

/// Each spelling, with each mark of byte order, must give `value` from the bytes of `stored`.
template <class T, class Stored>
void check_spellings(std::initializer_list<const char*> spellings, T value, Stored stored) {
  const test::Folder folder;
  for (const char* spelling : spellings) {
    for (const std::string order : {"", "=", "|", "<", ">"}) {
      INFO(order + spelling);
      std::string bytes(reinterpret_cast<const char*>(&stored), sizeof stored);
      if (order == (std::endian::native == std::endian::little ? ">" : "<")) std::reverse(bytes.begin(), bytes.end());
      const std::string header =
          fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': (1,), }}", order, spelling);
      const auto file = folder.write("a.npy", "\x93NUMPY\x01\x00\x76\x00"s + fmt::format("{:<117}\n{}", header, bytes));
      const sample::Numbers numbers = sample::read_npy(file.string());
      CHECK((numbers == sample::Numbers(std::vector{value})));
    }
  }
}

template <class T>
void check_spellings(std::initializer_list<const char*> spellings, T value) {
  check_spellings(spellings, value, value);
}

}  // namespace

TEST_CASE("PGM and PPM samples are scaled from any maxval, in plain and raw files") {
  for (const int maxval : {1, 15, 254, 255, 256, 1023, 65535}) {
    std::vector<int> greys;
    std::vector<int> colours;
    Pixels expected;
    for (int value = maxval; value >= 0; value -= 1 + maxval / 300) {
      greys.push_back(value);
      colours.insert(colours.end(), 3, value);
      expected.push_back(static_cast<std::uint8_t>(std::lround(255.0 * value / maxval)));
    }
    for (const int kind : {2, 3, 5, 6}) {
      INFO("P" << kind << " with maxval " << maxval);
      CHECK(pixels_of(netpbm_row(kind, maxval, kind % 3 == 0 ? colours : greys)) == expected);
    }
    // Rec. 601 weighs red, green and blue by 0.299, 0.587 and 0.114.
    for (const int kind : {3, 6})
      CHECK(pixels_of(netpbm_row(kind, maxval, {maxval, 0, 0, 0, maxval, 0, 0, 0, maxval})) == Pixels{76, 149, 28});
  }
}

TEST_CASE("a PBM's ones are black, and its raw rows are padded") {
  const Pixels expected{0, 255, 0, 0, 255, 255, 255, 255, 0, 255, 0, 0, 0, 0, 0, 0, 0, 255};
  for (const std::string& file : {"P1 9 2 101100001\n0 1 1 1 1 1 1 1 0\n"s, "P4 9 2 \xB0\xFF\x7F\x7F"s}) {
    const sample::Image image = sample::decode_netpbm(file);
    CHECK((image.width == 9 && image.height == 2));
    CHECK(image.bytes == expected);
  }
}

TEST_CASE("a Netpbm header may hold comments and any line ends, and raw pixels may look like either") {
  for (const char* file :
       {"P5 3 1 255 \n#5", "P5 3 1 255\r\n#5", "P5\r\n3 1\r\n255\r\n\n#5", "P5#a\n3#b\r1\t# 7\n255#c\n\n#5",
        "P5 3 1 255#c\n\n\n#5", "P5 3 1 255\n\n#5\n", "P5 3 1 255\n\n#5P5 1 1 255\na",
        "\xEF\xBB\xBFP2\r\n3 1\r\n255\r\n010 # a\r\n35\r\n53\r\n# b"}) {
    INFO(file);
    CHECK(pixels_of(file) == Pixels{10, 35, 53});
  }
}

TEST_CASE("a Netpbm file that its header does not describe is refused") {
  for (const char* file : {"P5 2 1 256 abc", "P6 1 1 255 ab", "P4 9 1 a", "P2 2 1 9 1", "P1 2 1 1", "P5 1",
                           "P6 16777216 16777216 65535 a", "P2 16777216 16777216 9 1"})
    CHECK_REFUSED(pixels_of(file), std::runtime_error, "truncated");
  for (const char* file : {"P5 2 1 255 abcd", "P2 1 1 9 1 2"})
    CHECK_REFUSED(pixels_of(file), std::runtime_error, "more data");
  CHECK_REFUSED(pixels_of("P5 1 1 15 a"), std::runtime_error, "97", "maxval of 15");
  CHECK_REFUSED(pixels_of("P2 1 1 15 16"), std::runtime_error, "\"16\"", "0 to 15");
  CHECK_REFUSED(pixels_of("P2 2 1 15 1.5"), std::runtime_error, "\"1.5\"");
  CHECK_REFUSED(pixels_of("P2 1 1 0 0"), std::runtime_error, "maxval", "1 to 65535");
  CHECK_REFUSED(pixels_of("P2 1 1 65536 0"), std::runtime_error, "maxval", "1 to 65535");
  CHECK_REFUSED(pixels_of("P2 4294967297 1 1 0"), std::runtime_error, "width");
}

TEST_CASE("each Exif orientation puts the first row and column where the standard says") {
  const std::array<std::string, 10> pictures{"abcdef", "abcdef", "cbafed", "fedcba", "defabc",
                                             "adbecf", "daebfc", "fcebda", "cfbead", "abcdef"};
  for (int orientation = 0; orientation <= 9; ++orientation) {
    const sample::Image picture = sample::upright({2, 3, 1, {'a', 'b', 'c', 'd', 'e', 'f'}}, orientation);
    CHECK(std::string(picture.bytes.begin(), picture.bytes.end()) ==
          pictures.at(static_cast<std::size_t>(orientation)));
    CHECK(picture.width == (orientation >= 5 && orientation <= 8 ? 2 : 3));
    CHECK(picture.width * picture.height == 6);
  }
}

TEST_CASE("a PNG's Exif data is found among its chunks") {
  const auto exif_after = [](const std::string& chunks) {
    std::istringstream file("\x89PNG\r\n\x1A\n" + chunks + "\0\0\0\3eXIfabcSUM."s);
    return sample::png_exif(file);
  };
  CHECK(exif_after("\0\0\1\x80IDAT"s + std::string(376, 'x') + "....eXIfSUM.") == "abc");
  CHECK(exif_after("\0\0\0\0IENDSUM."s).empty());
  CHECK(exif_after("\xFF\xFF\xFF\xFFIDAT").empty());
}

TEST_CASE("a Matrix Market array is listed by columns, whole or from its diagonal down") {
  CHECK(matrix_of("array real general", "2 2\n1\n2\n0\n4") == Rows{{1, 0}, {2, 4}});
  for (const std::string kind : {"integer symmetric", "unsigned-integer symmetric", "real hermitian"})
    CHECK(matrix_of("array " + kind, "3 3\n1\n2\n3\n4\n5\n6\n") == Rows{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}});
  CHECK(matrix_of("array real skew-symmetric", "3 3\n1\n2\n3\n") == Rows{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}});
  CHECK_REFUSED(matrix_of("array real general", "2 2\n1\n2\n3\n"), std::runtime_error, "after 3 of 4");
  CHECK_REFUSED(matrix_of("array real general", "2000000000 2000000000\n1\n"), std::runtime_error, "after 1 of");
  CHECK_REFUSED(matrix_of("array real general", "2 2\n1 2\n3 4\n"), std::runtime_error, "line 3", "one value");
  CHECK_REFUSED(matrix_of("array real general", "2 2\n1\n0\n3\n0\n"), std::runtime_error, "row 2 is empty");
  CHECK_REFUSED(matrix_of("array real skew-symmetric", "1 1\n"), std::runtime_error, "row 1 is empty");
}

TEST_CASE("a symmetric Matrix Market file lists each pair once, on either side of the diagonal") {
  CHECK(matrix_of("coordinate real symmetric", "3 3 4\n2 1 1\n1 3 2\n2 1 4\n3 3 7") ==
        Rows{{0, 5, 2}, {5, 0, 0}, {2, 0, 7}});
  CHECK(matrix_of("coordinate real skew-symmetric", "2 2 2\n2 1 3\n1 1 0") == Rows{{0, -3}, {3, 0}});
  for (const std::string kind : {"real symmetric", "real skew-symmetric"}) {
    CHECK_REFUSED(matrix_of("coordinate " + kind, "2 2 3\n2 1 1\n1 1 0\n1 2 1"), std::runtime_error, "line 5", "line 3",
                  "one triangle");
    CHECK_REFUSED(matrix_of("array " + kind, "2 2\n2\n1\n1\n2"), std::runtime_error, "one triangle");
  }
  CHECK_REFUSED(matrix_of("coordinate real skew-symmetric", "1 1 1\n1 1 2"), std::runtime_error, "line 3", "diagonal");
}

TEST_CASE("a Matrix Market value may underflow, and must not overflow") {
  for (const std::string& word :
       {"1e-400"s, "+1D-400"s, "1e-99999999999999999999"s, "0." + std::string(400, '0') + '1'})
    CHECK(value_of(word) == 0);
  CHECK(value_of("-5e-324") == -std::numeric_limits<double>::denorm_min());
  CHECK(value_of("1e-310") == 1e-310);
  for (const std::string& word : {"1e400"s, "-1e400"s, '1' + std::string(400, '0') + "e-5"})
    CHECK_REFUSED(value_of(word), std::runtime_error, "too large");
  for (const char* word : {"+-1", "1e-400x", "nan", "inf", "0x10", "1,5"})
    CHECK_REFUSED(value_of(word), std::runtime_error, "not a valid value");
  CHECK_REFUSED(matrix_of("coordinate real general", "1 1 1\n4294967297 1 1"), std::runtime_error,
                "too large for a row");
  CHECK_REFUSED(matrix_of("coordinate real general", "1 1 2\n1 1 1e308\n1 1 1e308"), std::runtime_error, "overflows");
}

TEST_CASE("a .npy type may be spelled in any of NumPy's ways") {
  using Long = std::conditional_t<sizeof(long) == 8, std::int64_t, std::int32_t>;
  check_spellings({"?", "b1", "bool", "bool_"}, std::uint8_t{1}, std::uint8_t{7});
  check_spellings({"b", "i1", "int8", "byte"}, std::int8_t{-2});
  check_spellings({"B", "u1", "uint8", "ubyte"}, std::uint8_t{254});
  check_spellings({"h", "i2", "int16", "short"}, std::int16_t{-2});
  check_spellings({"H", "u2", "uint16", "ushort"}, std::uint16_t{2});
  check_spellings({"i", "i4", "int32", "intc"}, std::int32_t{-2});
  check_spellings({"I", "u4", "uint32", "uintc"}, std::uint32_t{2});
  check_spellings({"l", "long"}, Long{-2});
  check_spellings({"L", "ulong"}, std::make_unsigned_t<Long>{2});
  check_spellings({"q", "i8", "int64", "longlong"}, std::int64_t{-2});
  check_spellings({"Q", "u8", "uint64", "ulonglong"}, std::uint64_t{2});
  check_spellings({"p", "n", "intp", "int", "int_"}, std::intptr_t{-2});
  check_spellings({"P", "N", "uintp", "uint"}, std::uintptr_t{2});
  check_spellings({"e", "f2", "float16", "half"}, half(1.5), std::uint16_t{0x3E00});
  check_spellings({"bfloat16"}, bfloat16(1.5), std::uint16_t{0x3FC0});
  check_spellings({"f", "f4", "float32", "single"}, 0.1f);
  check_spellings({"d", "f8", "float64", "double", "float"}, 0.1);
}

TEST_CASE("raw data's type must not be one whose size a C programmer would mistake") {
  const test::Folder folder;
  const std::string file = folder.write("raw", "12345678").string();
  CHECK(sample::NumberReader(file, "double").count() == 1U);
  CHECK_REFUSED(sample::NumberReader(file, "float"), std::runtime_error, "float32 or float64");
  CHECK_REFUSED(sample::NumberReader(file, ">int"), std::runtime_error, "int32 or int64");
  for (const char* type : {"<", "G", "g"})
    CHECK_REFUSED(sample::NumberReader(file, type), std::runtime_error, "not supported");
}
