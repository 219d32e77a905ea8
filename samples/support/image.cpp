#include "support/image.hpp"

#include <fmt/core.h>
#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <cerrno>
#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "support/netpbm.hpp"
#include "support/orientation.hpp"

namespace sample {
namespace {

[[noreturn]] void fail_on(const std::string& path, std::string_view cause) {
  throw std::runtime_error(fmt::format("{}: {}", path, cause));
}

Image decode_with_stb(std::istream& in) {
  // stb fills up some kinds of truncated file with zeros, so note whether it asks for more than there is. Only its
  // requests for 128 bytes read ahead.
  struct Source {
    std::istream& in;
    bool exhausted = false;
  } source{in};
  const stbi_io_callbacks callbacks{[](void* self, char* to, int size) {
                                      auto& from = *static_cast<Source*>(self);
                                      const auto count = static_cast<int>(from.in.read(to, size).gcount());
                                      from.exhausted =
                                          from.exhausted || (count == 0 && size > 0) || (count < size && size != 128);
                                      return count;
                                    },
                                    [](void* self, int size) { static_cast<Source*>(self)->in.ignore(size); },
                                    [](void* self) { return static_cast<Source*>(self)->in.eof() ? 1 : 0; }};
  Image image;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_callbacks(&callbacks, &source, &image.width, &image.height, nullptr, 1), stbi_image_free);
  if (!pixels) throw std::runtime_error(fmt::format("it cannot be decoded ({})", stbi_failure_reason()));
  if (image.width == 0 || image.height == 0) throw std::runtime_error("it has no pixels");
  if (source.exhausted) throw std::runtime_error("the file is truncated");
  image.bytes.assign(pixels.get(), pixels.get() + std::int64_t{image.height} * image.width);
  return image;
}

std::istream& from_start(std::istream& in) {
  in.clear();
  return in.seekg(0);
}

/// 1, which is upright, for a file that does not say. libexif finds a JPEG file's Exif data by itself.
int orientation_of(const std::string& path, std::istream& in) {
  const std::string chunk = png_exif(in);
  const std::string block = std::string("Exif\0\0", 6) + chunk;
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      chunk.empty() ? exif_data_new_from_file(path.c_str())
                    : exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()),
                                              static_cast<unsigned>(block.size())),
      exif_data_unref);
  // The second directory is the thumbnail's.
  const ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

}  // namespace

Image read_grey_image(const std::string& path) try {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error(std::generic_category().message(errno));
  std::string start(5, '\0');
  in.read(start.data(), std::ssize(start));
  if (in.gcount() == 0) throw std::runtime_error(in.bad() ? "it cannot be read" : "the file is empty");
  if (is_netpbm(start)) {
    std::ostringstream whole;
    whole << from_start(in).rdbuf();
    return decode_netpbm(whole.str());
  }
  Image stored = decode_with_stb(from_start(in));
  return upright(std::move(stored), orientation_of(path, from_start(in)));
} catch (const std::runtime_error& error) {
  fail_on(path, error.what());
}

void write_png(const std::string& path, const Image& image) {
  std::ofstream out(path, std::ios::binary);
  const auto write = [](void* file, void* bytes, int size) {
    static_cast<std::ofstream*>(file)->write(static_cast<const char*>(bytes), size);
  };
  if (out && stbi_write_png_to_func(write, &out, image.width, image.height, image.channels, image.bytes.data(), 0) == 0)
    fail_on(path, "it cannot be encoded");
  if (out) out.close();
  if (!out) fail_on(path, std::generic_category().message(errno));
}

}  // namespace sample
