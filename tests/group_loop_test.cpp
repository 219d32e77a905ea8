/// \file
/// Group loops and Shared arrays give what the same loops give in order, on a CPU's schedule and in teams of any size.
#include <bit>

#include "base/arithmetic.hpp"
#include "launch/closure.hpp"
#include "support/test.hpp"

namespace {

constexpr auto add_two = [](const auto& a, const auto& b) { return a + b; };
constexpr auto larger = [](const auto& a, const auto& b) { return max(a, b); };

/// A number of lanes, or one of these.
constexpr int in_vectors = 0;
constexpr int as_chosen = -1;

template <class Body>
void run(int lanes, const Space& space, const Body& body, std::uint8_t staging_kib = 0) {
  detail::Recorder recorder("parallel_for", {});
  detail::record_over<void>(recorder, space, body);
  detail::run_loop(recorder.recording(),
                   {space,
                    {.traversal = lanes == in_vectors ? Traversal::contiguous : Traversal::strided},
                    {.team = static_cast<std::uint8_t>(lanes > 0 ? std::bit_width(static_cast<unsigned>(lanes)) : 0),
                     .staging_kib = staging_kib}});
}

/// What the passes make of a lambda, for teams of eight.
template <class Body>
detail::ir::Schedule schedule_of(const Body& body, std::uint8_t staging_kib = 0) {
  detail::Recorder recorder("parallel_for", {});
  const Space space(3);
  detail::record_over<void>(recorder, space, body);
  const detail::ir::Conditions teams{
      .purpose = detail::ir::Purpose::loop, .has_teams = true, .team = 4, .staging_kib = staging_kib};
  return detail::Closure(recorder.recording(), {space, {.traversal = Traversal::strided}, teams, {}, true}).schedule();
}

struct Best {
  float value;
  std::int16_t place;
  bool found;
};
GRIDLOOM_STRUCT(Best, value, place, found);

}  // namespace

TEST_CASE("group_reduce has the bits of reduce for any length and team", "[kernels]") {
  const int lanes = GENERATE(as<int>{}, in_vectors, 1, 8, 64);
  CAPTURE(lanes);
  std::vector<int> starts{0};
  for (const int length : {0, 1, 2, 3, 4, 5, 31, 127, 128, 129, 131, 1023, 1024, 1025, 1153, 3 * 1024, 7 * 1024 + 77})
    starts.push_back(starts.back() + length);
  const Array<unsigned> first(std::vector<unsigned>(starts.begin(), starts.end()));
  const Array<float> x(test::random_values<float>(starts.back()));
  const Array<float> totals(first.size() - 1);
  run(lanes, totals.size(), [&](auto r) {
    totals[r] = group_reduce(
        range(first[r], first[r + 1]), 0.0f, [&](auto k) { return x[k]; }, add_two);
  });
  std::vector<float> expected;
  for (std::size_t r = 0; r + 1 < starts.size(); ++r) expected.push_back(sum(x.slice(starts[r], starts[r + 1])));
  CHECK_SAME(totals.to_vector(), expected);
}

TEST_CASE("a length that holds still is compiled in, and keeps the order", "[kernels]") {
  const int lanes = GENERATE(as<int>{}, in_vectors, 64);
  CAPTURE(lanes);
  // Each length has a lambda of its own, as a second length would get the general kernel.
  const auto check = [&]<int Extra>(std::integral_constant<int, Extra> /*tag*/, int n) {
    const std::vector<float> values = test::random_values<float>(2 * n);
    const Array<float, 2> x(Shape{2, n}, values);
    const Array<float, 2> y(x.shape());
    run(lanes, 2, [&](auto r) {
      const auto total = group_reduce(
          n, 0.0f, [&](auto c) { return x(r, c); }, add_two);
      group_for(n, [&](auto c) { y(r, c) = x(r, c) * total + constant(Extra); });
    });
    const std::vector<float> sums = sum(x, Axis{1}).to_vector();
    std::vector<float> expected(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) expected[k] = values[k] * sums[k / detail::to_size(n)] + Extra;
    CHECK_SAME(y.to_vector(), expected);
  };
  check(std::integral_constant<int, 1>(), 2048);
  check(std::integral_constant<int, 2>(), 3 * 1024 + 132);
  check(std::integral_constant<int, 3>(), 1021);
}

