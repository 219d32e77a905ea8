/// \file
/// Two workers pass ten items along. A takes 100 ms for each and B 300 ms, so with two buffers B is never idle once it
/// has its first, and the line takes 100 + 10 x 300 ms rather than 10 x 400.
#include <fmt/core.h>

#include <future>
#include <mutex>
#include <thread>

#include <gridloom/gridloom.hpp>

#include "assembly_line_kernels.hpp"
#include "support/command_line.hpp"

namespace {

using namespace gridloom;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int items = 10;
constexpr int mark_of_b = 1000;

/// The workers' jobs on a part, and a log of when they did them.
class Shop {
 public:
  explicit Shop(double unit_ms) : unit_ms_(unit_ms) {}

  void make(int& part, std::int64_t item) {
    labour('A', item, unit_ms_);
    part = static_cast<int>(item);
  }
  void finish(int& part, std::int64_t item) {
    labour('B', item, 3 * unit_ms_);
    deliver(part + mark_of_b, item);
  }
  /// For a worker B that the host sees only when it is done.
  void accept(int part, std::int64_t item) {
    log('B', item, std::max(ends_[0][static_cast<std::size_t>(item)], last_end_of_b_));
    last_end_of_b_ = now();
    deliver(part, item);
  }

  void open() { start_ = std::chrono::steady_clock::now(); }
  void close() const {
    const double elapsed = now();
    fmt::print("A |{}\nB |{}\nelapsed_ms: {:.1f}\n", rows_[0], rows_[1], elapsed);
    sample::require(delivered_ == items, "an item was lost, overwritten or out of order");
  }

 private:
  [[nodiscard]] double now() const { return Milliseconds(std::chrono::steady_clock::now() - start_).count(); }

  void labour(char worker, std::int64_t item, double milliseconds) {
    const double begin = now();
    std::this_thread::sleep_for(Milliseconds(milliseconds));
    log(worker, item, begin);
  }

  void log(char worker, std::int64_t item, double begin) {
    const std::scoped_lock lock(mutex_);
    const auto row = static_cast<std::size_t>(worker - 'A');
    const double end = ends_[row][static_cast<std::size_t>(item)] = now();
    fmt::print("{:7.1f} to {:7.1f} ms: {} works on item {}\n", begin, end, worker, item);
    const auto column = [&](double time) {
      return static_cast<std::size_t>(std::min(200L, std::lround(2 * time / unit_ms_)));
    };
    rows_[row].resize(column(begin), ' ');
    rows_[row].resize(column(end), static_cast<char>('0' + item));
  }

  void deliver(int part, std::int64_t item) { delivered_ += part == item + mark_of_b && item == delivered_ ? 1 : 0; }

  double unit_ms_;
  std::chrono::steady_clock::time_point start_;
  std::mutex mutex_;
  std::array<std::string, 2> rows_;
  std::array<std::array<double, items>, 2> ends_{};
  double last_end_of_b_ = 0;
  int delivered_ = 0;
};

void with_pipeline(Shop& shop, std::int64_t depth, std::int64_t threads) {
  Pipeline<int> line(depth);
  line.host("A", [&](int& part, std::int64_t item) { shop.make(part, item); });
  line.host("B", [&](int& part, std::int64_t item) { shop.finish(part, item); });
  shop.open();
  fmt::print("{}", to_string(line.run(items, {.threads = threads})));
}

// B is a kernel, so A's thread is free while it runs, and one thread is enough.
void with_kernel(Shop& shop, std::int64_t depth, std::int64_t threads, double unit_ms) {
  const Kernel labour = Program::load(assembly_line_kernels(), "assembly_line.cl").kernel("labour");
  const Array<int> trial(1);
  const auto time_of = [&](std::int64_t steps) {
    return sample::milliseconds([&] { labour(Grid{.global = 1}, steps, 0, trial).wait(); });
  };
  time_of(1);
  std::int64_t steps = 1024;
  while (steps < std::int64_t{1} << 30 && time_of(steps) < unit_ms / 2) steps *= 2;
  steps = static_cast<std::int64_t>(static_cast<double>(steps) * 3 * unit_ms / std::max(unit_ms / 2, time_of(steps)));

  Pipeline line(depth, [] { return Array<int>(1); });
  line.host("A", [&](const Array<int>& part, std::int64_t item) { shop.make(part.host()[0], item); });
  line.device("B", [&](const Array<int>& part) { labour(Grid{.global = 1}, steps, mark_of_b, part); });
  line.host("check", [&](const Array<int>& part, std::int64_t item) { shop.accept(part[0], item); });
  shop.open();
  fmt::print("{}", to_string(line.run(items, {.threads = threads})));
}

// What a Pipeline does, by hand. Each buffer has a pair of events, and each worker a stream.
void with_events(Shop& shop, std::int64_t depth, std::int64_t threads) {
  struct Buffer {
    int part = 0;
    ReusableEvent full;
    ReusableEvent empty;
  };
  std::vector<Buffer> buffers(static_cast<std::size_t>(depth));
  const Stream a;
  const Stream b;
  const auto submit_a = [&] {
    for (int item = 0; item < items; ++item) {
      Buffer& buffer = buffers[static_cast<std::size_t>(item % depth)];
      if (item >= depth) buffer.empty.wait(a);
      call(a, [&shop, &buffer, item] { shop.make(buffer.part, item); });
      buffer.full.record(a);
    }
  };
  const auto submit_b = [&] {
    for (int item = 0; item < items; ++item) {
      Buffer& buffer = buffers[static_cast<std::size_t>(item % depth)];
      buffer.full.wait(b);
      call(b, [&shop, &buffer, item] { shop.finish(buffer.part, item); });
      buffer.empty.record(b);
    }
  };
  shop.open();
  // On one thread, all of B's waits come before the records that they pair with.
  auto other = std::async(threads == 1 ? std::launch::deferred : std::launch::async, submit_a);
  submit_b();
  other.get();
  b.wait();
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t threads = 2;
  std::int64_t depth = 2;
  std::string variant = "pipeline";
  double unit_ms = 100;
  return sample::run(argc, argv, "Passes ten items from a fast worker to a slow one.",
                     {{"--threads", &threads, "Host threads", 1},
                      {"--depth", &depth, "Buffers between the workers", 1},
                      {"--variant", &variant, "pipeline; kernel, where B runs on the device; or events, built by hand"},
                      {"--unit-ms", &unit_ms, "What A takes for an item; B takes three times as long"}},
                     [&] {
                       Shop shop(unit_ms);
                       depth = std::min<std::int64_t>(depth, items);
                       if (variant == "kernel") {
                         with_kernel(shop, depth, threads, unit_ms);
                       } else if (variant == "events") {
                         with_events(shop, depth, threads);
                       } else {
                         sample::require(variant == "pipeline", "the variant must be pipeline, kernel or events");
                         with_pipeline(shop, depth, threads);
                       }
                       shop.close();
                     });
}
