/// \file
/// A view must give what its dense copy gives, and leave the rest of its memory alone.
#include "support/test.hpp"

namespace {

template <class T, int Rank, std::size_t Count>
Array<T, Rank> view_of(const Array<T, Rank>& whole, const std::array<Range, Count>& ranges,
                       std::span<const int> order) {
  return std::apply([&](const auto&... each) { return whole.section(each...); }, ranges).permuted(order);
}

/// Where each element of that view lies in an array of this shape.
std::vector<std::size_t> places_of(const Shape& whole, std::span<const Range> ranges, std::span<const int> order) {
  std::vector<std::size_t> places{0};
  for (const int axis : order) {
    std::int64_t stride = 1;
    for (int inner = axis + 1; inner < whole.rank(); ++inner) stride *= whole[inner];
    const Range& range = ranges[static_cast<std::size_t>(axis)];
    for (const std::size_t outer : std::exchange(places, {})) {
      for (std::int64_t k = 0; k < range.size(); ++k)
        places.push_back(outer + static_cast<std::size_t>((range.begin + k * range.step) * stride));
    }
  }
  return places;
}

/// A random view of a new array, and where the host expects each of its elements.
template <class T, int Rank>
struct RandomView {
  Array<T, Rank> whole;
  Array<T, Rank> view;
  std::vector<T> initial;
  std::vector<std::size_t> places{};

  /// `make(k)` gives element k of the whole.
  RandomView(std::mt19937_64& random, const Shape& shape, const auto& make) {
    std::array<int, Rank> order{};
    std::iota(order.begin(), order.end(), 0);
    if (random() % 2 == 0) std::shuffle(order.begin(), order.end(), random);
    std::array<Range, Rank> ranges;
    Shape extents = shape;
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      const std::int64_t step = std::array{1, 1, 1, -1, 2, -3}[random() % 6];
      const auto before = static_cast<std::int64_t>(random() % 3 / 2);
      const std::int64_t span = (shape[static_cast<int>(axis)] - 1) * std::abs(step);
      const std::int64_t first = step > 0 ? before : before + span;
      ranges.at(static_cast<std::size_t>(order[axis])) = {first, first + step * shape[static_cast<int>(axis)], step};
      extents[order[axis]] = before + span + 1 + static_cast<std::int64_t>(random() % 3 / 2);
    }
    for (std::int64_t k = 0; k < extents.size(); ++k) initial.push_back(make(k));
    whole = Array<T, Rank>(extents, initial);
    view = view_of(whole, ranges, order);
    places = places_of(extents, ranges, order);
  }
  RandomView(std::mt19937_64& random, const Shape& shape)
      : RandomView(random, shape,
                   [&](std::int64_t) { return static_cast<T>(static_cast<int>(random() % 2000) - 999) / 7; }) {}

  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> all;
    for (const std::size_t place : places) all.push_back(initial[place]);
    return all;
  }
  [[nodiscard]] Array<T, Rank> dense() const { return {view.shape(), values()}; }

  /// Checks that the view holds these, and that nothing else has changed.
  void check_holds(const std::vector<T>& wanted) const {
    std::vector<T> expected = initial;
    REQUIRE(wanted.size() == places.size());
    for (std::size_t k = 0; k < places.size(); ++k) expected[places[k]] = wanted[k];
    CHECK_SAME(whole.to_vector(), expected);
  }
};

Shape random_shape(std::mt19937_64& random, int rank, std::uint64_t most) {
  Shape shape;
  while (shape.rank() < rank) shape.push_back(static_cast<std::int64_t>(1 + random() % most));
  return shape;
}

using Triple = std::array<std::uint32_t, 3>;

template <class T>
T element_for(std::int64_t k) {
  if constexpr (std::same_as<T, Triple>) {
    return {static_cast<std::uint32_t>(k), 7, static_cast<std::uint32_t>(-k)};
  } else {
    return static_cast<T>(k * 37 + 1);
  }
}

