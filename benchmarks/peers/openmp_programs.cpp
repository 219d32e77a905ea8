/// \file
/// The programs' twins, loop for loop. Built with neither fused nor reordered arithmetic, as a lambda is by default.
#include "cavity.hpp"
#include "lennard_jones.hpp"
#include "multigrid.hpp"
#include "peers/host_buffer.hpp"
#include "peers/peers.hpp"

namespace bench::cavity {
namespace {

void advance(Cube<std::uint8_t> kind, Cube<double> in, Cube<double> out, int n) {
#pragma omp parallel for collapse(2) firstprivate(kind, in, out)
  for (int z = 1; z < n - 1; ++z) {
    for (int y = 1; y < n - 1; ++y) {
      for (int x = 1; x < n - 1; ++x) {
        std::array<double, 19> f{};
        UNROLLED
        for (std::size_t q = 0; q < d3q19.size(); ++q) {
          const Direction c = d3q19[q];
          const std::uint8_t source = kind(z - c.z, y - c.y, x - c.x);
          if (source == fluid) {
            f[q] = in(static_cast<int>(q) * n + z - c.z, y - c.y, x - c.x);
          } else {
            f[q] = in(opposite(q) * n + z, y, x) + (source == lid ? lid_push(c) : 0.0);
          }
        }
        collide(f, out, n, omega, z, y, x);
      }
    }
  }
}

}  // namespace
}  // namespace bench::cavity

/// `steps` must be even.
bench::Prepared bench::openmp::cavity(int n, int steps) {
  const std::vector<double> first = cavity::start(n);
  const HostArray<double> now(first);
  return {[=, next = HostArray<double>(first), kind = HostArray<std::uint8_t>(cavity::kinds(n))] {
            for (int step = 0; step < steps; step += 2) {
              cavity::advance({kind.data(), n}, {now.data(), n}, {next.data(), n}, n);
              cavity::advance({kind.data(), n}, {next.data(), n}, {now.data(), n}, n);
            }
          },
          host_samples(now)};
}

namespace bench::multigrid {
namespace {

template <class Body>
void each_inner_vertex(int n, const Body& body) {
#pragma omp parallel for collapse(2)
  for (int z = 1; z < n; ++z) {
    for (int y = 1; y < n; ++y) {
#pragma omp simd
      for (int x = 1; x < n; ++x) body(z, y, x);
    }
  }
}

double residual_norm(const Level<Cube<double>>& level) {
  double squares = 0;
#pragma omp parallel for collapse(2) reduction(+ : squares)
  for (int z = 1; z < level.n; ++z) {
    for (int y = 1; y < level.n; ++y) {
#pragma omp simd reduction(+ : squares)
      for (int x = 1; x < level.n; ++x) {
        const double r = residual(level.u, level.f, z, y, x);
        squares += r * r;
      }
    }
  }
  return std::sqrt(squares);
}

}  // namespace
}  // namespace bench::multigrid

bench::Prepared bench::openmp::multigrid(int n, int cycles) {
  std::vector<HostArray<double>> memory;
  std::vector<multigrid::Level<Cube<double>>> levels;
  for (int cells = n; cells >= 2; cells /= 2) {
    const int side = cells + 1;
    const auto f = host_input<double>(0, side * side * side);
    const HostArray<double> u(static_cast<std::size_t>(f.size()));
    const HostArray<double> scratch(static_cast<std::size_t>(f.size()));
    memory.insert(memory.end(), {u, f, scratch});
    levels.push_back({cells, {u.data(), side}, {f.data(), side}, {scratch.data(), side}});
  }
  const auto left = std::make_shared<double>();
  return {[cycles, levels, left, memory] {
            for (int cycle = 0; cycle < cycles; ++cycle) {
              v_cycle(levels, [](int cells, const auto& body) { multigrid::each_inner_vertex(cells, body); });
              *left = multigrid::residual_norm(levels[0]);
            }
          },
          [left, samples = host_samples(memory[0])] {
            std::vector<float> values = samples();
            values.push_back(static_cast<float>(*left));
            return values;
          }};
}

