/// \file
/// Lambdas at the ends of their types and of a device's limits.
#include <complex>
#include <iomanip>
#include <limits>
#include <sstream>

#include "lambda_forms.hpp"
#include "support/shim.hpp"

namespace {

constexpr int most_passes = 7;

/// Sets places 0 to 6 to a loop's first indices, and place 7 to how many those are.
void trace_loop(const auto& set, const auto& begin, const auto& end, const auto&... step) {
  Var<int> passes;
  for_(begin, end, step..., [&](auto k) {
    set(passes, k);
    if_(++passes == most_passes, break_);
  });
  set(most_passes, passes);
}

/// The same, by moving an index only where there is room for that.
template <class T, class S>
std::array<std::int64_t, 8> expected_trace(T begin, T end, S step) {
  const auto bits = [](auto number) { return static_cast<std::uint64_t>(number); };
  const bool up = step > 0;
  std::array<std::int64_t, 8> trace{};
  for (T k = begin; trace.back() < most_passes && (up ? k < end : k > end); k = static_cast<T>(bits(k) + bits(step))) {
    trace[static_cast<std::size_t>(trace.back()++)] = static_cast<std::int64_t>(bits(k));
    if (up ? bits(step) >= bits(end) - bits(k) : 0 - bits(step) >= bits(k) - bits(end)) break;
  }
  return trace;
}

/// Loops between values at and near the limits of T, with steps of S and with none.
template <class T, class S>
void check_loops() {
  CAPTURE(sizeof(T), std::is_signed_v<T>, sizeof(S), std::is_signed_v<S>);
  constexpr T low = std::numeric_limits<T>::min();
  constexpr T high = std::numeric_limits<T>::max();
  constexpr S longest = std::numeric_limits<S>::max();
  const std::vector<T> bounds{low, low + 1, 2, high / 2, high - 2, high};
  std::vector<S> steps{1, 3, longest / 3, longest};
  if constexpr (std::is_signed_v<S>) steps.insert(steps.end(), {-1, -3, -longest / 3, -longest - 1});
  std::vector<std::tuple<T, T, S>> loops;
  std::vector<std::int64_t> expected;
  for (const T begin : bounds) {
    for (const T end : bounds) {
      for (const S step : steps) {
        loops.emplace_back(begin, end, step);
        for (const auto& trace : {expected_trace(begin, end, step), expected_trace(begin, end, 1)})
          expected.insert(expected.end(), trace.begin(), trace.end());
      }
    }
  }
  const auto trace_both = [](const auto& set, const auto& begin, const auto& end, const auto& step) {
    trace_loop(set, begin, end, step);
    trace_loop([&](const auto& place, const auto& value) { set(place + 8, value); }, begin, end);
  };

  std::vector<std::int64_t> on_host(expected.size());
  const Array<std::int64_t, 2> from_numbers(Shape{loops.size(), 16});
  const Array<std::int64_t, 2> from_arrays(from_numbers.shape());
  std::vector<T> begins;
  std::vector<T> ends;
  std::vector<S> strides;
  for (std::size_t row = 0; row < loops.size(); ++row) {
    const T begin = begins.emplace_back(std::get<0>(loops[row]));
    const T end = ends.emplace_back(std::get<1>(loops[row]));
    const S step = strides.emplace_back(std::get<2>(loops[row]));
    trace_both(
        [&](const auto& place, const auto& value) {
          on_host[16 * row + static_cast<std::size_t>(host_value(place))] = host_value(value);
        },
        begin, end, step);
    parallel_for(1, [&](auto) {
      trace_both([&](const auto& place, const auto& value) { from_numbers(row, place) = value; }, begin, end, step);
    });
  }
  const Array<T> begin(begins);
  const Array<T> end(ends);
  const Array<S> step(strides);
  parallel_for(loops.size(), [&](auto i) {
    trace_both([&](const auto& place, const auto& value) { from_arrays(i, place) = value; }, begin[i], end[i], step[i]);
  });
  CHECK_SAME(on_host, expected);
  CHECK_SAME(from_numbers.to_vector(), expected);
  CHECK_SAME(from_arrays.to_vector(), expected);
}

namespace first {
struct Pair {
  int a, b;
};
GRIDLOOM_STRUCT(Pair, a, b);
}  // namespace first

namespace twin {
struct Pair {
  int a, b;
};
GRIDLOOM_STRUCT(Pair, a, b);
}  // namespace twin

namespace spaced {
struct Pair {
  int a;
  alignas(8) int b;
};
GRIDLOOM_STRUCT(Pair, a, b);
}  // namespace spaced

enum class Day { monday, sunday = 6 };
Day operator+(Day day, int later) { return static_cast<Day>((static_cast<int>(day) + later) % 7); }
Day& operator+=(Day& day, int later) { return day = day + later; }
std::ostream& operator<<(std::ostream& stream, Day day) { return stream << "day " << static_cast<int>(day); }

}  // namespace

