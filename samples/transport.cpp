/// \file
/// Monte Carlo transport of particles through a slab. The physics is one function, which the device and the host both
/// run. The depths at which particles are absorbed go into a Tally, so their sums are the same on every device.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "support/checksum.hpp"
#include "support/command_line.hpp"

namespace {

using namespace gridloom;

/// Lengths are in mean free paths.
struct Slab {
  float thickness;
  float absorption;  ///< The chance that a collision ends the particle.
};

enum Fate : int { reflected, absorbed, transmitted, untouched };

/// Follows one particle, which enters at a right angle. `Real` is float on the host, and Value<float> on a device.
template <class Real>
Fate follow(const Slab& slab, auto& random, const auto& absorb_at) {
  Real depth = random_exponential(random);
  if (depth > slab.thickness) return untouched;
  for ([[maybe_unused]] auto collision : forever()) {
    if (random_uniform(random) < slab.absorption) break;
    const Real cosine = 2 * random_uniform(random) - 1;
    depth += cosine * random_exponential(random);
    if (depth < 0) return reflected;
    if (depth > slab.thickness) return transmitted;
  }
  absorb_at(depth);
  return absorbed;
}

void simulate(std::int64_t count, std::int64_t seed, const Slab& slab) {
  sample::require(slab.thickness >= 0 && slab.thickness <= 100, "the thickness must be from 0 to 100");
  sample::require(slab.absorption >= 0 && slab.absorption <= 1, "the absorption must be from 0 to 1");
  const Array<int> fate(count);
  // Each particle leaves an energy that falls with its depth, in one of the slab's layers.
  constexpr int layers = 16;
  const Tally<float> dose(layers, static_cast<double>(count));
  const auto deposit = [&](const auto& depth) {
    atomic_add(dose[min(cast<int>(depth * (layers / (slab.thickness + 1e-6f))), layers - 1)], exp(-depth));
  };
  const auto run = [&] {
    dose.clear();
    parallel_for(count, [&](auto i) {
      RandomStream random(seed, i);
      fate[i] = follow<Value<float>>(slab, random, deposit);
    }).wait();
  };
  run();  // The first launch compiles.
  const double elapsed = sample::milliseconds(run);

  // A particle's numbers depend on its index alone, so the host can repeat any of them.
  const std::vector<int> first = fate.slice(0, std::min<std::int64_t>(count, 100'000)).to_vector();
  int differences = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    RandomStream random(seed, i);
    if (follow<float>(slab, random, [](float /*depth*/) {}) != first[i]) ++differences;
  }

  const auto share = [&](Fate wanted) {
    return static_cast<double>(count_if(fate, [&](auto each) { return each == wanted; })) / static_cast<double>(count);
  };
  fmt::print("device: {}\nparticles: {}\nelapsed_ms: {:.1f}\n", fate.device().name(), count, elapsed);
  fmt::print("reflected: {:.5f}\nabsorbed: {:.5f}\ntransmitted: {:.5f}\nhost_differences: {}\n", share(reflected),
             share(absorbed), share(transmitted) + share(untouched), differences);
  fmt::print("dose: {:.6g}\nchecksum: {}\n", sum(dose.totals()), sample::checksum(dose.totals()));
  sample::require(differences == 0 || !fate.device().capabilities().exact_division, "the host finds other fates");
  // The Beer-Lambert law, to within six times the largest standard error.
  sample::require(std::abs(share(untouched) - std::exp(-slab.thickness)) < 3 / std::sqrt(static_cast<double>(count)),
                  "too many or too few particles pass untouched");
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t count = 10'000'000;
  std::int64_t seed = 1;
  double thickness = 2;
  double absorption = 0.1;
  return sample::run(argc, argv, "Follows particles through a slab that scatters and absorbs them.",
                     {{"--count", &count, "Particles", 1},
                      {"--seed", &seed, "Seed of the random numbers"},
                      {"--thickness", &thickness, "In mean free paths, up to 100"},
                      {"--absorption", &absorption, "The chance that a collision absorbs"}},
                     [&] {
                       simulate(count, seed, {static_cast<float>(thickness), static_cast<float>(absorption)});
                     });
}
