#include "plan/fft_plan.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t largest_radix = 16;
/// What a GPU loads at once, and what its banks of local memory hold side by side. On a CPU it is two vectors.
constexpr std::int64_t tile_row_bytes = 128;

/// Those that a butterfly can take, from the largest down.
std::vector<std::int64_t> small_prime_factors(std::int64_t number) {
  std::vector<std::int64_t> factors;
  for (const std::int64_t prime : {13, 11, 7, 5, 3, 2}) {
    for (; number % prime == 0; number /= prime) factors.push_back(prime);
  }
  return factors;
}

/// A few factors of about the same size, from the largest down, of which none is above `most`.
std::vector<std::int64_t> even_factors(std::int64_t number, std::int64_t most) {
  const std::vector<std::int64_t> primes = small_prime_factors(number);
  for (std::size_t count = 1;; ++count) {
    std::vector<std::int64_t> factors(count, 1);
    for (const std::int64_t prime : primes) *std::min_element(factors.begin(), factors.end()) *= prime;
    std::sort(factors.begin(), factors.end(), std::greater());
    if (factors[0] <= most) return factors;
  }
}

template <class Numbers>
std::int64_t product_of_factors(const Numbers& factors) {
  return std::accumulate(factors.begin(), factors.end(), std::int64_t{1}, std::multiplies());
}

/// Whether neighbours in memory are in different columns.
bool reads_across(const FftPass& pass, const FftProblem& problem) {
  return pass.after * pass.before * problem.inner > 1;
}

// These two shape a pass's tile. They give its time, where a copy's is about 1, or infinity if it does not fit.

double shape_vector_tile(FftPass& pass, const FftProblem& problem, const Capabilities& device) {
  constexpr std::int64_t cache_bytes = 576 << 10;
  constexpr std::int64_t longest_row_bytes = 512;
  const std::int64_t room = std::min(cache_bytes, device.local_memory_bytes) / problem.element_size;
  std::int64_t width = tile_row_bytes / problem.element_size;
  if (pass.radices.size() > 1 && width * pass.height > room) return HUGE_VAL;
  const double idle = static_cast<double>(round_up(pass.columns, width)) / static_cast<double>(pass.columns);
  // Rows that lie far apart are not prefetched, so longer ones are better, as long as each core has several tiles,
  // and one leaves room in the cache.
  while (reads_across(pass, problem) && width * problem.element_size < longest_row_bytes &&
         4 * width * pass.height <= room && pass.columns >= 8 * width * device.compute_units)
    width *= 2;
  pass.width = static_cast<int>(width);
  return idle * (1 + static_cast<double>(pass.length) / 8192);
}

double shape_team_tile(FftPass& pass, const FftProblem& problem, const Capabilities& device) {
  constexpr std::int64_t usual_bytes = 16 << 10;
  constexpr std::int64_t most_bytes = 47 << 10;
  constexpr std::int64_t most_lanes = 256;
  const std::int64_t room = std::min(most_bytes, device.local_memory_bytes - 1024) / problem.element_size;
  const std::int64_t banks = tile_row_bytes / problem.element_size;
  const bool is_across = reads_across(pass, problem);
  const bool writes_across = pass.before * problem.inner > 1;
  // Lanes that take neighbouring columns must start in different banks.
  const auto height_for = [&](std::int64_t width) {
    return is_across ? round_up(pass.height, banks) + std::max<std::int64_t>(1, banks / width) : pass.height;
  };
  std::int64_t width =
      floor_power_of_two(std::max(usual_bytes / problem.element_size / pass.length, is_across ? banks : 1));
  while (pass.radices.size() > 1 && width * height_for(width) > room) {
    if (width == 1) return HUGE_VAL;
    width /= 2;
  }
  // Memory is moved in sectors of 32 bytes, and is quickest with several of them in a row.
  const auto row = static_cast<double>(std::min(width * problem.element_size, tile_row_bytes));
  const double across = std::max(1.0, 32 / row) * (1 + 12 / row);

  width = std::min(width, ceil_power_of_two(pass.columns));
  const std::int64_t butterflies = width * pass.length / *std::max_element(pass.radices.begin(), pass.radices.end());
  pass.height = static_cast<int>(height_for(width));
  pass.width = static_cast<int>(width);
  pass.lanes = static_cast<int>(
      std::min(ceil_power_of_two(butterflies),
               floor_power_of_two(std::min({most_lanes, device.max_group_size, device.max_group_shape[0]}))));
  // With one stage there is no tile to turn a column in, so each lane would write a stretch of its own.
  const double along = pass.radices.size() == 1 && is_across ? 3 : 1;
  return ((is_across ? across : 1) + (writes_across ? across : along)) / 2;
}

}  // namespace

bool has_fft_stages(std::int64_t length) { return product_of_factors(small_prime_factors(length)) == length; }

std::vector<int> fft_radices(std::int64_t length) {
  // No stage straddles two blocks, so that a GPU can make a pass of each.
  constexpr std::int64_t longest_single_block = 4096;
  constexpr std::int64_t longest_block = 1024;
  std::vector<int> radices;
  for (const std::int64_t block : even_factors(length, length <= longest_single_block ? length : longest_block)) {
    for (const std::int64_t radix : even_factors(block, largest_radix)) radices.push_back(static_cast<int>(radix));
  }
  return radices;
}

std::vector<FftPass> plan_fft(const FftProblem& problem, const Capabilities& device) {
  constexpr std::size_t most_stages = 4;
  const std::vector<int> radices = fft_radices(problem.length);
  // For each stage: the best pass that starts there, and the time from there to the end.
  std::vector<FftPass> best(radices.size());
  std::vector<double> times(radices.size(), HUGE_VAL);
  times.push_back(0);
  for (std::size_t first = radices.size(); first-- > 0;) {
    for (std::size_t count = 1; count <= std::min(most_stages, radices.size() - first); ++count) {
      const std::span own = std::span(radices).subspan(first, count);
      FftPass pass{.first_stage = first,
                   .radices = {own.begin(), own.end()},
                   .before = product_of_factors(std::span(radices).first(first)),
                   .length = product_of_factors(own),
                   .after = product_of_factors(std::span(radices).subspan(first + count))};
      pass.columns = problem.outer * pass.before * pass.after * problem.inner;
      pass.gap = pass.length / own[0] % 2 == 0 ? 1 : 0;
      pass.height = static_cast<int>(pass.length) + pass.gap * own[0];
      const auto shape_tile = device.kind == DeviceKind::cpu ? shape_vector_tile : shape_team_tile;
      const double time = shape_tile(pass, problem, device) + times[first + count];
      if (time >= times[first]) continue;
      times[first] = time;
      best[first] = std::move(pass);
    }
  }
  std::vector<FftPass> passes;
  for (std::size_t stage = 0; stage < radices.size(); stage += passes.back().radices.size())
    passes.push_back(best[stage]);
  return passes;
}

}  // namespace gridloom::detail
