/// \file
/// The ways to make a group over MPI. This is compiled where MPI is found, and not run.
#include <gridloom/mpi.hpp>

std::vector<gridloom::DeviceGroup> groups(MPI_Comm world, const gridloom::Device& device) {
  using namespace gridloom;
  return {mpi::group(world), mpi::group(world, Shares::by_speed), mpi::group(world, Shares::equal, devices()),
          mpi::group(world, device), mpi::group(world, device, 2.5)};
}