TEST_CASE("a row is staged, reduced and scaled, whether or not it is aligned", "[kernels]") {
  const int lanes = GENERATE(as<int>{}, in_vectors, as_chosen, 4);
  const int cols = GENERATE(203, 260);
  CAPTURE(lanes, cols);
  constexpr int rows = 5;
  const std::vector<float> values = test::random_values<float>(rows * cols);
  const Array<float, 2> x(Shape{rows, cols}, values);
  const Array<float, 2> y(x.shape());
  const Array<float> totals(rows);
  run(lanes, rows, [&](auto r) {
    Shared<float> row(Shape{cols});
    group_for(cols, [&](auto c) { row[c] = x(r, c); });
    auto total = group_reduce(
        cols, 0.0f, [&](auto c) { return row[cols - 1 - c] * 0.0f + row[c]; }, add_two);
    group_for(cols, [&](auto c) { y(r, c) = row[c] * total; });
    totals[r] += total;
  });
  const std::vector<float> sums = sum(x, Axis{1}).to_vector();
  std::vector<float> expected = values;
  for (std::size_t k = 0; k < expected.size(); ++k) expected[k] *= sums[k / static_cast<std::size_t>(cols)];
  CHECK_SAME(totals.to_vector(), sums);
  CHECK_SAME(y.to_vector(), expected);
}

TEST_CASE("group loops lie in C++'s own loops and branches, and have those inside", "[kernels]") {
  const int lanes = GENERATE(as<int>{}, in_vectors, as_chosen, 16);
  if (lanes > 0 && !test::needs(!current_device().state().quirks.miscompiles_barriers, "sound barriers in loops"))
    return;
  CAPTURE(lanes);
  constexpr int points = 7;
  constexpr int n = 37;
  const Array<int, 2> out(Shape{points, n});
  const Array<int> rounds(points);
  run(lanes, points, [&](auto p) {
    if (p == 3) return;
    Shared<int> now(n);
    Shared<int> next(n);
    group_for(n, [&](auto k) { now[k] = cast<int>(k * k + p); });
    for (auto round : range(20)) {
      group_for(n, [&](auto k) {
        if (k % 5 == 0) {
          next[k] = now[k] / 2;
          return;
        }
        Value<int> total = 0;
        for (auto d : range(k % 3 + 1)) total += now[(k + d + 1) % n];
        next[k] = total / 4;
      });
      next[round] += 1;
      group_for(n, [&](auto k) { now[k] = next[n - 1 - k]; });
      rounds[p] += 1;
      const auto most = group_reduce(
          n, 0, [&](auto k) { return now[k]; }, [](auto a, auto b) { return a < b ? b : a; });
      if (most < 10 * p) break;
    }
    group_for(n, [&](auto k) { out(p, k) = now[k]; });
  });
  std::vector<int> expected(std::size_t{points} * n);
  std::vector<int> expected_rounds(points);
  for (int p = 0; p < points; ++p) {
    if (p == 3) continue;
    int* now = &expected[detail::to_size(p) * n];
    std::array<int, n> staged{};
    int* next = staged.data();
    for (int k = 0; k < n; ++k) now[k] = k * k + p;
    for (int round = 0; round < 20; ++round) {
      for (int k = 0; k < n; ++k) {
        int total = 0;
        for (int d = 0; d <= k % 3; ++d) total += now[(k + d + 1) % n];
        next[k] = k % 5 == 0 ? now[k] / 2 : total / 4;
      }
      next[round] += 1;
      std::reverse_copy(next, next + n, now);
      ++expected_rounds[detail::to_size(p)];
      if (*std::max_element(now, now + n) < 10 * p) break;
    }
  }
  CHECK_SAME(out.to_vector(), expected);
  CHECK_SAME(rounds.to_vector(), expected_rounds);
}

