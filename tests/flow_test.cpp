/// \file
/// C++'s own branches and loops in lambdas.
#include "flow/examples.hpp"
#include "flow/random_flow.hpp"
#include "lambda_forms.hpp"
#include "support/test.hpp"

namespace {

template <class T>
T ten_steps(T value, int threshold) {
  for (int k = 0; k < 10; ++k) {
    if (value > threshold + k) value = value * 3 - k;
  }
  return value;
}

/// Associative and commutative.
const auto larger_in_size = [](auto a, auto b) {
  if (a * a == b * b) return std::max(a, b);
  return a * a > b * b ? a : b;
};

auto digit_sum(auto n) {
  auto sum = 0 * n;
  for ([[maybe_unused]] auto pass : forever()) {
    if (n == 0) break;
    sum += n % 10;
    n /= 10;
  }
  return sum;
}

template <class Body>
std::int64_t lowered_cost(const Body& body) {
  detail::Recorder recorder("parallel_for", {});
  detail::record_over<void>(recorder, 100, body);
  const Space space(100);
  const detail::Closure closure(recorder.recording(), {space, {}, {.purpose = detail::ir::Purpose::loop, .points = 1}});
  const detail::ir::Module& module = closure.lowered().module;
  return detail::ir::cost_of(module, module.function(0));
}

}  // namespace

TEST_CASE("generic functions give the host's results", "[kernels]") {
  const Array<int> out(flow::side * flow::side);
  for (std::size_t example = 0; example < flow::examples<int>.size(); ++example) {
    INFO(flow::examples<int>[example].name);
    parallel_for(out.size(), flow::lambda_of(example, out));
    CHECK_SAME(out.to_vector(), flow::on_host(example));
  }
}

TEST_CASE("random functions give the host's results in every form", "[flow]") {
  for (const std::uint64_t seed : test::seeds("0-12")) {
    INFO("seed " << seed);
    const flow::Case example(seed);
    const Array<unsigned, 2> in(Shape{flow::Case::points, flow::row_length}, example.input);
    const Array<unsigned, 2> out(in.shape());
    const int points = std::array{1, 4, 8}[seed % 3];
    const LambdaOptions options{.traversal = points == 8 ? Traversal::contiguous : Traversal::strided};
    const auto run = [&] { test::run_with_points(points, flow::Case::points, example.body(in, out), options); };
    // scripts/flow.sh bounds how many may be refused.
    if (test::refusal<ArgumentError>(run, {"too many paths"}) == "refused") continue;
    CHECK_SAME(out.flatten().to_vector(), example.expected);
  }
}

TEST_CASE("a later launch takes the host's new numbers, arrays and decisions", "[kernels]") {
  const std::vector<int> values = test::iota<int>(50);
  const Array<int> x(values);
  const std::array outs{Array<int>(50), Array<int>(50)};
  for (int launch = 0; launch < 6; ++launch) {
    const Array<int>& out = outs[static_cast<std::size_t>(launch % 2)];
    const auto function = [&](auto value) {
      if (value == 7) return launch < 3 ? value + launch : value * value;
      return ten_steps(value, 8 * launch);
    };
    parallel_for(50, [&](auto i) { out[i] = function(x[i]); });
    std::vector<int> expected(values.size());
    std::transform(values.begin(), values.end(), expected.begin(), function);
    CHECK_SAME(out.to_vector(), expected);
  }
}

TEST_CASE("host numbers that are equal on two paths may part later") {
  const Array<int> out(2);
  for (const int other : {5, 6, 5}) {
    const int first = 5;
    parallel_for(2, [&](auto i) {
      const int chosen = i == 0 ? first : other;
      if (i >= 0) out[i] = chosen;
    });
    CHECK(out.to_vector() == std::vector{first, other});
  }
}

TEST_CASE("a later launch finds a host value that changes only some paths") {
  const int bits = GENERATE(4, 8, 12);
  const Array<int> out(1 << bits);
  for (const int least : {0, 1, 2, 3, bits}) {
    parallel_for(out.size(), [&](auto i) {
      int count = 0;
      for (int k = 0; k < bits; ++k) count += (i >> k & 1) != 0 ? 1 : 0;
      out[i] = count >= least ? 1 : 0;
    });
    std::vector<int> expected = test::iota<int>(out.size());
    for (int& each : expected) each = std::popcount(static_cast<unsigned>(each)) >= least ? 1 : 0;
    CHECK_SAME(out.to_vector(), expected);
  }
}

TEST_CASE("a plain flag is right on the one path of thousands that keeps it") {
  constexpr int pattern = 0x2a5b;
  const Array<int> out(1 << 14);
  parallel_for(out.size(), [&](auto i) {
    bool matches = true;
    for (int k = 0; k < 14; ++k) {
      if ((i >> k & 1) != (pattern >> k & 1)) matches = false;
    }
    out[i] = matches ? 1 : 0;
  });
  CHECK(sum(out) == 1);
  CHECK(out[pattern] == 1);
}

