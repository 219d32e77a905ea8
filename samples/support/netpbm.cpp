#include "support/netpbm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace sample {
namespace {

constexpr std::string_view word_ends = "# \t\n\v\f\r";
constexpr std::string_view whitespace = word_ends.substr(1);
constexpr int max_extent = 1 << 24;  // As for the formats that stb reads.

/// An editor may have put one before a plain file.
std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

void require(bool holds, const char* problem) {
  if (!holds) throw std::runtime_error(problem);
}

/// What is left of a file.
class Input {
 public:
  explicit Input(std::string_view rest) : rest_(rest) {}

  /// A decimal number, after any whitespace and comments.
  int number(std::string_view what, int least, int most, std::size_t max_digits = std::string_view::npos) {
    skip_gap();
    require(!rest_.empty(), "the file is truncated");
    std::string_view word = rest_.substr(0, max_digits);
    word = word.substr(0, word.find_first_of(word_ends));
    int value = 0;
    const auto parsed = std::from_chars(word.data(), word.data() + word.size(), value);
    if (parsed.ec != std::errc() || parsed.ptr != word.data() + word.size() || value < least || value > most) {
      throw std::runtime_error(
          fmt::format("{} is \"{}\"; it must be a whole number from {} to {}", what, word.substr(0, 20), least, most));
    }
    rest_.remove_prefix(word.size());
    return value;
  }

  /// One whitespace character ends a raw file's header, and the next byte is a pixel, whatever it looks like. Only the
  /// file's size can tell whether CR LF stands for that character, or whether one follows a comment's own line end.
  void begin_raster(std::uint64_t size) {
    const bool may_be_two = rest_.starts_with("\r\n") || rest_.starts_with('#');
    skip_comment();
    drop(may_be_two && rest_.size() == size + 2 && whitespace.find(rest_[1]) != std::string_view::npos ? 2 : 1);
    require(rest_.size() >= size, "the file is truncated");
  }

  int byte() {
    const int value = static_cast<unsigned char>(rest_.front());
    drop(1);
    return value;
  }

  /// Only further images may follow. Anything else means that the header does not describe the pixels.
  void end_image() {
    skip_gap();
    require(rest_.empty() || is_netpbm(rest_), "it has more data than its header's width, height and maxval call for");
  }

 private:
  void drop(std::size_t count) { rest_.remove_prefix(std::min(count, rest_.size())); }

  void skip_comment() {
    if (rest_.starts_with('#')) drop(rest_.find_first_of("\r\n"));
  }

  void skip_gap() {
    for (drop(rest_.find_first_not_of(whitespace)); rest_.starts_with('#'); drop(rest_.find_first_not_of(whitespace)))
      skip_comment();
  }

  std::string_view rest_;
};

}  // namespace

bool is_netpbm(std::string_view start) {
  start = without_byte_order_mark(start);
  return start.size() >= 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '6';
}

Image decode_netpbm(std::string_view file) {
  require(is_netpbm(file), "it does not start with one of P1 to P6");
  file = without_byte_order_mark(file);
  const bool raw = file[1] >= '4';
  const bool bitmap = file[1] == '1' || file[1] == '4';
  const bool colour = file[1] == '3' || file[1] == '6';

  Input in(file.substr(2));
  Image image;
  image.width = in.number("the width", 1, max_extent);
  image.height = in.number("the height", 1, max_extent);
  const int maxval = bitmap ? 1 : in.number("the maxval", 1, 65535);
  const bool wide = maxval > 255;
  if (raw) {
    const int row_bytes = bitmap ? (image.width + 7) / 8 : image.width * (colour ? 3 : 1) * (wide ? 2 : 1);
    in.begin_raster(static_cast<std::uint64_t>(std::int64_t{row_bytes} * image.height));
  }

  // In a bitmap 1 is black. A raw one starts each row at a byte, and a plain one needs nothing between its digits.
  int bits = 0;
  const auto next_bit = [&](int column) {
    if (!raw) return in.number("a pixel", 0, 1, 1);
    if (column % 8 == 0) bits = in.byte();
    return bits >> (7 - column % 8) & 1;
  };
  const auto next_level = [&] {
    int value = raw ? in.byte() : in.number("a sample", 0, maxval);
    if (raw && wide) value = value << 8 | in.byte();
    if (value > maxval) throw std::runtime_error(fmt::format("a sample is {}, above the maxval of {}", value, maxval));
    return (255 * value + maxval / 2) / maxval;
  };
  // The image grows with the data, so that a damaged size cannot exhaust memory.
  for (int row = 0; row < image.height; ++row) {
    for (int column = 0; column < image.width; ++column) {
      int grey = bitmap ? 255 * (1 - next_bit(column)) : next_level();
      if (colour) {
        const int green = next_level();
        grey = (77 * grey + 150 * green + 29 * next_level()) >> 8;  // As stb weighs the other formats' colours.
      }
      image.bytes.push_back(static_cast<std::uint8_t>(grey));
    }
  }
  in.end_image();
  return image;
}

}  // namespace sample