TEST_CASE("a tile is transposed through a Shared, over spaces of several loops", "[kernels]") {
  const int lanes = GENERATE(as<int>{}, in_vectors, as_chosen);
  CAPTURE(lanes);
  constexpr int high = 6;
  constexpr int wide = 19;
  const std::vector<std::int16_t> values = test::random_values<std::int16_t>(2 * high * 3 * wide);
  const Array<std::int16_t, 2> in(Shape{2 * high, 3 * wide}, values);
  const Array<std::int16_t, 2> out(Shape{3 * wide, 2 * high});
  const Array<std::int64_t, 2> sums(Shape{2, 3});
  run(lanes, sums.shape(), [&](auto i, auto j) {
    Shared<std::int16_t, 2> tile(Shape{high, wide});
    group_for(tile.shape(), [&](auto y, auto x) { tile(y, x) = in(i * high + y, j * wide + x); });
    group_for({wide, Range{high - 1, -1, -1}}, [&](auto x, auto y) { out(j * wide + x, i * high + y) = tile(y, x); });
    sums(i, j) = group_reduce(
        {2, Range{1, 4}, Range{0, 10, 3}}, std::int64_t{0}, [&](auto a, auto b, auto c) { return (a + i) * b * c; },
        add_two);
  });
  CHECK_SAME(out.to_vector(), in.permuted({1, 0}).to_vector());
  CHECK_SAME(sums.to_vector(), std::vector<std::int64_t>{108, 108, 108, 324, 324, 324});
}

TEST_CASE("a point's atomic runs once, and a Shared takes the atomics of its passes", "[kernels]") {
  const int lanes = GENERATE(as<int>{}, in_vectors, 32);
  CAPTURE(lanes);
  constexpr int points = 9;
  const Array<int> tickets(1);
  const Array<int, 2> counts(Shape{points, 5});
  const Array<float> weights(points);
  run(lanes, points, [&](auto /*p*/) {
    const auto ticket = atomic_add(tickets[0], 1);
    Shared<int> bins(5);
    Shared<float> weight(1);
    weight[0] = 0.0f;
    group_for(5, [&](auto k) { bins[k] = 0; });
    group_for(100 + ticket, [&](auto k) {
      atomic_add(bins[k % 5], 1);
      atomic_add(weight[0], 0.5f);
    });
    group_for(5, [&](auto k) { counts(ticket, k) = bins[k]; });
    weights[ticket] = weight[0];
  });
  std::vector<int> expected;
  std::vector<float> expected_weights;
  for (int p = 0; p < points; ++p) {
    for (int k = 0; k < 5; ++k) expected.push_back((100 + p - k + 4) / 5);
    expected_weights.push_back(static_cast<float>(100 + p) / 2);
  }
  CHECK(tickets.to_vector() == std::vector{points});
  CHECK_SAME(counts.to_vector(), expected);
  CHECK_SAME(weights.to_vector(), expected_weights);
}

TEST_CASE("a reduction's value may be a struct, and its map may store or reduce", "[kernels]") {
  const int lanes = GENERATE(as<int>{}, in_vectors, 8);
  CAPTURE(lanes);
  constexpr int n = 150;
  const std::vector<float> values = test::random_values<float>(3 * n * 4);
  const Array<float, 3> x(Shape{3, n, 4}, values);
  const Array<float, 2> maxima(Shape{3, n});
  const Array<int> places(3);
  run(lanes, 3, [&](auto p) {
    const auto candidate = [&](auto k) {
      const auto most = group_reduce(
          4, -INFINITY, [&](auto c) { return x(p, k, c); }, larger);
      maxima(p, k) = most;
      return make<Best>(most, cast<std::int16_t>(k), true);
    };
    const auto lower = [](auto a, auto b) { return select(!b.found || (a.found && a.value < b.value), a, b); };
    places[p] = group_reduce(n, Best{0, -1, false}, candidate, lower).place;
  });
  const std::vector<float> expected = max_value(x, Axis{2}).to_vector();
  std::vector<int> expected_places;
  for (auto row = expected.begin(); row != expected.end(); row += n)
    expected_places.push_back(static_cast<int>(std::min_element(row, row + n) - row));
  CHECK_SAME(maxima.to_vector(), expected);
  CHECK_SAME(places.to_vector(), expected_places);
}

