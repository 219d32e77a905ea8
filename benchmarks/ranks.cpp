/// \file
/// A stencil that is bound by arithmetic, on all ranks and on the first alone, in turns, and what a sort sends and
/// holds. For one core a rank:
///
///     POCL_MAX_PTHREAD_COUNT=1 mpirun -n 2 gridloom_bench_mpi
#include <fmt/core.h>
#include <sys/resource.h>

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

std::int64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

/// It comes first, since a process's peak of memory cannot be reset.
bool measure_sort(const DeviceGroup& group) {
  const int rank = group.local_members().front();
  const auto fill = [](const PartitionedArray<std::int64_t>& keys, std::int64_t divisor, std::int64_t noise) {
    const std::int64_t n = keys.size();
    parallel_for(n, [&](auto i) { keys[i] = (n - i) / divisor + (cast<std::int64_t>(random_bits(1, i)) & noise); });
  };
  const std::array kinds{
      std::tuple("random", INT64_MAX, INT64_MAX), std::tuple("reversed", std::int64_t{1}, std::int64_t{0}),
      std::tuple("two different", INT64_MAX, std::int64_t{1}), std::tuple("equal", INT64_MAX, std::int64_t{0})};
  // The compiler's memory is not the sort's.
  for (const std::int64_t n : {5003, 100'003}) {
    const PartitionedArray<std::int64_t> few(group, n);
    for (const auto& [name, divisor, noise] : kinds) {
      fill(few, divisor, noise);
      sort(few);
    }
  }
  const std::int64_t resident = peak_resident_bytes();
  const PartitionedArray<std::int64_t> keys(group, std::int64_t{group.size()} << 24);
  const auto share = static_cast<double>(keys.rows(rank).size() * 8);
  bool sorted = true;
  for (const auto& [name, divisor, noise] : kinds) {
    fill(keys, divisor, noise);
    const std::int64_t bytes = group.bytes_sent();
    const std::int64_t messages = group.messages_sent();
    sort(keys);
    group.wait();
    std::array most{static_cast<double>(group.bytes_sent() - bytes) / share,
                    static_cast<double>(group.messages_sent() - messages),
                    static_cast<double>(memory_usage(group.device()).peak_used_bytes) / share,
                    static_cast<double>(peak_resident_bytes() - resident) / share};
    MPI_Allreduce(MPI_IN_PLACE, most.data(), 4, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    const std::vector<std::int64_t> seam =
        keys.to_vector(keys.rows(0).end - 1000, std::min(keys.size(), keys.rows(0).end + 1000));
    sorted = sorted && std::is_sorted(seam.begin(), seam.end());
    if (rank != 0) continue;
    fmt::print(
        "a sort of {} keys sends {:.5f} shares in {} messages; peaks of {:.2f} shares on the device, {:.2f} in the "
        "process, target 3{}\n",
        name, most[0], most[1], most[2], most[3], sorted ? "" : " WRONG RESULT");
  }
  return sorted;
}

bool measure(const DeviceGroup& group) {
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
  const DeviceGroup group = mpi::group(MPI_COMM_WORLD);
  const bool sorted = measure_sort(group);
  const bool right = measure(group) && sorted;
  MPI_Finalize();
  return right ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