template <class T, int Rank>
void check_copies(std::uint64_t seed, std::uint64_t most) {
  CAPTURE(seed, Rank, sizeof(T));
  std::mt19937_64 random(seed);
  const Shape shape = random_shape(random, Rank, most);
  const RandomView<T, Rank> from(random, shape, element_for<T>);
  const RandomView<T, Rank> to(random, shape, [](std::int64_t k) { return element_for<T>(-k); });
  CHECK_SAME(from.view.to_vector(), from.values());
  copy(from.view, to.view);
  to.check_holds(from.values());
  to.view.fill(element_for<T>(5));
  to.check_holds(std::vector(to.places.size(), element_for<T>(5)));
}

template <class T, int Rank>
void check_permutation(const Shape& shape, std::array<int, Rank> order) {
  CAPTURE(shape, order, sizeof(T));
  std::vector<T> values;
  for (std::int64_t k = 0; k < shape.size(); ++k) values.push_back(element_for<T>(k));
  // The first axis runs backwards, and leaves its first index out.
  std::array<Range, Rank> ranges{Range(shape[0] - 1, 0, -1)};
  for (int axis = 1; axis < Rank; ++axis) ranges.at(static_cast<std::size_t>(axis)) = shape[axis];
  std::vector<T> expected;
  for (const std::size_t place : places_of(shape, ranges, order)) expected.push_back(values[place]);
  CHECK_SAME(view_of(Array<T, Rank>(shape, values), ranges, order).to_vector(), expected);
}

/// As a std::mdspan of 2 x 3 elements whose columns are 3 apart, for standard libraries that have none.
struct ColumnMajor {
  using element_type = int;
  using reference = int&;

  int* first;

  static constexpr std::size_t rank() { return 2; }
  static constexpr bool is_always_strided() { return true; }
  static bool is_unique() { return true; }
  static int extent(std::size_t axis) { return axis == 0 ? 2 : 3; }
  static int stride(std::size_t axis) { return axis == 0 ? 1 : 3; }
  static int required_span_size() { return 8; }
  [[nodiscard]] int* data_handle() const { return first; }
  [[nodiscard]] ColumnMajor mapping() const { return *this; }
};

Array<int, 2> numbered(std::int64_t rows, std::int64_t columns) {
  return {Shape{rows, columns}, test::iota<int>(rows * columns)};
}

}  // namespace

TEST_CASE("a section takes a range or an index of each axis, and shares its memory") {
  const Array<int, 2> m = numbered(4, 6);
  const Array<int> column = m.section(Range{4}, 5);
  CHECK(column.to_vector() == std::vector{5, 11, 17, 23});
  CHECK((!column.is_dense() && column.stride(0) == 6 && column.size_bytes() == 16));
  const Array<int, 2> coarse = m.section(Range{0, 4, 2}, Range{5, -1, -2});
  CHECK(coarse.to_vector() == std::vector{5, 3, 1, 17, 15, 13});
  CHECK(coarse.row(1).slice(1, 3).to_vector() == std::vector{15, 13});
  CHECK(Array<const int, 2>(coarse).permuted({1, 0})(2, 1) == 13);
  coarse(1, 0) = -1;
  CHECK(column[2] == -1);
  CHECK(m.section(Range{1, 3}, Range{6}).is_dense());
  CHECK(m.permuted({1, 0}).permuted(1, 0).is_dense());
  CHECK(m.section(2, Range{1, 2, INT64_MAX}).to_vector() == std::vector{13});
  CHECK(m.section(Range{4, 4}, Range{5, -1, -1}).shape() == Shape{0, 6});
  CHECK(sum(m.section(Range{0}, 3)) == 0);
}

