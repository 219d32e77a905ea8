/// \file
/// Blurs and thresholds a folder of images. Decoding and encoding are slow, so each works on several frames at once.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <thread>

#include <gridloom/gridloom.hpp>

#include "support/command_line.hpp"
#include "support/image.hpp"

namespace {

using namespace gridloom;
namespace fs = std::filesystem;

struct Frame {
  sample::Image image;
  std::string problem;  ///< A bad image passes down the line with this, and the others go on.
  Array<std::uint8_t, 2> pixels;
};

std::vector<fs::path> files_in(const fs::path& folder) {
  sample::require(fs::is_directory(folder), fmt::format("{}: there is no such folder", folder.string()));
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (!entry.is_directory() && !entry.path().filename().string().starts_with('.')) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

/// NAME.png for NAME.jpg, or NAME.jpg.png where that name could be another file's.
std::vector<fs::path> outputs_for(const std::vector<fs::path>& files, const fs::path& folder) {
  std::map<fs::path, int> stems;
  for (const fs::path& file : files) ++stems[file.stem()];
  std::vector<fs::path> outputs;
  for (const fs::path& file : files) {
    const bool taken =
        stems[file.stem()] > 1 || std::binary_search(files.begin(), files.end(), file.parent_path() / file.stem());
    outputs.push_back((folder / (taken ? file.filename() : file.stem())).concat(".png"));
  }
  return outputs;
}

void process(const fs::path& in, const fs::path& out) {
  const std::vector<fs::path> files = files_in(in);
  const std::vector<fs::path> outputs = outputs_for(files, out);
  fs::create_directories(out);
  sample::require(!fs::equivalent(in, out), "IN_DIR and OUT_DIR are the same folder, so images would be overwritten");
  const std::int64_t workers = std::clamp<std::int64_t>(std::thread::hardware_concurrency() / 2, 2, 8);
  std::int64_t bad = 0;

  const auto decode = [&](Frame& frame, std::int64_t item) {
    frame = {};
    try {
      frame.image = sample::read_grey_image(files[static_cast<std::size_t>(item)].string());
    } catch (const std::runtime_error& error) {
      frame.problem = error.what();
    }
    frame.pixels = Array<std::uint8_t, 2>(Shape{frame.image.height, frame.image.width}, frame.image.bytes);
  };
  const auto filter = [&](Frame& frame, std::int64_t item) {
    // A threshold is an argument of the kernel, so a new one compiles nothing.
    const auto threshold = static_cast<int>(64 + 128 * (item + 1) / (std::ssize(files) + 1));
    const Array<std::uint8_t, 2> source =
        std::exchange(frame.pixels, Array<std::uint8_t, 2>::uninitialized(frame.pixels.shape()));
    stencil(source, frame.pixels, 2, Boundary::mirror, [&](auto w) {
      constexpr std::array binomial{1, 4, 6, 4, 1};
      Value<int> blurred = 0;
      for (std::size_t r = 0; r < 5; ++r) {
        for (std::size_t c = 0; c < 5; ++c)
          blurred += constant(binomial[r] * binomial[c]) * w(static_cast<int>(r) - 2, static_cast<int>(c) - 2);
      }
      return select(blurred >= 256 * threshold, 255, 0);
    });
  };
  const auto encode = [&](Frame& frame, std::int64_t item) {
    copy(frame.pixels, frame.image.bytes);
    if (frame.problem.empty()) sample::write_png(outputs[static_cast<std::size_t>(item)].string(), frame.image);
  };
  const auto tally = [&](const Frame& frame) {
    if (frame.problem.empty()) return;
    fmt::print(stderr, "skipped {}\n", frame.problem);
    ++bad;
  };

  const PipelineReport report = Pipeline<Frame>(2 * workers + 2)
                                    .host("decode", decode, {.workers = workers})
                                    .device("filter", filter)
                                    .host("encode", encode, {.workers = workers})
                                    .host("tally", tally)
                                    .run(files.size());
  fmt::print("frames: {}\n{}", report.items - bad, to_string(report));
  sample::require(bad == 0, fmt::format("{} of {} files could not be read as images", bad, files.size()));
}

}  // namespace

int main(int argc, char** argv) {
  std::string in;
  std::string out;
  return sample::run(argc, argv,
                     "Blurs and thresholds each image of a folder. The threshold rises from frame to frame.",
                     {{"IN_DIR", &in, "PNG, JPEG, BMP, GIF or PNM files"}, {"OUT_DIR", &out, "Where the PNG files go"}},
                     [&] { process(in, out); });
}
