/// \file
/// The statistics of a file of any size. A pipeline reads one chunk while it uploads and reduces others, and running
/// reductions give the bits of one call on the whole.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "support/command_line.hpp"
#include "support/npy.hpp"
#include "support/progress_bar.hpp"

namespace {

using namespace gridloom;

template <Storable T>
class Figures {
 public:
  void add(const Array<T>& chunk) {
    total_.add(chunk);
    moments_.add(chunk);
  }

  void print() {
    const auto all = moments_.result();
    fmt::print("count: {}\nsum: {}\nmean: {}\nvariance: {}\nmin: {}\nmax: {}\n", all.count, total_.result(), all.mean,
               all.variance, all.min, all.max);
    if (std::integral<T> &&
        std::abs(all.mean * static_cast<double>(all.count) - static_cast<double>(total_.result())) > 0x1p63)
      fmt::print(stderr, "warning: the sum does not fit 64 bits, and has wrapped around as NumPy's does\n");
  }

 private:
  static constexpr auto sum_of = [](auto x, auto form) { return sum(x, form); };
  static constexpr auto statistics_of = [](auto x, auto form) { return statistics(x, form); };

  decltype(running_reduction<T>(sum_of)) total_ = running_reduction<T>(sum_of);
  decltype(running_reduction<T>(statistics_of)) moments_ = running_reduction<T>(statistics_of);
};

/// Complex numbers have no order, so their parts are described apart. Each is a view of every second number.
template <std::floating_point T>
class Figures<std::complex<T>> {
 public:
  void add(const Array<std::complex<T>>& chunk) {
    const Array<T> parts = chunk.template reinterpret<T>();
    real_.add(parts.section(Range{0, parts.size(), 2}));
    imaginary_.add(parts.section(Range{1, parts.size(), 2}));
  }

  void print() {
    fmt::print("real parts\n");
    real_.print();
    fmt::print("imaginary parts\n");
    imaginary_.print();
  }

 private:
  Figures<T> real_;
  Figures<T> imaginary_;
};

template <Storable T>
struct Chunk {
  PinnedArray<T> read;
  Array<T> on_device;
  std::int64_t count = 0;
};

template <Storable T>
void describe(sample::NumberReader& reader, std::int64_t chunk_size, bool with_report) {
  Figures<T> figures;
  sample::ProgressBar progress(reader.count());

  // A CPU works on the memory that was read into, and needs no upload.
  const bool uploads = !current_device().capabilities().shares_host_memory;
  Pipeline line(4, [&] {
    return Chunk<T>{PinnedArray<T>(uploads ? chunk_size : 0), Array<T>::uninitialized(chunk_size)};
  });
  line.host("read", [&](Chunk<T>& chunk) {
    const HostSpan<T> room = uploads ? chunk.read.host() : chunk.on_device.host_overwrite();
    const std::size_t count = reader.read(std::span(room));
    chunk.count = static_cast<std::int64_t>(count);
    progress.advance(count);
    return count > 0;
  });
  if (uploads)
    line.device("upload",
                [](Chunk<T>& chunk) { copy(chunk.read.slice(0, chunk.count), chunk.on_device.slice(0, chunk.count)); });
  line.device("reduce", [&](Chunk<T>& chunk) { figures.add(chunk.on_device.slice(0, chunk.count)); });
  const PipelineReport report = line.run();
  progress.clear();

  figures.print();
  if (with_report) fmt::print("{}", to_string(report));
}

}  // namespace

int main(int argc, char** argv) {
  std::string path = "-";
  std::string type;
  std::int64_t chunk_size = 0;
  bool with_report = false;
  return sample::run(
      argc, argv, "Prints the count, sum, mean, variance, min and max of a file of numbers.",
      {{"[FILE]", &path, "A .npy file or raw data; - for standard input"},
       {"--type", &type, "For raw data: a NumPy type such as float32, uint8 or >i2"},
       {"--chunk", &chunk_size, "Elements in a chunk; 0 for 16 MiB of them"},
       {"--report", &with_report, "Print each stage's time too"}},
      [&] {
        sample::NumberReader reader(path, type);
        const auto with_type = [&]<class T>(const std::vector<T>&) {
          const std::size_t wanted = chunk_size != 0 ? static_cast<std::size_t>(chunk_size) : (16 << 20) / sizeof(T);
          describe<T>(reader, static_cast<std::int64_t>(std::min(wanted, reader.count().value_or(wanted))),
                      with_report);
        };
        std::visit(with_type, reader.type());
      });
}
