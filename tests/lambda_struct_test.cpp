#include "support/test.hpp"

namespace geometry {
struct Vec3 {
  float x, y, z;
  friend bool operator==(const Vec3&, const Vec3&) = default;
};
GRIDLOOM_STRUCT(Vec3, x, y, z);
}  // namespace geometry

namespace other {
struct alignas(16) Vec3 {
  short local;
  alignas(8) char half;
};
}  // namespace other
GRIDLOOM_STRUCT(other::Vec3, local, half);

namespace {

using geometry::Vec3;

enum class Phase : std::uint16_t { solid, liquid };

struct Body {
  bool fixed;
  Vec3 position;
  double mass;
  Phase phase;
  std::array<Vec3, 2> trail;
  friend bool operator==(const Body&, const Body&) = default;
};
GRIDLOOM_STRUCT(Body, fixed, position, mass, phase, trail);

struct Arrays {
  int a[3];  // NOLINT(modernize-avoid-c-arrays)
  std::array<int, 2> b;
  int c;
};
GRIDLOOM_STRUCT(Arrays, a, b, c);

#pragma pack(push, 1)
struct Packed {
  char tag;
  int value;
};
#pragma pack(pop)
GRIDLOOM_STRUCT(Packed, tag, value);

}  // namespace

TEST_CASE("nested structs work as elements, locals and captures", "[kernels]") {
  if (!test::needs(default_device().capabilities().fp64, "double")) return;
  const Body seed{true, {1, 2, 3}, 0.1, Phase::liquid, {{{4, 5, 6}, {7, 8, 9}}}};
  const Array<Body> bodies(2);
  const Array<Body> copies(2);
  parallel_for(2, [=](auto i) {
    bodies[i] = seed;
    auto before = bodies[i];
    bodies[i].position.x += 10;
    bodies[i].trail[i].y = before.trail[1 - i].z;
    Var<Body> local = before;
    if_(i == 1 && before.fixed && before.phase == Phase::liquid,
        [&] { local = make<Body>(false, before.trail[0], 2, Phase::solid, local.trail); });
    before.mass = 5;
    local.mass *= before.mass;
    copies[i] = local;
  });
  std::vector<Body> expected(2, seed);
  expected[0].position.x = expected[1].position.x = 11;
  expected[0].trail[0].y = 9;
  expected[1].trail[1].y = 6;
  CHECK(bodies.to_vector() == expected);
  expected = {seed, {false, {4, 5, 6}, 10, Phase::solid, seed.trail}};
  expected[0].mass = 0.5;
  CHECK(copies.to_vector() == expected);
}

TEST_CASE("members are read and written on the host") {
  const Array<Body> bodies(2);
  bodies[1].trail[1] = {1, 2, 3};
  bodies[1].mass += bodies[1].trail[1].z;
  bodies[0] = bodies[1];
  const Body first = bodies[0];
  CHECK(first == Body{false, {}, 3, Phase::solid, {{{}, {1, 2, 3}}}});
  static_assert(std::same_as<decltype(make<Vec3>(1, 2.0, 3.0f)), Vec3>);
}

TEST_CASE("members after arrays, over-aligned and packed keep the host's layout", "[kernels]") {
  const Array<Arrays> arrays(2);
  const Array<other::Vec3> aligned(2);
  const Array<Packed> packed(2);
  const Array<std::array<Vec3, 2>> pairs(2);
  parallel_for(2, [&](auto i) {
    for_(3, [&](auto k) { arrays[i].a[k] = k + 1; });
    arrays[i].b = std::array{4, 5};
    arrays[i].c = 6;
    aligned[i] = make<other::Vec3>(i, 'x');
    packed[i].value = i + 8;
    pairs[i][i].y = 2;
  });
  CHECK_SAME(arrays.to_vector(), std::vector<Arrays>(2, {{1, 2, 3}, {4, 5}, 6}));
  CHECK(aligned.to_vector()[1].local == 1);
  CHECK(aligned.to_vector()[1].half == 'x');
  CHECK_SAME(packed.to_vector(), {{0, 8}, {0, 9}});
  CHECK_SAME(pairs.to_vector(), {{{{0, 2, 0}, {}}}, {{{}, {0, 2, 0}}}});
}

