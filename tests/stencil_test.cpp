#include "support/boundary.hpp"
#include "support/test.hpp"

struct Pixel {
  std::uint8_t red, green, blue;
};
GRIDLOOM_STRUCT(Pixel, red, green, blue);

namespace {

/// Runs the body on plain numbers.
template <class Out, class T, class Body>
std::vector<Out> host_stencil(const std::vector<T>& in, const Shape& shape, Boundary::Rule rule, T outside, Body body) {
  const std::int64_t width = shape[shape.rank() - 1];
  const std::int64_t height = shape.rank() == 3 ? shape[1] : 1;
  std::vector<Out> out(in.size());
  for (std::int64_t at = 0; at < std::ssize(in); ++at) {
    const auto tap = [&](std::int64_t dz, std::int64_t dy, std::int64_t dx) {
      const std::int64_t z = test::bounded(at / width / height + dz, shape[0], rule);
      const std::int64_t y = test::bounded(at / width % height + dy, height, rule);
      const std::int64_t x = test::bounded(at % width + dx, width, rule);
      return z < 0 || y < 0 || x < 0 ? outside : in[static_cast<std::size_t>((z * height + y) * width + x)];
    };
    // NOLINTNEXTLINE(bugprone-signed-char-misuse, cert-str34-c): these are numbers.
    out[static_cast<std::size_t>(at)] = static_cast<Out>(body([&](auto first, auto second, auto... third) {
      if constexpr (sizeof...(third) == 0) {
        return tap(first, 0, second);
      } else {
        return tap(first, second, third...);
      }
    }));
  }
  return out;
}

/// With an `offset`, both arrays start that many elements into their memory.
template <class T, int Rank, class Out = T, class Body>
void check_stencil(const Shape& shape, int radius, Boundary::Rule rule, Body body, int offset = 0) {
  INFO(to_string(shape) << ", rule " << static_cast<int>(rule));
  const std::int64_t n = shape.size();
  const auto values = test::random_values<T>(n);
  const auto in = Array<T>(n + offset).slice(offset, n + offset).template reshape<Rank>(shape);
  const Array<Out> room(n + offset + 1);
  const auto out = room.slice(offset, n + offset).template reshape<Rank>(shape);
  copy(values, in);
  if (rule == Boundary::Rule::constant) {
    stencil(in, out, radius, Boundary::constant(7), body);
  } else {
    stencil(in, out, radius, Boundary{rule}, body);
  }
  CHECK_SAME(out.to_vector(), host_stencil<Out>(values, shape, rule, T{7}, body));
  CHECK(room[n + offset] == 0);
}

const auto lopsided_image = [](auto w) { return w(0, 0) + 0.3f * w(-2, 1) - w(1, -2) * w(0, 2) + w(2, 0); };

const auto star = [](auto w) {
  auto total = 0.1f * w(0, 0, 0);
  for (int d = 1; d <= 4; ++d)
    total = total + (w(-d, 0, 0) - w(d, 0, 0) + 2 * w(0, -d, 0) + w(0, d, 0) + 3 * w(0, 0, -d) + w(0, 0, d)) *
                        static_cast<float>(d);
  return total;
};

const auto box = [](auto w) {
  auto total = w(0, 0, 0) * 0;
  for (int k = 0; k < 27; ++k) total = total + w(k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1) * (k + 1);
  return total;
};

}  // namespace

TEST_CASE("a stencil has the host's bits under every boundary", "[kernels]") {
  ON_BOTH_KINDS();
  using enum Boundary::Rule;
  const auto rule = GENERATE(clamp, wrap, mirror, constant);
  const test::Tuned tuned([](Tuning& tuning) { tuning.stencil = {64, 32, 3, 8, 4}; });
  for (const Shape& shape : {Shape{0, 5}, Shape{1, 1}, Shape{2, 3}, Shape{23, 263}})
    check_stencil<float, 2>(shape, 2, rule, lopsided_image);
  check_stencil<float, 3>(test::simulated() ? Shape{5, 9, 36} : Shape{71, 19, 68}, 4, rule, star);
}

TEST_CASE("a stencil takes slices, other types and any footprint", "[kernels]") {
  ON_BOTH_KINDS();
  const Shape volume = test::simulated() ? Shape{3, 5, 68} : Shape{37, 41, 132};
  check_stencil<std::uint8_t, 3, int>(volume, 1, Boundary::Rule::mirror, box);
  check_stencil<std::int16_t, 3, float>(volume, 3, Boundary::Rule::constant, box, 1);
  check_stencil<float, 2>({40, 300}, 30, Boundary::Rule::wrap, [](auto w) { return w(-30, 7) - w(29, -30); });
  check_stencil<float, 3>({2, 17, 200}, 70, Boundary::Rule::mirror, [](auto w) { return w(0, 0, -70) - w(1, 0, 69); });
  if (test::simulated()) return;
  check_stencil<float, 2>({1031, 2052}, 2, Boundary::Rule::clamp, lopsided_image);
  if (test::needs(current_device().capabilities().fp64, "double"))
    check_stencil<double, 3>({29, 31, 136}, 4, Boundary::Rule::wrap, star);
}

