#include "support/test.hpp"

TEST_CASE("a tree sum of lambdas compiles two kernels for a stride that changes, and one for the rest") {
  ON_BOTH_KINDS();
  const std::int64_t before = build_counts().compiled + build_counts().from_cache;
  const int n = 1 << 20;
  const Array<int> data(n);
  parallel_for(n, [&](auto i) { data[i] = 1; });
  for (int step = 2; step <= n; step *= 2) {
    parallel_for(n / step, [&](auto idx) {
      auto i = step * idx;
      data[i] = data[i] + data[i + step / 2];
    });
  }
  const int total = data[0];
  CHECK(total == n);
  CHECK(build_counts().compiled + build_counts().from_cache - before == 3);
}

TEST_CASE("an elementwise lambda is right at every size, offset and step, with three kernels at most", "[kernels]") {
  ON_BOTH_KINDS();
  const std::int64_t before = build_counts().compiled;
  const test::Tuned tuned([](Tuning& tuning) { tuning.loop.group_size = 16; });
  for (const std::int64_t n : test::sizes({4, 128})) {
    for (const auto& shift : {std::array{0, 1}, std::array{1, 1}, std::array{4, 2}}) {
      const auto [offset, step] = shift;
      if (n > 10000 && step != 1) continue;
      const auto a = test::random_values<float>(n + offset, 1);
      auto b = test::random_values<float>(n + offset, 2);
      const Array<const float> x = Array<float>(a).slice(offset, offset + n);
      const Array<float> whole(b);
      const Array<float> y = whole.slice(offset, offset + n);
      const auto scale = static_cast<float>(n) / 7;
      // Few groups, so that a GPU's work-items take several points each.
      parallel_for(Space(Range{0, n, step}).with_group_count(n > 10000 ? 4096 : 2),
                   [&](auto i) { y[i] += scale * x[i]; });
      for (auto i = static_cast<std::size_t>(offset); i < b.size(); i += static_cast<std::size_t>(step))
        b[i] += scale * a[i];
      CAPTURE(n, offset, step);
      CHECK_SAME(whole.to_vector(), b);
    }
  }
  CHECK(build_counts().compiled - before <= 3);
}

TEST_CASE("spaces of two and three loops index arrays of those ranks", "[kernels]") {
  ON_BOTH_KINDS();
  const Array<int, 2> plane(Shape{5, 7}, test::iota<int>(35));
  const Array<int, 3> volume(Shape{3, 5, 7});
  parallel_for(Space{Range{1, 4}, Range{6, 0, -2}}, [&](auto r, auto c) { plane(r, c) = -plane(r, c - 1); });
  parallel_for(volume.shape(), [=](auto z, auto y, auto x) { volume(z, y, x) = 100 * z + plane(y, x); });
  std::vector<int> expected(105);
  for (int k = 0; k < 105; ++k) {
    const int r = k % 35 / 7;
    const int c = k % 7;
    expected[static_cast<std::size_t>(k)] = k / 35 * 100 + (r % 4 != 0 && c % 2 == 0 && c > 0 ? 1 - k % 35 : k % 35);
  }
  CHECK_SAME(volume.to_vector(), expected);
}

TEST_CASE("a work-item that takes many rows or planes visits each once", "[kernels]") {
  ON_BOTH_KINDS();
  const Array<int, 3> visits(Shape{11, 10, 9});
  const Array<int, 2> rows = visits.reshape(110, 9);
  parallel_for(Space(visits.shape()).with_group_count(2), [&](auto z, auto y, auto x) { visits(z, y, x) += 1; });
  parallel_for(Space(rows.shape()).with_group_count(2), [&](auto r, auto c) { rows(r, c) += 10; });
  CHECK_SAME(visits.to_vector(), std::vector(990, 11));
}

TEST_CASE("a value read before a store keeps its old value, and a reference does not", "[kernels]") {
  const Array<int> a{1, 2};
  const Array<int> b{10, 20};
  const Array<int, 2> seen(Shape{2, 3});
  parallel_for(2, [&](auto i) {
    auto t = a[i];
    auto r = a.ref(i);
    a[i] = b[i];
    b[i] = t;
    t = 7;
    auto copy = r;
    r += 1;
    seen(i, 0) = t;
    seen(i, 1) = copy;
    seen(i, 2) = r++;
  });
  CHECK(a.to_vector() == std::vector{12, 22});
  CHECK(b.to_vector() == std::vector{1, 2});
  CHECK(seen.to_vector() == std::vector{7, 10, 11, 7, 20, 21});
}

TEST_CASE("two handles or overlapping slices are the same memory", "[kernels]") {
  ON_BOTH_KINDS();
  const Array<int> whole(2001);
  const Array<int> out(1000);
  const auto run = [&](const Array<int>& a, const Array<int>& b, int shift) {
    whole.fill(0);
    parallel_for(1000, [&](auto i) {
      a[2 * i + shift] = 1;
      b[2 * i] += 2;
      out[i] = a[2 * i + shift];
    });
    return out.to_vector();
  };
  CHECK_SAME(run(whole, Array<int>(2000), 0), std::vector(1000, 1));
  CHECK_SAME(run(whole, whole.flatten(), 0), std::vector(1000, 3));
  CHECK_SAME(run(whole, whole.slice(1, 2001), 1), std::vector(1000, 3));
}

