/// \file
/// A whole program on a CPU: molecular dynamics. A run sorts the atoms into cells, lists each one's neighbours, and
/// takes steps of velocity Verlet. Its result is the velocities and the potential energy.
#include <gridloom/gridloom.hpp>

#include "lennard_jones.hpp"
#include "loop_jobs.hpp"

namespace bench::lennard_jones {
namespace {

using namespace gridloom;

class Melt {
 public:
  void run(int steps) {
    copy(first_position_, position_);
    copy(first_velocity_, velocity_);
    list_neighbours();
    energy_ = find_forces();
    Event last;
    for (int step = 0; step < steps; ++step) {
      parallel_for(3 * atoms, [&](auto i) {
        velocity_[i] += 0.5 * time_step * force_[i];
        position_[i] += time_step * velocity_[i];
      });
      energy_ = find_forces();
      last = parallel_for(3 * atoms, [&](auto i) { velocity_[i] += 0.5 * time_step * force_[i]; });
    }
    last.wait();
  }

  [[nodiscard]] std::vector<float> result() const {
    std::vector<float> values = device_samples(velocity_);
    values.push_back(static_cast<float>(energy_));
    return values;
  }

 private:
  void list_neighbours() const {
    const auto cell_of = [&](const auto& i) {
      const auto along = [&](int axis) { return cast<int>(position_[3 * i + axis] * (cell_side / box)); };
      return (along(2) * cell_side + along(1)) * cell_side + along(0);
    };
    cell_size_.fill(0);
    parallel_for(atoms, [&](auto i) {
      const auto cell = cell_of(i);
      const auto slot = atomic_add(cell_size_[cell], 1);
      cell_atoms_(cell, slot) = cast<int>(i);
    });
    parallel_for(atoms, [&](auto i) {
      const auto home = cell_of(i);
      Var<int> count = 0;
      for_(27, [&](auto k) {
        const auto cell = cell_near(home, k);
        for_(cell_size_[cell], [&](auto slot) {
          const auto j = cell_atoms_(cell, slot);
          if_(j != i && squared(separation(position_, i, j)) < reach * reach, [&] {
            neighbours_(i, count) = j;
            ++count;
          });
        });
      });
      list_size_[i] = count;
    });
  }

  /// Stores the forces, and gives the potential energy.
  [[nodiscard]] double find_forces() const {
    const auto atom = [&](auto i) {
      Var<std::array<double, 3>> force;
      Var<double> energy = 0.0;
      for_(list_size_[i], [&](auto k) {
        const auto d = separation(position_, i, neighbours_(i, k));
        const auto distance_squared = squared(d);
        if_(distance_squared < cutoff * cutoff, [&] { add_pair(d, distance_squared, force, energy); });
      });
      for (int axis = 0; axis < 3; ++axis) force_[3 * i + axis] = force[axis];
      return energy;
    };
    return reduce(atoms, 0.0, atom, [](auto a, auto b) { return a + b; });
  }

  Array<double> first_position_{start_positions()};
  Array<double> first_velocity_{start_velocities()};
  Array<double> position_{Shape{3 * atoms}};
  Array<double> velocity_{Shape{3 * atoms}};
  Array<double> force_{Shape{3 * atoms}};
  Array<int> cell_size_{Shape{cell_count}};
  Array<int, 2> cell_atoms_{Shape{cell_count, cell_capacity}};
  Array<int> list_size_{Shape{atoms}};
  Array<int, 2> neighbours_{Shape{atoms, list_capacity}};
  double energy_ = 0;
};

/// The same steps with no cells. It tries every pair once, and keeps a margin far wider than the program's.
Judge reference_judge(int steps) {
  std::vector<double> x = start_positions();
  std::vector<double> v = start_velocities();
  const auto gap = [&](std::size_t a, std::size_t b) {
    const double d = x[a] - x[b];
    return std::abs(d) > box / 2 ? d - std::copysign(box, d) : d;
  };
  const auto distance = [&](std::size_t a, std::size_t b) {
    return std::hypot(gap(a, b), gap(a + 1, b + 1), gap(a + 2, b + 2));
  };
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t a = 0; a < x.size(); a += 3) {
    for (std::size_t b = 0; b < a; b += 3) {
      if (std::abs(gap(a + 2, b + 2)) < cutoff + 1 && distance(a, b) < cutoff + 1) pairs.emplace_back(a, b);
    }
  }
  double energy = 0;
  for (int step = 0; step <= steps; ++step) {
    const double kick = step == 0 || step == steps ? time_step / 2 : time_step;
    energy = 0;
    for (const auto& [a, b] : pairs) {
      const double r = distance(a, b);
      if (r >= cutoff) continue;
      const double attraction = std::pow(r, -6);
      energy += 4 * (attraction * attraction - attraction);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double force = 24 * (2 * attraction * attraction - attraction) / r * gap(a + axis, b + axis) / r;
        v[a + axis] += kick * force;
        v[b + axis] -= kick * force;
      }
    }
    for (std::size_t i = 0; i < x.size(); ++i) x[i] += time_step * v[i];
  }
  return sample_judge(std::ssize(v), [&](int i) { return v[static_cast<std::size_t>(i)]; }, {energy});
}

const Suite lennard_jones_suite([] {
  const std::string name = "program Lennard-Jones";
  if (!wanted(name) || on_gpu()) return;
  const int steps = 10;
  Melt melt;
  const Judge judge = reference_judge(steps);
  compare({.name = name, .tolerance = 2e-7, .rounds = 5},
          {contender("lambdas", {[&] { melt.run(steps); }, [&] { return melt.result(); }}, judge),
           contender("OpenMP", OPENMP(lennard_jones(steps)), judge, 0.9)});
});

}  // namespace
}  // namespace bench::lennard_jones
