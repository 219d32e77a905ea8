#include "support/orientation.hpp"

#include <algorithm>

namespace sample {

Image upright(Image stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  // From 5 on, stored rows are the picture's columns. In each set of four, the first pixel goes round the corners:
  // top left, top right, bottom right, bottom left.
  const bool transposed = orientation >= 5;
  const int corner = (orientation - 1) % 4;
  Image picture{.height = transposed ? stored.width : stored.height,
                .width = transposed ? stored.height : stored.width};
  picture.bytes.reserve(stored.bytes.size());
  for (std::int64_t row = 0; row < picture.height; ++row) {
    const std::int64_t y = corner >= 2 ? picture.height - 1 - row : row;
    for (std::int64_t column = 0; column < picture.width; ++column) {
      const std::int64_t x = corner == 1 || corner == 2 ? picture.width - 1 - column : column;
      const std::int64_t at = transposed ? x * stored.width + y : y * stored.width + x;
      picture.bytes.push_back(stored.bytes[static_cast<std::size_t>(at)]);
    }
  }
  return picture;
}

std::string png_exif(std::istream& file) {
  const auto read = [&](std::streamsize count) {
    std::string bytes(static_cast<std::size_t>(count), '\0');
    bytes.resize(static_cast<std::size_t>(file.read(bytes.data(), count).gcount()));
    return bytes;
  };
  if (read(8) != "\x89PNG\r\n\x1A\n") return {};
  // A chunk is its data's length, its name, the data and a checksum.
  for (std::string head = read(8); head.size() == 8 && !head.ends_with("IEND"); head = read(8)) {
    std::streamsize length = 0;
    for (const char c : head.substr(0, 4)) length = length << 8 | static_cast<unsigned char>(c);
    if (head.ends_with("eXIf")) return read(std::min<std::streamsize>(length, 65535));  // Exif's own limit.
    file.ignore(length + 4);
  }
  return {};
}

}  // namespace sample
