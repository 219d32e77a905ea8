/// \file
/// What partitioning costs on one device, and a reduction over all devices.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "peers/peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

/// Runs `job(x, y)` on a group of one and on plain arrays. It gives a number, and leaves its result in y.
template <class Work>
void against_plain(const std::string& name, double passes, Work job) {
  if (!wanted(name)) return;
  const Shape shape{large_size() / 8192, 8192};
  const Floats values = uniform(0, shape.size());
  const DeviceGroup group({default_device()});
  const PartitionedArray<float, 2> x(group, shape, values, Halo{1});
  const PartitionedArray<float, 2> y(group, shape);
  // The same memory, as its placement matters more than what is measured here.
  const Array<float, 2> plain_x = x.share(0);
  const Array<float, 2> plain_y = y.share(0);
  const auto outcome = [&](const auto& in, const auto& out) {
    plain_y.fill(0);
    const float given = job(in, out);
    return given + sum(plain_y);
  };
  const auto error = [&] { return relative_error(outcome(x, y), outcome(plain_x, plain_y)); };
  compare({name, passes * static_cast<double>(plain_x.size_bytes()), 0, 1, 15},
          {{"a group of one", [&] { job(x, y); }, error}, {"Array", [&] { job(plain_x, plain_y); }, error, 0.97}});
}

void over_all_devices() {
  const std::string name = "group of all, sum";
  if (!wanted(name)) return;
  const Floats values = uniform(0, large_size());
  std::vector<Device> members = devices();
  if (members.size() == 1) members.push_back(members[0]);
  const DeviceGroup group(members, Shares::by_speed);
  const PartitionedArray<float> x(group, values.first(values.size() - 1000));
  const Array<float> whole(values.first(values.size() - 1000));
  const auto error = [&] { return relative_error(sum(x), sum(whole)); };
  compare({name, static_cast<double>(whole.size_bytes()), 0},
          {{"split by speed", [&] { sum(x); }, error}, {"the default device", [&] { sum(whole); }, error}});
  const std::int64_t before = group.bytes_sent();
  sum(x);
  for (const int member : group.local_members())
    note("", fmt::format("{} elements on {}", x.rows(member).size(), group.device(member).name()));
  note("", fmt::format("{} bytes sent", group.bytes_sent() - before));
}

const Suite cluster_suite([] {
  against_plain("group of one, loop", 2, [](const auto& x, const auto& y) {
    parallel_for(x.shape(), [&](auto r, auto c) { y(r, c) = 2 * x(r, c); }).wait();
    return 0.0f;
  });
  against_plain("group of one, sum", 1, [](const auto& x, const auto&) { return sum(x); });
  against_plain("group of one, stencil", 2, [](const auto& x, const auto& y) {
    stencil(x, y, 1, Boundary::wrap, [](auto w) { return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1); }).wait();
    return 0.0f;
  });
  over_all_devices();
});

}  // namespace
}  // namespace bench
