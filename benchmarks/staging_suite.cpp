/// \file
/// dma.cl's lowerings, and what is built on it.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include <gridloom/gridloom.hpp>

#include "bench_kernels.hpp"
#include "peers/peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

/// staging.cl's job, with no word of buffers or of copies ahead.
Event staged_by_lambda(const Array<float, 2>& tiles, int fmas, const Array<float, 2>& out) {
  const std::int64_t length = tiles.extent(1);
  const std::int64_t width = out.extent(1);
  return parallel_for(out.extent(0), [&](auto group) {
    Shared<float> tile(length);
    Shared<float> totals(width);
    group_for(width, [&](auto i) { totals[i] = 0.0f; });
    for (auto turn : range(group, tiles.extent(0), out.extent(0))) {
      group_for(length, [&](auto k) { tile[k] = tiles(turn, k); });
      group_for(width, [&](auto i) {
        Value<float> total = 0.0f;
        for (auto k : range(length / width)) {
          const auto value = tile[k * width + (i + 1) % width];
          auto result = value;
          for (int step = 0; step < fmas; ++step) result = fma(result, 0.5f, value);
          total += result;
        }
        totals[i] += total;
      });
    }
    group_for(width, [&](auto i) { out(group, i) = totals[i]; });
  });
}

void lowerings(int fmas, bool one_group, bool by_lambda) {
  const std::string name =
      fmt::format("staging {}{} fma, {}", by_lambda ? "in a lambda, " : "", fmas, one_group ? "one group" : "best");
  if (!wanted(name) || !on_gpu()) return;
  const Floats x = uniform(0, large_size());
  const Array<float> in(x);
  const double exact = exact_sum(large_size(), [&](std::size_t i) { return x[i]; }) * (2 - std::ldexp(1.0, -fmas));
  const Judge judge = [&](Floats totals) {
    return relative_error(std::accumulate(totals.begin(), totals.end(), 0.0), exact);
  };
  const auto best_of = [&](std::string_view label, double target, const auto& launch) {
    std::vector<Prepared> variants;
    for (const int per_unit : one_group ? std::vector{1} : std::vector{1, 2, 3, 4, 6, 8, 16, 64}) {
      const Array<float> out(per_unit * default_device().capabilities().compute_units * 256);
      variants.push_back(job(out, [=] { return launch(out); }));
      variants.back().setting = fmt::format("x{}", per_unit);
    }
    return contender(std::string(label), fastest(variants), judge, by_lambda ? 0 : one_group ? target : 0.97);
  };
  const auto entry = [&](std::string_view label, const char* kernel_name, Staging staging, double target) {
    const Kernel kernel =
        Program::load(bench_kernels(), "staging.cl", {.defines = {{"FMAS", fmas}}, .staging = staging})
            .kernel(kernel_name);
    return best_of(label, target, [=](const Array<float>& out) {
      return kernel(Grid{.groups = out.size() / 256}, in, in.size() / 2048, out);
    });
  };
  std::vector<Contender> contenders;
  if (by_lambda) {
    contenders.push_back(best_of("lambda", 0, [=](const Array<float>& out) {
      return staged_by_lambda(in.reshape(in.size() / 2048, 2048), fmas, out.reshape(out.size() / 256, 256));
    }));
  }
  contenders.push_back(entry(to_string(stagings().front()), "with_dma", Staging::automatic, 0));
  contenders[0].target = 0;
  for (const Staging staging : stagings()) {
    if (staging != stagings().front() && !by_lambda)
      contenders.push_back(entry(to_string(staging), "with_dma", staging, 0));
  }
  if (peers_wanted()) {
    contenders.push_back(entry("copy, barrier", "copy_then_barrier", Staging::automatic, 1.8));
    if (!by_lambda) contenders.push_back(entry("two async copies", "two_async_copies", Staging::automatic, 2.5));
  }
  compare({name, static_cast<double>(in.size_bytes()), 1e-5}, contenders);
}

