/// \file
/// Scatter-adds into a Tally, and histograms of as many bins, against atomics in CUDA and private copies in OpenMP.
#include <gridloom/gridloom.hpp>

#include "loop_jobs.hpp"
#include "peers/tally_peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

std::vector<int> random_places(int count_bits, int cell_bits) {
  std::vector<int> places(std::size_t{1} << count_bits);
  for (std::size_t k = 0; k < places.size(); ++k) places[k] = static_cast<int>(scrambled(k + 1) % (1U << cell_bits));
  return places;
}

/// The peers add to 32-bit counts that they do not clear.
void compare_counts(int cell_bits) {
  const std::string name = "histogram of keys, 2^" + std::to_string(cell_bits);
  if (!wanted(name)) return;
  const int cells = 1 << cell_bits;
  const std::vector<int> places = random_places(26, cell_bits);
  std::vector<int> exact(static_cast<std::size_t>(cells));
  for (const int place : places) ++exact[static_cast<std::size_t>(place)];
  const Array<int> keys(places);
  Array<std::int64_t> counts;
  const Judge judge = sample_judge(cells, [&](int place) { return exact[static_cast<std::size_t>(place)]; });
  const Prepared ours{[&] { (counts = histogram(keys, cells, 0, cells)).device().wait(); },
                      [&] { return device_samples(counts); }};
  compare(
      {.name = name, .bytes = static_cast<double>(keys.size_bytes()), .tolerance = 0},
      {contender("gridloom", ours, judge), contender("CUDA", CUDA(exact_arithmetic::count_keys(places, cells)), judge),
       contender("OpenMP", OPENMP(count_keys(places, cells)), judge)});
}

/// A run adds to the totals of the runs before it, as one step of a simulation does.
template <class T>
void compare_scatter(int cell_bits, double cuda_target) {
  const std::string name = (sizeof(T) == 4 ? "tally floats, 2^" : "tally doubles, 2^") + std::to_string(cell_bits);
  if (!wanted(name)) return;
  const int cells = 1 << cell_bits;
  const std::vector<int> places = random_places(on_gpu() ? 24 : 26, cell_bits);
  std::vector<double> exact(static_cast<std::size_t>(cells));
  for (std::size_t k = 0; k < places.size(); ++k)
    exact[static_cast<std::size_t>(places[k])] += input_at(0, static_cast<std::int64_t>(k));
  const Array<int> cell(places);
  const auto terms = device_input<T>(0, cell.size());
  const Tally<T> tally(cells, 1e12);
  const Judge judge = sample_judge(cells, [&](int place) { return exact[static_cast<std::size_t>(place)]; });
  const auto deposit = [&](auto k) { atomic_add(tally[cell[k]], terms[k]); };
  compare(
      {.name = name, .rounds = 5, .long_sums = true},
      {contender("Tally",
                 {[&] { parallel_for(cell.size(), deposit).wait(); }, [&] { return device_samples(tally.totals()); }},
                 judge),
       contender("CUDA", CUDA(exact_arithmetic::scatter<T>(places, cells)), judge, cuda_target),
       contender("OpenMP", OPENMP(scatter<T>(places, cells)), judge, sizeof(T) == 4 ? 0.9 : 0)});
}

const Suite tally_suite([] {
  for (const int cell_bits : {15, 19, 23}) compare_counts(cell_bits);
  compare_scatter<float>(4, 10);
  compare_scatter<float>(10, 10);
  compare_scatter<float>(15, 0.9);
  compare_scatter<float>(20, 0.9);
  compare_scatter<double>(10, 0);
  compare_scatter<double>(20, 0);
});

}  // namespace
}  // namespace bench
