#include <gridloom/mpi.hpp>

int main() {
  MPI_Init(nullptr, nullptr);
  const int size = gridloom::mpi::group(MPI_COMM_WORLD).size();
  MPI_Finalize();
  return size > 0 ? 0 : 1;
}
