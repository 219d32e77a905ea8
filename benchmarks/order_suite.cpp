/// \file
/// Sorts by a comparison, merging, searching and ranking, and scans of rows.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include <gridloom/gridloom.hpp>

#include "peers/peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

Floats input(int sequence) { return uniform(sequence, large_size() / 16); }

std::vector<float> ascending(Floats x) {
  const Array<float> keys(x);
  sort(keys);
  return keys.to_vector();
}

/// A job whose every run makes a new array.
Prepared making(const std::function<Array<float>()>& make) {
  const auto made = std::make_shared<Array<float>>();
  return {[=] { (*made = make()).device().wait(); }, [=] { return made->to_vector(); }};
}

/// With no `columns`, all is one row.
void sort_by_comparison(const std::string& name, std::int64_t columns = 0) {
  if (!wanted(name)) return;
  const Floats x = input(0);
  const bool is_whole = columns == 0;
  if (is_whole) columns = std::ssize(x);
  std::vector<float> expected(x.begin(), x.end());
  for (auto row = expected.begin(); row != expected.end(); row += columns)
    std::sort(row, row + columns, std::greater<>());
  const Judge judge = equal_to(std::move(expected));
  const Array<float, 2> in(Shape{std::ssize(x) / columns, columns}, x);
  const Array<float, 2> keys(in.shape());
  Prepared ours = job(keys, [&] { return sort(keys, Axis{1}, [](auto a, auto b) { return a > b; }); });
  ours.reset = [&] { copy(in, keys).wait(); };
  compare({name, 0, 0}, {contender("gridloom", ours, judge),
                         contender("CUB", is_whole ? CUDA(merge_sort(x)) : Prepared(), judge, 0.9),
                         contender("parallel STL", PARALLEL_STL(stable_sort(x, columns)), judge, 1)});
}

void merge_and_search() {
  if (!wanted("order merge") && !wanted("order lower_bound")) return;
  const std::vector<float> a = ascending(input(0));
  const Array<float> sorted(a);
  if (wanted("order merge")) {
    const std::vector<float> b = ascending(input(1));
    std::vector<float> expected(a.size() + b.size());
    std::merge(a.begin(), a.end(), b.begin(), b.end(), expected.begin());
    const Judge judge = equal_to(std::move(expected));
    compare({"order merge", 16 * static_cast<double>(a.size()), 0},
            {contender("gridloom", making([&, other = Array<float>(b)] { return merge(sorted, other); }), judge),
             contender("parallel STL", PARALLEL_STL(merge(a, b)), judge, 1)});
  }
  if (!wanted("order lower_bound")) return;
  const Floats values = input(0).first(a.size() / 4);
  const Array<float> on_device(values);
  Array<std::int64_t> places;
  const Prepared ours{[&] { (places = lower_bound(sorted, on_device)).device().wait(); },
                      [&] { return gather(sorted, places).to_vector(); }};
  const Judge judge = equal_to({values.begin(), values.end()});
  compare({"order lower_bound", 0, 0}, {contender("gridloom", ours, judge),
                                        contender("parallel STL", PARALLEL_STL(lower_bound(a, values)), judge, 1)});
}

void largest_few(std::int64_t k) {
  const std::string name = fmt::format("order largest {}", k);
  if (!wanted(name)) return;
  const Floats x = input(0);
  const std::vector<float> all = ascending(x);
  const Judge judge = equal_to({all.rbegin(), all.rbegin() + k});
  compare({name, static_cast<double>(x.size_bytes()), 0},
          {contender("gridloom", making([k, in = Array<float>(x)] { return largest(in, k).values; }), judge),
           contender("std::partial_sort_copy", PARALLEL_STL(largest(x, k)), judge, 1)});
}

void scan_rows(std::int64_t columns) {
  const std::string name = fmt::format("order scan rows of {}", columns);
  if (!wanted(name)) return;
  const Floats x = input(0);
  std::vector<double> exact(x.begin(), x.end());
  for (auto row = exact.begin(); row != exact.end(); row += columns) std::partial_sum(row, row + columns, row);
  const Judge judge = [&](Floats result) { return relative_error(result, [&](std::size_t i) { return exact[i]; }); };
  const Array<float, 2> in(Shape{std::ssize(x) / columns, columns}, x);
  const Array<float, 2> out(in.shape());
  compare({name, 2 * static_cast<double>(x.size_bytes())},
          {contender("gridloom", job(out, [&] { return inclusive_scan(in, out, Axis{1}); }), judge),
           contender("parallel STL", PARALLEL_STL(scan_rows(x, columns)), judge, 1)});
}

const Suite order_suite([] {
  sort_by_comparison("order sort");
  sort_by_comparison("order sort rows of 32", 32);
  sort_by_comparison("order sort rows of 4096", 4096);
  merge_and_search();
  largest_few(10);
  largest_few(10000);
  scan_rows(32);
  scan_rows(4096);
});

}  // namespace
}  // namespace bench