TEST_CASE("group_scan keeps the order of its passes", "[kernels]") {
  const int lanes = GENERATE(as<int>{}, in_vectors, 32);
  CAPTURE(lanes);
  const std::vector<int> starts{0, 0, 1, 3, 258, 514, 771, 1400};
  const Array<int> first(starts);
  const std::vector<std::uint32_t> values = test::random_values<std::uint32_t>(starts.back());
  const Array<std::uint32_t> x(values);
  const Array<std::uint32_t, 2> out(Shape{x.size(), 2});
  const Array<std::uint32_t> totals(first.size() - 1);
  // Composes maps of the form v -> v * a + b, which do not commute.
  using Affine = std::array<std::uint32_t, 2>;
  run(lanes, totals.size(), [&](auto r) {
    const auto all = group_scan(
        range(first[r], first[r + 1]), Affine{1, 0}, [&](auto k) { return make<Affine>(31U, x[k]); },
        [](auto f, auto g) { return make<Affine>(f[0] * g[0], f[1] * g[0] + g[1]); },
        [&](auto k, auto before, auto through) {
          out(k, 0) = before[1];
          out(k, 1) = through[1];
        });
    totals[r] = all[1];
  });
  std::vector<std::uint32_t> expected;
  std::vector<std::uint32_t> expected_totals;
  for (std::size_t r = 0; r + 1 < starts.size(); ++r) {
    std::uint32_t hash = 0;
    for (int k = starts[r]; k < starts[r + 1]; ++k) {
      expected.push_back(hash);
      expected.push_back(hash = hash * 31 + values[detail::to_size(k)]);
    }
    expected_totals.push_back(hash);
  }
  CHECK_SAME(out.to_vector(), expected);
  CHECK_SAME(totals.to_vector(), expected_totals);
}

TEST_CASE("a global array that a point stores is seen by its later loops", "[kernels]") {
  const int lanes = GENERATE(as<int>{}, in_vectors, 16);
  CAPTURE(lanes);
  constexpr int n = 40;
  const Array<int, 2> a(Shape{4, n});
  const Array<int> same = a.flatten();
  const Array<int, 2> b(a.shape());
  run(lanes, 4, [&](auto p) {
    group_for(n, [&](auto k) { a(p, k) = k; });
    same[p * n] = a(p, n - 1) + 1;
    group_for(n, [&](auto k) { b(p, k) = a(p, 0) + same[p * n + n - 1 - k]; });
  });
  std::vector<int> expected(std::size_t{4} * n);
  for (int k = 0; k < 4 * n; ++k) expected[detail::to_size(k)] = k % n == n - 1 ? 2 * n : 2 * n - 1 - k % n;
  CHECK_SAME(b.to_vector(), expected);
}

TEST_CASE("tiles that are loaded ahead hold what they would in their own turn", "[kernels]") {
  constexpr int length = 48;
  constexpr int points = 6;
  // One slot and four, for points with no tile, fewer than slots, and more. The last tile is partial.
  const std::uint8_t kib = GENERATE(as<std::uint8_t>{}, 2, 8);
  CAPTURE(kib);
  const std::vector<int> ends{0, 5, length, 2 * length + 7, 4 * length, 9 * length + 1};
  const std::vector<int> values = test::random_values<int>(ends.back() * 4);
  std::vector<int> places(detail::to_size(ends.back()));
  for (std::size_t k = 0; k < places.size(); ++k) places[k] = static_cast<int>(k * 7 % places.size());
  using Four = std::array<unsigned, 4>;
  const Array<int> end(ends);
  const Array<int> place(places);
  const Array<const unsigned> words = Array<int>(values).reinterpret<unsigned>();
  const Array<const Four> fours = words.reinterpret<const Four>();
  const Array<unsigned, 2> out(Shape{points, length});
  const auto body = [&](auto p) {
    Shared<Four> whole(length);
    Shared<unsigned> gathered(length);
    Shared<unsigned> padded(length);
    group_for(length, [&](auto k) { whole[k] = Four{}; });
    for (auto first : range(0, end[p], length)) {
      // What a partial tile leaves of the one before is read too.
      group_for(min(length, end[p] - first), [&](auto k) { whole[k] = fours[first + k]; });
      group_for(length,
                [&](auto k) { gathered[k] = first + k < end[p] ? 3U * words[place[first + k]] : Value<unsigned>(1U); });
      out(p, 0) += 1U;
      group_for(length, [&](auto k) { padded[k] = select(first + k < end[p], words[first + k], 2U); });
      group_for(length, [&](auto k) {
        const auto other = whole[length - 1 - k];
        out(p, k) = 31U * out(p, k) + (other[0] ^ other[3]) + gathered[(k + 5) % length] - padded[(k + 9) % length];
      });
    }
  };
  CHECK(schedule_of(body, kib).has_rings);
  run(8, points, body, kib);
  const Array<unsigned, 2> staged = out.clone();
  out.fill(0);
  run(1, points, body);
  CHECK_SAME(staged.to_vector(), out.to_vector());
  CHECK(host_value(out(1, 0)) == 31U + 1U - 2U);
}