TEST_CASE("a host index is recorded inside a lambda, and is a host access outside", "[kernels]") {
  const Array<int> flags(2);
  const Array<float> x{3, 4, 12};
  const auto before = x[0];
  parallel_for(1, [&](auto i) {
    if_(x[i] > 100, [&] { flags[0] = 1; });
    if_(x[i] < 100, [&] { flags[1] = 1; });
    x[0] = 8;
    x[flags[1] + 1] = x[0] / x[1] + before;
  });
  CHECK(flags.to_vector() == std::vector{0, 1});
  CHECK(x.to_vector() == std::vector<float>{8, 4, 5});
  x[1] *= x[2] - 3;
  CHECK((flags[0] == 0 ? x[1] : 0.0f) == 8);
  const int beyond = 3;
  CHECK_FALSE((x[0] < 0 && x[beyond] > 0));
}

TEST_CASE("a thousand thresholds compile once, and a constant is exact", "[kernels]") {
  const Array<float> x(2);
  const std::int64_t before = build_counts().compiled;
  const float above_one = std::nextafter(1.0f, 2.0f);
  for (int threshold = 0; threshold < 1000; ++threshold) {
    parallel_for(1, [&](auto i) {
      if_(threshold % 2 == 0, [&] { x[i] += select(x[i] < threshold, 1, 0); });
      x[1] = constant(above_one) + constant(0.0f) * x[i];
    });
  }
  CHECK_SAME(x.to_vector(), {499, above_one});
  CHECK(build_counts().compiled - before == 1);
}

TEST_CASE("a lambda may hold more host numbers than a kernel's parameters can", "[kernels]") {
  const std::vector<std::int64_t> terms = test::iota<std::int64_t>(600);
  const Array<std::int64_t> x{1, 2};
  parallel_for(2, [&](auto i) {
    auto total = x[i];
    for (const std::int64_t term : terms) total = total + term;
    x[i] = total;
  });
  CHECK(x.to_vector() == std::vector<std::int64_t>{179701, 179702});
}

TEST_CASE("borrowed memory joins a lambda") {
  ON_BOTH_KINDS();
  std::vector<int> values{5, 6, 7};
  const std::vector<std::uint8_t> order{2, 0, 1};
  std::vector<int> result(3);
  {
    const auto from = borrow(values);
    const auto indices = borrow(order);
    const auto to = borrow(result);
    parallel_for(3, [&](auto i) { to[i] = from[indices[i]]; });
  }
  CHECK(result == std::vector{7, 5, 6});
}

TEST_CASE("the generated source is tidy") {
  const StreamScope on_cpu(current_stream(default_device().is_cpu() ? default_device() : test::counterpart()));
  const Array<float> x(1);
  const Array<float> y(1);
  const std::string source = generated_source(1, [&](auto i) {
    if_(x[i] > constant(0.5f), [&] { y[i] += constant(2.0f) * x[i]; }).else_([&] { y[i] = constant(0); });
  });
  INFO(source);
  const std::size_t begin = source.find("loom_point(");
  CHECK(source.substr(begin, source.find("\n}\n", begin) - begin) == R"(loom_point(const loom_context* c, long i) {
  float v0 = c->a0[i];
  bool v1 = v0 > 0.5f;
  if (v1) {
    float v2 = 2.0f * v0;
    float v3 = c->a1[i];
    float v4 = v3 + v2;
    c->a1[i] = v4;
  } else {
    c->a1[i] = 0.0f;
  })");
}

TEST_CASE("mistakes that the compiler cannot see throw") {
  const Array<int> x(4);
  Value<int> kept;
  Var<int> outside;
  const auto run = [](const auto& body) { parallel_for(4, body); };
  CHECK_REFUSED(run([&](auto i) { x[i] = int{x[0]}; }), ArgumentError, "lambda_test.cpp:", "auto");
  CHECK_REFUSED(run([&](auto i) {
                  auto t = x[i];
                  if_(t > 0, [&] { t = 0; });
                  x[i] = t;
                }),
                ArgumentError, "escaped", "Var<T>");
  CHECK_REFUSED(run([&](auto i) {
                  auto t = x[i];
                  for_(3, [&](auto) { x[i] = ++t; });
                }),
                ArgumentError, "next pass");
  CHECK_REFUSED(run([&](auto i) { outside += x[i]; }), ArgumentError, "made outside");
  CHECK_REFUSED(run([&](auto i) { x[i] + 1 = 2; }), ArgumentError, "temporary");
  CHECK_REFUSED(run([&](auto) { break_(); }), ArgumentError, "not inside");
  CHECK_REFUSED(run([&](auto) { x.fill(1); }), ArgumentError, "cannot launch");
  CHECK_REFUSED(run([&](auto) { parallel_for(1, [](auto) {}); }), ArgumentError, "for_");
  CHECK_REFUSED(run([&](auto, auto) {}), ArgumentError, "rank 1", "2 indices");
  const Array<int> far(test::counterpart(), 4);
  CHECK_REFUSED(run([&](auto i) { x[i] = far[i]; }), ArgumentError, "two devices", test::counterpart().name());
  parallel_for(0, [&](auto i) { kept = x[i]; });
  CHECK_REFUSED(run([&](auto i) { x[i] = kept; }), ArgumentError, "escaped");
  CHECK_REFUSED(host_value(kept), ArgumentError, "escaped");
  CHECK(x.to_vector() == std::vector{0, 0, 0, 0});
}