TEST_CASE("a plain count of forty branches builds, and is right") {
  const Array<std::int64_t> out(41);
  parallel_for(out.size(), [&](auto i) {
    int count = 0;
    for (int k = 0; k < 40; ++k) {
      if (k * 7 % 40 < i) ++count;
    }
    out[i] = count;
  });
  CHECK(out.to_vector() == test::iota<std::int64_t>(41));
}

TEST_CASE("a plain left side that decides a condition ends a recursion") {
  const Array<int> out(test::iota<int>(40));
  const auto halve = [](const auto& self, const Value<int>& value, int depth) -> Value<int> {
    if (depth == 0 || value < 3) return value;
    return self(self, value / 2, depth - 1);
  };
  parallel_for(40, [&](auto i) { out[i] = halve(halve, out[i], 3); });
  CHECK((out[2] == 2 && out[9] == 2 && out[39] == 4));
}

TEST_CASE("the condition of an else_if_ may hold a loop") {
  const Array<int> out(3);
  parallel_for(3,
               [&](auto i) { if_(i == 0, [&] { out[i] = 7; }).else_if_(digit_sum(19 * i) > 10, [&] { out[i] = 8; }); });
  CHECK(out.to_vector() == std::vector{7, 0, 8});
}

TEST_CASE("reductions, scans and stencils take branches and loops", "[kernels]") {
  const std::vector<int> values = [] {
    std::vector<int> made = test::iota<int>(1000);
    for (int& value : made) value = value * value % 1013 - 600;
    return made;
  }();
  const Array<int> x(values);
  const auto term = [](auto value) { return value < 0 ? -digit_sum(-value) : digit_sum(value); };
  std::vector<int> expected(values.size());
  std::transform(values.begin(), values.end(), expected.begin(), term);
  CHECK(reduce(
            x.size(), 0, [&](auto i) { return term(x[i]); }, larger_in_size) ==
        std::accumulate(expected.begin(), expected.end(), 0, larger_in_size));

  const Array<int> out(x.size());
  inclusive_scan(x, out, larger_in_size);
  std::inclusive_scan(values.begin(), values.end(), expected.begin(), larger_in_size);
  CHECK_SAME(out.to_vector(), expected);

  const auto median = [](auto a, auto b, auto c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); };
  stencil(x.reshape(1, 1000), out.reshape(1, 1000), 1, Boundary::wrap,
          [&](auto w) { return median(w(0, -1), w(0, 0), term(w(0, 1))); });
  for (std::size_t k = 0; k < 1000; ++k)
    expected[k] = median(values[(k + 999) % 1000], values[k], term(values[(k + 1) % 1000]));
  CHECK_SAME(out.to_vector(), expected);
}

TEST_CASE("partitioned launches take branches and loops") {
  const DeviceGroup group({default_device(), test::counterpart()});
  const PartitionedArray<int> x(group, Shape{101}, Halo{1});
  const PartitionedArray<int> y(group, Shape{101});
  parallel_for(101, [&](auto i) { x[i] = digit_sum(i * i); });
  parallel_for(101, [&](auto i) {
    if (i == 0) return;
    y[i] = std::max(x[i - 1], x[i]);
  });
  std::vector<int> expected(101);
  for (int k = 1; k <= 100; ++k)
    expected[static_cast<std::size_t>(k)] = std::max(digit_sum(k * k), digit_sum((k - 1) * (k - 1)));
  CHECK_SAME(y.to_vector(), expected);
}

TEST_CASE("a row of branches makes no more code than its if_ twin, in a few runs of a later launch") {
  const Array<float> x(100);
  const int count = GENERATE(10, 60);
  int runs = 0;
  const auto native = [&](auto i) {
    ++runs;
    auto value = x[i];
    for (int k = 0; k < count; ++k) {
      if (value > k) value = sqrt(value) * 0.3f;
    }
    x[i] = value;
  };
  const auto twin = [&](auto i) {
    Var value = x[i];
    for (int k = 0; k < count; ++k) if_(value > k, [&] { value = sqrt(value) * 0.3f; });
    x[i] = value;
  };
  // Each branch declares a variable, where the twin has one for all.
  CHECK(lowered_cost(native) <= lowered_cost(twin) + count);
  runs = 0;
  lowered_cost(native);
  CHECK(runs <= (count == 10 ? 8 : 11));
}

