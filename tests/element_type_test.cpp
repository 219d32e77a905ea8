/// \file
/// half, bfloat16, std::complex and OpenCL's vector types.
#include <complex>
#include <sstream>

#include <gridloom/interop.hpp>

#include "support/test.hpp"

namespace {

struct Texel {
  half weight;
  std::complex<float> phase;
  bfloat16 shades[2];  // NOLINT(modernize-avoid-c-arrays)
};
GRIDLOOM_STRUCT(Texel, weight, phase, shades);

/// The value of a short float's bits, from its definition.
template <class T>
double value_of(unsigned bits) {
  constexpr int fraction_bits = std::same_as<T, half> ? 10 : 7;
  constexpr int bias = std::same_as<T, half> ? 15 : 127;
  const int exponent = static_cast<int>((bits & 0x7fff) >> fraction_bits);
  const double fraction = std::ldexp(bits % (1 << fraction_bits), -fraction_bits);
  const double size = std::ldexp(fraction + (exponent != 0 ? 1 : 0), std::max(exponent, 1) - bias);
  return bits >= 0x8000 ? -size : size;
}

/// Numbers at, beside and between each two neighbours, and the bits that they must round to.
template <class T, class Wide>
std::pair<std::vector<Wide>, std::vector<std::uint16_t>> rounding_cases(unsigned step) {
  const unsigned infinity = std::same_as<T, half> ? 0x7c00 : 0x7f80;
  std::vector<Wide> numbers{NAN, -NAN, INFINITY, -std::numeric_limits<Wide>::max()};
  std::vector<std::uint16_t> bits{0x7fff, 0x7fff, static_cast<std::uint16_t>(infinity),
                                  static_cast<std::uint16_t>(infinity | 0x8000)};
  for (unsigned size = (infinity - 1) % step; size < infinity; size += step) {
    const unsigned low = size | (size % 3 == 0 ? 0x8000 : 0);
    const auto tie = static_cast<Wide>((value_of<T>(low) + value_of<T>(low + 1)) / 2);
    numbers.insert(numbers.end(), {static_cast<Wide>(value_of<T>(low)), std::nextafter(tie, Wide{0}), tie,
                                   std::nextafter(tie, 2 * tie)});
    for (const unsigned wanted : {low, low, low + low % 2, low + 1}) bits.push_back(static_cast<std::uint16_t>(wanted));
  }
  return {numbers, bits};
}

template <class T, class Wide>
void check_rounding() {
  const auto [numbers, bits] = rounding_cases<T, Wide>(test::simulated() ? 97 : 1);
  std::vector<std::uint16_t> on_host;
  for (const Wide number : numbers) on_host.push_back(T(number).bits());
  CHECK_SAME(on_host, bits);
  const Array<Wide> wide(numbers);
  const Array<T> narrow(wide.shape());
  parallel_for(wide.size(), [&](auto i) { narrow[i] = wide[i]; });
  CHECK_SAME(narrow.template reinterpret<std::uint16_t>().to_vector(), bits);
}

template <class T>
std::vector<std::complex<T>> complex_samples() {
  const std::array<T, 12> parts{1, 0, -T{0}, 0.3f, -0.9f, 1.001f, -2, 3.5f, 1e-9f, -1e-30f, 17, -60};
  std::vector<std::complex<T>> samples;
  for (const T re : parts) {
    for (const T im : parts) samples.emplace_back(re, im);
  }
  return samples;
}

/// Every function and operator, for the host's numbers and the device's alike.
template <class Z, class W>
auto complex_results(const Z& z, const W& w, const auto& take) {
  const auto x = real(w);
  const auto all = [&](const auto&... results) { (take(results), ...); };
  all(z + w, z - w, z * w, z / w, x + z, x - z, z - x, x * z, z / x, x / w, -z, conj(z));
  all(abs(z), norm(z), arg(z), imag(z), exp(z), sqrt(z), log(z), log10(z), pow(w, z / abs(w) / abs(w) / abs(w)),
      pow(z, x / x));
  all(sin(z), cos(z), tan(z), sinh(z), cosh(z), tanh(z), asin(z), acos(z), atan(z), asinh(z), acosh(z), atanh(z));
}

}  // namespace

