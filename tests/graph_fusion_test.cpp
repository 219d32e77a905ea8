/// \file
/// A graph launches less than its calls do, and has their bits.
#include <sstream>

#include "driver/device_state.hpp"
#include "support/test.hpp"

namespace {

struct Pair {
  float value;
  int count;
};
GRIDLOOM_STRUCT(Pair, value, count);

std::string drawing_of(const Graph& graph) {
  std::ostringstream text;
  text << graph;
  return text.str();
}

/// A driver that ends long loops gets none.
bool has_stretches() { return current_device().state().quirks.loop_limit == 0; }

bool shows(const Graph& graph, const std::string& part) { return drawing_of(graph).find(part) != std::string::npos; }

/// Seeded calls on a few arrays and their slices. They have few lambdas, but these meet in every order.
class RandomCalls {
 public:
  RandomCalls(std::uint64_t seed, std::int64_t size) : seed_(seed), n_(size) {
    for (std::uint64_t k = 0; k < 3; ++k) arrays_.emplace_back(test::random_values<float>(n_ + 2, seed + k));
  }

  void operator()() const {
    std::mt19937_64 random(seed_);
    for (int k = 0; k < 9; ++k) {
      const std::size_t first = random() % 3;
      const auto pick = [&](std::size_t further) {
        const auto shift = static_cast<std::int64_t>(random() % 4 == 0 ? 2 : 0);
        return arrays_[(first + further) % 3].slice(shift, shift + n_);
      };
      const Array<float> to = pick(0);
      const Array<float> from = pick(1 + random() % 2);
      make_call(random() % 12, from, to, 0.3f + static_cast<float>(random() % 64) / 99);
    }
  }

  [[nodiscard]] std::vector<float> results() const {
    std::vector<float> all = scalars_.to_vector();
    for (const Array<float>& array : arrays_) {
      for (const float value : array.to_vector()) all.push_back(value);
    }
    return all;
  }

  Parameter<float> rate{0.25f};

 private:
  void make_call(std::uint64_t which, const Array<float>& from, const Array<float>& to, float number) const {
    const Array<float> total = scalars_.slice(0, 1);
    const auto squash = [](const auto& v) { return v / (1 + abs(v)); };
    switch (which) {
      case 0:
      case 1: parallel_for(n_, [&](auto i) { to[i] = number * to[i] - rate * from[i]; }); break;
      case 2: parallel_for(n_, [&](auto i) { to[i] = from[n_ - 1 - i] + squash(scalars_[0]); }); break;
      case 3:
        parallel_for(n_, [&](auto i) {
          if (from[i] < 0) return;
          to[i] = squash(to[i] + scalars_[1]);
        });
        break;
      case 4: {
        const Array<float> temporary(n_);
        parallel_for(n_, [&](auto i) { temporary[i] = from[i] * number; });
        parallel_for(n_, [&](auto i) { to[i] = temporary[i] - squash(to[i]); });
        break;
      }
      case 5: parallel_for(Range{1, n_}, [&](auto i) { to[i] = 0.5f * (from[i - 1] + from[i]); }); break;
      case 6: sum(to, into(total)); break;
      case 7: dot(from, to, into(total)); break;
      case 8: norm(from, into(scalars_.slice(1, 2))); break;
      case 9:
        reduce(
            n_, 0.0f, [&](auto i) { return to[i] += squash(from[i]); }, [](auto a, auto b) { return a + b; },
            into(total));
        break;
      case 10: copy(from, to); break;
      default: to.slice(0, n_ / 2).fill(number);
    }
  }

  std::uint64_t seed_;
  std::int64_t n_;
  std::vector<Array<float>> arrays_;
  Array<float> scalars_{Shape{2}};
};

}  // namespace

