/// \file
/// What the compiler promises for lambdas as users write them, and the IR's own tools.
#include <limits>

#include "ir/builder.hpp"
#include "ir/interpreter.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"
#include "lambda_forms.hpp"

namespace {

std::int64_t kernels_built() { return build_counts().compiled + build_counts().from_cache; }

/// The lowered IR of a loop's first launch.
template <class Body>
detail::ir::Lowered lowered(Traversal traversal, const Space& space, const Body& body) {
  detail::Recorder recorder("parallel_for", {});
  detail::record_over<void>(recorder, space, body);
  return detail::Closure(recorder.recording(), {space, {.traversal = traversal}, {detail::ir::Purpose::loop}, {}, true})
      .lowered();
}

std::int64_t count_of(detail::Op op, const detail::ir::Module& module, std::size_t function = 0) {
  const auto [begin, end] = module.function(function);
  return std::count_if(&module[begin], &module[end], [&](const auto& node) { return node.op == op; });
}

/// out[i] = i + 1, as a module.
detail::ir::Module small_module() {
  using detail::Op;
  using enum detail::Scalar;
  detail::ir::Module module;
  module.slots = {i64, i64};
  module.arrays.push_back({module.intern(&detail::layout_of<int>), 0, 1, detail::ir::Spacing::dense, true});
  detail::ir::Builder to(module);
  to.add({.op = Op::function});
  const auto i = to.add({.op = Op::input, .scalar = i64});
  const auto next = to.with_constant(Op::add, to.cast(i, i32, detail::ir::claim::narrow), 1);
  to.add({.op = Op::store, .scalar = i32, .in = {to.add({.op = Op::element, .in = {i}}), next}});
  to.add({.op = Op::end});
  return module;
}

}  // namespace

TEST_CASE("a module prints, verifies and runs") {
  const detail::ir::Module module = small_module();
  CHECK(to_text(module) == R"(function
  %2 = input.i64 i
  %3 = cast.i32 %2 [narrow]
  %4 = constant.i32 1
  %5 = add.i32 %3, %4
  %6 = element a0 %2
  store.i32 %6, %5
end
)");
  CHECK(first_violation(module).empty());
  std::array<int, 3> out{};
  detail::ir::Interpreter machine(module, {0, 3}, {std::as_writable_bytes(std::span(out))});
  machine.set(detail::Input::i, {2});
  machine.call(module.function(0));
  CHECK(out == std::array{0, 0, 3});
  machine.set(detail::Input::i, {3});
  CHECK_REFUSED(machine.call(module.function(0)), Error, "%7 is out of bounds");
  machine.set(detail::Input::i, {INT32_MAX});
  CHECK_THROWS(machine.call(module.function(0)));
}

TEST_CASE("the verifier names a node that breaks a rule") {
  const auto violation = [](const std::function<void(std::vector<detail::ir::Node>&)>& edit) {
    detail::ir::Module module = small_module();
    edit(module.nodes);
    return first_violation(module);
  };
  CHECK(violation([](auto& nodes) { nodes[5].in[0] = 2; }) == "%5 (add) has operands of the wrong types");
  CHECK(violation([](auto& nodes) { nodes[3].in[0] = 5; }) == "%3 (cast) uses %5 outside its scope");
  CHECK(violation([](auto& nodes) { nodes[7] = {.op = detail::Op::break_loop}; }) ==
        "%7 (break_loop) lies outside a loop");
  CHECK(violation([](auto& nodes) { nodes.pop_back(); }) == "%1 has no end");
}

TEST_CASE("a plain stencil keeps no offset as an argument, and its points share their loads") {
  const Array<float, 2> in(Shape{100, 100});
  const Array<float, 2> out(in.shape());
  const auto [module, schedule] = lowered(Traversal::strided, Space{Range{1, 99}, Range{1, 99}}, [&](auto r, auto c) {
    out(r, c) = in(r, c) + in(r, c - 1) + in(r, c + 1) + in(r - 1, c) + in(r + 1, c) + in(r, c);
  });
  // One extent serves both arrays. The host works out the rows' distances from it.
  const std::size_t given = module.slots.size();
  const auto is_given = [&](const auto& node) { return node.op == detail::Op::argument && node.number < given; };
  CHECK(std::count_if(module.derived.begin(), module.derived.end(), is_given) == 1);
  CHECK(std::count_if(module.nodes.begin(), module.nodes.end(), is_given) <= 1);
  CHECK(count_of(detail::Op::load, module) == 5);
  REQUIRE(schedule.points == 4);
  CHECK(count_of(detail::Op::load, module, schedule.several) == 14);
  CHECK(to_text(module).find("add.i64") == std::string::npos);
}