TEST_CASE("a view is reshaped where strides can describe the result") {
  const Array<int, 3> rows = numbered(6, 10).section(Range{6}, Range{1, 7}).reshape(2, 3, 6);
  CHECK(rows(1, 2, 3) == 54);
  CHECK(rows.reshape(3, 2, 1, 2, 3)(2, 1, 0, 1, 0) == 54);
  CHECK(numbered(4, 6).section(Range{3, -1, -1}, Range{5, -1, -2}).flatten()[4] == 15);
  CHECK_REFUSED(rows.flatten(), ArgumentError, "2 x 3 x 6 with strides of 30, 10, 1", "shape 36", "clone()");
  CHECK_REFUSED(rows.reshape(9, 4), ArgumentError, "9 x 4");
}

TEST_CASE("reinterpret gives the same bytes another type") {
  const Array<float, 2> m(Shape{2, 4}, std::vector{1.0f, 2.0f, 3.0f, 4.0f, 5.0f, 6.0f, 7.0f, 8.0f});
  CHECK(m.permuted({1, 0}).reinterpret<std::uint32_t>()(1, 0) == 0x40000000U);
  CHECK(m.reinterpret<std::uint8_t>().shape() == Shape{2, 16});
  const auto pairs = m.section(Range{1, -1, -1}, Range{2, 4}).reinterpret<std::complex<float>>();
  CHECK(pairs.to_vector() == std::vector<std::complex<float>>{{7, 8}, {3, 4}});
  static_assert(std::same_as<decltype(Array<const float>().reinterpret<int>()), Array<const int>>);
  CHECK_REFUSED(m.reinterpret<Triple>(), ArgumentError, "of 4 bytes", "of 12", "16 bytes");
  CHECK_REFUSED(m.permuted({1, 0}).reinterpret<double>(), ArgumentError, "strides of 1, 4", "stride of 1");
  CHECK_REFUSED(m.section(Range{2}, Range{3}).reinterpret<Triple>(), ArgumentError, "axis 0", "16 bytes");
  CHECK_REFUSED(m.row(0).slice(1, 3).reinterpret<double>(), ArgumentError, "multiple of 8", "4 past");
}

TEST_CASE("bad sections and permutations are refused with their numbers") {
  const Array<int, 2> m = numbered(4, 6);
  CHECK_REFUSED(m.section(Range{5}, 0), ArgumentError, "from 0 to 5", "axis 0", "extent is 4");
  CHECK_REFUSED(m.section(0, Range{6, -1, -1}), ArgumentError, "from 6 to -1", "axis 1", "extent is 6");
  CHECK_REFUSED(m.section(0, Range{2, -2, -1}), ArgumentError, "from 2 to -2");
  CHECK_REFUSED(m.section(Range{0, -1}, 0), ArgumentError, "from 0 to -1");
  CHECK_REFUSED(m.section(0, Range{9, 9}), ArgumentError, "from 9 to 9");
  CHECK_REFUSED(m.section(Range{4}, 6), ArgumentError, "index 6", "axis 1");
  CHECK_REFUSED(m.section(Range{0, 4, 0}, 1), ArgumentError, "step of 0");
  CHECK_REFUSED(m.permuted({1, 1}), ArgumentError, "{1, 1}", "4 x 6");
  CHECK_REFUSED(m.permuted({1}), ArgumentError, "{1}");
  CHECK_REFUSED(m.permuted({0, 2}), ArgumentError, "{0, 2}", "0 to 1");
}

TEST_CASE("copies and fills of random views touch their elements and no others", "[kernels]") {
  ON_BOTH_KINDS();
  for (const std::uint64_t seed : test::seeds("0-2")) {
    check_copies<float, 1>(seed, 300);
    check_copies<std::uint8_t, 2>(seed, 40);
    check_copies<std::uint64_t, 3>(seed, 9);
    check_copies<Triple, 6>(seed, 3);
  }
}

