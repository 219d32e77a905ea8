/// \file
/// A stencil that is bound by arithmetic, on all ranks and on the first alone, in turns. For one core a rank:
///
///     POCL_MAX_PTHREAD_COUNT=1 mpirun -n 2 gridloom_bench_mpi
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include <gridloom/mpi.hpp>

namespace {

using namespace gridloom;

const Shape field_shape{2048, 2048};

struct Field {
  explicit Field(const DeviceGroup& group) : now(group, field_shape, Halo{1}), next(group, field_shape, Halo{1}) {
    parallel_for(field_shape, [&](auto r, auto c) { now(r, c) = random_uniform(1, r, c); });
  }

  double seconds_for(int steps) {
    const double start = MPI_Wtime();
    for (int step = 0; step < steps; ++step) {
      stencil(now, next, 1, Boundary::wrap, [](auto w) {
        auto value = 0.25f * (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1));
        for (int k = 0; k < 16; ++k) value = 3.7f * value * (1 - value);
        return value;
      });
      std::swap(now, next);
    }
    total = sum(now);
    return MPI_Wtime() - start;
  }

  PartitionedArray<float, 2> now, next;
  float total = 0;
};

/// MPI_Barrier would spin on a core that the first rank may need.
void meet() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

bool measure() {
  const DeviceGroup group = mpi::group(MPI_COMM_WORLD);
  const bool first = group.local_members().front() == 0;
  Field split(group);
  const std::int64_t held = memory_usage(group.device()).used_bytes;
  Field alone(DeviceGroup({group.device()}));
  std::vector<double> efficiencies;
  bool same = true;
  for (int round = 0; round < 9; ++round) {
    const double one = first ? alone.seconds_for(40) : 0;
    meet();
    efficiencies.push_back(one / split.seconds_for(40) / group.size());
    same = same && split.total == alone.total;
  }
  const PartitionedArray<float> odd(group, 100'003);
  const std::int64_t before = group.bytes_sent();
  sum(odd);
  std::int64_t sent = group.bytes_sent() - before;
  MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  if (!first) return true;
  std::sort(efficiencies.begin(), efficiencies.end());
  fmt::print("{} ranks on {}, {} compute units each\n", group.size(), group.device().name(),
             group.device().capabilities().compute_units);
  fmt::print("stencil: efficiency {:.3f}, target 0.85{}\n", efficiencies[4], same ? "" : " WRONG RESULT");
  fmt::print("a rank holds {:.3f} of the arrays\n",
             static_cast<double>(held) / 8 / static_cast<double>(field_shape.size()));
  fmt::print("a sum of {} floats sends at most {} bytes from a rank; a tile is 4096\n", odd.size(), sent);
  return same;
}

}  // namespace

int main(int argc, char** argv) try {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  const bool right = measure();
  MPI_Finalize();
  return right ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
