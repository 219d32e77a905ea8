// Run under mpirun by scripts/mpi.sh.
#include <gridloom/mpi.hpp>

#include "support/test.hpp"

namespace {

int world(int (*query)(MPI_Comm, int*)) {
  int value = 0;
  query(MPI_COMM_WORLD, &value);
  return value;
}

}  // namespace

TEST_CASE("a group needs MPI to be running") { CHECK_REFUSED(mpi::group(MPI_COMM_WORLD), ArgumentError, "MPI_Init"); }

TEST_CASE("ranks take the node's devices in turn, and hold only their own rows", "[.][ranks]") {
  const int rank = world(MPI_Comm_rank);
  const DeviceGroup group = mpi::group(MPI_COMM_WORLD, Shares::by_speed);
  const std::vector<Device> choices = similar_devices(default_device());
  CHECK(group.device() == choices[static_cast<std::size_t>(rank) % choices.size()]);
  CHECK(group.local_members() == std::vector{rank});
  if (group.size() > 1) CHECK_REFUSED(group.device((rank + 1) % group.size()), ArgumentError, "another process");
  CHECK_REFUSED(mpi::group(MPI_COMM_NULL), ArgumentError, "MPI_COMM_NULL");

  const std::int64_t before = memory_usage(group.device()).used_bytes;
  const PartitionedArray<float, 2> x(group, Shape{3000, 1000}, Halo{2});
  CHECK(memory_usage(group.device()).used_bytes - before <= (x.rows(rank).size() + 5) * 4000 * 9 / 8);
}

TEST_CASE("one rank's failure reaches every rank with its message", "[.][ranks]") {
  const bool fails = world(MPI_Comm_rank) == world(MPI_Comm_size) - 1;
  const Device small = test::emulated([](Capabilities& has) { has.max_allocation_bytes = 1024; });
  const DeviceGroup group = mpi::group(MPI_COMM_WORLD, fails ? small : default_device());
  const auto job = [&] { return sum(PartitionedArray<float>(group, 100000)); };
  CHECK_REFUSED(job(), Error, "largest allocation is 1 KiB", fails ? "" : "Rank " + std::to_string(group.size() - 1));
  CHECK_REFUSED(PartitionedArray<float>(group, 3).to_vector(), Error, "failed before", "largest allocation");
}

TEST_CASE("ranks that make different calls are told so", "[.][ranks]") {
  if (world(MPI_Comm_size) == 1) return;
  const bool first = world(MPI_Comm_rank) == 0;
  const int mistake = GENERATE(0, 1, 2);
  const DeviceGroup group = mpi::group(MPI_COMM_WORLD);
  const PartitionedArray<float> x(group, mistake == 0 && first ? 9000 : 4096, Halo{1});
  const PartitionedArray<float> y(group, 4096);
  const auto job = [&] {
    if (first && mistake != 0) static_cast<void>(x.to_vector());
    if (mistake == 1) parallel_for(Range{1, 4096}, [&](auto i) { y[i] = x[i - 1]; });
    return mistake == 2 ? y.to_vector()[0] : sum(x);
  };
  CHECK_REFUSED(job(), Error, "different calls", "array 1 (");
}

TEST_CASE("no rank waits for one that has left", "[.][ranks]") {
  const PartitionedArray<float> x(mpi::group(MPI_COMM_WORLD), test::iota<float>(10), Halo{1});
  CHECK(sum(x) == 45);
  if (world(MPI_Comm_rank) == 0) return;
  const PartitionedArray<float> y(x.group(), 10);
  const auto job = [&] {
    parallel_for(Range{1, 10}, [&](auto i) { y[i] = x[i - 1]; });
    return sum(y);
  };
  CHECK_REFUSED(job(), Error, "Rank 0 left the group");
}
