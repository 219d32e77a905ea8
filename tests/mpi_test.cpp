// Run under mpirun by scripts/mpi.sh.
#include <atomic>
#include <cstdio>
#include <future>

#include <gridloom/mpi.hpp>

#include "support/test.hpp"

namespace {

int world(int (*query)(MPI_Comm, int*)) {
  int value = 0;
  query(MPI_COMM_WORLD, &value);
  return value;
}

/// What MPI's profiling interface shows of the library's calls. Some MPIs let a breach of these rules pass.
struct Watch {
  ~Watch() {
    if (open_requests == 0 && stray_messages == 0) return;
    static_cast<void>(std::fprintf(stderr, "MPI_Finalize left %d requests open, and %d messages unmatched\n",
                                   open_requests.load(), stray_messages));
    std::_Exit(1);
  }

  /// Makes a call, which may start or complete a request.
  int note(const std::function<int()>& call, const MPI_Request* request = nullptr, bool starts = false) {
    if (std::this_thread::get_id() != main_thread) ++calls_from_other_threads;
    const auto is_open = [&] { return request != nullptr && *request != MPI_REQUEST_NULL ? 1 : 0; };
    const int before = starts ? 0 : is_open();
    const int status = call();
    open_requests += is_open() - before;
    return status;
  }

  std::thread::id main_thread = std::this_thread::get_id();
  std::atomic<int> calls_from_other_threads = 0;
  std::atomic<int> open_requests = 0;
  int stray_messages = 0;
} watch;

bool only_main_thread_may_call() {
  int level = 0;
  MPI_Query_thread(&level);
  return test::needs(level < MPI_THREAD_SERIALIZED, "an MPI that is limited to one thread");
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm among, MPI_Request* request) {
  return watch.note([&] { return PMPI_Isend(data, count, type, to, tag, among, request); }, request, true);
}
int MPI_Irecv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm among, MPI_Request* request) {
  return watch.note([&] { return PMPI_Irecv(data, count, type, from, tag, among, request); }, request, true);
}
int MPI_Ialltoall(const void* from, int count, MPI_Datatype type, void* to, int to_count, MPI_Datatype to_type,
                  MPI_Comm among, MPI_Request* request) {
  return watch.note([&] { return PMPI_Ialltoall(from, count, type, to, to_count, to_type, among, request); }, request,
                    true);
}
int MPI_Test(MPI_Request* request, int* done, MPI_Status* status) {
  return watch.note([&] { return PMPI_Test(request, done, status); }, request);
}
int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  return watch.note([&] { return PMPI_Wait(request, status); }, request);
}
int MPI_Comm_free(MPI_Comm* communicator) {
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, *communicator, &found, MPI_STATUS_IGNORE);
  watch.stray_messages += found;
  return watch.note([&] { return PMPI_Comm_free(communicator); });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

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

TEST_CASE("no rank waits in a sort for one whose comparison has failed", "[.][ranks]") {
  const DeviceGroup group = mpi::group(MPI_COMM_WORLD);
  const auto less = [](auto a, auto b) {
    if (world(MPI_Comm_rank) == 0) throw Error("no comparison here");
    return a < b;
  };
  CHECK_REFUSED(sort(PartitionedArray<int>(group, group.size()), less), Error, "no comparison here");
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

// What this leaves under way is for MPI_Finalize to clear up, which `watch` checks.
TEST_CASE("all ranks can go on to MPI_Finalize after one has thrown", "[.][ranks]") {
  // MPI sends a short row at once, and a long one when its receiver asks.
  const std::int64_t width = GENERATE(3, 300000);
  const bool before_exchange = GENERATE(true, false);
  const bool throws = world(MPI_Comm_rank) == world(MPI_Comm_size) / 2;
  const auto job = [&] {
    const PartitionedArray<float, 2> in(mpi::group(MPI_COMM_WORLD), Shape{6, width}, Halo{1});
    const PartitionedArray<float, 2> out(in.group(), in.shape());
    if (throws && before_exchange) throw Error("an exception of the program's own");
    stencil(in, out, 1, Boundary::wrap, [](auto w) { return w(-1, 0) + w(1, 0); });
    if (throws) throw Error("an exception of the program's own");
    return out.to_vector();
  };
  CHECK_REFUSED(job(), Error, "an exception of the program's own");
}

TEST_CASE("a group that ends on a stream's thread makes no MPI call there", "[.][ranks]") {
  if (!only_main_thread_may_call()) return;
  const DeviceGroup other = mpi::group(MPI_COMM_WORLD);
  std::optional<PartitionedArray<float>> x(std::in_place, mpi::group(MPI_COMM_WORLD), 10);
  if (world(MPI_Comm_rank) == 0) {
    call(current_stream(), [&] { x.reset(); }).wait();
  } else {
    CHECK_REFUSED(x->to_vector(), Error, "Rank 0 left the group");
  }
  // The others hear of it during rank 0's next call.
  CHECK(PartitionedArray<float>(other, test::iota<float>(10)).to_vector() == test::iota<float>(10));
  CHECK(watch.calls_from_other_threads == 0);
}

TEST_CASE("a group is refused on a thread that MPI does not allow", "[.][ranks]") {
  if (!only_main_thread_may_call()) return;
  const PartitionedArray<float> x(mpi::group(MPI_COMM_WORLD), 10);
  CHECK_REFUSED(std::async(std::launch::async, [&] { return x.to_vector(); }).get(), ArgumentError,
                "MPI_THREAD_SERIALIZED");
  CHECK_REFUSED(std::async(std::launch::async, [] { return mpi::group(MPI_COMM_WORLD); }).get(), ArgumentError,
                "MPI_THREAD_SERIALIZED");
  CHECK(watch.calls_from_other_threads == 0);
}