TEST_CASE("many more copies of random views", "[.][sweep][views]") {
  ON_BOTH_KINDS();
  for (const std::uint64_t seed : test::seeds("100-400")) {
    check_copies<std::uint16_t, 2>(seed, 200);
    check_copies<float, 3>(seed, 70);
    check_copies<Triple, 3>(seed, 30);
    check_copies<std::uint8_t, 4>(seed, 20);
    check_copies<double, 5>(seed, 7);
    check_copies<Triple, 6>(seed, 4);
  }
}

TEST_CASE("a permutation is copied in blocks, whatever its extents", "[kernels]") {
  ON_BOTH_KINDS();
  check_permutation<float, 3>({3, 65, 67}, {0, 2, 1});
  check_permutation<float, 4>({3, 17, 2, 33}, {3, 0, 2, 1});
  check_permutation<float, 3>({3, 261, 37}, {0, 2, 1});
  check_permutation<std::uint8_t, 3>({3, 101, 3}, {0, 2, 1});
  check_permutation<Triple, 6>({3, 13, 2, 2, 3, 14}, {4, 5, 0, 3, 2, 1});
  check_permutation<float, 4>({3, 20, 21, 2}, {0, 2, 1, 3});
  check_permutation<float, 6>({5, 4, 3, 5, 4, 7}, {5, 4, 3, 2, 1, 0});
  check_permutation<float, 3>({90, 3, 75}, {2, 1, 0});
  if (!test::simulated()) check_permutation<float, 3>({102, 77, 83}, {2, 0, 1});
}

TEST_CASE("a copy between overlapping views reads before it writes") {
  ON_BOTH_KINDS();
  const Array<int> x(test::iota<int>(7));
  copy(x, x.section(Range{6, -1, -1}));
  CHECK(x.to_vector() == std::vector{6, 5, 4, 3, 2, 1, 0});
  copy(x.section(Range{0, 5, 2}), x.section(Range{2, 7, 2}));
  CHECK(x.to_vector() == std::vector{6, 5, 6, 3, 4, 1, 2});
  const Array<int, 2> m = numbered(3, 3);
  copy(m.permuted({1, 0}), m);
  CHECK(m.to_vector() == std::vector{0, 3, 6, 1, 4, 7, 2, 5, 8});
}

TEST_CASE("transfers and host access take views") {
  ON_BOTH_KINDS();
  std::mt19937_64 random(4);
  const Shape shape{6, 4};
  const RandomView<float, 2> from(random, shape);
  const RandomView<float, 2> to(random, shape);
  const RandomView<float, 2> turned(random, {3, 8});
  REQUIRE((!from.view.is_dense() && !to.view.is_dense() && !turned.view.is_dense()));
  const std::vector<float> values = from.values();
  const auto check_and_reset = [&] {
    to.check_holds(values);
    copy(to.initial, to.whole);
  };
  copy(values, to.view);
  check_and_reset();
  copy(from.view, turned.view);
  turned.check_holds(values);
  copy(from.view.clone(test::counterpart()), to.view);
  check_and_reset();
  const PinnedArray<float> pinned(24);
  copy(from.view, pinned);
  copy(pinned, to.view);
  check_and_reset();
  std::ranges::copy(from.view.host_read(), to.view.host_overwrite().begin());
  check_and_reset();
  const auto assign = [](std::span<const float> in, std::span<float> out) { std::ranges::copy(in, out.begin()); };
  call(Stream(), assign, read_only(from.view), to.view);
  check_and_reset();
  if (test::needs(current_device().capabilities().images, "images")) {
    const Image<2> image({3, 2}, {ChannelOrder::rgba, ChannelType::float32});
    copy(from.view, image);
    copy(image, to.view);
    check_and_reset();
  }
  std::vector<float> changed = to.values();
  to.view.host()[5] = changed[5] = 1e6f;
  to.check_holds(changed);
}

TEST_CASE("a view of borrowed memory is up to date when it ends") {
  ON_BOTH_KINDS();
  std::vector values{1, 2, 3, 4, 5, 6};
  borrow(values).reshape(3, 2).section(Range{3}, 1).fill(0);
  CHECK(values == std::vector{1, 0, 3, 0, 5, 0});
}