TEST_CASE("a .cl file sees a struct's declaration, and a lambda calls its functions", "[kernels]") {
  const Program program = Program::from_source(
      "Vec3 scaled(Vec3 v, float by) { v.x *= by; v.z *= by; return v; }\n"
      "static inline void bump(global int* counts, long at, bool twice) { counts[at] += twice ? 2 : 1; }\n"
      "kernel void lift(global Vec3* v) { v[get_global_id(0)].y = 1; }",
      {.declarations = {declaration<Vec3>()}});
  const auto scaled = program.function<Vec3(Vec3, float)>("scaled");
  const auto bump = program.function<void(Array<int>, std::int64_t, bool)>("bump");
  const Array<Vec3> points{{1, 0, 3}, {2, 0, 4}};
  const Array<int> counts(2);
  program.kernel("lift")(Grid{.global = {2}}, points);
  parallel_for(2, [&](auto i) {
    points[i] = scaled(points[i], 10);
    const auto before = counts[i];
    bump(counts, i, i == 1);
    counts[i] += before;
  });
  CHECK(points.to_vector() == std::vector<Vec3>{{10, 1, 30}, {20, 1, 40}});
  CHECK(counts.to_vector() == std::vector{1, 2});

  const auto wrong = program.function<Vec3(Vec3, int)>("scaled");
  CHECK_REFUSED(parallel_for(2, [&](auto i) { points[i] = wrong(points[i], 1); }), BuildError, "scaled");
  CHECK_REFUSED(program.function<void()>("absent"), ArgumentError, "absent");
  CHECK_REFUSED(scaled(Vec3{}, 1), ArgumentError, "inside a lambda");
}

TEST_CASE("an element of an undeclared struct is for the host alone") {
  struct Opaque {
    int a, b;
  };
  const Array<Opaque> x(2);
  x[0] = {1, 2};
  x[1] = x[0];
  CHECK(static_cast<Opaque>(x[1]).b == 2);
  CHECK_REFUSED(parallel_for(1, [&](auto) { x[0] = x[1]; }), ArgumentError, "GRIDLOOM_STRUCT");
}

namespace compound {

struct Bare {
  float x;
  std::array<std::int16_t, 2> y;
};
GRIDLOOM_STRUCT(Bare, x, y);

struct Summed {
  int x, y;
  Summed& operator+=(const Summed& other) { return *this = {x + other.x, y + other.y}; }
};
GRIDLOOM_STRUCT(Summed, x, y);

struct Fraction {
  int above, below;
  Fraction operator+(const Fraction& other) const {
    return {above * other.below + other.above * below, below * other.below};
  }
};
GRIDLOOM_STRUCT(Fraction, above, below);

struct Gaussian {
  int re, im;
};
GRIDLOOM_STRUCT(Gaussian, re, im);

template <ConvertsTo<Gaussian> A, ConvertsTo<Gaussian> B>
auto operator*(const A& a, const B& b) {
  return make<Gaussian>(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/// Its own += goes member by member for small numbers only.
struct Level {
  int value;
  void operator+=(const Level& other) { value = std::min(value + other.value, 30000); }
};
GRIDLOOM_STRUCT(Level, value);

}  // namespace compound

TEST_CASE("compound assignment to a struct uses its generic operator, or goes member by member") {
  using namespace compound;
  const Array<Bare> bare(std::vector{Bare{1.5f, {2, 3}}});
  const Array<Summed> summed(std::vector{Summed{1, 2}});
  const Array<Gaussian> gaussian(std::vector{Gaussian{1, 1}});
  parallel_for(1, [&](auto i) {
    Var<Bare> total;
    for_(3, [&](auto) { total += bare[i]; });
    bare[i] -= total;
    auto twice = summed[i];
    for ([[maybe_unused]] auto pass : range(2)) twice += twice;
    summed[i] = twice;
    gaussian[i] *= Gaussian{2, 3};
  });
  summed[0] += Summed{10, 20};
  CHECK((bare[0].x == -3 && bare[0].y[0] == -4 && bare[0].y[1] == -6));
  CHECK((summed[0].x == 14 && summed[0].y == 28));
  CHECK((gaussian[0].re == -1 && gaussian[0].im == 5));

  const Array<Fraction> fractions(1);
  CHECK_REFUSED(parallel_for(1, [&](auto i) { fractions[i] += fractions[i]; }), ArgumentError, "Fraction",
                "Make it generic");
}

TEST_CASE("a struct's own += that saturates is refused") {
  const Array<compound::Level> levels(1);
  CHECK_REFUSED(parallel_for(1, [&](auto i) { levels[i] += levels[i]; }), ArgumentError, "Level's own operator +");
}