TEST_CASE("seeded calls have the same bits replayed and direct", "[kernels]") {
  const std::vector<std::int64_t> sizes =
      test::simulated() ? std::vector<std::int64_t>{1100, 7} : std::vector<std::int64_t>{50'021, 1, 1025, 3'000'001};
  for (const std::uint64_t seed : test::seeds(test::simulated() ? "0-1" : "0-3")) {
    const std::int64_t size = sizes[seed % sizes.size()];
    INFO("seed " << seed << ", size " << size);
    const StreamScope on(current_stream(seed % 3 == 2 && test::kinds() == 2 ? test::counterpart() : default_device()));
    RandomCalls direct(seed, size);
    RandomCalls replayed(seed, size);
    const Graph graph = capture(replayed);
    graph.run(2);
    replayed.rate = 0.125f;
    graph.run();
    direct();
    direct();
    direct.rate = 0.125f;
    direct();
    CHECK_SAME(replayed.results(), direct.results());
  }
}

TEST_CASE("loops and the reduction that reads them become one, without their temporaries", "[kernels]") {
  const Shape shape{33, 41};
  const Array<float, 2> x(shape, test::random_values<float>(shape.size()));
  const Array<float, 2> y(shape);
  const Array<float> total(1);
  std::array<float, 40> table{};
  std::iota(table.begin(), table.end(), 0.1f);
  const auto calls = [&] {
    const auto pairs = Array<Pair, 2>::uninitialized(shape);
    const Array<float, 2> scaled(shape);
    parallel_for(shape, [&](auto r, auto c) { pairs(r, c) = make<Pair>(x(r, c), cast<int>(r)); });
    parallel_for(shape, [&](auto r, auto c) { scaled(r, c) = pairs(r, c).value * Value(table)[pairs(r, c).count]; });
    parallel_for(shape, [&](auto r, auto c) { y(r, c) = scaled(r, c) + 1; });
    dot(x, y, into(total));
  };
  calls();
  const std::vector<float> expected = y.to_vector();
  const float expected_total = total[0];
  y.fill(0);
  total.fill(0);
  const Graph graph = capture(calls);
  graph.run();
  CHECK_SAME(y.to_vector(), expected);
  CHECK(test::bits<float>(total[0]) == test::bits(expected_total));
  INFO(drawing_of(graph));
  CHECK(shows(graph, "4 calls, fused"));
  CHECK(shows(graph, "temporaries dropped: 2"));
  if (has_stretches()) CHECK(graph.launches() == 1);
}

TEST_CASE("a loop that needs another's neighbours is not fused with it, and the drawing says why") {
  const std::int64_t n = 20'011;
  const Array<int> x(test::iota<int>(n));
  const Array<int> y(n);
  const Graph graph = capture([&] {
    const Array<int> next(n);
    parallel_for(n, [&](auto i) { next[i] = x[i] + 1; }, {}, {"a \"b\\N\" &lt;\xff\n.cpp", 7});
    parallel_for(n, [&](auto i) { y[i] = next[(i + 1) % n]; });
    parallel_for(n, [&](auto i) { next[i] = y[i]; });
    parallel_for(n - 1, [&](auto i) { x[i + 1] = next[i]; });
    test::increment(x.slice(0, n - 1));
  });
  graph.run();
  CHECK(host_value(y[0]) == 2);
  CHECK(host_value(y[n - 1]) == 1);
  CHECK(host_value(x[0]) == 1);
  CHECK(host_value(x[5]) == 7);
  INFO(drawing_of(graph));
  CHECK(drawing_of(graph).starts_with("digraph"));
  CHECK(shows(graph, "may use an element that another point of the loop before writes"));
  CHECK(shows(graph, "may write an element that another point of the loop before reads"));
  CHECK(shows(graph, "the spaces differ"));
  CHECK(shows(graph, "one memory as different arrays"));
  CHECK(shows(graph, R"(a \"b\\N\" &amp;lt;??.cpp:7)"));
  CHECK_FALSE(shows(graph, "dropped"));
}

TEST_CASE("small steps of any rank and type run in one kernel, many times over", "[kernels]") {
  ON_BOTH_KINDS();
  const std::int64_t side = test::simulated() ? 5 : 18;
  const Shape shape{side, side + 1, side + 2};
  const Space inside{Range{1, side - 1}, Range{side - 1, 0, -1}, Range{1, side + 1}};
  const std::int64_t runs = test::simulated() ? 2 : 300;
  const auto results = [&](bool replayed) {
    const Array<float, 3> u(shape, test::random_values<float>(shape.size()));
    const Array<float, 3> v(shape);
    const Array<half> halves(side);
    const Array<Extremum<float>> least(1);
    const Array<float> total(1);
    const Array<std::array<std::uint32_t, 2>> hash(1);
    const auto sweep = [&](const Array<float, 3>& from, const Array<float, 3>& to) {
      parallel_for(inside, [&](auto z, auto y, auto x) {
        to(z, y, x) = 0.3f * (from(z - 1, y, x) + from(z, y + 1, x) + from(z, y, x - 1)) + least[0].value / 64;
      });
    };
    const auto calls = [&] {
      sweep(u, v);
      sweep(v, u);
      argmin(u, into(least));
      parallel_for(side, [&](auto i) { halves[i] = exp(u(i, 1, 1)); });
      sum(halves, into(total));
      using Hash = std::array<std::uint32_t, 2>;
      fold(
          inside, Hash{0, 1},
          [&](auto z, auto y, auto x) { return make<Hash>(bit_cast<std::uint32_t>(u(z, y, x)), 31U); },
          [](auto a, auto b) { return make<Hash>(a[0] * b[1] + b[0], a[1] * b[1]); }, into(hash));
    };
    if (replayed) {
      const Graph graph = capture(calls);
      // Other devices launch the larger of these steps apart.
      if (test::simulated() ||
          (current_device().kind() == DeviceKind::cpu && current_device().state().quirks.groups_are_threads))
        CHECK(graph.launches() <= 2);
      graph.run(runs);
    }
    for (std::int64_t k = 0; k < runs && !replayed; ++k) calls();
    std::vector<float> all = u.to_vector();
    all.insert(all.end(), {total.to_vector()[0], static_cast<float>(least.to_vector()[0].index),
                           std::bit_cast<float>(hash.to_vector()[0][0])});
    return all;
  };
  CHECK_SAME(results(true), results(false));
}

TEST_CASE("a stretch is right when it has more workers than the processor has cores, or more arrays than parameters") {
  const StreamScope on(current_stream(test::emulated([](Capabilities& has) { has.compute_units = 37; })));
  const std::int64_t n = 30'011;
  std::vector<Array<int>> arrays{Array(test::iota<int>(n))};
  while (arrays.size() < 150) arrays.emplace_back(n);
  const Graph graph = capture([&] {
    for (std::size_t k = 0; k < arrays.size(); ++k)
      parallel_for(n, [&](auto i) { arrays[(k + 1) % arrays.size()][i] = arrays[k][(i + 1) % n]; });
  });
  graph.run(7);
  std::vector<int> expected = test::iota<int>(n);
  std::rotate(expected.begin(), expected.begin() + std::ptrdiff_t{7} * 150, expected.end());
  CHECK_SAME(arrays[0].to_vector(), expected);
}

TEST_CASE("a GPU's groups share the steps of a solver, and stop together") {
  const StreamScope on(current_stream(test::emulated([](Capabilities& has) {
    has.kind = DeviceKind::gpu;
    has.compute_units = 24;
  })));
  const std::int64_t n = 20'011;
  const auto results = [&](bool replayed) {
    const Array<float> u(test::random_values<float>(n));
    const Array<float> v(n);
    const Array<float> squares(1);
    const Array<int> steps(1);
    const auto calls = [&] {
      parallel_for(n, [&](auto i) {
        auto total = 0 * u[i];
        for (auto k : range(i % 3 + 1)) total += u[(i + 997 * k) % n];
        v[i] = total;
      });
      dot(v, v, into(squares));
      parallel_for(n, [&](auto i) { u[i] = v[n - 1 - i] / sqrt(squares[0]); });
      parallel_for(1, [&](auto) { steps[0] += 1; });
    };
    if (replayed) {
      const Graph graph = capture(calls);
      if (current_device().state().quirks.earlier_groups_progress) CHECK(graph.launches() == 1);
      graph.run(20);
      CHECK(graph.run_until([&] { return steps[0] == 57; }, 1000) == 37);
      graph.run(3);
    }
    for (int k = 0; k < 60 && !replayed; ++k) calls();
    return u.to_vector();
  };
  CHECK_SAME(results(true), results(false));
}