TEST_CASE("an index that is split into a row and a column, and joined again, is not divided") {
  const Array<int, 2> out(Shape{50, 37});
  const auto products = [&](std::int64_t columns) {
    const auto body = [&](auto i) { out(i / columns, i % columns) = cast<int>(i); };
    out.fill(-1);
    parallel_for(50 * columns, body);
    const std::vector<int> values = out.to_vector();
    CHECK(values[49 * 37 + 35] == 49 * columns + 35);
    return count_of(detail::Op::multiply, lowered(Traversal::strided, 50 * columns, body).module);
  };
  CHECK(products(37) == 0);
  CHECK(products(36) > 0);
}

TEST_CASE("a struct's members and a short row are each one access, unless the array is misaligned") {
  const Array<float> memory(4 * 100 + 1);
  const Array<std::complex<float>> out(100);
  const auto accesses = [&](std::int64_t first) {
    const Array<float, 2> rows = memory.slice(first, first + 400).reshape(100, 4);
    const auto body = [&](auto i) {
      out[i] = make<std::complex<float>>(rows(i, 3) - rows(i, 0), rows(i, 1) * rows(i, 2));
    };
    parallel_for(100, body, {.traversal = Traversal::strided});
    const detail::ir::Module module = lowered(Traversal::strided, 100, body).module;
    return std::array{count_of(detail::Op::load, module), count_of(detail::Op::store, module)};
  };
  parallel_for(memory.size(), [&](auto i) { memory[i] = cast<float>(i); });
  CHECK(accesses(0) == std::array<std::int64_t, 2>{1, 1});
  CHECK(out.to_vector()[99] == std::complex<float>(3, 397 * 398));
  CHECK(accesses(1) == std::array<std::int64_t, 2>{4, 2});
  CHECK(out.to_vector()[99] == std::complex<float>(3, 398 * 399));
}

TEST_CASE("packing keeps the order of any six loads and stores in a row of two") {
  using Pair = std::array<int, 2>;
  const Array<int, 2> pairs(Shape{1, 2});
  const Array<int> out(1);
  // Two bits for each access: whether it stores, and its member.
  for (int code = 0; code < 1 << 12; ++code) {
    const auto steps = [&](auto&& at, auto total) {
      for (int k = 0; k < 6; ++k) {
        const int member = code >> 2 * k & 1;
        if ((code >> 2 * k & 2) != 0) {
          at(member) = total + k;
        } else {
          total = total * 3 + at(member);
        }
      }
      return total;
    };
    Pair expected{10, 20};
    Pair found = expected;
    const int total = steps([&](int member) -> int& { return expected.at(static_cast<std::size_t>(member)); }, 1);
    detail::Recorder recorder("parallel_for", {});
    const auto body = [&](auto i) {
      out[i] = 0;
      out[i] = steps([&](int member) { return pairs(i, member); }, Value<int>(1));
    };
    const Space one(1);
    detail::record_over<void>(recorder, one, body);
    const detail::ir::Module module =
        detail::Closure(
            recorder.recording(),
            {one, {.traversal = Traversal::strided}, {.purpose = detail::ir::Purpose::loop, .points = 1}, {}, true})
            .lowered()
            .module;
    int result = 0;
    detail::ir::Interpreter(module, recorder.recording().numbers,
                            {std::as_writable_bytes(std::span(&result, 1)), std::as_writable_bytes(std::span(found))})
        .call(module.function(0));
    CAPTURE(code);
    REQUIRE((result == total && found == expected));
  }
}

TEST_CASE("a wide access passes no other that may touch its numbers", "[kernels]") {
  std::vector<int> expected(4 * 64);
  std::iota(expected.begin(), expected.end(), 0);
  const Array<int, 2> rows(Shape{64, 4}, expected);
  const Array<int> same(64);
  parallel_for(64, [&](auto i) { same[i] = cast<int>(i); });
  const auto steps = [](auto&& row, auto&& alias) {
    row(1) = row(0) * 2;
    alias(2) = row(1) + 5;
    row(0) = row(2) + row(3);
    row(3) = alias(0) - alias(1);
    row(2) += 1;
  };
  const auto body = [&](auto i) { steps([&](int k) { return rows(i, k); }, [&](int k) { return rows(same[i], k); }); };
  parallel_for(64, body, {.traversal = Traversal::strided});
  for (int* row = expected.data(); row != expected.data() + expected.size(); row += 4) {
    const auto at = [&](int k) -> int& { return row[k]; };
    steps(at, at);
  }
  CHECK_SAME(rows.to_vector(), expected);
}

