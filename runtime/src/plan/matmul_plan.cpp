#include "plan/matmul_plan.hpp"

#include <algorithm>
#include <array>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

struct Candidate {
  Blocking blocking;
  double efficiency;  ///< On a full device, with no part of a block wasted.
};

constexpr std::array gpu_floats{Candidate{{256, 128, 8, 16, 8}, 1.06}, Candidate{{128, 128, 16, 8, 8}, 1},
                                Candidate{{128, 128, 8, 8, 8}, 0.96},  Candidate{{128, 64, 8, 8, 8}, 0.87},
                                Candidate{{64, 128, 8, 8, 8}, 0.86},   Candidate{{64, 64, 8, 8, 8}, 0.84},
                                Candidate{{64, 64, 16, 8, 4}, 0.8},    Candidate{{32, 128, 16, 8, 4}, 0.75},
                                Candidate{{128, 32, 16, 8, 4}, 0.75},  Candidate{{32, 32, 16, 4, 4}, 0.55}};
constexpr std::array gpu_doubles{Candidate{{64, 128, 8, 8, 8}, 1}, Candidate{{64, 64, 8, 8, 4}, 0.8},
                                 Candidate{{32, 32, 8, 4, 4}, 0.6}};
/// Heights are multiples of 12, and widths of 32.
constexpr std::array cpu_floats{Candidate{{240, 256, 128}, 1}, Candidate{{120, 128, 128}, 0.9},
                                Candidate{{48, 64, 128}, 0.7}, Candidate{{12, 32, 32}, 0.3}};
constexpr std::array cpu_doubles{Candidate{{144, 160, 128}, 1}, Candidate{{72, 96, 128}, 0.9},
                                 Candidate{{24, 32, 128}, 0.6}, Candidate{{12, 32, 8}, 0.3}};

bool fits(const Blocking& blocking, const ProductTraits& traits, const Capabilities& device) {
  if (blocking.has_large_patches() && !traits.suits_large_patches) return false;
  const std::int64_t size = traits.size;
  const std::int64_t edges = blocking.height + blocking.width;
  const std::int64_t bytes = blocking.rows == 0
                                 ? size * (edges * blocking.step + std::int64_t{blocking.height} * blocking.width)
                                 : 2 * blocking.step * (edges * size + 32);
  return bytes <= device.local_memory_bytes &&
         blocking.group_size() <= std::min(device.max_group_size, device.max_group_shape[0]);
}

/// How many work-groups keep a compute unit busy.
std::int64_t groups_per_unit(const Blocking& blocking) { return blocking.rows == 0 ? 1 : 256 / blocking.group_size(); }

double time_of(const Candidate& candidate, const Product& product, bool are_wide, const Capabilities& device) {
  const Blocking& blocking = candidate.blocking;
  const std::int64_t at_once = slices_at_once(product, blocking, device);
  const std::int64_t turns =
      std::max(ceil_div(blocking.count(product) * at_once, device.compute_units), groups_per_unit(blocking));
  // A CPU skips the part of a block that lies beyond the edge.
  const auto side = [&](std::int64_t extent, std::int64_t whole) {
    return static_cast<double>(blocking.rows == 0 ? std::min(extent, whole) : extent);
  };
  // Rows that are not aligned are loaded a number at a time, which for a long step takes too many registers.
  const bool is_crowded = blocking.rows * blocking.columns * blocking.step > 512 && !are_wide;
  return (is_crowded ? 1.1 : 1) * static_cast<double>(turns) / static_cast<double>(at_once) *
         side(blocking.height, product.rows) * side(blocking.width, product.columns) / candidate.efficiency;
}

}  // namespace

std::int64_t Blocking::count(const Product& product) const {
  return product.batches * ceil_div(product.rows, height) * ceil_div(product.columns, width);
}

std::vector<Blocking> blockings_for(const Product& product, const ProductTraits& traits, const Capabilities& device) {
  std::vector<Candidate> all;
  const auto offer = [&](const auto& candidates) {
    const auto first = static_cast<std::ptrdiff_t>(all.size());
    std::copy_if(candidates.begin(), candidates.end(), std::back_inserter(all),
                 [&](const Candidate& each) { return fits(each.blocking, traits, device); });
    std::stable_sort(all.begin() + first, all.end(), [&](const Candidate& a, const Candidate& b) {
      return time_of(a, product, traits.are_wide, device) < time_of(b, product, traits.are_wide, device);
    });
  };
  if (!traits.for_cpu) traits.size == 4 ? offer(gpu_floats) : offer(gpu_doubles);
  traits.size == 4 ? offer(cpu_floats) : offer(cpu_doubles);
  std::vector<Blocking> blockings(all.size());
  std::transform(all.begin(), all.end(), blockings.begin(), [](const Candidate& each) { return each.blocking; });
  return blockings;
}

Blocking tensor_blocking(const Product& product, std::int64_t local_bytes, const Capabilities& device) {
  constexpr Blocking wide{128, 256, 32, 8, 16, 4};
  if (local_bytes <= 96 << 10) return {128, 128, 32, 8, 16, 2};
  const bool fills_device = product.columns >= 4 * wide.width && wide.count(product) >= 3 * device.compute_units;
  return fills_device ? wide : Blocking{128, 128, 32, 8, 16, 4};
}

std::int64_t slices_at_once(const Product& product, const Blocking& blocking, const Capabilities& device) {
  if (blocking.stages != 0) return 1;
  const std::int64_t full = device.compute_units * groups_per_unit(blocking);
  if (blocking.count(product) >= 2 * full) return 1;
  return std::min(ceil_div(product.depth, slice_length), 8 * full / blocking.count(product));
}

}  // namespace gridloom::detail