TEST_CASE("an mdspan is borrowed with its strides") {
  ON_BOTH_KINDS();
  std::vector<int> values = test::iota<int>(8);
  {
    const Array<int, 2> m = borrow(ColumnMajor{values.data()});
    CHECK(m.to_vector() == std::vector{0, 3, 6, 1, 4, 7});
    m.row(1).fill(-1);
  }
  CHECK(values == std::vector{0, -1, 2, 3, -1, 5, 6, -1});
#if __cpp_lib_mdspan >= 202207L
  const Array<int, 2> m = borrow(std::mdspan<int, std::dextents<int, 2>, std::layout_left>(values.data(), 2, 4));
  CHECK(m(0, 3) == 6);
  HostMdspan(m.permuted({1, 0}))[3, 1] = 9;
  CHECK(m(1, 3) == 9);
#endif
}

TEST_CASE("lambdas index random views") {
  ON_BOTH_KINDS();
  for (const std::uint64_t seed : test::seeds("0-5")) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Shape shape = random_shape(random, 2, 30);
    const RandomView<float, 2> x(random, shape);
    const RandomView<float, 2> y(random, shape);
    const auto update = [&](const Array<float, 2>& in, const Array<float, 2>& out) {
      parallel_for(shape, [&](auto r, auto c) { out(r, c) += in((r + 1) % shape[0], c) * in(r, 0); });
      return out.to_vector();
    };
    update(x.view, y.view);
    y.check_holds(update(x.dense(), y.dense()));
  }
  const Array<int> column = numbered(4, 6).section(Range{4}, 1);
  CHECK_REFUSED(parallel_for(5, [&](auto i) { column[i] = 0; }), ArgumentError, "index 4", "extent of 4");
}

TEST_CASE("algorithms give a random view what they give its dense copy") {
  for (const std::uint64_t seed : test::seeds("0-3")) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Shape shape = random_shape(random, 2, 40);
    const RandomView<float, 2> m(random, shape);
    const RandomView<float, 1> line(random, shape[1]);
    const auto is_positive = [](auto v) { return v > 0; };
    const auto gives_the_same = [&](const auto& run) {
      CHECK_SAME(run(m.view, line.view), run(m.dense(), line.dense()));
    };
    gives_the_same([](auto a, auto x) { return std::vector{sum(a), dot(x, x), norm(a), max_value(a)}; });
    gives_the_same([&](auto a, auto x) {
      return std::vector{argmin(a)->index, count_if(a, is_positive), count_if(x, is_positive)};
    });
    gives_the_same([&](auto a, auto) { return copy_if(a, is_positive).to_vector(); });
    gives_the_same([](auto a, auto) { return histogram(a, 7).to_vector(); });
    gives_the_same([](auto a, auto x) { return std::vector{statistics(a).variance, min_max(a).min, product(x)}; });
    gives_the_same([](auto a, auto x) { return sum(a, Segments{0, x.size(), a.size()}).to_vector(); });
    gives_the_same([](auto a, auto) { return unique(a).to_vector(); });
    gives_the_same([](auto, auto x) { return reduce_by_key(x, x).values.to_vector(); });
    gives_the_same([](auto, auto x) { return argsort(x).to_vector(); });
    gives_the_same([](auto a, auto) {
      auto total = running_reduction<float>([](auto part, auto form) { return sum(part, form); });
      total.add(a);
      return std::vector{total.result()};
    });
    const auto writes_the_same = [&]<int Rank>(std::integral_constant<int, Rank>, const Shape& extents,
                                               const auto& run) {
      const RandomView<float, Rank> out(random, extents);
      const Array<float, Rank> dense = out.dense();
      run(m.view, line.view, out.view);
      run(m.dense(), line.dense(), dense);
      out.check_holds(dense.to_vector());
    };
    const std::integral_constant<int, 1> one;
    const std::integral_constant<int, 2> two;
    writes_the_same(one, shape[1], [](auto a, auto, auto out) { sum(a, into(out, Axis{0})); });
    writes_the_same(two, shape, [](auto a, auto, auto out) { inclusive_scan(a, out); });
    writes_the_same(one, shape[1], [](auto, auto, auto out) { exclusive_scan(out, out, 1.0f); });
    writes_the_same(one, shape[1], [](auto, auto, auto out) { sort(out); });
    writes_the_same(one, shape[1], [](auto, auto x, auto out) { sort_by_key(x.clone(), out); });
    writes_the_same(one, shape.size(), [&](auto a, auto, auto out) { copy_if(a, out, is_positive); });
    writes_the_same(one, shape.size(), [&](auto a, auto, auto out) { partition(a, out, is_positive); });
    writes_the_same(one, shape[1], [](auto, auto x, auto out) { gather(x, argsort(x), out); });
    writes_the_same(one, shape[1], [](auto, auto x, auto out) { scatter(x, argsort(x), out); });
    writes_the_same(one, shape[0], [](auto a, auto x, auto out) { gemv(a, x, out, {.beta = 2}); });
    writes_the_same(two, {shape[1], shape[0]}, [](auto a, auto, auto out) { transpose(a, out); });
    writes_the_same(two, shape, [](auto a, auto, auto out) {
      stencil(a, out, 1, Boundary::wrap, [&](auto w, auto r, auto c) { return w(-1, 0) - w(0, 1) + out(r, c); });
    });
  }
}

