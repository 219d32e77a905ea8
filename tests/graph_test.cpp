/// \file
/// What a graph holds, how it replays, and what it refuses. graph_fusion_test.cpp has what it leaves out.
#include <gridloom/interop.hpp>

#include "support/groups.hpp"
#include "support/shim.hpp"
#include "support/test.hpp"

namespace {

struct Padded {
  std::int8_t flag;
  int value;
};
GRIDLOOM_STRUCT(Padded, flag, value);

const Program& graph_program() {
  static const Program program = Program::from_source(R"(#include <gridloom/grid.cl>
    kernel void add(loom_space space, int amount, global int* x) { LOOM_FOR(space, i) x[i] += amount; }
    kernel void idle(void) {}
    kernel void either(global int* x)
    #if 0
    { *x -= 1; }
    #else
    { *x += 1; }
    #endif
  )");
  return program;
}

std::vector<int> all_of(std::int64_t count, int value) {
  std::vector values(static_cast<std::size_t>(count), value);
  return values;
}

}  // namespace

TEST_CASE("capture runs nothing, and each run makes the calls again", "[kernels]") {
  ON_BOTH_KINDS();
  const Array<int> x(67);
  const Graph graph = capture([&] { test::increment(x); });
  CHECK_SAME(x.to_vector(), all_of(67, 0));
  graph.run();
  graph.run(0);
  graph.run(40).wait();
  CHECK_SAME(x.to_vector(), all_of(67, 41));
  x[3] = 100;
  graph.run();
  CHECK(host_value(x[3]) == 101);
  CHECK_REFUSED(graph.run(-1), ArgumentError, "-1", "negative");
}

TEST_CASE("an empty graph does nothing, however often") {
  CHECK(Graph().launches() == 0);
  CHECK(Graph().run(INT64_MAX).done());
  const Array<int> none(0);
  CHECK(capture([&] { test::increment(none); }).launches() == 0);
}

TEST_CASE("a graph holds kernels, scans, sorts, reductions, copies, fills and host functions") {
  const std::int64_t n = 1009;
  const std::vector<int> start = test::random_values<int>(n);
  const Kernel add = graph_program().kernel("add");
  struct Odd {
    std::array<char, 3> bytes;
  };
  const auto results = [&](bool replayed) {
    const Array<int> x(start);
    const Array<int> y(n);
    const Array<Odd> odd(5);
    const Array<std::int64_t> total(1);
    int called = 0;
    const auto calls = [&] {
      add(n, 3, x);
      sort(x);
      inclusive_scan(x, y);
      copy(y.slice(0, 500), x.slice(9, 509));
      copy(x.slice(0, 100), x.slice(1, 101));
      y.slice(7, 20).fill(-5);
      odd.fill({{1, 2, 3}});
      sum(y, into(total));
      call(
          current_stream(), [&](std::span<int> values) { values[0] = ++called; }, x);
    };
    if (replayed) capture(calls).run(3);
    for (int k = 0; k < 3 && !replayed; ++k) calls();
    std::vector<int> all = x.to_vector();
    for (const int value : y.to_vector()) all.push_back(value);
    for (const Odd& each : odd.to_vector()) all.insert(all.end(), each.bytes.begin(), each.bytes.end());
    all.push_back(static_cast<int>(host_value(total[0])));
    return all;
  };
  CHECK_SAME(results(true), results(false));
}

TEST_CASE("a run reads each Parameter as it is then", "[kernels]") {
  const Array<int> x(5);
  const Array<int> y(5);
  Parameter amount(2);
  Parameter<bool> doubles;
  const Kernel add = graph_program().kernel("add");
  const auto calls = [&] {
    parallel_for(5, [&, amount](auto i) {
      x[i] += amount * 10;
      if (doubles) x[i] *= 2;
    });
    add(5, amount, y);
  };
  const Graph graph = capture(calls);
  // The stream is held, so these values must have been taken when the runs were submitted.
  const ReusableEvent go;
  go.wait(current_stream());
  graph.run();
  amount += 1;
  doubles = true;
  graph.run(2);
  amount = 0;
  go.record(Stream());
  CHECK_SAME(x.to_vector(), all_of(5, ((20 + 30) * 2 + 30) * 2));
  CHECK_SAME(y.to_vector(), all_of(5, 8));
  amount = 1;
  calls();
  CHECK(host_value(x[0]) == 540);
  CHECK(host_value(y[0]) == 9);
  CHECK(amount + 1 == 2);
}

