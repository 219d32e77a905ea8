#include "support/image.hpp"

#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <cerrno>
#include <fstream>
#include <memory>
#include <stdexcept>

namespace sample {
namespace {

[[noreturn]] void fail_on(const std::string& path, std::string_view cause) {
  throw std::runtime_error(fmt::format("{}: {}", path, cause));
}

}  // namespace

Image read_grey_image(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) fail_on(path, std::generic_category().message(errno));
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
  if (!pixels) fail_on(path, fmt::format("it cannot be decoded ({})", stbi_failure_reason()));
  if (image.width == 0 || image.height == 0) fail_on(path, "it has no pixels");
  if (source.exhausted) fail_on(path, "the file is truncated");
  image.bytes.assign(pixels.get(), pixels.get() + std::int64_t{image.height} * image.width);
  return image;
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