namespace bench::lennard_jones {
namespace {

class MeltTwin {
 public:
  void run(int steps) {
    double* position = position_.data();
    double* velocity = velocity_.data();
    const double* force = force_.data();
    std::copy(first_position_.begin(), first_position_.end(), position);
    std::copy(first_velocity_.begin(), first_velocity_.end(), velocity);
    list_neighbours();
    energy_ = find_forces();
    for (int step = 0; step < steps; ++step) {
#pragma omp parallel for simd
      for (int i = 0; i < 3 * atoms; ++i) {
        velocity[i] += 0.5 * time_step * force[i];
        position[i] += time_step * velocity[i];
      }
      energy_ = find_forces();
#pragma omp parallel for simd
      for (int i = 0; i < 3 * atoms; ++i) velocity[i] += 0.5 * time_step * force[i];
    }
  }

  [[nodiscard]] std::vector<float> result() const {
    std::vector<float> values = host_samples(velocity_)();
    values.push_back(static_cast<float>(energy_));
    return values;
  }

 private:
  void list_neighbours() const {
    const double* position = position_.data();
    int* cell_size = cell_size_.data();
    const auto cell_of = [&](int i) {
      const auto along = [&](int axis) { return static_cast<int>(position[3 * i + axis] * (cell_side / box)); };
      return (along(2) * cell_side + along(1)) * cell_side + along(0);
    };
    std::fill_n(cell_size, cell_count, 0);
#pragma omp parallel for
    for (int i = 0; i < atoms; ++i) {
      const int cell = cell_of(i);
      int slot = 0;
#pragma omp atomic capture
      slot = cell_size[cell]++;
      cell_atoms_.data()[cell * cell_capacity + slot] = i;
    }
#pragma omp parallel for
    for (int i = 0; i < atoms; ++i) {
      const int home = cell_of(i);
      int count = 0;
      for (int k = 0; k < 27; ++k) {
        const int cell = cell_near(home, k);
        for (int slot = 0; slot < cell_size[cell]; ++slot) {
          const int j = cell_atoms_.data()[cell * cell_capacity + slot];
          if (j != i && squared(separation(position, i, j)) < reach * reach)
            neighbours_.data()[i * list_capacity + count++] = j;
        }
      }
      list_size_.data()[i] = count;
    }
  }

  [[nodiscard]] double find_forces() const {
    const double* position = position_.data();
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < atoms; ++i) {
      std::array<double, 3> force{};
      double energy = 0;
      for (int k = 0; k < list_size_.data()[i]; ++k) {
        const auto d = separation(position, i, neighbours_.data()[i * list_capacity + k]);
        const double distance_squared = squared(d);
        if (distance_squared < cutoff * cutoff) add_pair(d, distance_squared, force, energy);
      }
      std::copy(force.begin(), force.end(), force_.data() + 3 * i);
      total += energy;
    }
    return total;
  }

  std::vector<double> first_position_ = start_positions();
  std::vector<double> first_velocity_ = start_velocities();
  HostArray<double> position_{3 * atoms};
  HostArray<double> velocity_{3 * atoms};
  HostArray<double> force_{3 * atoms};
  HostArray<int> cell_size_{cell_count};
  HostArray<int> cell_atoms_{cell_count * cell_capacity};
  HostArray<int> list_size_{atoms};
  HostArray<int> neighbours_{atoms * list_capacity};
  double energy_ = 0;
};

}  // namespace
}  // namespace bench::lennard_jones

bench::Prepared bench::openmp::lennard_jones(int steps) {
  const auto melt = std::make_shared<lennard_jones::MeltTwin>();
  return {[=] { melt->run(steps); }, [=] { return melt->result(); }};
}