TEST_CASE("a stencil's lambda may take its indices, use other arrays and loop on the device", "[kernels]") {
  ON_BOTH_KINDS();
  const Shape shape{9, 140};
  const auto values = test::random_values<std::int8_t>(shape.size());
  const Array<std::int8_t, 2> in(shape, values);
  const Array<int, 2> out(shape, test::iota<int>(shape.size()));
  const Array<int> weights{1, 20, 300};
  stencil(in, out, 1, Boundary::clamp, [&](auto w, auto r, auto c) { return out(r, c) - r * 140 - c + w(1, 0); });
  CHECK_SAME(out.to_vector(),
             host_stencil<int>(values, shape, Boundary::Rule::clamp, {}, [](auto w) { return w(1, 0); }));
  stencil(in, out, 1, Boundary::wrap, [&](auto w) {
    Var<int> total;
    for_(-1, 2, [&](auto d) { total += weights[d + 1] * w(d, 5 * d); });
    return total;
  });
  CHECK_SAME(out.to_vector(), host_stencil<int>(values, shape, Boundary::Rule::wrap, {},
                                                [](auto w) { return w(-1, -1) + 20 * w(0, 0) + 300 * w(1, 1); }));
}

TEST_CASE("a stencil works on structs", "[kernels]") {
  if (!test::needs_narrow_structs()) return;
  ON_BOTH_KINDS();
  const Array<Pixel, 2> in(Shape{1, 2}, std::vector<Pixel>{{1, 2, 3}, {4, 5, 6}});
  const Array<Pixel, 2> out(in.shape());
  stencil(in, out, 1, Boundary::constant(Pixel{7, 8, 9}),
          [](auto w) { return make<Pixel>(w(0, -1).red, w(0, 0).blue, w(0, 1).green); });
  CHECK_SAME(out.to_vector(), std::vector<Pixel>{{7, 3, 5}, {1, 6, 8}});
}

TEST_CASE("a stencil may use its output at its own point, however that is written") {
  const Array<int, 2> in(Shape{3, 3}, test::iota<int>(9));
  const Array<int, 2> out = in.clone();
  const Array<int> flat = out.flatten();
  const int shift = 0;
  stencil(in, out, 0, Boundary::wrap, [&](auto w, auto y, auto x) {
    Var<int> total = w(0, 0) + out(y, x) + out(y, x + shift) + out(shift + y, x + 1 - 1) + flat[y * 3 + x];
    if_(y == 0, [&] { total += out(0, x - shift); }).else_([&] { total += out(y, min(x, 2)); });
    return total;
  });
  CHECK(out.to_vector() == std::vector{0, 6, 12, 18, 24, 30, 36, 42, 48});
}

TEST_CASE("a stencil that uses its output at another point is refused") {
  const Array<int, 2> in(Shape{4, 4});
  const Array<int> room(20);
  const Array<int, 2> out = room.slice(0, 16).reshape(4, 4);
  const Array<int, 2> next_row = room.slice(4, 20).reshape(4, 4);
  const auto run = [&](auto read) {
    stencil(in, out, 0, Boundary::wrap, [&](auto, auto y, auto x) -> Value<int> { return read(y, x); });
  };
#define CHECK_STRAYS(...) CHECK_REFUSED(run([&](auto& y, auto& x) { return __VA_ARGS__; }), ArgumentError, "own point")
  CHECK_STRAYS(out(x, y));
  CHECK_STRAYS(out(y, 3 - x));
  CHECK_STRAYS(out(y, x) + out(0, x));
  CHECK_STRAYS(out(y, (x + 1) % 4));
  CHECK_STRAYS(out(max(y - 1, 0), x));
  CHECK_STRAYS(out(y, x + in(y, x)));
  CHECK_STRAYS(room[x * 4 + y]);
  CHECK_STRAYS(next_row(y, x));
  const auto guarded = [&](auto& y, auto& x) {
    Var<int> value;
    if_(x > 0, [&] { value = out(x, y); });
    return value;
  };
  CHECK_STRAYS(guarded(y, x));
  const Array<int, 3> cube(Shape{2, 2, 2});
  CHECK_REFUSED(
      stencil(cube.clone(), cube, 0, Boundary::wrap, [&](auto, auto z, auto y, auto x) { return cube(y, z, x); }),
      ArgumentError, "own point");
}

TEST_CASE("a stencil that cannot be right is refused") {
  const Array<float, 2> in(Shape{4, 5});
  const Array<float, 2> out(Shape{4, 5});
  const auto centre = [](auto w) { return w(0, 0); };
  CHECK_REFUSED(stencil(in, in, 1, Boundary::clamp, centre), ArgumentError, "overlaps");
  CHECK_REFUSED(stencil(in, out.reshape(5, 4), 1, Boundary::clamp, centre), ArgumentError, "4 x 5", "5 x 4");
  CHECK_REFUSED(stencil(in, out, -1, Boundary::clamp, centre), ArgumentError, "radius is -1");
  CHECK_REFUSED(stencil(in, out, 1, Boundary::clamp, lopsided_image), ArgumentError, "stencil_test.cpp",
                "beyond the radius of 1");
  CHECK_REFUSED(stencil(in, out.clone(test::counterpart()), 1, Boundary::clamp, centre), ArgumentError, "two devices");
  const auto scribble = [&](auto w, auto r, auto c) {
    in(r, c) = 0;
    return w(0, 0);
  };
  CHECK_REFUSED(stencil(in, out, 1, Boundary::clamp, scribble), ArgumentError, "store to the input");
  const test::Variable checked("GRIDLOOM_CHECK", "1");
  CHECK_REFUSED(stencil(in, out, 0, Boundary::clamp, [&](auto, auto r, auto c) { return in(r, c + 1); }), ArgumentError,
                "index 5");
}
