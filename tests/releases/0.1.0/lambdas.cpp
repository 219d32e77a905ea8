/// \file
/// The language of lambdas. Generic functions run on the device and on plain numbers, which must agree.
#include <gridloom/atomic.hpp>
#include <gridloom/cache.hpp>
#include <gridloom/control.hpp>
#include <gridloom/device_function.hpp>
#include <gridloom/math.hpp>
#include <gridloom/operators.hpp>
#include <gridloom/parallel_for.hpp>
#include <gridloom/print.hpp>
#include <gridloom/program.hpp>
#include <gridloom/random.hpp>
#include <gridloom/struct.hpp>
#include <gridloom/value.hpp>

#include "check.hpp"

namespace {

using namespace gridloom;

struct Body {
  std::array<float, 2> position;
  int mass;
  bool fixed;
};
GRIDLOOM_STRUCT(Body, position, mass, fixed);

void integer_operations(const auto& a, const auto& b, const auto& put) {
  put(a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, a << b, a >> b, +a, -a, ~a, !a);
  put(a == b, a != b, a<b, a <= b, a> b, a >= b, a > 0 && b<0, a> 0 || b < 0);
  put(gridloom::abs(b - a), gridloom::min(a, b), gridloom::max(a, b), gridloom::min(a, 2), gridloom::max(a, 50));
  put(gridloom::clamp(b, a, a + b), gridloom::clamp(a, 0, 9), select(a > b, a, 7));
  put(gridloom::popcount(cast<unsigned>(a)), gridloom::countl_zero(cast<unsigned>(a)));
  put(gridloom::bit_cast<int>(cast<float>(a)));
  auto c = a;
  put(+(c += b));
  put(+(c -= 1));
  put(+(c *= b));
  put(+(c /= 2));
  put(+(c %= 50));
  put(+(c |= 64));
  put(+(c &= 126));
  put(+(c ^= b));
  put(+(c <<= b));
  put(+(c >>= 1));
  put(c++);
  put(+(++c));
  put(c--);
  put(+(--c));
}

void float_functions(const auto& x, const auto& y, const auto& put) {
  namespace g = gridloom;
  put(g::sqrt(x), g::rsqrt(x), g::cbrt(x), g::fabs(-x), g::abs(-x), g::exp(x), g::exp2(x), g::expm1(x));
  put(g::log(x), g::log2(x), g::log10(x), g::log1p(x), g::logb(y), g::sin(x), g::cos(x), g::tan(x));
  put(g::asin(x), g::acos(x), g::atan(x), g::sinh(x), g::cosh(x), g::tanh(x), g::asinh(x), g::acosh(y), g::atanh(x));
  put(g::erf(x), g::erfc(x), g::tgamma(y), g::lgamma(y), g::floor(y), g::ceil(y), g::trunc(-y), g::round(y));
  put(g::rint(y), g::isnan(x), g::isinf(x), g::isfinite(x), g::signbit(-x), g::pow(x, y), g::atan2(x, y));
  put(g::hypot(x, y), g::copysign(x, -y), g::fmod(y, x), g::remainder(y, x), g::fmin(x, y), g::fmax(x, y));
  put(g::fdim(y, x), g::nextafter(x, y), g::fma(x, y, x));
}

/// `function(a, b, put)` hands its results to `put`.
template <class T>
void compare_with_host(T a, T b, double tolerance, const auto& function) {
  std::vector<T> expected;
  function(a, b, [&](const auto&... results) { (expected.push_back(static_cast<T>(results)), ...); });
  const Array<T> in{a, b};
  const Array<T> out(expected.size());
  parallel_for(1, [&](auto i) {
    int next = 0;
    function(in[i], in[i + 1], [&](const auto&... results) { ((out[i + next++] = cast<T>(results)), ...); });
  });
  const std::vector<T> got = out.to_vector();
  for (std::size_t k = 0; k < got.size(); ++k) CHECK(std::abs(static_cast<double>(got[k] - expected[k])) <= tolerance);
}

void steer() {
  const Array<int, 2> out({4, 3});
  const auto body = [&](auto i) {
    Var<int> kind;
    if_(i == 0, [&] { kind = 10; }).else_if_(i == 1, [&] { kind = 20; }).else_([&] { kind = 30; });
    Var total = 0;
    for_(3, [&](auto k) { total += k; });
    for_(1, i, [&](auto k) { total += 10 * k; });
    for_(9, 0, -2, [&](auto k) {
      if_(k == 7, continue_);
      if_(k == 3, break_);
      total += constant(100) * k;
    });
    auto steps = out.ref(i, 2);
    Var<std::int64_t> left = i + 1;
    while_([&] { return left > 1; },
           [&] {
             left = select(left % 2 == 0, left / 2, 3 * left + 1);
             ++steps;
           });
    out(i, 0) = total;
    out(i, 1) = kind;
    swap(out(i, 0), out(i, 1));
  };
  CHECK(generated_source(4, body).find("kernel") != std::string::npos);
  parallel_for(4, body).wait();
  CHECK(out.to_vector() == Ints{10, 1403, 0, 20, 1403, 1, 30, 1413, 7, 30, 1433, 2});

  Var<int> on_host = 1;
  for_(4, [&](auto k) { on_host += k; });
  Branches branches = if_(false, [&] { on_host = 0; });
  std::move(branches).else_([&] { ++on_host; });
  CHECK(host_value(on_host) == 8);
}

void draw() {
  const Array<std::uint64_t> bits(100);
  const Array<float> uniform(100);
  const Array<float> normal(100);
  const auto fill = [&](int seed) {
    parallel_for(100, [&](auto i) {
      bits[i] = random_bits(seed, i);
      uniform[i] = random_uniform(seed, i, 2);
      normal[i] = random_normal(seed, i);
    });
  };
  fill(1);
  const BuildCounts before = build_counts();
  fill(42);
  CHECK(build_counts().compiled == before.compiled);
  CHECK(bits[99] == 0x1abc0b759946577dU && uniform[99] == 0x1.20aacp-4f &&
        std::abs(normal[99] + 0x1.c1c19ep-4f) < 1e-5);
  CHECK(bits.to_vector() == tabulate(100, [](int i) { return random_bits(42, i, 0); }));
  CHECK(uniform.to_vector() == tabulate(100, [](int i) { return random_uniform<float>(42, i, 2); }));
  CHECK(random_uniform<double>(42, 99) == 0x1.abc0b7599465p-4 &&
        std::abs(random_normal<double>(42, 99, 1) - 0x1.21d4b53f4066fp-4) < 1e-12);
}

void update_atomically() {
  const Array<int> x{0, 100, 50, -50, 15, 0, 0, 3, 4};
  const Array<float> total(1);
  parallel_for(Space{2, 3}, [&](auto r, auto c) {
    const auto k = cast<int>(3 * r + c);
    atomic_add(x[0], k);
    atomic_sub(x[1], k);
    atomic_min(x[2], k);
    atomic_max(x.ref(3), k);
    atomic_and(x[4], ~(k & 3));
    atomic_or(x[5], k);
    atomic_xor(x[6], k);
    if_(k == 5, [&] { atomic_compare_exchange(x[8], 4, atomic_exchange(x[7], 9)); });
    atomic_add(total[0], 0.5f);
  });
  CHECK(x.to_vector() == Ints{15, 85, 0, 5, 12, 7, 1, 9, 3} && total[0] == 3);
}

void use_structs_and_functions() {
  const Program program = Program::from_source(
      "float moment(Body body, int axis) { return body.mass * body.position[axis]; }\n"
      "void note(global float* to, long at, float value) { to[at] = value; }",
      {.declarations = {declaration<Body>()}});
  const DeviceFunction<float(Body, int)> moment = program.function<float(Body, int)>("moment");
  const auto note = program.function<void(Array<float>, std::int64_t, float)>("note");
  const Array<Body> bodies{Body{{1, 2}, 3, false}, Body{{4, 5}, 6, true}};
  const Array<float> moments(2);
  const std::array table{10, 20};
  parallel_for(Space{1, 1, 2},
               [&](auto /*z*/, auto /*y*/, auto i) {
                 Var<Body> body = bodies[i];
                 body.position[i] += 1;
                 note(moments, i, moment(body, 1));
                 bodies[i] = make<Body>(body.position, Value(table)[i], !body.fixed);
                 if_(i == 1, [&] { print_line("body {} weighs {}", i, body.mass); });
               },
               {.fast_math = true, .traversal = Traversal::strided});
  const Body second = bodies[1];
  CHECK(moments.to_vector() == Floats{6, 36} && second.position[1] == 6 && second.mass == 20 && !second.fixed);
  CHECK(host_value(bodies[0].mass) == 10);
}

void usual() {
  compare_with_host(37, 3, 0, [](const auto&... arguments) { integer_operations(arguments...); });
  steer();
  draw();
  const Array<int> x(4);
  CHECK_THROWS(ArgumentError, parallel_for(4, [&](auto i) { x[i + 1] = 0; }));
}

void rest() {
  compare_with_host(0.375f, 2.5f, 1e-5, [](const auto&... arguments) { float_functions(arguments...); });
  update_atomically();
  use_structs_and_functions();
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, usual, rest); }
