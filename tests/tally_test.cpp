/// \file
/// A Tally holds the exact sum of its rounded terms, by whichever way they reach it.
#include <gridloom/tally.hpp>

#include "support/test.hpp"

namespace {

__extension__ using Exact = __int128;

/// What the documentation says of the totals. Term k goes to cell `k * k % cells`.
template <class T>
std::vector<T> exact_totals(const std::vector<T>& terms, std::size_t cells, T resolution) {
  std::vector<Exact> units(cells);
  for (std::size_t k = 0; k < terms.size(); ++k)
    units[k * k % cells] += static_cast<Exact>(std::rint(terms[k] / resolution));
  std::vector<T> totals(cells);
  std::transform(units.begin(), units.end(), totals.begin(),
                 [&](Exact sum) { return static_cast<T>(sum) * resolution; });
  return totals;
}

/// Of both signs, from far below the resolution up to 2^7.
template <class T>
std::vector<T> spread_terms(std::int64_t count) {
  std::vector<T> terms = test::random_values<T>(count);
  for (std::size_t k = 0; k < terms.size(); ++k)
    terms[k] = std::ldexp(terms[k], -static_cast<int>(k % (16 * sizeof(T))));
  return terms;
}

/// One kernel serves the whole file for each type and device.
template <class T>
void scatter(const Tally<T>& tally, const std::vector<T>& values) {
  const Array<T> terms(values);
  parallel_for(terms.size(), [&](auto k) { atomic_add(tally[k * k % tally.size()], terms[k]); });
}

}  // namespace

