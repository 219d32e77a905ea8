/// \file
/// Arrays that are split over a group of devices.
#include <gridloom/device_group.hpp>
#include <gridloom/parallel_for.hpp>
#include <gridloom/partitioned_algorithms.hpp>
#include <gridloom/partitioned_array.hpp>
#include <gridloom/program.hpp>

#include "check.hpp"

namespace {

using namespace gridloom;

void split() {
  const Device device = current_device();
  const DeviceGroup group({device, device}, std::vector{1.0, 3.0});
  CHECK(group.size() == 2 && group.local_members() == Ints{0, 1} && group.weights()[1] == 3 * group.weights()[0]);
  CHECK(group.device() == device && group.device(1) == device && group.bytes_sent() == 0);
  CHECK(DeviceGroup({device, device}).weights() == DeviceGroup({device, device}, Shares::equal).weights());

  const Ints values = tabulate(8, [](int i) { return i; });
  const PartitionedArray<int, 2> a(group, {4, 2}, values);
  const PartitionedArray<int, 2> b(group, {4, 2}, Halo{1});
  CHECK(a.shape() == Shape(4, 2) && a.extent(1) == 2 && a.size() == 8 && a.size_bytes() == 32 && !a.empty());
  CHECK(a.group() == group && a.rows(1).begin == 1 && a.share(0).to_vector() == Ints{0, 1} && a(3, 0) == 6);
  copy(a, b).wait();
  a.fill(7).wait();
  CHECK(b.to_vector() == values && b.to_vector(1, 2) == Ints{2, 3} && a.to_vector() == Ints(8, 7));
  copy(values, a);
  Ints back(8);
  copy(a, back);
  CHECK(back == values && PartitionedArray<int>(group, values)[5] == 5 && PartitionedArray<int>(group, 3)[2] == 0);
  group.wait();
}

void compute() {
  const DeviceGroup group({current_device(), current_device()});
  const PartitionedArray<int> x(group, Ints{3, -1, 4, 2}, Halo{1});
  const auto is_odd = [](auto v) { return v % 2 != 0; };
  CHECK(sum(x) == 8 && product(x) == -24 && dot(x, x) == 30 && sum(x, on_device)[0] == 8);
  CHECK(min_value(x) == -1 && max_value(x) == 4 && min_max(x).min == -1);
  CHECK(argmin(x)->index == 1 && argmax(x)->index == 2 && statistics(x).mean == 2);
  CHECK(std::abs(norm(x) - std::sqrt(30.0)) < 1e-12);
  CHECK(count_if(x, is_odd) == 2 && any(x, is_odd) && !all(x, is_odd) && any(x) && all(x));

  const PartitionedArray<int> y(group, 4);
  parallel_for(Range{1, 4}, [&](auto i) { y.ref(i) = x[i] - x[i - 1]; });
  Program::from_source(
      "#include <gridloom/grid.cl>\n"
      "kernel void shift(loom_space space, global int* y) { LOOM_FOR(space, i) y[i] += 10 * i; }")
      .kernel("shift")(Space{4}, y);
  CHECK(y.to_vector() == Ints{0, 6, 25, 28} && group.bytes_sent() > 0);

  const PartitionedArray<int, 2> in(group, {4, 1}, Ints{1, 2, 3, 4}, Halo{1});
  const PartitionedArray<int, 2> out(group, {4, 1});
  stencil(in, out, 1, Boundary::clamp, [](auto w) { return w(1, 0); }).wait();
  CHECK(out.to_vector() == Ints{2, 3, 4, 4});
}

}  // namespace

/// Linked and never called, as its result is a time.
double speed_of(const Device& device) { return measure_speed(device); }

int main(int argc, char** argv) { return run(argc, argv, split, compute); }