TEST_CASE("a loop's index stops at its end, wherever in its type that lies") {
  check_loops<int, int>();
  check_loops<std::int64_t, std::int64_t>();
  check_loops<std::uint64_t, std::uint64_t>();
}

TEST_CASE("a loop's index stops at its end for narrow and mixed types", "[.][sweep]") {
  check_loops<std::int8_t, std::int8_t>();
  check_loops<std::uint16_t, int>();
  check_loops<std::uint32_t, std::int64_t>();
  check_loops<std::uint64_t, std::int64_t>();
}

TEST_CASE("loops with constant, mixed and zero bounds and steps make the right number of passes", "[kernels]") {
  const Array<int> zero(1);
  const std::size_t none = 0;
  for (const test::Form form : {test::Form::singles, test::Form::eights}) {
    const Array<int, 2> passes(Shape{6, 9});
    test::run_in(form, 9, [&](auto i) {
      int row = 0;
      const auto count = [&](const auto&... bounds) { for_(bounds..., [&, at = row++](auto) { ++passes(at, i); }); };
      count(0, 2000000000, 600000000);
      count(constant(0), constant(-2000000000), constant(-600000000));
      count(0, 5, zero[0]);
      count(none + 2, -1, -1);
      count(none - 1, -1, -1);
      count(-2, 3U);
    });
    std::vector<int> expected;
    for (const int count : {4, 4, 0, 3, 0, 5}) expected.insert(expected.end(), 9, count);
    CHECK(passes.to_vector() == expected);
  }
}

TEST_CASE("a point loads once, before its own stores, in every form", "[kernels]") {
  for (const test::Form form : {test::Form::singles, test::Form::eights, test::Form::backwards}) {
    CAPTURE(test::name_of(form));
    const Array<float> value{100};
    const Array<int, 2> index(Shape{9, 1}, std::vector{0, 0, 0, 0, 0, 0, 0, 0, 0});
    const Array<int> whole{5, 0};
    const Array<int> part = whole.slice(0, 1);
    const Array<std::array<int, 2>> pair{{1, 2}};
    test::run_in(form, 1, [&](auto i) {
      value[i] = log(value[0] + 1.0f);
      index(index(0, 0), i) = 3;
      whole[i] = 2 * part[0];
      whole[i + 1] += whole[0];
      pair[i] = make<std::array<int, 2>>(pair[0][1] + 10, pair[0][0] + 20);
    });
    CHECK(std::abs(host_value(value[0]) - std::log(101.0f)) < 1e-5f);
    CHECK(index.to_vector() == std::vector{3, 0, 0, 0, 0, 0, 0, 0, 0});
    CHECK(whole.to_vector() == std::vector{10, 10});
    CHECK(pair.to_vector()[0] == std::array{12, 21});
  }
}

TEST_CASE("each point runs once, whatever is left over after its form's width", "[kernels]") {
  for (const test::Form form : test::all_forms) {
    for (int n = 49; n <= 56; ++n) {
      CAPTURE(test::name_of(form), n);
      const Array<unsigned> x(std::vector(64, 3U));
      test::run_in(form, n, [&](auto i) {
        x[i] += popcount(x[i]);
        x[i] *= 2U;
      });
      std::vector expected(64, 3U);
      std::fill_n(expected.begin(), n, 10U);
      CHECK(x.to_vector() == expected);
    }
  }
}