TEMPLATE_TEST_CASE("short floats round to nearest even, on the host and on a device", "[kernels]", half, bfloat16) {
  ON_BOTH_KINDS();
  check_rounding<TestType, float>();
  if (test::needs(current_device().capabilities().fp64, "double")) check_rounding<TestType, double>();
}

TEMPLATE_TEST_CASE("each short float has its exact value as a float", "[kernels]", half, bfloat16) {
  ON_BOTH_KINDS();
  const std::vector<std::uint16_t> bits = test::iota<std::uint16_t>(test::simulated() ? 2000 : 65536);
  const Array<TestType> narrow = Array<std::uint16_t>(bits).reinterpret<TestType>();
  const Array<float> wide(narrow.shape());
  parallel_for(wide.size(), [&](auto i) { wide[i] = narrow[i]; });
  const std::vector<float> found = wide.to_vector();
  const unsigned infinity = std::numeric_limits<TestType>::infinity().bits();
  const auto is_wrong = [&](std::uint16_t each) {
    const float on_host = TestType::from_bits(each);
    const unsigned size = each & 0x7fffU;
    if (size > infinity) return !std::isnan(on_host) || !std::isnan(found[each]);
    const auto wanted = size < infinity ? static_cast<float>(value_of<TestType>(each))
                        : each == size  ? INFINITY
                                        : -INFINITY;
    return test::bits(on_host) != test::bits(wanted) || test::bits(found[each]) != test::bits(wanted);
  };
  CHECK(std::count_if(bits.begin(), bits.end(), is_wrong) == 0);
}

TEST_CASE("short floats have their limits") {
  using Half = std::numeric_limits<half>;
  using Brain = std::numeric_limits<bfloat16>;
  static_assert(Half::max() == 65504.0f && Half::lowest() == -65504.0f && Half::min() == 0x1p-14f);
  static_assert(Half::denorm_min() == 0x1p-24f && Half::epsilon() == 0x1p-10f);
  static_assert(Brain::max() == 0x1.fep127f && Brain::min() == 0x1p-126f && Brain::epsilon() == 0x1p-7f);
  CHECK(std::isnan(Half::signaling_NaN()));
}

TEST_CASE("short floats compute in float, and round where they are assigned") {
  ON_BOTH_KINDS();
  const auto formula = [](auto h, auto b, half scale) {
    static_assert(std::same_as<Plain<decltype(h * h)>, float> && std::same_as<Plain<decltype(sqrt(h))>, float>);
    auto total = h;
    for (int k = 0; k < 3; ++k) total += b * scale;
    if (total > h) total = -total;
    return total + fabs(h) * h + max(h, b) + cast<float>(cast<int>(b));
  };
  std::vector<half> halves;
  std::vector<bfloat16> brains;
  std::vector<float> expected;
  for (const float value : test::random_values<float>(301)) {
    halves.emplace_back(value);
    brains.emplace_back(value / -3);
    expected.push_back(formula(halves.back(), brains.back(), 0.1));
  }
  const Array<half> h(halves);
  const Array<bfloat16> b(brains);
  const Array<float> out(301);
  parallel_for(301, [&](auto i) { out[i] = formula(h[i], b[i], 0.1); });
  CHECK_SAME(out.to_vector(), expected);
  h[0] = 2049;
  h[0] += 0.5f;
  const float first = h[0];
  CHECK(first == 2048);
}

