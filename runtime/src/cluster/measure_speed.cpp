#include <algorithm>
#include <chrono>

#include <gridloom/array.hpp>
#include <gridloom/device_group.hpp>
#include <gridloom/parallel_for.hpp>

namespace gridloom {

double measure_speed(const Device& device) {
  const Capabilities& limits = device.capabilities();
  const std::int64_t bytes =
      std::min({std::int64_t{device.is_cpu() ? 128 : 512} << 20, limits.memory_bytes / 8, limits.max_allocation_bytes});
  const Array<float> x(device, bytes / 4);
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int round = 0; round < 5; ++round) {
    const auto start = std::chrono::steady_clock::now();
    parallel_for(x.size(), [&](const detail::IndexValue& i) { x[i] += 1.0f; }, {}, {"measure_speed", 0}).wait();
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  return 2 * static_cast<double>(x.size_bytes()) / best.count();
}

}  // namespace gridloom