TEST_CASE("a Parameter follows a lambda to its device") {
  const Array<int> x(test::counterpart(), 3);
  Parameter<int> amount(4);
  const Graph graph = capture([&] {
    parallel_for(3, [&](auto i) {
      const auto twice = amount * 2;
      x[i] += twice;
    });
  });
  graph.run();
  amount = 1;
  graph.run();
  CHECK_SAME(x.to_vector(), all_of(3, 10));
}

TEST_CASE("an array made inside a capture starts afresh in each run") {
  const Array<int> total(3);
  Array<int> kept;
  const Graph graph = capture([&] {
    const Array<int> given(std::vector{5, 6, 7});
    kept = Array<int>(3);
    test::increment(given);
    test::increment(kept);
    parallel_for(3, [&](auto i) { total[i] += given[2 - i] * kept[i]; });
  });
  graph.run(10);
  CHECK_SAME(total.to_vector(), std::vector{80, 70, 60});
  CHECK_SAME(kept.to_vector(), all_of(3, 1));
}

TEST_CASE("an array that is made inside and kept starts afresh whoever has changed it, down to its padding") {
  Array<int> given;
  Array<Padded> padded;
  const Array<int> total(2);
  const Graph inner = capture([&] {
    const Array<int> unused(100);
    given = Array<int>(std::vector{5, 6});
    padded = Array<Padded>(2);
    parallel_for(2, [&](auto i) { padded[i] = make<Padded>(1, total[i] += given[i]); });
  });
  const Graph graph = capture([&] { inner.run(); });
  graph.run();
  given.fill(100);
  padded.reinterpret<int>().fill(-1);
  graph.run();
  CHECK_SAME(padded.reinterpret<int>().to_vector(), std::vector{1, 10, 1, 12});
}

TEST_CASE("a graph keeps its arrays alive, and its temporaries share memory") {
  const std::int64_t n = 1 << 16;
  const Array<int> x(test::random_values<int>(n));
  current_device().wait();
  const std::int64_t before = memory_usage().used_bytes;
  const Array<int> out(n);
  std::optional<Graph> graph = capture([&, in = x.clone()] {
    copy(in, out);
    for (int k = 0; k < 30; ++k) sort(out);
  });
  const Array<int> other(all_of(n, -1));
  graph->run().wait();
  CHECK(memory_usage().used_bytes - before < 8 * x.size_bytes());
  std::vector<int> sorted = x.to_vector();
  std::sort(sorted.begin(), sorted.end());
  CHECK_SAME(out.to_vector(), sorted);
  graph.reset();
  CHECK(memory_usage().used_bytes - before == 2 * x.size_bytes());
}

TEST_CASE("runs are ordered with other streams and threads") {
  const Array<int> x(1000);
  const Array<int> seen(1000);
  const Graph graph = capture([&] {
    const Array<int> old = x.clone();
    test::increment(old);
    copy(old, x);
  });
  const auto work = [&] {
    const StreamScope on{Stream()};
    for (int k = 0; k < 50; ++k) graph.run(2);
  };
  std::thread other(work);
  work();
  other.join();
  const StreamScope on{Stream()};
  copy(x, seen);
  graph.run();
  CHECK_SAME(seen.to_vector(), all_of(1000, 200));
}

TEST_CASE("a graph that runs inside a capture joins it") {
  const Array<int> x(4);
  Parameter<int> amount(1);
  const Graph inner = capture([&] { parallel_for(4, [&](auto i) { x[i] += amount; }); });
  const Graph outer = capture([&] { inner.run(3); });
  amount = 5;
  outer.run(2);
  CHECK_SAME(x.to_vector(), all_of(4, 30));
  CHECK_REFUSED(capture([&] { inner.run(INT64_MAX); }), ArgumentError, "over 100000 steps", "Graph::run()");
}

TEST_CASE("a graph exchanges halos, and copies between devices") {
  const DeviceGroup group({default_device(), test::counterpart()});
  const PartitionedArray<int, 2> x(group, Shape{10, 1}, Halo{1});
  const PartitionedArray<int, 2> y(group, Shape{10, 1}, Halo{1});
  copy(test::iota<int>(10), x);
  const Graph graph = capture([&] {
    stencil(x, y, 1, Boundary::wrap, [](auto w) { return w(1, 0); });
    copy(y, x);
    copy(y.share(0).slice(0, 1), y.share(1).slice(0, 1));
  });
  graph.run(3);
  CHECK_SAME(x.to_vector(), std::vector{3, 4, 5, 6, 7, 8, 9, 0, 1, 2});
  CHECK_SAME(y.to_vector(), std::vector{3, 4, 5, 6, 7, 3, 9, 0, 1, 2});
}