TEST_CASE("double is refused on a device without it, where the device would compute in it") {
  const Device device = test::emulated([](Capabilities& c) { c.fp64 = false; });
  const Array<float> x(device, 1);
  CHECK_REFUSED(parallel_for(1, [&](auto i) { x[i] *= 0.5; }), DeviceError, "double", "lambda_test.cpp:");
  parallel_for(1, [&](auto i) { x[i] = 0.5; });
  CHECK(x[0] == 0.5f);
}

TEST_CASE("an index that the host can see is out of range is refused before the launch") {
  const Array<int> none;
  const Array<int> x(8);
  const Array<int, 2> image(Shape{2, 5});
  const auto shifted = [&](const Range& range, int by) { parallel_for(range, [&](auto i) { x[i + by] += 1; }); };
  CHECK_REFUSED(parallel_for(4, [&](auto i) { x[i] = none[0]; }), ArgumentError, "index 0", "extent of 0");
  CHECK_REFUSED(shifted(16, 0), ArgumentError, "lambda_test.cpp:", "index 15", "extent of 8");
  CHECK_REFUSED(shifted({7, -1, -1}, -1), ArgumentError, "index -1");
  CHECK_REFUSED(parallel_for(image.shape(), [&](auto r, auto c) { image(c, r) = 1; }), ArgumentError, "index 4");
  CHECK_REFUSED(parallel_for(8, [&](auto i) { x[i] = select(x[i - 1] > 0, 1, 0); }), ArgumentError, "index -1");
  shifted(0, 9);
  shifted({0, 9, 3}, 1);
  parallel_for(9, [&](auto i) {
    [[maybe_unused]] const auto unused = x[i];
    auto later = x.ref(i);
    if_(i < 2, [&] { later += 10; });
  });
  const std::int64_t far = std::int64_t{1} << 32;
  parallel_for(Range{far + 7, far + 8}, [&](auto i) { x[cast<std::uint32_t>(i)] += 100; });
  CHECK(x.to_vector() == std::vector{10, 11, 0, 0, 1, 0, 0, 101});
}

TEST_CASE("a bare return as a guard is refused") {
  const Array<int> x(4);
  const auto guarded = [&](auto i) {
    if_(i < 2, [&] { return; });  // NOLINT(readability-redundant-control-flow)
    x[i] = 1;
  };
  CHECK_REFUSED(parallel_for(4, guarded), ArgumentError, "return", "if_(!condition");
  parallel_for(4, [&](auto i) {
    for_(9, [&](auto k) {
      if_(k == i, [] { break_(); });
      x[i] += 1;
    });
  });
  CHECK(x.to_vector() == std::vector{0, 1, 2, 3});
}

TEST_CASE("checked mode reports a bad index, and writes nothing through it", "[kernels]") {
  const test::Variable checked("GRIDLOOM_CHECK", "1");
  const Array<int> whole(12);
  const Array<int, 2> x = whole.slice(1, 11).reshape(2, 5);
  const std::string line = "lambda_test.cpp:" + std::to_string(__LINE__ + 1);
  const auto run = [&](int first, int last) { parallel_for(Range{first, last}, [&](auto i) { x(0, 1 * i) = 1; }); };
  CHECK_REFUSED(run(0, 6), ArgumentError, "index 5", "extent of 5", line);
  CHECK_REFUSED(run(-1, 0), ArgumentError, "index -1");
  run(0, 5);
  CHECK(whole.to_vector() == std::vector{0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0});
  CHECK_REFUSED(parallel_for(4,
                             [&](auto i) {
                               Var<std::array<int, 3>> small;
                               small[i] = 1;
                             }),
                ArgumentError, "index 3", "extent of 3");
}

TEST_CASE("child: print", "[.]") {
  const Array<float> x{0.5f};
  CHECK_NOTHROW(parallel_for(1, [&](auto i) {
                  print_line("\"x\"[{}] = {}, 100% {}", i, x[i], cast<std::int8_t>(i - 3));
                }).wait());
}

TEST_CASE("a lambda prints") {
  const std::string output = test::run_child("child: print").output;
  INFO(output);
  CHECK(output.find("\"x\"[0] = 0.5, 100% -3\n") != std::string::npos);
  CHECK_REFUSED(print_line("{} {}", 1), ArgumentError, "too many");
}
