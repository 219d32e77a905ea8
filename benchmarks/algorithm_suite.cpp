/// \file
/// Scan, select, histogram and sort.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gridloom/gridloom.hpp>

#include "peers/peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

/// Prints the memory that a job takes beyond what it gives back.
void note_scratch(const Prepared& ours, std::int64_t input_bytes) {
  if (ours.reset) ours.reset();
  release_pooled_memory();
  const std::int64_t before = memory_usage().used_bytes;
  ours.run();
  note("",
       fmt::format("scratch: {:.3g}% of the input", 100 * static_cast<double>(memory_usage().peak_used_bytes - before) /
                                                        static_cast<double>(input_bytes)));
}

double boost_target() { return on_gpu() ? 3 : 2; }

void scan() {
  if (!wanted("scan")) return;
  const Floats x = uniform(0, large_size());
  std::vector<double> exact(x.size());
  std::inclusive_scan(x.begin(), x.end(), exact.begin(), std::plus<>(), 0.0);
  const Judge judge = [&](Floats result) { return relative_error(result, [&](std::size_t i) { return exact[i]; }); };
  const Array<float> in(x);
  const Array<float> out(x.size());
  const Prepared ours = job(out, [&] { return inclusive_scan(in, out); });
  compare(summing("scan", 2 * static_cast<double>(x.size_bytes())),
          {contender("gridloom", ours, judge), contender("CUB", CUDA(scan(x)), judge, 0.9),
           contender("OpenMP", OPENMP(scan(x)), judge), contender("parallel STL", PARALLEL_STL(scan(x)), judge, 1),
           contender("Boost.Compute", BOOST_COMPUTE(scan(x)), judge, boost_target())});
  note_scratch(ours, in.size_bytes());
}

void select_half() {
  if (!wanted("select")) return;
  const Floats x = uniform(0, large_size());
  const float limit = 0.5f;
  const auto above = [&](auto value) { return value > limit; };
  std::vector<float> expected;
  std::copy_if(x.begin(), x.end(), std::back_inserter(expected), above);
  const Judge judge = equal_to(std::move(expected));
  const Array<float> in(x);
  const Array<float> out(x.size());
  Array<float> kept;
  const auto result = [&] { return kept.to_vector(); };
  const Prepared ours{[&] { (kept = copy_if(in, out, above)).device().wait(); }, result};
  const Prepared into_new{[&] { (kept = copy_if(in, above)).device().wait(); }, result};
  compare({"select", 1.5 * static_cast<double>(x.size_bytes()), 0},
          {contender("gridloom", ours, judge), contender("into a new array", into_new, judge),
           contender("CUB", CUDA(select(x, limit)), judge, 0.9), contender("OpenMP", OPENMP(select(x, limit)), judge),
           contender("Highway", HIGHWAY(select(x, limit)), judge),
           contender("parallel STL", PARALLEL_STL(select(x, limit)), judge, 1),
           contender("Boost.Compute", BOOST_COMPUTE(select(x, limit)), judge, boost_target())});
  kept = {};
  note_scratch(ours, in.size_bytes());
}

void count_bins(const std::string& name, int bins, float high) {
  if (!wanted(name)) return;
  const Floats x = uniform(0, large_size());
  std::vector<double> exact(static_cast<std::size_t>(bins));
  for (const float value : x) ++exact[static_cast<std::size_t>(double{value} / high * bins)];
  const Judge judge = [&](Floats result) {
    return relative_error(result, [&](std::size_t bin) { return exact[bin]; });
  };
  const Array<float> in(x);
  Array<std::int64_t> counts;
  const Prepared ours{[&] { (counts = histogram(in, bins, 0, high)).device().wait(); },
                      [&] {
                        const auto all = counts.host_read();
                        return std::vector<float>(all.begin(), all.end());
                      }};
  // Rounding an edge to a float moves it by up to one of the inputs' 2^24 steps.
  compare({name, static_cast<double>(x.size_bytes()), 3e-7 * bins},
          {contender("gridloom", ours, judge), contender("CUB", CUDA(histogram(x, bins, high)), judge, 0.9),
           contender("CUDA by hand", CUDA(by_hand::histogram(x, bins, high)), judge),
           contender("OpenMP", OPENMP(histogram(x, bins, high)), judge, 1)});
}

void sort_floats() {
  if (!wanted("sort")) return;
  const Floats x = uniform(0, large_size());
  // The inputs are multiples of 2^-24, so counting them sorts them.
  std::vector<std::uint32_t> counts(1 << 24);
  for (const float value : x) ++counts[static_cast<std::size_t>(value * 0x1p24f)];
  std::vector<float> expected;
  expected.reserve(x.size());
  for (std::size_t k = 0; k < counts.size(); ++k)
    expected.insert(expected.end(), counts[k], static_cast<float>(k) * 0x1p-24f);
  const Judge judge = equal_to(std::move(expected));
  const Array<float> in(x);
  const Array<float> keys(x.size());
  Prepared ours = job(keys, [&] { return sort(keys); });
  ours.reset = [&] { copy(in, keys).wait(); };
  const auto slow_on_cpu = [](Contender peer) {
    peer.slow = !on_gpu();
    return peer;
  };
  compare({"sort", 0, 0}, {contender("gridloom", ours, judge), contender("CUB", CUDA(sort(x)), judge, 0.7),
                           contender("Highway vqsort", HIGHWAY(sort(x)), judge),
                           contender("OpenMP radix", OPENMP(radix_sort(x)), judge),
                           slow_on_cpu(contender("parallel STL", PARALLEL_STL(sort(x)), judge, 1)),
                           slow_on_cpu(contender("Boost.Compute", BOOST_COMPUTE(sort(x)), judge, boost_target()))});
  note_scratch(ours, in.size_bytes());
}

const Suite algorithm_suite([] {
  scan();
  select_half();
  count_bins("histogram 256", 256, 1);
  count_bins("histogram one bin", 256, 256);
  count_bins("histogram 1000", 1000, 1);
  sort_floats();
});

}  // namespace
}  // namespace bench
