#include "npb/npb.hpp"

#include <fmt/core.h>

#include <gridloom/partitioned_array.hpp>

#include "support/command_line.hpp"

namespace npb {

using gridloom::DeviceGroup;

void require_room(const DeviceGroup& group, std::int64_t bytes, std::int64_t largest_array) {
  const gridloom::Device device = group.device();
  const gridloom::Capabilities& has = device.capabilities();
  bytes /= group.size();
  largest_array /= group.size();
  sample::require(has.fp64, device.name() + " has no double precision, which the benchmarks need");
  sample::require(bytes <= has.memory_bytes && largest_array <= has.max_allocation_bytes,
                  fmt::format("this class does not fit: it needs {} MiB, with {} in one array, but {} has {} MiB, and "
                              "allows {} in one; choose a smaller class",
                              bytes >> 20, largest_array >> 20, device.name(), has.memory_bytes >> 20,
                              has.max_allocation_bytes >> 20));
}

double seconds_for(const DeviceGroup& group, const std::function<void()>& work) {
  const gridloom::PartitionedArray<int> roll_call(group, group.size());
  const auto wait_for_all = [&] {
    group.wait();
    if (group.size() > 1) static_cast<void>(roll_call.to_vector());
  };
  const auto finish = [&] {
    work();
    wait_for_all();
  };
  wait_for_all();
  return sample::milliseconds(finish) / 1000;
}

}  // namespace npb
