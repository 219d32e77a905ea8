/// \file
/// Lambdas with group loops, as a user would first write them, against fused kernels in CUDA and loops in OpenMP.
#include <map>

#include <gridloom/gridloom.hpp>

#include "formulas.hpp"
#include "loop_jobs.hpp"
#include "peers/matrix_peers.hpp"

namespace bench {

struct Quad {
  float x, y, z, w;
};
GRIDLOOM_STRUCT(Quad, x, y, z, w);

namespace {

using namespace gridloom;

constexpr auto add = [](auto a, auto b) { return a + b; };

Event softmax(const Array<float, 2>& x, const Array<float, 2>& y) {
  const std::int64_t n = x.extent(1);
  return parallel_for(x.extent(0), [&](auto r) {
    const auto largest = group_reduce(
        n, -INFINITY, [&](auto c) { return x(r, c); }, [](auto a, auto b) { return max(a, b); });
    const auto scale = 1.0f / group_reduce(
                                  n, 0.0f, [&](auto c) { return exp(x(r, c) - largest); }, add);
    group_for(n, [&](auto c) { y(r, c) = exp(x(r, c) - largest) * scale; });
  });
}

Event layer_norm(const Array<float, 2>& x, const Array<float>& gain, const Array<float, 2>& y) {
  const std::int64_t n = x.extent(1);
  return parallel_for(x.extent(0), [&](auto r) {
    const auto mean = group_reduce(
                          n, 0.0f, [&](auto c) { return x(r, c); }, add) /
                      static_cast<float>(n);
    const auto squares = group_reduce(
        n, 0.0f, [&](auto c) { return (x(r, c) - mean) * (x(r, c) - mean); }, add);
    const auto scale = 1.0f / sqrt(squares / static_cast<float>(n) + layer_norm_epsilon);
    group_for(n, [&](auto c) { y(r, c) = (x(r, c) - mean) * scale * gain[c]; });
  });
}

double exact_value(RowJob job, int columns, int place, std::map<int, std::array<double, 3>>& sums_of_rows) {
  const auto [row, is_new] = sums_of_rows.try_emplace(place / columns);
  auto& [total, squares, exponentials] = row->second;
  for (int c = 0; c < columns && is_new; ++c) {
    const float value = input_at(0, row->first * columns + c);
    total += value;
    squares += double{value} * value;
    exponentials += job == RowJob::softmax ? std::exp(value) : 0;
  }
  if (job == RowJob::softmax) return std::exp(double{input_at(0, place)}) / exponentials;
  const double mean = total / columns;
  return (input_at(0, place) - mean) / std::sqrt(squares / columns - mean * mean + layer_norm_epsilon) *
         input_at(1, place % columns);
}

void compare_rows(RowJob job, int columns) {
  const std::string name = (job == RowJob::softmax ? "team softmax " : "team layer norm ") + std::to_string(columns);
  if (!wanted(name)) return;
  const int rows = (1 << (on_gpu() ? 27 : 24)) / columns;
  const auto x = device_input<float, 2>(0, {rows, columns});
  const auto gain = device_input<float>(1, columns);
  const Array<float, 2> y(x.shape());
  std::map<int, std::array<double, 3>> sums;
  const Judge judge = sample_judge(y.size(), [&](int place) { return exact_value(job, columns, place, sums); });
  const Prepared lambda{[&] { (job == RowJob::softmax ? softmax(x, y) : layer_norm(x, gain, y)).wait(); },
                        [&] { return device_samples(y); }};
  compare({.name = name, .bytes = 2 * static_cast<double>(x.size_bytes()), .tolerance = 2e-6, .rounds = 3},
          {contender("lambda", lambda, judge),
           contender("CUDA", CUDA(exact_arithmetic::rows(job, rows, columns)), judge, 0.95),
           contender("OpenMP", OPENMP(rows(job, rows, columns)), judge, 0.9)});
}

void compare_n_body() {
  const std::string name = "team n-body";
  if (!wanted(name)) return;
  const int length = on_gpu() ? 1024 : 256;
  const int n = on_gpu() ? 1 << 17 : 1 << 13;
  const Array<Quad> bodies = device_input<float>(0, 4 * n).reinterpret<Quad>();
  const Array<Quad> forces(n);
  const auto block_of_bodies = [&](auto block) {
    Shared<Quad> tile(length);
    Shared<Quad> totals(length);
    group_for(length, [&](auto i) { totals[i] = Quad{}; });
    for (auto turn : range(n / length)) {
      group_for(length, [&](auto j) { tile[j] = bodies[turn * length + j]; });
      group_for(length, [&](auto i) {
        const auto own = bodies[block * length + i];
        Value<Quad> total = totals[i];
        for (auto j : range(length)) {
          const auto other = tile[j];
          const auto factor = pull(other.x - own.x, other.y - own.y, other.z - own.z, other.w);
          total.x += factor * (other.x - own.x);
          total.y += factor * (other.y - own.y);
          total.z += factor * (other.z - own.z);
        }
        totals[i] = total;
      });
    }
    group_for(length, [&](auto i) { forces[block * length + i] = totals[i]; });
  };
  // Only the first samples are checked, as each takes a pass over all bodies.
  const std::vector<int> places = sampled_places(4 * n);
  const Judge judge = [&](Floats result) {
    return relative_error(result.first(64), [&](std::size_t k) {
      const int axis = places[k] % 4;
      double total = 0;
      for (int j = 0; j < 4 * n && axis != 3; j += 4) {
        const auto offset = [&](int along) {
          return double{input_at(0, j + along)} - input_at(0, places[k] - axis + along);
        };
        total += pull(offset(0), offset(1), offset(2), input_at(0, j + 3)) * offset(axis);
      }
      return total;
    });
  };
  const Prepared lambda{[&] { parallel_for(n / length, block_of_bodies).wait(); },
                        [&] { return device_samples(forces.reinterpret<float>()); }};
  compare({.name = name, .tolerance = 1e-4, .rounds = 3},
          {contender("lambda", lambda, judge), contender("CUDA", CUDA(exact_arithmetic::tiled_n_body(n)), judge, 0.97),
           contender("OpenMP", OPENMP(tiled_n_body(n)), judge, 0.9)});
}

const Suite group_suite([] {
  for (const RowJob job : {RowJob::softmax, RowJob::layer_norm}) {
    for (const int columns : {32, 128, 1024, 4096, 16384, 65536}) compare_rows(job, columns);
  }
  compare_n_body();
});

}  // namespace
}  // namespace bench
