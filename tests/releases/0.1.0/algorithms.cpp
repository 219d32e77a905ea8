/// \file
/// The algorithms. Where the order of operations decides a result, it has the bits that the release gave.
#include <gridloom/histogram.hpp>
#include <gridloom/matrix.hpp>
#include <gridloom/reduce.hpp>
#include <gridloom/reduction_forms.hpp>
#include <gridloom/running_reduction.hpp>
#include <gridloom/scan.hpp>
#include <gridloom/select.hpp>
#include <gridloom/sort.hpp>
#include <gridloom/stencil.hpp>

#include "check.hpp"

namespace {

using namespace gridloom;

constexpr auto plus = [](auto a, auto b) { return a + b; };
constexpr auto larger = [](auto a, auto b) { return select(a < b, b, a); };
constexpr auto is_odd = [](auto v) { return v % 2 != 0; };

/// Floats of both signs and many sizes, whose sums round at almost every step.
Floats rough(int count) {
  return tabulate(count, [](int i) {
    const std::uint32_t bits = static_cast<std::uint32_t>(i + 1) * 2654435761U;
    return std::ldexp(static_cast<float>(bits >> 8) - 0x1p23f, static_cast<int>(bits % 13) - 26);
  });
}

/// FNV-1a of the elements' bits.
std::uint32_t fingerprint(const Array<float>& x) {
  std::uint32_t hash = 2166136261U;
  for (const float value : x.host_read()) hash = (hash ^ std::bit_cast<std::uint32_t>(value)) * 16777619U;
  return hash;
}

void keep_orders() {
  const Array<float> x(rough(20011));
  CHECK(sum(x) == -0x1.cd2e22p+8f && sum(x.slice(0, 100)) == 0x1.1be418p+6f);
  CHECK(dot(x, x) == 0x1.564066p+27f);
  CHECK(reduce(
            x.size(), 0.0f, [&](auto i) { return x[i]; }, plus) == -0x1.cd2e22p+8f);
  const Array<float> sums(x.size());
  inclusive_scan(x, sums).wait();
  CHECK(fingerprint(sums) == 0x949fa204U);

  auto total = running_reduction<float>([](auto part, auto form) { return sum(part, form); });
  total.add(x.slice(0, 8192));
  total.add(x.slice(8192, x.size()));
  CHECK(total.result() == sum(x) && total.result(on_device)[0] == sum(x) && total.count() == x.size());

  if (current_device().capabilities().memory_bytes <= 128 << 20) return;  // A simulator would take minutes.
  const Array<float> many(rough(3000017));
  CHECK(sum(many) == -0x1.a1c97cp+10f);
  inclusive_scan(many, many);
  CHECK(fingerprint(many) == 0x9fb4e47cU);
}

void keep_more_orders() {
  const Array<float> x(rough(3000));
  const Array<float, 2> a = x.reshape(10, 300);
  CHECK(fold(
            x.size(), 0.0f, [&](auto i) { return x[i]; }, plus) == -0x1.256794p+7f);
  CHECK(fingerprint(sum(a, Axis{0})) == 0x5382e687U && fingerprint(sum(a, Axis{-1})) == 0x2f58b813U);
  CHECK(fingerprint(sum(x, Segments{0, 7, 7, 3000})) == 0x8214299bU);
  CHECK(fingerprint(gemv(a, x.slice(0, 300))) == 0x8062cbf4U);
  CHECK(norm(x) == 0x1.42f8b4p+12f);
  const Statistics<float> all = statistics(x);
  CHECK(all.count == 3000 && all.mean == -0x1.909ad8p-5f && all.variance == 0x1.16295ap+13f);
  exclusive_scan(x, x, 0.1f);
  CHECK(fingerprint(x) == 0x9de44cb9U);
}

void reduce_in_every_way() {
  const Array<int> x{3, -1, 4, -1, 5, 9};
  CHECK(product(x) == 540 && min_value(x) == -1 && max_value(x) == 9 && min_max(x).max == 9);
  CHECK(argmin(x)->index == 1 && argmax(x)->value == 9 && !argmin(Array<int>()).has_value());
  CHECK(count_if(x, is_odd) == 5 && any(x, is_odd) && !all(x, is_odd) && any(x) && all(x));
  CHECK(sum(x, on_device)[0] == 19 && sum(x, ToHostForm{}) == 19);
  const Array<std::int64_t> out(2);
  CHECK(sum(x, into(out.slice(1, 2)))[0] == 19 && out[1] == 19);
  sum(x.reshape(2, 3), into(out, Axis{1}));
  CHECK(out.to_vector() == Longs{6, 13} && sum(x, Segments(Ints{0, 2, 6})).to_vector() == Longs{2, 17});
  CHECK(sum(x, Segments(Array<int>{1, 3})).to_vector() == Longs{3});
  const auto at = [&](auto i) { return x[i]; };
  CHECK(reduce(6, 0, at, plus) == 19 && reduce(Space{6}, 0, at, plus, on_device, {.fast_math = false})[0] == 19);
  const auto last = [](auto a, auto b) { return select(b != 0, b, a); };
  CHECK(fold(5, 0, at, last, on_device, {.fast_math = false})[0] == 5);

  const auto add = [](auto part, auto form) { return sum(part, form); };
  const RunningReduction<int, std::remove_const_t<decltype(add)>> none = running_reduction<int>(add, x.device());
  CHECK(none.count() == 0);
}

void scan_and_select() {
  const Array<int> x{3, 1, 1, 4, 4, 6};
  const Array<int> out(6);
  inclusive_scan(x, out, larger);
  CHECK(out.to_vector() == Ints{3, 3, 3, 4, 4, 6});
  exclusive_scan(x, out, 2, larger).wait();
  CHECK(out.to_vector() == Ints{2, 3, 3, 3, 4, 4});
  const auto sums = reduce_by_key(x, out);
  CHECK(sums.keys.to_vector() == Ints{3, 1, 4, 6} && sums.values.to_vector() == Longs{2, 6, 7, 4});
  CHECK(reduce_by_key(x, out, larger).values.to_vector() == Ints{2, 3, 4, 4});

  CHECK(copy_if(x, is_odd).to_vector() == Ints{3, 1, 1} && copy_if(x, out, is_odd).size() == 3);
  CHECK(copy_if(x, Array<bool>{true, false, false, false, false, true}).to_vector() == Ints{3, 6});
  CHECK(partition(x, is_odd).others.to_vector() == Ints{4, 4, 6} && partition(x, out, is_odd).kept.size() == 3);
  CHECK(unique(x).to_vector() == Ints{3, 1, 4, 6});
  CHECK(unique(x, [](auto a, auto b) { return a % 2 == b % 2; }).to_vector() == Ints{3, 4});

  const Array<int> places{5, 0};
  CHECK(gather(x, places).to_vector() == Ints{6, 3});
  out.fill(0);
  gather(x, places, out.slice(1, 3)).wait();
  scatter(x.slice(0, 2), places, out).wait();
  CHECK(out.to_vector() == Ints{1, 6, 3, 0, 0, 3});
}

void sort_and_count() {
  const Array<std::int8_t> keys{3, -1, 3, 0};
  const Array<int> values{0, 1, 2, 3};
  CHECK(argsort(keys).to_vector() == Longs{1, 3, 0, 2} && argsort(keys, Order::descending)[1] == 2);
  sort_by_key(keys, values).wait();
  CHECK(values.to_vector() == Ints{1, 3, 0, 2});
  sort_by_key(keys, values, Order::descending);
  CHECK(values.to_vector() == Ints{0, 2, 3, 1});
  sort(keys).wait();
  CHECK(keys[0] == -1);
  sort(keys, Order::descending);
  CHECK(keys[0] == 3);

  const Array<float> x{0, 1, 2, 3, 4, 8};
  CHECK(histogram(x, 2, 0, 4).to_vector() == Longs{2, 3} && histogram(x, 2).to_vector() == Longs{4, 2});
  CHECK(histogram(x, {0.5, 1.5, 9.0}).to_vector() == Longs{1, 4} && histogram(x, Ints{0, 3})[0] == 4);
  CHECK(histogram(x, Array<float>{2, 4, 5}).to_vector() == Longs{2, 1});
}

void use_matrices() {
  const Array<float, 2> a({2, 3}, Floats{1, 2, 3, 4, 5, 6});
  const Array<float, 2> turned({3, 2});
  transpose(a, turned).wait();
  CHECK(turned.to_vector() == Floats{1, 4, 2, 5, 3, 6} && transpose(turned).to_vector() == a.to_vector());
  const Array<float> y{1, 1};
  gemv(a, a.row(0), y).wait();
  CHECK(y.to_vector() == Floats{14, 32});
  gemv(turned, a.row(0), y, {.alpha = 2, .beta = -1, .transposed = true});
  CHECK(y.to_vector() == Floats{14, 32});

  const Array<float, 2> out({2, 3});
  const auto left = [&](const auto& boundary) {
    stencil(a, out, 1, boundary, [](const Window<float, 2>& w) { return w(0, -1); }).wait();
    return out.row(1).to_vector();
  };
  CHECK(left(Boundary::clamp) == Floats{4, 4, 5} && left(Boundary::wrap) == Floats{6, 4, 5});
  CHECK(left(Boundary::mirror) == Floats{5, 4, 5} && left(Boundary::constant(9)) == Floats{9, 4, 5});
  stencil(a.reshape(2, 1, 3), out.reshape(2, 1, 3), 1, Boundary::wrap,
          [](auto w, auto z, auto /*y*/, auto x) { return w(1, 0, 0) + 10 * z + 100 * x; }, {.fast_math = false});
  CHECK(out.to_vector() == Floats{4, 105, 206, 11, 112, 213});
}

void rest() {
  keep_more_orders();
  reduce_in_every_way();
  scan_and_select();
  sort_and_count();
  use_matrices();
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, keep_orders, rest); }