TEMPLATE_TEST_CASE("algorithms on short floats give what they give the same floats", "", half, bfloat16) {
  ON_BOTH_KINDS();
  const std::vector<float> random = test::random_values<float>(5003);
  const std::vector<TestType> values(random.begin(), random.end());
  const Array<TestType> x = Array<TestType>(values).slice(1, 5003);
  const Array<float> same(std::vector<float>(values.begin() + 1, values.end()));
  const auto widened = [](const Array<TestType>& array) {
    const std::vector<TestType> all = array.to_vector();
    return std::vector<float>(all.begin(), all.end());
  };
  static_assert(std::same_as<decltype(sum(x)), float>);
  CHECK(test::bits(sum(x)) == test::bits(sum(same)));
  if (std::same_as<TestType, half>) {
    CHECK(test::bits(dot(x, x)) == test::bits(dot(same, same)));
    CHECK(argmax(x)->index == argmax(same)->index);
    CHECK(histogram(x, 9, -50, 50).to_vector() == histogram(same, 9, -50, 50).to_vector());
    const Array<TestType> sums(x.shape());
    const Array<float> exact(x.shape());
    inclusive_scan(x, sums);
    inclusive_scan(same, exact);
    const std::vector<float> wanted = exact.to_vector();
    CHECK_SAME(sums.to_vector(), std::vector<TestType>(wanted.begin(), wanted.end()));
  }
  x[7] = same[7] = -INFINITY;
  x[8] = same[8] = INFINITY;
  sort(x);
  sort(same);
  CHECK_SAME(widened(x), same.to_vector());
}

TEST_CASE("a kernel takes short floats and complex numbers as OpenCL C's types", "[kernels]") {
  const Kernel mix = Program::from_source(R"(
      kernel void mix_types(global half* h, global const ushort* b, global const float2* z, float a) {
        vstore_half_rte(vload_half(0, h) + as_float((uint)b[0] << 16) + a * z[0].y, 1, h);
      })")
                         .kernel("mix_types");
  const Array<half> h{1.5, 0};
  const Array<bfloat16> b{-4};
  const Array<std::complex<float>> z{{1, 20}};
  mix({.global = 1}, h, b, z, half(0.5));
  CHECK(h[1] == 7.5f);
  CHECK_REFUSED(mix({.global = 1}, b, b, z, 1), ArgumentError, "Array<bfloat16>", "Array<half>");
}

TEST_CASE("a lambda passes them to a function as OpenCL C's types", "[kernels]") {
  using Z = std::complex<float>;
  const auto mixed = Program::from_source(R"(
      float4 mixed(float2 a, int8 b, global const half* h, global const float2* z) {
        return (float4)(a.y, b.s7, vload_half(1, h), z[0].x);
      })")
                         .function<cl_float4(Z, cl_int8, Array<const half>, Array<const Z>)>("mixed");
  const Array<half> h{0, 3};
  const Array<Z> z{{4, 1}};
  const Array<cl_float4> out(1);
  parallel_for(1, [&](auto i) { out[i] = mixed(z[i], cl_int8{{0, 0, 0, 0, 0, 0, 0, 2}}, h, z); });
  CHECK(out.reinterpret<float>().to_vector() == std::vector<float>{1, 2, 3, 4});
  z[0] = h[1];
  out[0] = {};
  CHECK((z[0] == Z(3) && out[0].x == 0));
}

TEMPLATE_TEST_CASE("complex arithmetic and functions agree with the standard library's", "", float, double) {
  if (sizeof(TestType) == 8 && !test::needs(default_device().capabilities().fp64, "double")) return;
  using Z = std::complex<TestType>;
  const std::vector<Z> samples = complex_samples<TestType>();
  const Z w(2.5, -3.25);
  const Array<Z> in(samples);
  const Array<Z> other{w};
  const Array<Z, 2> out(Shape{samples.size(), 34});
  parallel_for(in.size(), [&](auto i) {
    int column = 0;
    complex_results(in[i], other[0 * i], [&](const auto& result) { out(i, column++) = result; });
  });
  const std::vector<Z> found = out.to_vector();
  const Z* next = found.data();
  std::string wrong;
  for (const Z& z : samples) {
    using Exact = std::complex<long double>;
    int column = 0;
    complex_results(Exact(z), Exact(w), [&](const Exact& wanted) {
      // A power's error grows with the logarithm of its result.
      const long double allowed = std::numeric_limits<TestType>::epsilon() * (column == 21 ? 80 : 8) * abs(wanted);
      const Exact got(*next++);
      if (std::isfinite(abs(wanted)) && !(abs(got - wanted) <= allowed + std::numeric_limits<TestType>::min()))
        wrong +=
            (std::ostringstream() << "result " << column << " of " << z << " is " << got << ", not " << wanted << '\n')
                .str();
      ++column;
    });
  }
  INFO(wrong);
  CHECK(wrong.empty());
}

