/// \file
/// Particles in orbit around a fixed mass, as nested structs. They stay on the device for all steps.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "support/command_line.hpp"

namespace {

using namespace gridloom;

struct Vec3 {
  float x, y, z;
};
GRIDLOOM_STRUCT(Vec3, x, y, z);

struct Particle {
  Vec3 position;
  Vec3 velocity;
  bool fixed;
};
GRIDLOOM_STRUCT(Particle, position, velocity, fixed);

// These take plain structs on the host, and recorded ones in a lambda.

auto add_scaled(const auto& a, const auto& scale, const auto& b) {
  return make<Vec3>(a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z);
}

auto length(const auto& v) { return sqrt(v.x * v.x + v.y * v.y + v.z * v.z); }

/// One leapfrog step towards a unit mass at the origin.
auto advanced(const auto& particle, float dt) {
  const auto midway = add_scaled(particle.position, dt / 2, particle.velocity);
  const auto distance = length(midway);
  const auto velocity = add_scaled(particle.velocity, -dt / (distance * distance * distance), midway);
  return particle.fixed ? particle : make<Particle>(add_scaled(midway, dt / 2, velocity), velocity, false);
}

double energy(const std::vector<Particle>& particles) {
  double total = 0;
  for (const Particle& p : particles) total += length(p.velocity) * length(p.velocity) / 2 - 1 / length(p.position);
  return total;
}

void simulate(std::int64_t count, std::int64_t steps) {
  const Array<Particle> particles(count);
  parallel_for(count, [&](auto i) {
    const int seed = 7;
    const auto radius = 1 + random_uniform(seed, i, 0);
    const auto tilt = random_uniform(seed, i, 1);
    particles[i].position.x = radius;
    particles[i].velocity = make<Vec3>(0, cos(tilt) / sqrt(radius), sin(tilt) / sqrt(radius));
    particles[i].fixed = i % 100 == 1;
  });
  const std::vector<Particle> start = particles.to_vector();

  const float dt = 0.01f;
  const double elapsed = sample::milliseconds([&] {
    for (std::int64_t step = 0; step < steps; ++step) {
      parallel_for(count, [&](auto i) { particles[i] = advanced(particles[i], dt); });
    }
    current_stream().wait();
  });

  const std::vector<Particle> end = particles.to_vector();
  Particle on_host = start.back();
  for (std::int64_t step = 0; step < steps; ++step) on_host = advanced(on_host, dt);
  const double drift = std::abs(energy(end) / energy(start) - 1);
  const float difference = length(add_scaled(on_host.position, -1.0f, end.back().position));
  fmt::print("device: {}\nparticles: {}\nsteps: {}\nelapsed_ms: {:.1f}\nenergy_drift: {:.2g}\nhost_difference: {}\n",
             particles.device().name(), count, steps, elapsed, drift, difference);
  sample::require(drift < 1e-3, "energy is not conserved");
  sample::require(difference == 0 || !particles.device().capabilities().exact_division, "the host takes another path");
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t count = 100'000;
  std::int64_t steps = 1000;
  return sample::run(argc, argv, "Moves particles through many steps with no transfer between them.",
                     {{"--count", &count, "Particles", 1}, {"--steps", &steps, "Steps"}},
                     [&] { simulate(count, steps); });
}
