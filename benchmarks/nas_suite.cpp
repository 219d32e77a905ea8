/// \file
/// The kernels of the sample `npb`, in classes A and C, and on a CPU their twins in OpenMP. Each is timed once, as NASA
/// times it.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "npb/npb.hpp"
#include "peers/nas_peers.hpp"

namespace bench {
namespace {

/// What the peers need to know of a class.
struct NasClass {
  char letter;
  npb::ProblemClass number;
  int log_pairs;
  int log_keys;
  std::array<int, 5> test_places;
  int rows;
  int iterations;
  double shift;
  int side;
  int cycles;
  std::array<double, 4> smoother;
  std::array<int, 3> box;
  int steps;
};

// clang-format off
constexpr NasClass class_a{'A', 2, 28, 23, {2112377, 662041, 5336171, 3642833, 4250760}, 14000, 15, 20,
                           256, 4, {-3.0 / 8, 1.0 / 32, -1.0 / 64, 0}, {128, 256, 256}, 6};
constexpr NasClass class_c{'C', 4, 32, 27, {44172927, 72999161, 74326391, 129606274, 21736814}, 150000, 75, 110,
                           512, 20, {-3.0 / 17, 1.0 / 33, -1.0 / 61, 0}, {512, 512, 512}, 20};
// clang-format on

Prepared gradient_peer(const NasClass& problem) {
  if (on_gpu() || !peers_wanted()) return {};
  const gridloom::CsrMatrix<double> a = npb::cg_rows(problem.number, problem.rows);
  return OPENMP(nas_cg({a.starts().to_vector(), a.columns().to_vector()}, a.values().to_vector(), problem.iterations,
                       problem.shift));
}

void nas_kernels(const NasClass& problem) {
  const auto run = [&](const char* kernel, const auto& ours, const std::function<Prepared()>& make_peer) {
    const Job job{.name = fmt::format("nas {} {}", problem.letter, kernel)};
    if (!wanted(job.name)) return;
    const npb::Result result = ours(gridloom::DeviceGroup({gridloom::default_device()}), problem.number);
    gridloom::release_pooled_memory();
    std::vector<Outcome> outcomes{{"gridloom", result.seconds, result.verified ? 0.0 : 1.0}};
    if (const Prepared peer = make_peer(); peer.run) {
      const double seconds = seconds_of(peer.run);
      outcomes.push_back({"OpenMP", seconds, npb::agrees(peer.result()[0], result.value, 1e-6) ? 0.0 : 1.0, 1});
    }
    report(job, outcomes);
    const double rate = result.operations / result.seconds / 1e6;
    note("", fmt::format("{:.0f} Mop/s", rate));
    record(job.name, "gridloom", "Mop/s", rate);
  };
  run("EP", npb::ep, [&] { return OPENMP(nas_ep(problem.log_pairs)); });
  run("IS", npb::is, [&] { return OPENMP(nas_is(problem.log_keys, problem.log_keys - 4, problem.test_places)); });
  run("CG", npb::cg, [&] { return gradient_peer(problem); });
  run("MG", npb::mg, [&] { return OPENMP(nas_mg(problem.side, problem.cycles, problem.smoother)); });
  run("FT", npb::ft, [&] { return OPENMP(nas_ft(problem.box, problem.steps)); });
}

const Suite nas_suite([] {
  const gridloom::Capabilities& has = gridloom::default_device().capabilities();
  if (!has.fp64) return;
  nas_kernels(class_a);
  // On fewer cores, class C would take a quarter of an hour.
  if (has.compute_units >= 8 && has.memory_bytes >= std::int64_t{5} << 30) nas_kernels(class_c);
});

}  // namespace
}  // namespace bench
