#include "support/groups.hpp"

#include <cstdlib>

#if GRIDLOOM_HAVE_MPI
#include <gridloom/mpi.hpp>
#endif

#include "support/test.hpp"

namespace test {
namespace {

std::vector<DeviceGroup> make_groups() {
  const Device first = default_device();
#if GRIDLOOM_HAVE_MPI
  if (over_mpi()) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    std::vector all{mpi::group(MPI_COMM_WORLD), mpi::group(reversed, rank == 1 ? counterpart() : first, 1 + 2.5 * rank),
                    mpi::group(MPI_COMM_WORLD, first, rank == 1 ? 0 : 1)};
    MPI_Comm_free(&reversed);
    return all;
  }
#endif
  // Another vendor's, where one is installed.
  const Device second = devices().front() != first ? devices().front() : devices().back();
  return {DeviceGroup({first}), DeviceGroup({first, second}),
          DeviceGroup({second, first, counterpart(), first, second}, {3, 0, 4, 0.01, 1})};
}

}  // namespace

const std::vector<DeviceGroup>& groups() {
  static const auto& all = *new std::vector(make_groups());
  return all;
}

std::vector<DeviceGroup> groups_on_one_device() {
  if (over_mpi()) return {groups()[0], groups()[2]};
  const Device device = default_device();
  return {DeviceGroup({device}), DeviceGroup(std::vector(6, device), {3, 0, 4, 0.01, 1, 0}),
          DeviceGroup(std::vector(8, device))};
}

std::vector<Blocks> all_blocks(const DeviceGroup& group, int axes) {
  std::vector<Blocks> all;
  const int size = group.size();
  for (int outer = 1; outer <= size; ++outer) {
    for (int middle = 1; outer * middle <= size; ++middle) {
      if (axes == 2 && outer * middle == size) all.emplace_back(outer, middle);
      if (axes == 3 && size % (outer * middle) == 0) all.emplace_back(outer, middle, size / outer / middle);
    }
  }
  return all;
}

bool over_mpi() { return GRIDLOOM_HAVE_MPI != 0 && std::getenv("GRIDLOOM_TEST_MPI") != nullptr; }

#if GRIDLOOM_HAVE_MPI
MpiSession::MpiSession() {
  if (over_mpi()) MPI_Init(nullptr, nullptr);
}
MpiSession::~MpiSession() {
  if (over_mpi()) MPI_Finalize();
}
#else
MpiSession::MpiSession() = default;
MpiSession::~MpiSession() = default;
#endif

}  // namespace test