void transposition(const std::string& name, std::int64_t rows, std::int64_t columns) {
  if (!wanted(name)) return;
  const Floats x = uniform(0, rows * columns);
  const Judge judge = [&](Floats result) {
    const auto height = static_cast<std::size_t>(rows);
    return relative_error(
        result, [&](std::size_t i) { return x[i % height * static_cast<std::size_t>(columns) + i / height]; });
  };
  const Array<float, 2> in(Shape{rows, columns}, x);
  const Array<float, 2> out(Shape{columns, rows});
  compare({name, 2 * static_cast<double>(in.size_bytes()), 0},
          {contender("gridloom", job(out, [&] { return transpose(in, out); }), judge),
           contender("cuBLAS", CUDA(transpose(x, columns)), judge, 0.97),
           contender("OpenMP", OPENMP(transpose(x, columns)), judge, 1),
           contender("CLBlast", CLBLAST(transpose(x, columns)), judge, on_gpu() ? 0 : 1.5)});
}

void matrix_times_vector(const std::string& shape, std::int64_t columns, bool transposed) {
  const std::int64_t rows = large_size() / columns;
  const std::string name = (transposed ? "gemv transposed, " : "gemv ") + shape;
  if (!wanted(name)) return;
  const Floats a = uniform(0, rows * columns);
  const Floats x = uniform(1, transposed ? rows : columns);
  const auto width = static_cast<std::size_t>(columns);
  std::vector<double> exact(a.size() / x.size());
  for (std::size_t r = 0; r < a.size() / width; ++r) {
    for (std::size_t c = 0; c < width; ++c)
      exact[transposed ? c : r] += double{a[r * width + c]} * x[transposed ? r : c];
  }
  const Judge judge = [&](Floats result) {
    return relative_error(result, [&](std::size_t line) { return exact[line]; });
  };
  const Array<float, 2> matrix(Shape{rows, columns}, a);
  const Array<float> xs(x);
  const Array<float> ys(transposed ? columns : rows);
  compare(summing(name, static_cast<double>(matrix.size_bytes() + xs.size_bytes() + ys.size_bytes())),
          {contender("gridloom", job(ys, [&] { return gemv(matrix, xs, ys, {.transposed = transposed}); }), judge),
           contender("cuBLAS", CUDA(gemv(a, columns, x, transposed)), judge, 0.95),
           contender("CUDA by hand", CUDA(by_hand::gemv(a, columns, x, transposed)), judge),
           contender("OpenMP", OPENMP(gemv(a, columns, x, transposed)), judge, 1),
           contender("CLBlast", CLBLAST(gemv(a, columns, x, transposed)), judge)});
}

constexpr std::array star_weights{0.4f, 0.05f, 0.03f, 0.015f, 0.005f};

Contender tuned_star(const Array<float, 3>& in, const Judge& judge) {
  const int side = static_cast<int>(in.extent(0));
  if (!on_gpu() || !peers_wanted() || side % 128 != 0) return {};
  const Array<float, 3> out(in.shape());
  const Array<float> weights(star_weights);
  std::vector<Prepared> variants;
  for (const auto [width, height, rows] : {std::array{32, 16, 1},
                                           {32, 16, 2},
                                           {32, 16, 4},
                                           {32, 32, 2},
                                           {32, 32, 4},
                                           {64, 16, 2},
                                           {64, 16, 4},
                                           {64, 32, 4},
                                           {128, 16, 4}}) {
    const Kernel kernel =
        Program::load(bench_kernels(), "star.cl",
                      {.defines = {{"SIDE", side}, {"TILE_X", width}, {"TILE_Y", height}, {"ROWS", rows}}})
            .kernel("star");
    for (const int run : {side, side / 2, side / 4, side / 8}) {
      const Grid grid{.groups = {side / width, side / height, side / run}};
      variants.push_back(job(out, [=] { return kernel(grid, in, out, weights, run); }));
      variants.back().setting = fmt::format("{}x{}/{}, runs of {}", width, height, rows, run);
    }
  }
  const Prepared best = fastest(variants);
  out.fill(0);
  return contender("copy, barrier", best, judge, 1.15);
}

