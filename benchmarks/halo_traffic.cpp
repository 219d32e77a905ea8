/// \file
/// Counts the messages and bytes that a periodic 3-D stencil hands to MPI, checks a formula against them, and gives
/// what that formula makes of 4096 ranks. Nothing is timed, so the ranks may share cores:
///
///     mpirun --oversubscribe -n 27 gridloom_bench_halos
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include <gridloom/mpi.hpp>

namespace {

using namespace gridloom;

struct Traffic {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;

  friend bool operator==(const Traffic&, const Traffic&) = default;
};

Traffic handed_to_mpi;

/// Of one rank, for a stencil of 7 or 27 floats. Each neighbour gets one message, with every face, edge and corner
/// that it reads. With one block along an axis a rank is its own neighbour there, and with two, both sides are one
/// rank.
Traffic predicted(const Shape& shape, const Shape& blocks, int points) {
  std::map<std::array<std::int64_t, 3>, std::int64_t> cells_by_neighbour;
  for (int direction = 0; direction < 27; ++direction) {
    const std::array sides{direction / 9 - 1, direction / 3 % 3 - 1, direction % 3 - 1};
    if (points == 7 && std::count(sides.begin(), sides.end(), 0) != 2) continue;
    std::array<std::int64_t, 3> neighbour{};
    std::int64_t cells = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const auto k = static_cast<std::size_t>(axis);
      neighbour[k] = (sides[k] + blocks[axis]) % blocks[axis];
      if (sides[k] == 0) cells *= shape[axis] / blocks[axis];
    }
    cells_by_neighbour[neighbour] += cells;
  }
  cells_by_neighbour.erase({0, 0, 0});
  Traffic traffic{std::ssize(cells_by_neighbour)};
  for (const auto& [neighbour, cells] : cells_by_neighbour) traffic.bytes += cells * std::int64_t{sizeof(float)};
  return traffic;
}

template <class Field>
void smooth(const Field& in, const Field& out, int points) {
  stencil(in, out, 1, Boundary::wrap, [points](auto w) {
    Value<float> total = 0;
    for (int k = 0; k < 27; ++k) {
      const std::array at{k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
      if (points == 27 || std::count(at.begin(), at.end(), 0) >= 2)
        total += static_cast<float>(k + 1) * w(at[0], at[1], at[2]);
    }
    return total;
  });
}

/// Of the busiest rank.
template <class Call>
Traffic traffic_during(const Call& call) {
  handed_to_mpi = {};
  call();
  std::array most{handed_to_mpi.messages, handed_to_mpi.bytes};
  MPI_Allreduce(MPI_IN_PLACE, most.data(), 2, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  return {most[0], most[1]};
}

bool count_traffic(const DeviceGroup& group, bool prints) {
  // Every way of splitting gives equal blocks.
  const std::int64_t side = 4 * group.size();
  const Shape shape{side, side, side};
  std::vector<float> values(static_cast<std::size_t>(shape.size()));
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = 1 / static_cast<float>(1 + k % 1009);
  if (prints) {
    fmt::print("Measured on {} ranks: one step on {} floats, for the busiest rank\n\n", group.size(), to_string(shape));
    fmt::print("| Blocks | Points | Messages | Bytes | Bytes if fresh | As the formula | One device's bits |\n");
  }
  bool all_right = true;
  for (const int points : {7, 27}) {
    const Array<float, 3> whole(shape);
    smooth(Array<float, 3>(shape, values), whole, points);
    for (const int axes : {1, 2, 3}) {
      const Blocks blocks = balanced_blocks(group, shape, axes);
      const PartitionedArray<float, 3> in(group, shape, values, Halo{1}, blocks);
      const PartitionedArray<float, 3> out(group, shape, Halo{1}, blocks);
      const Traffic stale = traffic_during([&] { smooth(in, out, points); });
      const Traffic fresh = traffic_during([&] { smooth(in, out, points); });
      const bool as_predicted = stale == predicted(shape, blocks.counts, points);
      const bool same = out.to_vector() == whole.to_vector();
      all_right = all_right && as_predicted && same;
      if (!prints) continue;
      fmt::print("| {} | {} | {} | {} | {} | {} | {} |\n", to_string(blocks.counts), points, stale.messages,
                 stale.bytes, fresh.bytes, as_predicted ? "yes" : "NO", same ? "yes" : "NO");
    }
  }
  return all_right;
}

void print_model() {
  constexpr double per_message = 2e-6;
  constexpr double network = 10e9;
  constexpr double memory = 4e12;
  fmt::print(
      "\nA model, not a measurement: 4096 ranks, {} us a message, {} GB/s between devices, {} TB/s of memory\n\n",
      per_message * 1e6, network / 1e9, memory / 1e12);
  fmt::print("| Grid | Blocks | Points | Messages | Bytes | Exchange, us | Arithmetic, us | Efficiency |\n");
  for (const std::int64_t side : {4096, 16384}) {
    const Shape shape{side, side, side};
    for (const Shape& blocks : {Shape{4096, 1, 1}, Shape{64, 64, 1}, Shape{16, 16, 16}}) {
      for (const int points : {7, 27}) {
        const auto [messages, bytes] = predicted(shape, blocks, points);
        const double exchange = static_cast<double>(messages) * per_message + static_cast<double>(bytes) / network;
        const double work = 2 * sizeof(float) * static_cast<double>(shape.size()) / 4096 / memory;
        fmt::print("| {}^3 | {} | {} | {} | {} | {:.0f} | {:.0f} | {:.3f} |\n", side, to_string(blocks), points,
                   messages, bytes, exchange * 1e6, work * 1e6, work / std::max(work, exchange));
      }
    }
  }
}

}  // namespace

// MPI's profiling interface. Tag 0 is for the notices of a rank that has waited long, as one may for a compiler.
// NOLINTNEXTLINE(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm among, MPI_Request* request) {
  if (tag != 0) handed_to_mpi = {handed_to_mpi.messages + 1, handed_to_mpi.bytes + count};
  return PMPI_Isend(data, count, type, to, tag, among, request);
}

int main(int argc, char** argv) try {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  const DeviceGroup group = mpi::group(MPI_COMM_WORLD);
  const bool prints = group.local_members().front() == 0;
  const bool right = count_traffic(group, prints);
  if (prints) print_model();
  MPI_Finalize();
  return right ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