TEST_CASE("columns of one matrix are inputs and outputs of one call") {
  const Array<int, 2> m = numbered(3, 3);
  const auto column = [&](int c) { return m.section(Range{3}, c); };
  inclusive_scan(column(0), column(1));
  gather(column(1), Array<int>{2, 0, 1}, column(2));
  CHECK(m.to_vector() == std::vector{0, 0, 9, 3, 3, 0, 6, 9, 3});
  sort_by_key(column(2), column(0));
  CHECK(m.to_vector() == std::vector{3, 0, 0, 6, 3, 3, 0, 9, 9});
}

TEST_CASE("views overlap exactly when they have an element in common") {
  const Array<int, 3> whole(Shape{5, 6, 7}, test::iota<int>(210));
  std::mt19937_64 random(test::seeds("1-2")[0]);
  const auto any_view = [&](std::vector<std::size_t>& places) {
    std::array<Range, 3> ranges;
    for (int axis = 0; axis < 3; ++axis) {
      const auto index = [&] {
        return static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(whole.extent(axis)));
      };
      const auto [first, last, step] = std::array{index(), index(), 1 + index() / 2};
      ranges.at(static_cast<std::size_t>(axis)) =
          first <= last ? Range(first, last + 1, step) : Range(first, last - 1, -step);
    }
    constexpr std::array order{2, 0, 1};
    places = places_of(whole.shape(), ranges, order);
    return view_of(whole, ranges, order).strided();
  };
  std::array<int, 2> outcomes{};
  for (int round = 0; round < 3000; ++round) {
    std::vector<std::size_t> a;
    std::vector<std::size_t> b;
    const bool found = detail::overlap(any_view(a), any_view(b));
    REQUIRE(found == (std::ranges::find_first_of(a, b) != a.end()));
    ++outcomes.at(found ? 1 : 0);
  }
  CHECK(std::min(outcomes[0], outcomes[1]) > 300);
}