void star_stencil(std::int64_t side) {
  const std::string name = fmt::format("stencil {}^3", side);
  if (!wanted(name)) return;
  std::vector<float> x;
  for (const int sequence : {0, 1}) {
    const Floats half = uniform(sequence, (side * side * side + 1) / 2);
    x.insert(x.end(), half.begin(), half.end());
  }
  x.resize(static_cast<std::size_t>(side * side * side));
  const auto formula = [](auto w) {
    auto total = star_weights[0] * w(0, 0, 0);
    for (int d = 1; d <= 4; ++d)
      total = total + star_weights[static_cast<std::size_t>(d)] *
                          (w(-d, 0, 0) + w(d, 0, 0) + w(0, -d, 0) + w(0, d, 0) + w(0, 0, -d) + w(0, 0, d));
    return total;
  };
  const Judge judge = [&](Floats result) {
    return relative_error(result, [&](std::size_t i) {
      const auto at = static_cast<std::int64_t>(i);
      const auto inside = [&](std::int64_t index) { return std::clamp<std::int64_t>(index, 0, side - 1); };
      return formula([&](int dz, int dy, int dx) -> double {
        return x[static_cast<std::size_t>(
            (inside(at / side / side + dz) * side + inside(at / side % side + dy)) * side + inside(at % side + dx))];
      });
    });
  };
  const Array<float, 3> in(Shape{side, side, side}, x);
  const Array<float, 3> out(in.shape());
  const Judge copied = [&](Floats result) { return relative_error(result, [&](std::size_t i) { return x[i]; }); };
  compare({name, 2 * static_cast<double>(in.size_bytes())},
          {contender("gridloom", job(out, [&] { return stencil(in, out, 4, Boundary::clamp, formula); }), judge),
           tuned_star(in, judge), contender("OpenMP", OPENMP(star(x, side, star_weights)), judge, 0.9),
           contender("a copy", job(out, [&] { return copy(in, out); }), copied, on_gpu() && side == 512 ? 0.7 : 0)});
}

void image_stencil(const std::string& name, std::int64_t side) {
  if (!wanted(name)) return;
  const Floats x = uniform(0, side * side);
  const auto formula = [](auto w) { return 0.2f * (w(0, 0) + w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1)); };
  const auto clamped = [&](auto index) { return clamp(index, 0, side - 1); };
  const Judge judge = [&](Floats result) {
    return relative_error(result, [&](std::size_t i) {
      const auto at = static_cast<std::int64_t>(i);
      const auto inside = [&](std::int64_t index) { return std::clamp<std::int64_t>(index, 0, side - 1); };
      return formula([&](int dy, int dx) -> double {
        return x[static_cast<std::size_t>(inside(at / side + dy) * side + inside(at % side + dx))];
      });
    });
  };
  const Array<float, 2> in(Shape{side, side}, x);
  const Array<float, 2> out(in.shape());
  const Array<float, 2> other(in.shape());
  // Only the frame is clamped, as it would be by one who cared for speed.
  const auto plain = [&] {
    const auto at_edge = [&](auto r, auto c) {
      other(r, c) =
          formula([&](int dy, int dx) { return in(dy == 0 ? r : clamped(r + dy), dx == 0 ? c : clamped(c + dx)); });
    };
    const Range ends{0, side, side - 1};
    const Range inner{1, side - 1};
    parallel_for(Space{ends, Range{0, side}}, at_edge);
    parallel_for(Space{inner, ends}, at_edge);
    return parallel_for(Space{inner, inner}, [&](auto r, auto c) {
      other(r, c) = formula([&](int dy, int dx) { return in(r + constant(dy), c + constant(dx)); });
    });
  };
  compare({name, 2 * static_cast<double>(in.size_bytes())},
          {contender("gridloom", job(out, [&] { return stencil(in, out, 1, Boundary::clamp, formula); }), judge),
           contender("parallel_for", job(other, plain), judge)});
}

const Suite staging_suite([] {
  for (const bool one_group : {true, false}) {
    for (const int fmas : {4, 32}) {
      for (const bool by_lambda : {false, true}) lowerings(fmas, one_group, by_lambda);
    }
  }
  const std::int64_t side = on_gpu() ? 16384 : 8192;
  transposition("transpose square", side, side);
  transposition("transpose odd extents", side - 3, side - 21);
  for (const bool transposed : {false, true}) {
    matrix_times_vector("square", side, transposed);
    for (const int columns : {8, 30, 64}) matrix_times_vector(fmt::format("{} columns", columns), columns, transposed);
    for (const int rows : {8, 64}) matrix_times_vector(fmt::format("{} rows", rows), large_size() / rows, transposed);
  }
  star_stencil(512);
  star_stencil(509);
  image_stencil("stencil square", side);
  image_stencil("stencil odd square", side - 3);
});

}  // namespace
}  // namespace bench