TEST_CASE("a captured table takes an index of any type in every form", "[kernels]") {
  const std::array table{1U, 3U, 7U, 15U};
  for (const test::Form form : {test::Form::singles, test::Form::eights}) {
    const Array<int> out(4);
    test::run_in(form, 4,
                 [&](auto i) { out[i] = popcount(Value(table)[i]) + 10 * Value(table)[cast<std::int8_t>(3 - i)]; });
    CHECK(out.to_vector() == std::vector{151, 72, 33, 14});
  }
}

TEST_CASE("a kernel is found by what its types are, wherever their descriptions lie") {
  const auto built = [] { return build_counts().compiled + build_counts().from_cache; };
  const auto kernels_for = [&]<class Pair>(const Pair& start) {
    const std::int64_t before = built();
    const Array<Pair> pairs{start, start};
    parallel_for(2, [&](auto i) {
      const Var<Pair> old = pairs[i];
      pairs[i].b = 10 * old.a + old.b + i;
    });
    CHECK(pairs.to_vector()[1].b == 13);
    return built() - before;
  };
  CHECK(kernels_for(first::Pair{1, 2}) == 1);
  CHECK(kernels_for(twin::Pair{1, 2}) == 0);
  CHECK(kernels_for(spaced::Pair{1, 2}) == 1);
}

TEST_CASE("lambdas fit the 256 bytes of parameters that the embedded profile promises") {
  const StreamScope scope(current_stream(test::emulated([](Capabilities& c) { c.max_parameter_bytes = 256; })));
  const auto fits = [] { return !test::shim_is_linked() || test::last_parameter_bytes() <= 256; };
  const Array<std::int64_t> x(test::iota<std::int64_t>(21));
  const auto plus_terms = [&](auto i, std::int64_t terms) {
    auto total = x[i];
    for (std::int64_t term = 1; term <= terms; ++term) total = total + term;
    return total;
  };
  const Array<std::int64_t> out(1);
  // The most that fit beside two arrays, and one more.
  for (const std::int64_t terms : {16, 17}) {
    parallel_for(1, [&](auto i) { out[i] = plus_terms(i, terms); });
    CHECK(fits());
    CHECK(out[0] == terms * (terms + 1) / 2);
  }
  CHECK(reduce(
            21, std::int64_t{0}, [&](auto i) { return plus_terms(i, 15); }, std::plus()) == 210 + 21 * 120);
  CHECK(fits());
  const Array<std::int64_t> merged = merge(x, x, [](auto a, auto b) { return a + 1 < b + 2 - 1; });
  CHECK(fits());
  CHECK(merged[41] == 20);
  const auto add_slices = [&](int slices) {
    out.fill(0);
    parallel_for(1, [&](auto i) {
      for (int k = 0; k < slices; ++k) out[i] += x.slice(k, k + 1)[i];
    });
  };
  add_slices(20);
  CHECK(fits());
  CHECK(out[0] == 190);
  CHECK_REFUSED(add_slices(21), DeviceError, "lambda_edge_test.cpp:", "22 arrays", "256 bytes", "room for 21");
}

TEST_CASE("an element prints as its value does") {
  const auto check = []<class T>(T value) {
    const Array<T> a{value};
    const Array<const T> fixed = a;
    std::ostringstream got;
    std::ostringstream expected;
    got << std::boolalpha << std::hex << std::setw(12) << a[0] << ' ' << fixed[0];
    expected << std::boolalpha << std::hex << std::setw(12) << value << ' ' << value;
    CHECK(got.str() == expected.str());
  };
  check(-26), check('x'), check(true), check(std::uint8_t{65}), check(short{-1}), check(UINT64_MAX), check(0.5f);
  check(Day::sunday), check(std::complex<float>(1, 2));
  const Array<int> a{-3};
  const Array<first::Pair> pairs{{1, 2}};
  std::wostringstream wide;
  wide << a[0] << pairs[0].b << a[0] * 2 << (pairs[0].b << 2);
  CHECK(wide.str() == L"-32-68");
  using std::to_string;
  CHECK(to_string(a[0]) == "-3");
}

TEST_CASE("a compound assignment to an element of an enum uses the enum's operator") {
  const Array<Day> days{Day::sunday};
  days[0] += 1;
  CHECK(days.to_vector()[0] == Day::monday);
  const Array<std::byte> bytes{std::byte{0x81}};
  bytes[0] <<= 1;
  bytes[0] |= std::byte{4};
  CHECK(std::to_integer<int>(bytes[0]) == 6);
}
