/// \file
/// Image files. stb does most of the work, and is compiled once.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sample {

/// Rows from the top, of pixels of 1 (grey) or 3 (red, green, blue) bytes.
struct Image {
  int height = 0;
  int width = 0;
  int channels = 1;
  std::vector<std::uint8_t> bytes{};
};

// These throw a std::runtime_error that names the file and the cause.

/// A PNG, JPEG, BMP, GIF or PNM file, as grey, and turned as its Exif data asks. Transparency is ignored.
Image read_grey_image(const std::string& path);
void write_png(const std::string& path, const Image& image);

}  // namespace sample