TEST_CASE("what cannot be recorded is refused with its line and a remedy") {
  const Array<int> x(8);
  const auto counts = [&](auto i) {
    int count = 0;
    for (auto k : range(x[i])) count += k > 2 ? 1 : 0;
    x[i] = count;
  };
  CHECK_REFUSED(parallel_for(8, counts), ArgumentError, "flow_test.cpp:" + std::to_string(__LINE__),
                "flow_test.cpp:" + std::to_string(__LINE__ - 4), "plain variable", "Value<int> count");
  const auto waits = [&](auto i) {
    auto value = x[i];
    while (value > 0) value /= 2;
    x[i] = value;
  };
  CHECK_REFUSED(parallel_for(8, waits), ArgumentError, "flow_test.cpp:", "while", "forever()");
  const auto never_leaves = [&](auto i) {
    for (auto k : forever()) x[i] = k;
  };
  CHECK_REFUSED(parallel_for(8, never_leaves), ArgumentError, "no break or return");
  const auto dangles = [&](auto i) {
    // The reference is to a temporary in this frame, which an unoptimized build leaves in place.
    const auto& larger = std::max(x[i], x[0 * i]);
    x[i] = larger;
  };
  CHECK_REFUSED(parallel_for(8, dangles), ArgumentError, "has ended", "write auto");
  int calls = 0;
  const auto drifts = [&](auto i) {
    if (x[i] > 0) x[i] = ++calls;
  };
  CHECK_REFUSED(parallel_for(8, drifts), ArgumentError, "flow_test.cpp:", "from run to run", "before the launch");
  const auto explodes = [&](auto i) {
    int history = 0;
    for (int bit = 0; bit < 30; ++bit) history = 2 * history + ((x[i] >> bit & 1) != 0 ? 1 : 0);
    x[i] = history;
  };
  CHECK_REFUSED(parallel_for(8, explodes), ArgumentError, "flow_test.cpp:", "too many paths", "Value<T>");
  const auto wrong_jump = [&](auto i) {
    for (auto k : range(x[i])) if_(k > 2, break_);
  };
  CHECK_REFUSED(parallel_for(8, wrong_jump), ArgumentError, "break_ cannot leave a range-for");
  const auto counts_a_streak = [&](auto i) {
    int stalled = 0;
    for (auto k : range(1000)) {
      stalled = k + i > 5 ? stalled + 1 : 0;
      if (stalled >= 100) break;
      x[i] += 1;
    }
  };
  CHECK_REFUSED(parallel_for(8, counts_a_streak), ArgumentError, "plain variable");
  int growth = 1;
  const auto grows = [&](auto i) {
    int weight = 1;
    for (auto k : range(x[i])) {
      x[i] += weight * k;
      weight *= growth;
    }
  };
  parallel_for(8, grows);
  growth = 2;
  CHECK_REFUSED(parallel_for(8, grows), ArgumentError, "plain variable");
  const auto counts_on_the_right = [&](auto i) {
    Value<int> seen = 0;
    if (i > 2 && ++seen > 0) x[i] = 1;
  };
  CHECK_REFUSED(parallel_for(8, counts_on_the_right), ArgumentError, "right side", "two ifs");
  const auto draws_on_the_right = [&](auto i) {
    RandomStream random(1, i);
    x[i] = i > 2 || random_uniform(random) < 0.5f;
  };
  CHECK_REFUSED(parallel_for(8, draws_on_the_right), ArgumentError, "right side", "two ifs");
  CHECK(x.to_vector() == std::vector<int>(8));
}

TEST_CASE("a load that a branch takes from either of two arrays comes before a store to the same element") {
  ON_BOTH_KINDS();
  const Array<float> before{1, 2, 3, 4};
  const Array<float> x{5, 6, 7, 8, 9, 10};
  const Array<std::int64_t> starts{-2, 2};
  const Array<std::int64_t> lengths{4, 4};
  const auto body = [&](auto row) {
    const auto read = [&](auto k) {
      Var<float> value = 0.0f;
      if_(starts[row] + k < 0, [&] { value = before[k]; }).else_([&] { value = x[starts[row] + k]; });
      return Value<float>(value);
    };
    Var<float> total = read(0 * row);
    if_(starts[row] >= 0, [&] { x[starts[row]] = 0; });
    for_(1, lengths[row], [&](auto k) {
      const Value<float> so_far = total;
      total += read(k);
      if_(starts[row] + k >= 0, [&] { x[starts[row] + k] = so_far; });
    });
  };
  parallel_for(2, body);
  CHECK(x.to_vector() == std::vector<float>{3, 8, 0, 7, 15, 24});
  // Only NVIDIA's compiler goes wrong, if `before` is restricted. That leaves `restrict` to the starts and the lengths.
  if (current_device().is_gpu()) CHECK(test::occurrences(generated_source(2, body), "const char* restrict a") == 2);
}