TEST_CASE("no division by a host integer reaches the device") {
  const int n = 1000;
  const Array<std::int64_t> in(n);
  const Array<std::int64_t> out(n);
  const auto [module, schedule] =
      lowered(Traversal::contiguous, n, [&](auto i) { out[i] = in[(i + n - 1) % n] / 77 + i % 100; });
  CHECK(!module.has(detail::Op::divide));
  CHECK(!module.has(detail::Op::modulo));
  // In the middle of the array, the index that wraps around is consecutive.
  REQUIRE(schedule.guard != 0);
  CHECK(count_of(detail::Op::load, module, schedule.several) == 1);
}

TEMPLATE_TEST_CASE("division by a host integer is exact for all signs and sizes", "[kernels]", std::int32_t,
                   std::uint32_t, std::int64_t, std::uint64_t) {
  using Limits = std::numeric_limits<TestType>;
  std::vector<TestType> values = test::random_values<TestType>(40);
  for (const TestType edge : {TestType{0}, TestType{1000}, TestType{1} << 30, Limits::max(), Limits::min()}) {
    for (const int step : {-1, 0, 1})
      values.push_back(static_cast<TestType>(static_cast<std::uint64_t>(edge) + static_cast<std::uint64_t>(step)));
  }
  const Array<TestType> x(values);
  const Array<TestType, 2> out(Shape{values.size(), 2});
  for (const TestType divisor : values) {
    if (divisor == 0 || (Limits::is_signed && divisor == static_cast<TestType>(-1))) continue;
    parallel_for(x.size(), [&](auto i) {
      out(i, 0) = x[i] / divisor;
      out(i, 1) = x[i] % divisor;
    });
    std::vector<TestType> expected;
    for (const TestType value : values) expected.insert(expected.end(), {value / divisor, value % divisor});
    CAPTURE(divisor);
    CHECK_SAME(out.to_vector(), expected);
  }
}

TEST_CASE("a lambda compiles three times at most, however its numbers change") {
  ON_BOTH_KINDS();
  const std::int64_t before = kernels_built();
  const auto run = [](std::int64_t begin, std::int64_t n, std::int64_t shift, std::int64_t scale) {
    const Array<std::int64_t> out(n);
    parallel_for(Range{begin, begin + n}, [&](auto i) { out[i - begin] = (i + shift) % n * scale; });
    std::vector<std::int64_t> expected;
    for (std::int64_t i = begin; i < begin + n; ++i) expected.push_back((i + shift) % n * scale);
    CHECK_SAME(out.to_vector(), expected);
  };
  run(0, 1000, 1, 2);
  run(0, 77777, 1, 5);
  CHECK(kernels_built() - before == 1);
  run(0, 50, 70, 3);
  CHECK(kernels_built() - before == 2);
  // This one is large enough for a kernel of its own.
  run(0, 1 << 21, 3 << 21, 4);
  CHECK(kernels_built() - before == 3);
  for (const std::int64_t big : {std::int64_t{-5}, std::int64_t{INT32_MAX} - 9, std::int64_t{1} << 40}) {
    run(big, 20, 1, 4);
    run(0, 1 << 21, big, 2);
  }
  CHECK(kernels_built() - before == 3);
}

TEST_CASE("a host number gives a math function the same bits whether or not it holds still") {
  const Array<float> x(test::random_values<float>(999));
  const Array<float> out(999);
  const auto powers = [&](float exponent) {
    parallel_for(999, [&](auto i) { out[i] = pow(abs(x[i]), exponent) + exp(Var<float>(exponent)); });
    return out.to_vector();
  };
  const std::int64_t before = kernels_built();
  const std::vector<float> squares = powers(2);
  CHECK(powers(0.5f) != squares);
  CHECK_SAME(powers(2), squares);
  // The number never entered the code, so no driver could fold it.
  CHECK(kernels_built() - before == 1);
}

TEST_CASE("a captured table is looked up, and may change between launches", "[kernels]") {
  std::array<std::array<float, 2>, 300> table{};
  const Array<float> out(1000);
  const std::int64_t before = kernels_built();
  for (const float scale : {1.0f, -2.5f}) {
    for (std::size_t k = 0; k < table.size(); ++k)
      table[k] = {scale * static_cast<float>(k), static_cast<float>(k % 3)};
    const auto body = [&](auto i) {
      const auto entry = Value(table)[i * 7 % 300];
      out[i] = entry[0] - entry[1];
    };
    parallel_for(1000, body);
    CHECK(generated_source(1000, body).size() < 10000);
    std::vector<float> expected;
    for (std::size_t i = 0; i < 1000; ++i) expected.push_back(table[i * 7 % 300][0] - table[i * 7 % 300][1]);
    CHECK_SAME(out.to_vector(), expected);
  }
  CHECK(kernels_built() - before == 1);
}