TEMPLATE_TEST_CASE("a tally is exact, with copies and without", "[kernels]", float, double) {
  ON_BOTH_KINDS();
  if (std::same_as<TestType, double> && !test::needs(current_device().capabilities().fp64, "double")) return;
  const std::vector<TestType> terms = spread_terms<TestType>(test::simulated() ? 3001 : 200'003);
  for (const std::size_t cells :
       {37U, 1U, test::simulated() ? 30'011U : 140'009U, test::simulated() ? 2U : 2'000'003U}) {
    CAPTURE(cells);
    const Tally<TestType> tally(cells, 1e5);
    CHECK(tally.resolution() == std::ldexp(TestType{1}, sizeof(TestType) == 4 ? 17 - 62 : 17 - 126));
    scatter(tally, terms);
    CHECK_SAME(tally.totals().to_vector(), exact_totals(terms, cells, tally.resolution()));
  }
}

TEMPLATE_TEST_CASE("a large tally on a GPU takes small terms and large ones by separate ways", "", float, double) {
  const StreamScope scope(current_stream(default_device().is_gpu() ? default_device() : test::counterpart()));
  if (std::same_as<TestType, double> && !test::needs(current_device().capabilities().fp64, "double")) return;
  const std::vector<TestType> terms = spread_terms<TestType>(1 << 22);
  const Tally<TestType> tally(100'003, 1e5);
  scatter(tally, terms);
  CHECK_SAME(tally.totals().to_vector(), exact_totals(terms, 100'003, tally.resolution()));
}

TEMPLATE_TEST_CASE("sums on the way may overflow, but a total is never wrapped", "", float, double) {
  // A small GPU adds in words of 32 bits.
  const Device small = test::emulated([](Capabilities& has) {
    has.kind = DeviceKind::gpu;
    has.atomics64 = false;
  });
  const StreamScope scope(current_stream(GENERATE(false, true) ? small : default_device()));
  if (std::same_as<TestType, double> && !test::needs(current_device().capabilities().fp64, "double")) return;
  const Tally<TestType> tally(1, 1);
  // These add up to a multiple of 2^64 in the top digit.
  scatter(tally, std::vector<TestType>(4096, 1));
  CHECK_REFUSED(tally.totals(), ArgumentError, "cell (0) has a total beyond the bound of 1");
  for (int k = 0; k < 8; ++k) scatter(tally, {-1});
  scatter(tally, std::vector<TestType>(4088, -1));
  scatter(tally, {-tally.resolution()});
  CHECK(tally.totals().to_vector() == std::vector{-tally.resolution()});
}

TEST_CASE("the first cell with a fault is named, and the others can still be read") {
  const Tally<float> tally(7, 10);
  const auto refusal_after = [&](float term, const std::string& problem) {
    tally.clear();
    scatter(tally, {1, 9, term, term});
    CHECK_REFUSED(tally.totals(), ArgumentError, "cell (2) " + problem);
    const std::vector<float> rest = tally.unchecked_totals().to_vector();
    CHECK((rest[1] == 9 && std::isnan(rest[2]) && rest[3] == 0 && std::isnan(rest[4])));
  };
  refusal_after(NAN, "was given a NaN");
  refusal_after(-INFINITY, "was given an infinity");
  refusal_after(10.5f, "was given a term beyond the bound of 10");
  tally.clear();
  scatter(tally, {10, -10});
  CHECK(tally.totals().to_vector() == std::vector<float>{10, -10, 0, 0, 0, 0, 0});
  scatter(tally, {0, -1e-5f});
  CHECK_REFUSED(tally.totals(), ArgumentError, "cell (1) has a total beyond");
}

TEST_CASE("any bound within the type works, and any other is refused") {
  for (const float bound : {3e38f, 1e-29f}) {
    const Tally<float> tally(1, bound);
    scatter(tally, {bound, -bound / 4});
    CHECK_SAME(tally.totals().to_vector(), exact_totals<float>({bound, -bound / 4}, 1, tally.resolution()));
  }
  CHECK(Tally<float>(0, 0.7).bound() >= 0.7);
  CHECK(Tally<float>(0, 1).totals().empty());
  for (const double bound : {0.0, -1.0, 1e-37, 1e39, double{NAN}})
    CHECK_REFUSED(Tally<float>(1, bound), ArgumentError, "the bound is");
  CHECK_REFUSED(Tally<float>(1LL << 31, 1), ArgumentError, "2^31 cells");
  const Tally<float> tally(3, 1);
  const Tally<float> none(0, 1);
  parallel_for(3, [&](auto k) { if_(k > 5, [&] { atomic_add(none[k], 1); }); });
  CHECK(none.totals().empty());
  CHECK_REFUSED(parallel_for(4, [&](auto k) { atomic_add(tally[k], 1); }), ArgumentError, "index 3");
  CHECK_REFUSED(parallel_for(1, [&](auto) { static_cast<void>(tally.totals()); }), ArgumentError,
                "cannot read a Tally");
}

TEST_CASE("tallies of any rank take terms in branches, loops, group loops, reductions and from the host") {
  ON_BOTH_KINDS();
  const Tally<float, 2> grid(Shape{3, 2}, 1e6);
  const Tally<float> count(1, 1e6);
  parallel_for({100, 30}, [&](auto y, auto x) {
    for (auto k : range(x % 3)) {
      if (y % 2 == 0) atomic_sub(grid(k, y / 50), 0.5);
    }
    atomic_add(count[0], 1);
  });
  CHECK(grid.totals().to_vector() == std::vector<float>{-250, -250, -125, -125, 0, 0});
  parallel_for(5, [&](auto /*point*/) {
    group_for(40, [&](auto k) { atomic_add(grid(2, k % 2), k); });
    atomic_add(count[0], 1);
  });
  const auto counted = [&](auto k) {
    atomic_add(count[0], 1);
    return k;
  };
  CHECK(reduce(2000, std::int64_t{0}, counted, [](auto a, auto b) { return a + b; }) == 1999 * 1000);
  atomic_add(count[0], 0.25f);
  CHECK(grid.totals().to_vector() == std::vector<float>{-250, -250, -125, -125, 1900, 2000});
  CHECK(count.totals().to_vector() == std::vector{5005.25f});
}

TEST_CASE("a weighted histogram has the bins of the plain one") {
  const Array<float> x{0, 0.5f, 1, 2.5f, 3, 3.5f, NAN, -1};
  const Array<float> weights{1, 2, 4, -8, 0x1p-20f, NAN, INFINITY, 1e30f};
  CHECK(histogram(x, weights, 3, 0, 3).to_vector() == std::vector{3.0f, 4.0f, 0x1p-20f - 8});
  CHECK(histogram(x, weights, {0.25, 1.0, 1.0, 2.5}).to_vector() == std::vector{2.0f, 0.0f, -4.0f});
  CHECK(histogram(x.slice(0, 4), weights.slice(0, 4), 2).to_vector() == std::vector{7.0f, -8.0f});
  CHECK(histogram(x.slice(0, 0), weights.slice(0, 0), 2).to_vector() == std::vector{0.0f, 0.0f});
  CHECK_REFUSED(histogram(x, weights, 4, 0, 4), ArgumentError, "element 5 is NaN");
  const Array<float> far_apart{1e20f, -3e19f, 5e-38f, 100, 3};
  CHECK(histogram(x.slice(0, 5), far_apart, 3, 0, 3).to_vector() == std::vector{1e20f - 3e19f, 5e-38f, 103.0f});
  CHECK_REFUSED(histogram(x, weights.slice(0, 3), 4, 0, 4), ArgumentError, "elements are 8", "weights are 3");
}
