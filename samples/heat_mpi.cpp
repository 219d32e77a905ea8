/// \file
/// The heat equation over MPI ranks: `mpirun -n 3 heat_mpi`. heat_solver.cpp has the loops.
#include <gridloom/mpi.hpp>

#include "heat_solver.hpp"

int main(int argc, char** argv) {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  heat::Settings settings;
  const int status = sample::run(
      argc, argv, "Solves the heat equation over MPI ranks, each on one of the devices.", settings.options(), [&] {
        const auto group = gridloom::mpi::group(MPI_COMM_WORLD, gridloom::Shares::equal, settings.chosen_devices());
        gridloom::set_default_device(group.device());
        heat::solve(group, settings);
      });
  // The others may be waiting to make the group, which cannot tell them of a failure before it exists.
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
  return status;
}
