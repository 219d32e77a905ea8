/// \file
/// The five kernels of NASA's NAS Parallel Benchmarks, each checked against its published result.
#include <fmt/core.h>

#include <map>
#include <string_view>

#include <gridloom/device.hpp>
#include <gridloom/stream.hpp>

#include "npb/npb.hpp"
#include "support/command_line.hpp"

namespace npb {

void require_room(std::int64_t bytes, std::int64_t largest_array) {
  const gridloom::Device device = gridloom::current_device();
  const gridloom::Capabilities& has = device.capabilities();
  sample::require(has.fp64, device.name() + " has no double precision, which the benchmarks need");
  sample::require(bytes <= has.memory_bytes && largest_array <= has.max_allocation_bytes,
                  fmt::format("this class does not fit: it needs {} MiB, with {} in one array, but {} has {} MiB, and "
                              "allows {} in one; choose a smaller class",
                              bytes >> 20, largest_array >> 20, device.name(), has.memory_bytes >> 20,
                              has.max_allocation_bytes >> 20));
}

double seconds_for(const std::function<void()>& work) {
  const gridloom::Stream stream = gridloom::current_stream();
  const auto finish = [&] {
    work();
    stream.wait();
  };
  stream.wait();
  return sample::milliseconds(finish) / 1000;
}

namespace {

void run_kernel(const std::string& name, const std::string& letter) {
  const std::map<std::string, Result (*)(ProblemClass)> kernels{
      {"ep", ep}, {"is", is}, {"cg", cg}, {"mg", mg}, {"ft", ft}};
  sample::require(kernels.contains(name), "there is no kernel \"" + name + "\"; choose ep, is, cg, mg or ft");
  const ProblemClass size = std::string_view("SWABC").find(letter);
  sample::require(letter.size() == 1 && size != std::string_view::npos,
                  "there is no class \"" + letter + "\"; choose S, W, A, B or C");
  const Result result = kernels.at(name)(size);
  fmt::print("device: {}\nkernel: {}\nclass: {}\n{}value: {:.14e}\nverified: {}\nseconds: {:.6f}\nMop/s: {:.1f}\n",
             gridloom::current_device().name(), name, letter, result.details, result.value,
             result.verified ? "yes" : "no", result.seconds, result.operations / result.seconds / 1e6);
  sample::require(result.verified, "the result is not the one that NASA publishes");
}

}  // namespace
}  // namespace npb

int main(int argc, char** argv) {
  std::string kernel;
  std::string letter = "S";
  return sample::run(argc, argv, "Runs a kernel of the NAS Parallel Benchmarks, and verifies its result.",
                     {{"KERNEL", &kernel, "ep, is, cg, mg or ft"},
                      {"--class", &letter, "The problem's size: S, W, A, B or C, from the smallest up"}},
                     [&] { npb::run_kernel(kernel, letter); });
}