TEST_CASE("a graph holds reductions over the members of a group", "[ranks]") {
  ON_EACH_GROUP();
  const Shape shape{700, 5};
  const std::vector<float> start = test::random_values<float>(shape.size());
  const auto run = [&](const auto& x, const Device& home) {
    const Array<float> total(home, 1);
    const Array<float> columns(home, shape[1]);
    const Array<float> rows(home, shape[0]);
    const Graph step = capture([&] {
      parallel_for(shape, [&](auto r, auto c) { x(r, c) = x(r, c) / 2 + total[0] / 65536; });
      dot(x, x, into(total));
      sum(x, into(columns, Axis{0}));
      sum(x, into(rows, Axis{1}));
    });
    step.run(2);
    const std::int64_t runs = step.run_until([&] { return total[0] < 1e-3f; }, 100);
    return std::tuple(runs, total.to_vector(), columns.to_vector(), rows.to_vector());
  };
  const auto alone = run(Array<float, 2>(shape, start), default_device());
  CHECK(std::get<0>(alone) > 1);
  CHECK(run(PartitionedArray<float, 2>(group, shape, start), group.device()) == alone);
}

TEST_CASE("loops over a group of one are fused as an Array's are") {
  const PartitionedArray<float> x(DeviceGroup({default_device()}), 1 << 22, Halo{1});
  const Array<float> total(1);
  const Graph graph = capture([&] {
    parallel_for(x.size(), [&](auto i) { x[i] += 1; });
    parallel_for(x.size(), [&](auto i) { x[i] *= 2; });
    sum(x, into(total));
  });
  CHECK(graph.launches() == capture([&] { sum(x, into(total)); }).launches());
  graph.run();
  CHECK(total[0] == 1 << 23);
}

TEST_CASE("run_until stops after the very run that meets its test", "[kernels]") {
  const Array<int> x(70);
  const Array<int> sums(70);
  const Kernel add = graph_program().kernel("add");
  enum Holding { small_loops, kernels, host_function };
  const Holding holding = GENERATE(small_loops, kernels, host_function);
  INFO(holding);
  const Graph graph = capture([&] {
    holding == kernels ? add(70, 1, x) : test::increment(x);
    holding == kernels ? inclusive_scan(x, sums) : copy(x, sums);
    if (holding == host_function) call(current_stream(), [] {});
  });
  for (const int goal : {1, 30, 33}) {
    const int before = x[0];
    CHECK(graph.run_until([&] { return sums[0] >= goal; }, 1000) == goal - before);
    CHECK_SAME(x.to_vector(), all_of(70, goal));
  }
  CHECK(host_value(sums[69]) == (holding == kernels ? 70 * 33 : 33));
  CHECK(graph.run_until([&] { return sums[0] >= 1000; }, 0) == 0);
  CHECK(graph.run_until([&] { return sums[0] >= 1000; }, 11) == 11);
  CHECK(graph.run_until([&] { return sums[0] >= 1; }, INT64_MAX) == 1);
  graph.run();
  CHECK(host_value(x[69]) == 46);
  CHECK_REFUSED(graph.run_until([&] { return sums[70] > 0; }, 5), ArgumentError, "index 70");
}

TEST_CASE("run_until submits many runs before it waits") {
  if (!test::needs(test::shim_is_linked(), "a static library")) return;
  const Array<int> x = Array<int>(73).slice(3, 73);
  const Graph graph = capture([&] { graph_program().kernel("add")(70, 1, x); });
  current_device().wait();
  static_cast<void>(test::deepest_backlog());
  CHECK(graph.run_until([&] { return x[0] == 200; }, 1000) == 200);
  CHECK(test::deepest_backlog() >= 32);
}

TEST_CASE("run_until is exact for a kernel that cannot be turned off, and for a test on another device") {
  const Array<int> x(1);
  const Array<int> far(test::counterpart(), 1);
  Graph graph = capture([&] { graph_program().kernel("either")(Grid{.global = 1}, x); });
  CHECK(graph.run_until([&] { return x[0] == 3; }, 100) == 3);
  graph = capture([&] {
    test::increment(far);
    test::increment(x);
  });
  CHECK(graph.run_until([&] { return far[0] == 4; }, 100) == 4);
  CHECK(host_value(x[0]) == 7);
}

