#include <future>
#include <mutex>

#include "support/test.hpp"

namespace {

constexpr int regions = 4;
constexpr std::int64_t region_size = 300;

/// An array and its model. A thread holds a region's mutex while it gives work on that region, not while that runs.
struct Modelled {
  Array<std::uint32_t> array{Shape{regions * region_size}};
  std::vector<std::uint32_t> model = std::vector<std::uint32_t>(regions * region_size);
  std::array<std::mutex, regions> mutexes{};
};

struct Piece {
  Array<std::uint32_t> array;
  std::span<std::uint32_t> model;
  std::mutex* mutex;
};

class Actor {
 public:
  Actor(std::uint64_t seed, std::span<Modelled> arrays, const Kernel& kernel)
      : random_(seed), arrays_(arrays), kernel_(kernel) {}

  /// Gives how many reads differed from the model.
  int act(std::span<const Stream> shared) {
    for (int step = 0; step < 1500; ++step) {
      const StreamScope on(below(8) == 0 ? Stream(shared[0].device()) : shared[below(shared.size())]);
      const std::size_t length = 1 + below(region_size);
      const Piece a = choose(length);
      const Piece b = choose(length);
      if (a.mutex == b.mutex) {
        const std::scoped_lock lock(*a.mutex);
        copy(a.array, b.array);
        std::memmove(b.model.data(), a.model.data(), a.model.size_bytes());
      } else {
        const std::scoped_lock lock(*a.mutex, *b.mutex);
        below(2) == 0 ? combine(a, b, on.stream()) : touch(a, on.stream());
      }
    }
    return wrong_;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  Piece choose(std::size_t length) {
    Modelled& whole = arrays_[below(arrays_.size())];
    const std::size_t region = below(regions);
    const std::size_t first = region * region_size + below(region_size - length + 1);
    return {whole.array.slice(first, first + length), std::span(whole.model).subspan(first, length),
            &whole.mutexes.at(region)};
  }

  /// b = 3 b + a, in one of several ways.
  void combine(const Piece& a, const Piece& b, const Stream& stream) {
    const auto on_host = [](std::span<const std::uint32_t> from, std::span<std::uint32_t> to) {
      for (std::size_t k = 0; k < to.size(); ++k) to[k] = 3 * to[k] + from[k];
    };
    const auto by_lambda = [&](const Array<std::uint32_t>& from) {
      parallel_for(from.size(), [&](auto i) { b.array[i] = 3 * b.array[i] + from[i]; });
    };
    std::vector<std::uint32_t> values(a.model.begin(), a.model.end());
    switch (below(6)) {
      case 0: by_lambda(a.array); break;
      case 1: by_lambda(a.array.clone()); break;
      case 2: by_lambda(borrow(values)); break;
      case 3: kernel_(a.array.size(), a.array, b.array); break;
      case 4: call(stream, on_host, read_only(a.array), b.array); break;
      default: on_host(a.array.host_read(), std::span(b.array.host().data(), b.model.size()));
    }
    on_host(a.model, b.model);
  }

  void touch(const Piece& a, const Stream& stream) {
    const auto value = static_cast<std::uint32_t>(random_());
    const std::size_t at = below(a.model.size());
    switch (below(8)) {
      case 0:
        a.array.fill(value);
        std::fill(a.model.begin(), a.model.end(), value);
        break;
      case 1: a.array[at] = a.model[at] = value; break;
      case 2:
        std::iota(a.model.begin(), a.model.end(), value);
        copy(a.model, a.array);
        break;
      case 3: wrong_ += a.array[at] == a.model[at] ? 0 : 1; break;
      case 4:
        wrong_ += sum(a.array) == std::accumulate(a.model.begin(), a.model.end(), std::uint64_t{0}) ? 0 : 1;
        break;
      case 5: stream.wait(current_stream().record()); break;
      default: wrong_ += std::ranges::equal(a.array.to_vector(), a.model) ? 0 : 1;
    }
  }

  std::mt19937_64 random_;
  std::span<Modelled> arrays_;
  const Kernel& kernel_;
  int wrong_ = 0;
};

}  // namespace

TEST_CASE("random operations on shared slices, from several streams and threads, agree with a host model") {
  ON_BOTH_KINDS();
  const auto seed = GENERATE(std::uint64_t{1}, std::uint64_t{2});
  INFO("seed " << seed);
  const Kernel kernel = Program::from_source(R"(#include <gridloom/grid.cl>
    kernel void combine(loom_space space, global const uint* a, global uint* b) { LOOM_FOR(space, i) b[i] = 3 * b[i] + a[i]; })")
                            .kernel("combine");
  std::array<Modelled, 3> arrays;
  const std::array streams{current_stream(), Stream(), Stream()};
  std::array<std::future<int>, 4> threads;
  for (std::size_t k = 0; k < threads.size(); ++k)
    threads.at(k) =
        std::async(std::launch::async, [&, k] { return Actor(100 * seed + k, arrays, kernel).act(streams); });
  for (auto& thread : threads) CHECK(thread.get() == 0);
  for (const Modelled& each : arrays) CHECK_SAME(each.array.to_vector(), each.model);
}
