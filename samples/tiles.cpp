/// \file
/// Group loops: a softmax that reads each row once, and an n-body force that stages its bodies a tile at a time.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <gridloom/gridloom.hpp>

#include "support/checksum.hpp"
#include "support/command_line.hpp"

namespace {

using namespace gridloom;

/// Each point is a row. The statements between its group loops run once, and no barrier is written.
void softmax(const Array<float, 2>& x, const Array<float, 2>& y) {
  const std::int64_t columns = x.extent(1);
  parallel_for(x.extent(0), [&](auto r) {
    Shared<float> row(columns);
    const auto keep = [&](auto c) { return row[c] = x(r, c); };
    const auto largest = group_reduce(columns, -INFINITY, keep, [](auto a, auto b) { return max(a, b); });
    const auto raise = [&](auto c) { return row[c] = exp(row[c] - largest); };
    const auto total = group_reduce(columns, 0.0f, raise, [](auto a, auto b) { return a + b; });
    group_for(columns, [&](auto c) { y(r, c) = row[c] / total; });
  });
}

struct Body {
  float x, y, mass, unused;
};
GRIDLOOM_STRUCT(Body, x, y, mass, unused);

/// The pull of one body on another, along x. It runs on the device and on the host.
auto pull(const auto& on, const auto& by) {
  const auto dx = by.x - on.x;
  const auto dy = by.y - on.y;
  const auto squared = dx * dx + dy * dy + 0.01f;
  return by.mass * dx / (squared * sqrt(squared));
}

/// Each point is a block of bodies, which all read the same tile of the others from local memory.
void forces(const Array<Body>& bodies, const Array<float>& force) {
  constexpr int tile_length = 256;
  const std::int64_t n = bodies.size();
  parallel_for((n + tile_length - 1) / tile_length, [&](auto block) {
    const auto first = block * tile_length;
    const auto count = min(n - first, tile_length);
    Shared<Body> tile(tile_length);
    group_for(count, [&](auto i) { force[first + i] = 0.0f; });
    for (auto start : range(0, n, tile_length)) {
      const auto length = min(n - start, tile_length);
      group_for(length, [&](auto j) { tile[j] = bodies[start + j]; });
      group_for(count, [&](auto i) {
        const auto own = bodies[first + i];
        Value<float> total = force[first + i];
        for (auto j : range(length)) total += pull(own, tile[j]);
        force[first + i] = total;
      });
    }
  });
}

void check_softmax(std::int64_t rows, std::int64_t columns) {
  const Array<float, 2> x(Shape{rows, columns});
  const Array<float, 2> y(x.shape());
  parallel_for(x.shape(), [&](auto r, auto c) { x(r, c) = cast<float>((r * 7 + c * 13) % 40) / 4 + 500; });
  softmax(x, y);
  const std::vector<float> scores = x.to_vector();
  const std::vector<float> found = y.to_vector();
  double error = 0;
  for (auto row = scores.begin(); row != scores.end(); row += columns) {
    const auto raised = [](float score) { return std::exp(double{score} - 500); };
    const double total = std::transform_reduce(row, row + columns, 0.0, std::plus(), raised);
    for (auto score = row; score != row + columns; ++score)
      error = std::max(error,
                       std::abs(found[static_cast<std::size_t>(score - scores.begin())] * total / raised(*score) - 1));
  }
  fmt::print("softmax error: {:.1e}\n", error);
  sample::require(error < 1e-5, "the softmax differs from the host's");
}

void check_forces(std::int64_t count) {
  const Array<Body> bodies(count);
  const Array<float> force(count);
  parallel_for(
      count, [&](auto i) { bodies[i] = make<Body>(cast<float>(i * 37 % 101), cast<float>(i * 53 % 89), 1.0f, 0.0f); });
  forces(bodies, force);
  const std::vector<Body> all = bodies.to_vector();
  const std::vector<float> found = force.to_vector();
  std::int64_t wrong = 0;
  for (std::size_t i = 0; i < all.size(); i += all.size() / 100 + 1) {
    float total = 0;
    for (const Body& other : all) total += pull(all[i], other);
    wrong += std::abs(found[i] - total) <= 1e-4f * (1 + std::abs(total)) ? 0 : 1;
  }
  fmt::print("wrong forces: {}\nchecksum: {}\n", wrong, sample::checksum(force));
  sample::require(wrong == 0, "the forces differ from the host's");
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t rows = 1000;
  std::int64_t columns = 777;
  std::int64_t bodies = 3000;
  return sample::run(argc, argv, "Runs a fused softmax and a tiled n-body force, and compares both with the host's.",
                     {{"--rows", &rows, "Of the softmax"},
                      {"--columns", &columns, "A row must fit in the device's local memory"},
                      {"--bodies", &bodies, "Of the n-body force"}},
                     [&] {
                       fmt::print("device: {}\n", current_device().name());
                       check_softmax(rows, columns);
                       check_forces(bodies);
                     });
}
