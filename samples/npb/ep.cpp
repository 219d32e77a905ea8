/// \file
/// EP, the embarrassingly parallel kernel: pairs of Gaussian numbers by Marsaglia's polar method, summed and counted by
/// their size. Each point of a loop draws a batch of pairs, and a reduction adds up the batches.
#include <fmt/core.h>

#include <array>

#include "npb/npb.hpp"
#include "npb/random.hpp"

namespace npb {
namespace {

using namespace gridloom;

struct EpClass {
  int log_pairs;
  double x;  ///< The published sums.
  double y;
};
constexpr std::array<EpClass, 5> ep_classes{{{24, -3.247834652034740e+3, -6.958407078382297e+3},
                                             {25, -2.863319731645753e+3, -6.320053679109499e+3},
                                             {28, -4.295875165629892e+3, -1.580732573678431e+4},
                                             {30, 4.033815542441498e+4, -2.660669192809235e+4},
                                             {32, 4.764367927995374e+4, -8.084072988043731e+4}}};

constexpr std::uint64_t ep_seed = 271'828'183;
constexpr int batch_pairs = 4096;
constexpr int rings = 10;

/// How many pairs have a larger magnitude of 0 to 1, 1 to 2, and so on.
using Counts = std::array<std::uint32_t, rings>;

struct Deviates {
  Counts counts;
  double x;
  double y;
};
GRIDLOOM_STRUCT(Deviates, counts, x, y);

Value<Deviates> draw_batch(Value<std::uint64_t> state) {
  Value<double> x = 0;
  Value<double> y = 0;
  Value<Counts> counts;
  for ([[maybe_unused]] auto pair : range(batch_pairs)) {
    const auto u = 2 * draw(state) - 1;
    const auto v = 2 * draw(state) - 1;
    const auto square = u * u + v * v;
    // A pair outside the unit circle is dropped. Its neighbours keep the device busy anyway, so a branch saves nothing.
    const auto is_kept = square <= 1;
    const auto scale = select(is_kept, sqrt(abs(2 * log(square) / square)), 0);
    x += u * scale;
    y += v * scale;
    const auto ring = select(is_kept, cast<int>(max(abs(u), abs(v)) * scale), -1);
    for (int k = 0; k < rings; ++k) counts[k] += cast<std::uint32_t>(ring == k);
  }
  return make<Deviates>(counts, x, y);
}

}  // namespace

Result ep(const DeviceGroup& group, ProblemClass size) {
  const EpClass& problem = ep_classes.at(size);
  const std::int64_t pairs = std::int64_t{1} << problem.log_pairs;
  const std::int64_t batches = pairs / batch_pairs;
  require_room(group, batches * std::int64_t{sizeof(Deviates)}, batches * std::int64_t{sizeof(Deviates)});
  const Sequence sequence(ep_seed, batches, 2 * batch_pairs);
  const PartitionedArray<Deviates> drawn(group, batches);
  const Array<Deviates> totals(1);
  const Graph all = capture([&] {
    parallel_for(batches, [&](auto batch) { drawn[batch] = draw_batch(sequence.start_of(batch)); });
    reduce(
        batches, Deviates{}, [&](auto batch) { return drawn[batch]; }, [](auto a, auto b) { return a += b; },
        into(totals));
  });
  all.run();  // Some drivers finish compiling at the first launch.
  const double seconds = seconds_for(group, [&] { all.run(); });

  const Deviates found = totals.to_vector()[0];
  std::string counts = "counts:";
  for (const std::uint32_t count : found.counts) counts += fmt::format(" {}", count);
  return {.value = found.x,
          .verified = agrees(found.x, problem.x, 1e-8) && agrees(found.y, problem.y, 1e-8),
          .seconds = seconds,
          .operations = 2 * static_cast<double>(pairs),
          .details = counts + '\n'};
}

}  // namespace npb