TEST_CASE("complex numbers are elements, variables, members and sums", "[kernels]") {
  ON_BOTH_KINDS();
  using Z = std::complex<float>;
  const Array<Z> z{{1, 2}, {3, -1}, {0, 1}};
  const Array<Texel> texels(3);
  const Z turn(0, 1);
  parallel_for(3, [&](auto i) {
    Var<Z> total = 1;
    for_(i + 1, [&](auto k) { total *= z[k] * turn; });
    texels[i].phase = total;
    texels[i].weight = total.real();
    texels[i].shades[i % 2] = total == Z(-1, 5) ? 0.5f : 1.5f;
  });
  const std::vector<Texel> found = texels.to_vector();
  CHECK((found[0].phase == Z(-2, 1) && found[1].phase == Z(-5, -5) && found[2].phase == Z(5, 5)));
  CHECK((found[1].weight == -5 && found[1].shades[0] == 0 && found[1].shades[1] == 1.5f));
  CHECK(sum(z) == Z(4, 2));
  CHECK(product(z.section(Range{2, -1, -2})) == Z(-2, 1));
  CHECK(dot(z, z) == Z(4, -2));
  z[0].imag(7);
  z[1] = 2;
  z[2] += Z(1, 1);
  CHECK(z.to_vector() == std::vector<Z>{{1, 7}, {2, 0}, {1, 2}});
  CHECK(abs(z[1]) == 2);
  parallel_for(3, [&](auto i) { z[i] = polar(cast<float>(i), 0.0f); });
  CHECK(z.to_vector() == std::vector<Z>{0, 1, 2});
  const Array<half> h{1, 2, 3};
  parallel_for(3, [&](auto i) {
    z[i] = {norm(h[i]) + imag(h[i]), bit_cast<std::uint16_t>(h[i]) >> 10};
    z[i] += cast<Z>(std::complex(0.5, 0.0)) * conj(h[i]);
  });
  CHECK(z.to_vector() == std::vector<Z>{{1.5, 15}, {5, 16}, {10.5, 16}});
  z[0] *= std::complex(0.0, 2.0);
  CHECK(z[0] == Z(-30, 3));
}

TEST_CASE("OpenCL's vectors have their lanes' names, and compute lane by lane", "[kernels]") {
  ON_BOTH_KINDS();
  const Array<float, 2> numbers(Shape{2, 4}, test::iota<float>(8));
  const Array<cl_float4> v = numbers.reinterpret<cl_float4>().flatten();
  const Array<cl_int8> wide(2);
  const Array<cl_int2> pairs(2);
  const cl_float4 weights{{1, 10, 100, 1000}};
  parallel_for(2, [&](auto i) {
    v[i] = -v[i] * weights + 1;
    v[i].s[1] = v[i].w / 2 + v[i].s[0];
    wide[i].s[i + 5] = 3;
    wide[i] *= 2;
    pairs[i] = make<cl_int2>(i, 7) / 2;
  });
  CHECK(numbers.to_vector() == std::vector<float>{1, -1498.5, -199, -2999, -3, -3502.5, -599, -6999});
  CHECK(wide.reinterpret<int>().to_vector() == std::vector{0, 0, 0, 0, 0, 6, 0, 0, 0, 0, 0, 0, 0, 0, 6, 0});
  const cl_int2 last = pairs[1] / pairs[0] + pairs[1];  // As in OpenCL C, dividing by 0 does not trap.
  CHECK(last.s[1] == 4);
}
