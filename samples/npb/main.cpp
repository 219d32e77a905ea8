/// \file
/// The five kernels of NASA's NAS Parallel Benchmarks, each checked against its published result.
#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <string_view>

#ifdef NPB_WITH_MPI
#include <gridloom/mpi.hpp>
#endif

#include "npb/npb.hpp"
#include "support/command_line.hpp"

namespace npb {
namespace {

using gridloom::DeviceGroup;

void run_kernel(const DeviceGroup& group, const std::string& name, const std::string& letter) {
  const std::map<std::string, Result (*)(const DeviceGroup&, ProblemClass)> kernels{
      {"ep", ep}, {"is", is}, {"cg", cg}, {"mg", mg}, {"ft", ft}};
  sample::require(kernels.contains(name), "there is no kernel \"" + name + "\"; choose ep, is, cg, mg or ft");
  const ProblemClass size = std::string_view("SWABC").find(letter);
  sample::require(letter.size() == 1 && size != std::string_view::npos,
                  "there is no class \"" + letter + "\"; choose S, W, A, B or C");
  gridloom::set_default_device(group.device());
  const Result result = kernels.at(name)(group, size);
  if (group.local_members().front() != 0) return;
  fmt::print("device: {}\nranks: {}\nkernel: {}\nclass: {}\n{}", group.device().name(), group.size(), name, letter,
             result.details);
  fmt::print("value: {:.14e}\nverified: {}\nseconds: {:.6f}\nMop/s: {:.1f}\n", result.value,
             result.verified ? "yes" : "no", result.seconds, result.operations / result.seconds / 1e6);
  sample::require(result.verified, "the result is not the one that NASA publishes");
}

int run(int argc, char** argv, const std::function<DeviceGroup()>& make_group) {
  std::string kernel;
  std::string letter = "S";
  return sample::run(argc, argv,
                     "Runs a kernel of the NAS Parallel Benchmarks, and verifies its result. All but ft also run under "
                     "mpirun.",
                     {{"KERNEL", &kernel, "ep, is, cg, mg or ft"},
                      {"--class", &letter, "The problem's size: S, W, A, B or C, from the smallest up"}},
                     [&] { run_kernel(make_group(), kernel, letter); });
}

}  // namespace
}  // namespace npb

int main(int argc, char** argv) {
#ifdef NPB_WITH_MPI
  // Launchers set one of these. Without a launcher, MPI would start a daemon for nothing.
  if (std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr) {
    int thread_level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
    const int status = npb::run(argc, argv, [] { return gridloom::mpi::group(MPI_COMM_WORLD); });
    if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
    MPI_Finalize();
    return status;
  }
#endif
  return npb::run(argc, argv, [] { return gridloom::DeviceGroup({gridloom::default_device()}); });
}
