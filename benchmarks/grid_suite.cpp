/// \file
/// Each algorithm at each size and for each width of element (see grid.hpp).
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "peers/grid_on_host.hpp"

namespace bench::grid {
namespace {

using namespace gridloom;

Value<std::uint64_t> scrambled_on_device(const Value<std::uint64_t>& bits) {
  const auto once = (bits ^ (bits >> 30)) * std::uint64_t{0xbf58476d1ce4e5b9};
  const auto twice = (once ^ (once >> 27)) * std::uint64_t{0x94d049bb133111eb};
  return twice ^ (twice >> 31);
}

template <class T>
Array<T> device_elements(std::int64_t count, std::int64_t run, std::uint64_t mask) {
  auto x = Array<T>::uninitialized(count);
  const Array<std::uint64_t> recipe(std::vector{static_cast<std::uint64_t>(run), mask});  // So that one kernel serves.
  parallel_for(
      count, [&](auto i) { x[i] = cast<T>(scrambled_on_device(cast<std::uint64_t>(i) / recipe[0] + 1) & recipe[1]); });
  return x;
}

template <class T>
std::uint64_t device_digest(const Array<T>& x) {
  const auto term = [&](auto i) {
    return scrambled_on_device(cast<std::uint64_t>(x[i]) + scrambled_on_device(cast<std::uint64_t>(i + 1)));
  };
  return reduce(x.size(), std::uint64_t{0}, term, [](auto a, auto b) { return a + b; });
}

template <class T>
Prepared sorting(const Array<T>& x, bool with_values) {
  const auto keys = Array<T>::uninitialized(x.size());
  const Array<std::uint32_t> places(with_values ? x.size() : 0);
  return {[=] { (with_values ? sort_by_key(keys, places) : sort(keys)).wait(); },
          [=] { return in_pieces(device_digest(keys) + (with_values ? device_digest(places) : 0)); },
          [=] {
            parallel_for(places.size(), [&](auto i) { places[i] = cast<std::uint32_t>(i); });
            copy(x, keys).wait();
          }};
}

template <class T>
Prepared with_gridloom(const Cell& cell) {
  const Array<T> x = device_elements<T>(cell.count, cell.run(), cell.mask());
  if (cell.algorithm >= Algorithm::sort) return sorting(x, cell.algorithm == Algorithm::sort_by_key);
  if (cell.algorithm == Algorithm::sum) {
    const auto total = std::make_shared<std::uint64_t>();
    return {[=] { *total = sum(x); }, [=] { return in_pieces(digest_term(0, *total)); }};
  }
  if (cell.algorithm == Algorithm::histogram) {
    const auto counts = std::make_shared<Array<std::int64_t>>();
    return {[=] {
              *counts = histogram(x, bins, 0, cell.mask() + 1);
              current_stream().wait();
            },
            [=] { return in_pieces(device_digest(*counts)); }};
  }
  const auto out = Array<T>::uninitialized(cell.count);
  const Array<std::int64_t> kept(std::vector{cell.count});
  const auto digest_of_kept = [kept](const Array<T>& all) { return device_digest(all.slice(0, kept[0])); };
  const auto result = [=] { return in_pieces(digest_of_kept(out)); };
  switch (cell.algorithm) {
    case Algorithm::scan: return {[=] { inclusive_scan(x, out).wait(); }, result};
    case Algorithm::select: return {[=] { copy_if(x, out, kept, [](auto v) { return v % 2 != 0; }).wait(); }, result};
    case Algorithm::unique: return {[=] { unique(x, out, kept).wait(); }, result};
    default:
      const KeyedValues<T, T> runs{out, Array<T>::uninitialized(cell.count)};
      return {[=, values = device_elements<T>(cell.count, 1, ~0ULL)] { reduce_by_key(x, values, runs, kept).wait(); },
              [=] { return in_pieces(digest_of_kept(runs.keys) + digest_of_kept(runs.values)); }};
  }
}

std::vector<float> result_of(const Prepared& job) {
  if (job.reset) job.reset();
  job.run();
  return job.result();
}

template <class T>
void measure(const std::string& name, const Cell& cell) {
  const Prepared cub = CUDA(cell(cell));
  const Prepared parallel = PARALLEL_STL(cell(cell));
  // One core takes minutes over a GPU's large cells and over large sorts, so there a library's result is the truth.
  const bool is_large_sort = cell.algorithm >= Algorithm::sort && cell.count > 1 << 20;
  const Prepared& library = cub.run ? cub : parallel;
  const bool skips_serial = library.run && (cub.run ? cell.count > 1 << 16 : is_large_sort);
  const Prepared serial = skips_serial ? Prepared() : on_host<T>(cell);
  const Judge judge = equal_to(result_of(skips_serial ? library : serial));
  std::vector contenders{contender("gridloom", with_gridloom<T>(cell), judge), contender("CUB", cub, judge, 0.8),
                         contender("parallel STL", parallel, judge, 1)};
  contenders.back().slow = is_large_sort;
  if (peers_wanted() && !on_gpu()) contenders.push_back(contender("one core", serial, judge, 1));
  compare({name, 0, 0}, contenders);
}

const Suite grid_suite([] {
  constexpr std::array names{"sum", "scan", "select", "unique", "reduce_by_key", "histogram", "sort", "sort_by_key"};
  for (const int power : {12, 16, 20, 24, 28}) {
    for (std::size_t algorithm = 0; algorithm < names.size(); ++algorithm) {
      for (const int bytes : {1, 4, 8}) {
        const Cell cell{static_cast<Algorithm>(algorithm), bytes, std::min(std::int64_t{1} << power, large_size())};
        const std::string name =
            fmt::format("grid 2^{} {} u{}", std::countr_zero(static_cast<std::uint64_t>(cell.count)),
                        names.at(algorithm), 8 * bytes);
        if (wanted(name)) with_type(cell, [&]<class T>(T) { measure<T>(name, cell); });
      }
    }
  }
});

}  // namespace
}  // namespace bench::grid