TEST_CASE("an output may lie in a gap of a view that is read, but not in the view") {
  const Array<int, 2> m = numbered(3, 4);
  const Array<int, 2> sides = m.section(Range{0, 3, 2}, Range{4});
  const auto element = [&](auto r, auto c) { return sides(r, c); };
  reduce(sides.shape(), 0, element, std::plus(), into(m.row(1), Axis{0}));
  CHECK(m.row(1).to_vector() == std::vector{8, 10, 12, 14});
  CHECK(copy_if(Array<int>{0, 1, 2, 3}, m.row(1), [&](auto c) { return sides(1, c) > 9; }).to_vector() ==
        std::vector{2, 3});
  CHECK_REFUSED(reduce(sides.shape(), 0, element, std::plus(), into(m.row(2), Axis{0})), ArgumentError, "overlaps");
  const Array<int> column = m.section(Range{3}, 1);
  CHECK_REFUSED(sort_by_key(column, column), ArgumentError, "overlap");
  CHECK_REFUSED(gather(m.row(1), Array<int>{0, 0, 0}, column), ArgumentError, "overlaps");
}

TEST_CASE("a lambda sees its own stores through a reinterpreted view", "[kernels]") {
  ON_BOTH_KINDS();
  const Array<float> x(test::iota<float>(100));
  const Array<std::uint32_t> bits = x.reinterpret<std::uint32_t>();
  const Array<std::complex<float>> pairs = x.reinterpret<std::complex<float>>();
  parallel_for(100, [&](auto i) {
    x[i] += 1;
    bits[i] |= 0x80000000U;
    x[i] *= 2;
  });
  parallel_for(50, [&](auto i) {
    pairs[i] *= 2.0f;
    bits[2 * i] ^= 0x80000000U;
    pairs[i] += 1.0f;
  });
  CHECK(x.slice(96, 100).to_vector() == std::vector<float>{389, -392, 397, -400});
}

TEST_CASE("a span of a view stores only what the host has changed") {
  ON_BOTH_KINDS();
  const Array<int> column = numbered(3, 2).section(Range{3}, 0);
  for (const int value : {8, 9}) {
    const HostSpan<int> elements = column.host();
    column.fill(value);
    if (value == 9) elements[1] = -1;
  }
  CHECK(column.to_vector() == std::vector{9, -1, 9});
}

TEST_CASE("threads and streams update interleaved views without a race") {
  ON_BOTH_KINDS();
  const Array<int, 2> m(Shape{500, 3});
  const Device device = current_device();
  {
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (int c = 0; c < 3; ++c) {
      threads.emplace_back([&, c] {
        const StreamScope own{Stream(device)};
        const Array<int> column = m.section(Range{500}, c);
        for (int round = 0; round < 30; ++round) {
          if (c != 1) test::increment(column);
          if (c == 0) continue;
          for (int& each : column.host()) each += 2;
        }
      });
    }
  }
  CHECK(sum(m, Axis{0}).to_vector() == std::vector<std::int64_t>{15000, 30000, 45000});
}

TEST_CASE("a kernel takes a view as its enclosing array and its mapping", "[kernels]") {
  const Program program = Program::from_source(R"(
      #include <gridloom/grid.cl>
      #include <gridloom/mapping.cl>
      kernel void number(loom_space space, global float* m, loom_mapping at) {
        LOOM_FOR_3D(space, z, y, x) m[loom_place_3d(at, z, y, x)] = (z * at.extent[1] + y) * at.extent[2] + x;
      }
      float first(global const float* x) { return x[0]; })");
  std::mt19937_64 random(3);
  const RandomView<float, 3> m(random, {3, 4, 5});
  const Kernel number = program.kernel("number");
  number(m.view.shape(), enclosing(m.view), mapping_of(m.view));
  m.check_holds(test::iota<float>(60));
  CHECK_REFUSED(number(m.view.shape(), m.view, mapping_of(m.view)), ArgumentError, "kernel number", "argument 1",
                "not dense", "enclosing");
  const auto first = program.function<float(Array<const float, 3>)>("first");
  CHECK_REFUSED(parallel_for(1, [&](auto i) { m.view(i, i, i) = first(m.view); }), ArgumentError, "first", "not dense");
}