TEST_CASE("a tile is not loaded ahead if its turn may not come, or its place or values may change") {
  const Array<int, 2> in(Shape{8, 64});
  const Array<int> out(3);
  const auto has_rings = [&](const auto& end_pass) {
    const auto body = [&](auto p) {
      const Shared<int> tile(64);
      Var<int> row = 0;
      for_(8, [&](auto pass) {
        const auto from = pass + row;
        group_for(64, [&](auto k) { tile[k] = in(from, k); });
        out[p] += tile[63];
        end_pass(row, tile[0]);
      });
    };
    return schedule_of(body, 8).has_rings;
  };
  CHECK(has_rings([](auto&, auto) {}));
  CHECK(!has_rings([](auto&, auto first) { if_(first > 0, break_); }));
  CHECK(!has_rings([](auto& row, auto first) { row = first; }));
  CHECK(!has_rings([&](auto&, auto first) { in(7, 0) = first; }));
  CHECK(!has_rings([&](auto&, auto first) { in.flatten()[0] = first; }));
}

TEST_CASE("small teams share a work-group only if they reach the same barriers", "[kernels]") {
  constexpr int points = 37;
  constexpr int n = 21;
  const Array<float, 2> x(Shape{points, n}, test::random_values<float>(points * n));
  const Array<float> totals(points);
  const auto reversed_sum = [&](auto r) {
    const Shared<float> row(n);
    group_for(n, [&](auto c) { row[c] = x(r, n - 1 - c); });
    totals[r] = group_reduce(
        n, 0.0f, [&](auto c) { return row[n - 1 - c]; }, add_two);
  };
  CHECK(schedule_of(reversed_sum).teams_in_step);
  CHECK(!schedule_of([&](auto r) { if_(r != 1, [&] { reversed_sum(r); }); }).teams_in_step);
  CHECK(!schedule_of([&](auto r) { for_(r, [&](auto) { reversed_sum(r); }); }).teams_in_step);
  run(8, points, reversed_sum);
  CHECK_SAME(totals.to_vector(), sum(x, Axis{1}).to_vector());
}

TEST_CASE("no array by which lanes pass values on is declared restrict") {
  const Array<int> in(64);
  const Array<int> out(64);
  detail::Recorder recorder("parallel_for", {});
  const auto body = [&](auto /*p*/) {
    const Shared<int> staged(64);
    group_for(64, [&](auto k) { staged[k] = in[k]; });
    group_for(64, [&](auto k) { out[k] = staged[63 - k]; });
  };
  const Space space(1);
  detail::record_over<void>(recorder, space, body);
  const detail::Closure closure(recorder.recording(),
                                {space,
                                 {.traversal = Traversal::strided},
                                 {.purpose = detail::ir::Purpose::loop, .has_teams = true, .team = 5},
                                 {},
                                 true});
  const std::string code = closure.emitter().context();
  CHECK(code.find("global const char* restrict") != std::string::npos);
  CHECK(code.find("restrict") == code.rfind("restrict"));
}

TEST_CASE("other algorithms' lambdas may have group loops") {
  const Array<float, 2> x(Shape{50, 300}, test::random_values<float>(50 * 300));
  const auto row_sum = [&](auto r) {
    return group_reduce(
        300, 0.0f, [&](auto c) { return x(r, c); }, add_two);
  };
  const Array<float> sums = sum(x, Axis{1});
  CHECK(reduce(50, 0.0f, row_sum, add_two) == sum(sums));
  const Segments halves(std::vector<std::int64_t>{0, 20, 50});
  CHECK_SAME(reduce(50, 0.0f, row_sum, add_two, halves).to_vector(), sum(sums, halves).to_vector());
}