TEST_CASE("what a graph cannot repeat is refused with its remedy, and nothing runs") {
  const Array<int> x(8);
  Parameter<int> amount(1);
  const Parameter<std::int64_t> wide(1);
  const Kernel add = graph_program().kernel("add");
  const Graph empty;
  auto total = running_reduction<int>([](auto part, auto form) { return sum(part, form); });
  const auto inside = [&](const std::function<void()>& mistake) {
    return capture([&] {
      test::increment(x);
      mistake();
    });
  };
  CHECK_REFUSED(inside([&] { static_cast<void>(x.to_vector()); }), ArgumentError, "on the host", "into(total)");
  CHECK_REFUSED(inside([&] { x[0] = 1; }), ArgumentError, "on the host", "Parameter");
  CHECK_REFUSED(inside([&] { sum(x); }), ArgumentError, "result of sum", "into(array)");
  CHECK_REFUSED(inside([&] { test::increment(x).wait(); }), ArgumentError, "cannot wait", "Graph::run()");
  CHECK_REFUSED(inside([&] { current_stream().wait(); }), ArgumentError, "cannot wait");
  CHECK_REFUSED(inside([&] { current_device().wait(); }), ArgumentError, "cannot wait");
  CHECK_REFUSED(inside([&] { ReusableEvent().wait(); }), ArgumentError, "cannot wait");
  CHECK_REFUSED(inside([&] { x.fill(amount); }), ArgumentError, "read a Parameter", "inside a lambda");
  CHECK_REFUSED(inside([&] { add(8, host_value(amount * 2), x); }), ArgumentError, "read a Parameter");
  CHECK_REFUSED(inside([&] { amount = 2; }), ArgumentError, "assign to a Parameter");
  CHECK_REFUSED(inside([&] { add(8, wide, x); }), ArgumentError, "argument 1", "Parameter<int");
  CHECK_REFUSED(inside([&] { parallel_for(1, [&](auto i) { x[i] = amount.value(); }); }), ArgumentError, "Value(p)");
  CHECK_REFUSED(call(current_stream(), [&] { static_cast<void>(amount.value()); }).wait(), ArgumentError,
                "host function cannot read a Parameter");
  CHECK_REFUSED(inside([&] { static_cast<void>(gather(x, x)); }), ArgumentError, "gather's indices", "parallel_for");
  CHECK_REFUSED(inside([&] { static_cast<void>(run_lengths(x)); }), ArgumentError, "count of run_lengths");
  CHECK_REFUSED(inside([&] { total.add(x); }), ArgumentError, "running reduction");
  CHECK_REFUSED(inside([&] { empty.run_until([] { return true; }, 1); }), ArgumentError, "run_until");
  CHECK_REFUSED(inside([&] { interop::enqueue({}, [](auto, const auto&) {}); }), ArgumentError, "foreign commands");
  CHECK_REFUSED(inside([&] { parallel_for(9, [&](auto i) { x[i] = 0; }); }), ArgumentError, "index 8");
  CHECK_REFUSED(inside([&] { throw std::runtime_error("own"); }), std::runtime_error, "own");
  CHECK_REFUSED(parallel_for(1, [&](auto) { amount = 2; }), ArgumentError, "assign to a Parameter");
  test::increment(x);
  CHECK_SAME(x.to_vector(), all_of(8, 1));
}

TEST_CASE("a checked replay reports a bad index with the lambda's line") {
  const test::Variable checking("GRIDLOOM_CHECK", "1");
  const Array<int> x(4);
  const Array<int> at(1);
  const Graph graph = capture([&] { parallel_for(1, [&](auto i) { x[at[i]] += 1; }); });
  graph.run();
  at[0] = 4;
  CHECK_REFUSED(graph.run(), ArgumentError, "graph_test.cpp", "index 4");
  at[0] = 0;
  graph.run();
  CHECK(host_value(x[0]) == 2);
}

TEST_CASE("a failure in a replay is reported, and the next run starts clean") {
  if (!test::needs(test::shim_is_linked(), "a static library")) return;
  const StreamScope on{Stream()};
  const Array<int> in(std::vector{3, 1, 2});
  const Array<int> out(3);
  const Graph graph = capture([&] {
    copy(in, out);
    sort(out);
  });
  graph.run().wait();
  Event failed;
  {
    const test::InjectedFault fault(test::Failing::later, 1);
    failed = graph.run();
  }
  CHECK_THROWS_AS(failed.wait(), DeviceError);
  CHECK_THROWS_AS(out.to_vector(), DeviceError);
  graph.run();
  CHECK_SAME(out.to_vector(), std::vector{1, 2, 3});
}