TEST_CASE("a CPU fetches ahead in the arrays that rows go along, and in no others") {
  ON_BOTH_KINDS();
  const Array<int> starts{0, 2, 2, 3};
  const Array<int> columns{2, 0, 1};
  const Array<float> values{1, 2, 3};
  const Array<float> y(3);
  const auto fetches = [&](bool in_order) {
    const auto body = [&](auto i) {
      const Value<std::int64_t> row = in_order ? i : cast<std::int64_t>(columns[i]);
      Var<float> total = 0.0f;
      for_(starts[row], starts[row + 1], [&](auto k) { total += values[k] * starts[columns[k]]; });
      y[row] = total;
    };
    parallel_for(3, body);
    CHECK(y.to_vector() == std::vector<float>{2, 0, 6});
    return test::occurrences(generated_source(3, body), "LOOM_FETCH_BEYOND(c->");
  };
  CHECK(fetches(true) == (current_device().is_cpu() ? 2 : 0));
  CHECK(fetches(false) == 0);
}

TEST_CASE("long rows that start anywhere are each covered once", "[kernels]") {
  for (const int begin : {1, 31, -3}) {
    const Array<int, 2> hits(Shape{5, 200});
    parallel_for(Space{5, Range{begin, begin + 128}}, [&](auto r, auto c) { hits(r, c + 40) += 1; },
                 {.traversal = Traversal::strided});
    std::vector<int> expected(1000);
    for (std::ptrdiff_t r = 0; r < 5; ++r) std::fill_n(expected.begin() + 200 * r + begin + 40, 128, 1);
    CHECK_SAME(hits.to_vector(), expected);
  }
}

TEST_CASE("a reduction of a dear map runs it once for each point, and keeps its order", "[kernels]") {
  ON_BOTH_KINDS();
  const Space space{Range{40, 0, -2}, Range{3, 70}};
  const std::vector<float> values = test::random_values<float>(200);
  const Array<float> x(values);
  const Array<int, 2> visits(Shape{41, 70});
  const auto map = [&](auto r, auto c) {
    Var<float> total;
    for_(c % 5, [&](auto k) { total += x[r + c + k]; });
    visits(r, c) += 1;
    return total;
  };
  const auto add = [](auto a, auto b) { return a + b; };
  std::vector<float> mapped;
  std::vector<int> visited(41 * 70);
  for (std::size_t r = 40; r > 0; r -= 2) {
    for (std::size_t c = 3; c < 70; ++c) {
      mapped.push_back(std::accumulate(&values[r + c], &values[r + c + c % 5], 0.0f));
      visited[70 * r + c] = 2;
    }
  }
  const Array<float, 2> stored(Shape{20, 67}, mapped);
  CHECK(test::bits(reduce(space, 0.0f, map, add)) == test::bits(sum(stored)));
  CHECK_SAME(reduce(space, 0.0f, map, add, Axis{0}).to_vector(), sum(stored, Axis{0}).to_vector());
  CHECK_REFUSED(reduce(space, 0.0f, map, add, Axis{2}), ArgumentError, "no axis 2");
  CHECK_SAME(visits.to_vector(), visited);
}

TEST_CASE("a select that a host flag decides may feed a vector's gather") {
  const Array<float> x(test::iota<float>(20));
  const Array<std::int64_t> indices(test::iota<std::int64_t>(20));
  const Array<float> out(20);
  test::run_with_points(8, 20,
                        [&](auto i) {
                          Var<bool> first = false;
                          if_(constant(true), [&] { first = constant(true); });
                          out[i] = x[select(first, 3, indices[i])];
                        },
                        {.traversal = Traversal::contiguous});
  CHECK_SAME(out.to_vector(), std::vector(20, 3.0f));
}

TEST_CASE("a loop may have hundreds of exits") {
  const Array<int> x{0, 500, 1000};
  parallel_for(3, [&](auto i) {
    Var<int> count = x[i];
    for_(100, [&](auto) {
      for (int exit = 0; exit < 290; ++exit) if_(++count > 777, break_);
    });
    x[i] = count;
  });
  CHECK_SAME(x.to_vector(), {778, 778, 1001});
}

TEST_CASE("a GPU's schedule covers 2^29 + 1 points singly", "[.][sweep]") {
  const std::int64_t n = (1 << 29) + 1;
  const test::Tuned tuned([](Tuning& tuning) { tuning.loop.indices_per_item = 1; });
  const Array<std::uint8_t> x(n);
  parallel_for(n, [&](auto i) { x[i] += 1; }, {.traversal = Traversal::strided});
  CHECK(sum(x) == n);
}