TEST_CASE("a misuse of group loops is refused with its remedy") {
  const Array<int> out(8);
  const auto launch = [&](const auto& body) { parallel_for(2, body); };
  CHECK_REFUSED(launch([&](auto p) {
                  Var<int> total = 0;
                  group_for(4, [&](auto k) { total += k; });
                  out[p] = total;
                }),
                ArgumentError, "assigns to a variable from outside", "group_reduce");
  CHECK_REFUSED(launch([&](auto p) {
                  Value<int> total = 0;
                  group_for(4, [&](auto k) {
                    if (k > p) total += k;
                  });
                  out[p] = total;
                }),
                ArgumentError, "assigns to a variable from outside");
  CHECK_REFUSED(launch([&](auto p) { group_for(4, [&](auto k) { if_(k > p, break_); }); }), ArgumentError,
                "break_ cannot leave");
  CHECK_REFUSED(launch([&](auto) { group_for(4, [&](auto) { const Shared<int> inner(3); }); }), ArgumentError,
                "outside the group loops");
  CHECK_REFUSED(launch([&](auto) {
                  group_for(Shape{2, 2}, [&](auto k) { out[k] = 1; });
                }),
                ArgumentError, "rank 2", "1 index");
  CHECK_REFUSED(launch([&](auto) { group_for(forever(), [&](auto k) { out[k] = 1; }); }), ArgumentError,
                "needs an end");
  CHECK_REFUSED(launch([&](auto) { group_for(1LL << 31, [&](auto k) { out[k & 7] = 1; }); }), ArgumentError,
                "2147483648 passes", "2^30");
  const auto storing = [&](auto a, auto b) {
    out[0] = a;
    return a + b;
  };
  CHECK_REFUSED(launch([&](auto p) {
                  out[p] = group_reduce(
                      4, 0, [](auto k) { return k; }, storing);
                }),
                ArgumentError, "the join");
  CHECK_REFUSED(launch([&](auto p) {
                  Value<int> total = 0;
                  group_for(4, [&](auto k) { total += k; });
                  out[p] = total;
                }),
                ArgumentError, "assigns to a variable from outside");
  CHECK_REFUSED(launch([&](auto) {
                  Shared<int> now(4);
                  Shared<int> next(4);
                  for_(3, [&](auto) { std::swap(now, next); });
                }),
                ArgumentError, "cannot be swapped", "one more axis");
  CHECK_REFUSED(group_for(4, [](auto) {}), ArgumentError, "only inside a lambda");
  CHECK_REFUSED(Shared<int>(4), ArgumentError, "only inside a lambda");
  const auto staged = [&](auto) {
    const Shared<int> one(1);
    one[0] = 1;
    return one[0];
  };
  CHECK_REFUSED(reduce(2, 0, staged, add_two), ArgumentError, "parallel_for");
}

TEST_CASE("a Shared may fill local memory, and a larger one is refused with both sizes") {
  const std::int64_t bytes = current_device().capabilities().local_memory_bytes;
  const Array<int> out(2);
  const auto reverse = [&](std::int64_t count) {
    parallel_for(2, [&](auto p) {
      const Shared<int> all(count);
      group_for(count, [&](auto k) { all[k] = cast<int>(k); });
      out[p] = all[count - 1 - p];
    });
  };
  CHECK_REFUSED(reverse(bytes), DeviceError, std::to_string(4 * bytes), std::to_string(bytes));
  const int count = static_cast<int>(bytes / 4) - 64;
  reverse(count);
  CHECK(out.to_vector() == std::vector{count - 1, count - 2});
}

TEST_CASE("a checked run finds a bad index of a Shared, and a loop that is too long") {
  const test::Variable checking("GRIDLOOM_CHECK", "1");
  const Array<int> out(2);
  const auto body = [&](auto p) {
    const Shared<int> tile(40);
    group_for(40, [&](auto k) { tile[k + p] = k; });
    out[p] = tile[1];
  };
  CHECK_REFUSED(run(GENERATE(as<int>{}, in_vectors, 8), 2, body), ArgumentError, "index 40", "extent of 40");
  const Array<std::int64_t> count{(1LL << 32) + 5};
  const auto too_long = [&](auto p) {
    out[p] = group_reduce(
        count[0], 0, [](auto) { return 1; }, add_two);
  };
  CHECK_REFUSED(parallel_for(2, too_long), ArgumentError, "4294967301 passes");
}
