/// \file
/// Loops from training, statistics, animation, magnetism, neuroscience and remote sensing.
#pragma once

#include "fields/language.hpp"
#include "fields/loop.hpp"

namespace bench::fields::LANGUAGE {

/// One step of the Adam optimizer on every weight of a network.
struct AdamStep {
  static constexpr const char* name = "Adam step";
  bool gpu = false;
  int size = gpu ? 90'000'000 : 6'000'000;
  float rate = 1e-3f;
  float decay = 0.9f;
  float slow_decay = 0.999f;

  constexpr auto space() const { return whole(size); }
  constexpr auto arrays() const {
    auto any = input<float>(between(-1.0, 1.0), size);
    auto out = output<float>(size);
    return std::tuple{any, any, any, input<float>(between(0.0, 1.0), size), out, out, out};
  }
  FORMULA void point(auto i, const auto& weight, const auto& gradient, const auto& mean, const auto& square,
                     const auto& new_weight, const auto& new_mean, const auto& new_square) const {
    const auto m = decay * mean[i] + (1.0f - decay) * gradient[i];
    const auto v = slow_decay * square[i] + (1.0f - slow_decay) * gradient[i] * gradient[i];
    new_mean[i] = m;
    new_square[i] = v;
    new_weight[i] = weight[i] - rate * m / (sqrt(v) + 1e-8f);
  }
};

/// Each sample descends every tree of a forest of complete binary trees, and adds up the leaves.
struct DecisionForest {
  static constexpr const char* name = "decision forest";
  bool gpu = false;
  int samples = gpu ? 1'500'000 : 50'000;
  int features = 28;
  int trees = 40;
  int depth = 6;

  constexpr auto space() const { return whole(samples); }
  constexpr auto arrays() const {
    auto for_nodes = input<float>(between(0.0, 1.0), trees, 1 << depth);
    return std::tuple{input<float>(between(0.0, 1.0), samples, features),
                      input<int>(between(0, features), trees, 1 << depth), for_nodes, for_nodes,
                      output<float>(samples)};
  }
  FORMULA void point(auto sample, const auto& values, const auto& feature, const auto& threshold, const auto& leaves,
                     const auto& score) const {
    Var<float> total = 0.0f;
    for_(trees, [&](auto tree) {
      Var<int> node = 1;
      for_(depth,
           [&](auto) { node = 2 * node + cast<int>(values(sample, feature(tree, node)) > threshold(tree, node)); });
      total += leaves(tree, node - (1 << depth));
    });
    score[sample] = total;
  }
};

struct Vertex {
  float x, y, z;
};
GRIDLOOM_STRUCT(Vertex, x, y, z);

/// Moves each vertex of a mesh by a blend of its four bones' matrices.
struct Skinning {
  static constexpr const char* name = "skinning";
  bool gpu = false;
  int vertices = gpu ? 20'000'000 : 1'000'000;
  int bones = 90;

  constexpr auto space() const { return whole(vertices); }
  constexpr auto arrays() const {
    const auto vertex = [](Random& r) {
      return Vertex{r.between(-1.0f, 1.0f), r.between(-1.0f, 1.0f), r.between(0.0f, 2.0f)};
    };
    return std::tuple{input<Vertex>(vertex, vertices), input<std::uint8_t>(between(0, bones), vertices, 4),
                      input<float>(between(0.0, 0.5), vertices, 4), input<float>(between(-1.0, 1.0), bones, 3, 4),
                      output<Vertex>(vertices)};
  }
  FORMULA void point(auto i, const auto& rest, const auto& bone, const auto& weight, const auto& matrix,
                     const auto& posed) const {
    const auto v = rest[i];
    const auto along = [&](int row) {
      Var<float> total = 0.0f;
      for (int k = 0; k < 4; ++k) {
        const auto b = bone(i, k);
        total += weight(i, k) *
                 (matrix(b, row, 0) * v.x + matrix(b, row, 1) * v.y + matrix(b, row, 2) * v.z + matrix(b, row, 3));
      }
      return total;
    };
    posed[i] = make<Vertex>(along(0), along(1), along(2));
  }
};

/// Metropolis's rule on the black squares of a periodic lattice of spins, which are 0 or 1.
struct Ising {
  static constexpr const char* name = "Ising";
  bool gpu = false;
  int n = gpu ? 14000 : 3500;

  constexpr auto space() const { return whole(n, n); }
  constexpr auto arrays() const {
    return std::tuple{input<std::int8_t>(between(0, 2), n, n), input<float>(between(0.0, 1.0), n, n),
                      input<float>(between(0.0, 1.0), 5), output<std::int8_t>(n, n)};
  }
  FORMULA void point(auto y, auto x, const auto& spin, const auto& draw, const auto& chance, const auto& next) const {
    Var<int> own = spin(y, x);
    if_((x + y) % 2 == 0, [&] {
      const auto up = spin((y + 1) % n, x) + spin((y + n - 1) % n, x) + spin(y, (x + 1) % n) + spin(y, (x + n - 1) % n);
      const auto alike = select(own == 1, up, 4 - up);
      if_(alike <= 2 || draw(y, x) < chance[alike], [&] { own = 1 - own; });
    });
    next(y, x) = cast<std::int8_t>(own);
  }
};

/// Izhikevich's neurons, each through many time steps of a constant current.
struct SpikingNeurons {
  static constexpr const char* name = "spiking neurons";
  bool gpu = false;
  int neurons = gpu ? 4'000'000 : 40'000;
  int steps = 400;
  float dt = 0.25f;

  constexpr auto space() const { return whole(neurons); }
  constexpr auto arrays() const {
    return std::tuple{input<float>(between(0.0, 15.0), neurons), input<float>(between(0.02, 0.1), neurons),
                      output<int>(neurons), output<float>(neurons)};
  }
  FORMULA void point(auto i, const auto& current, const auto& recovery_rate, const auto& spikes,
                     const auto& last_potential) const {
    Var<float> potential = -65.0f;
    Var<float> recovery = -13.0f;
    Var<int> count = 0;
    for_(steps, [&](auto) {
      potential += dt * (0.04f * potential * potential + 5.0f * potential + 140.0f - recovery + current[i]);
      recovery += dt * recovery_rate[i] * (0.2f * potential - recovery);
      if_(potential >= 30.0f, [&] {
        potential = -65.0f;
        recovery += 8.0f;
        count += 1;
      });
    });
    spikes[i] = count;
    last_potential[i] = potential;
  }
};

/// Rotates an image of 16-bit counts about its centre, with bilinear interpolation.
struct ImageWarp {
  static constexpr const char* name = "image warp";
  bool gpu = false;
  int n = gpu ? 12000 : 2500;
  float cosine = 0.96f;
  float sine = 0.28f;

  constexpr auto space() const { return whole(n, n); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint16_t>(between(0, 4096), n, n), output<float>(n, n)};
  }
  FORMULA void point(auto y, auto x, const auto& counts, const auto& turned) const {
    const float centre = static_cast<float>(n) / 2;
    const auto u = centre + cosine * (cast<float>(x) - centre) - sine * (cast<float>(y) - centre);
    const auto v = centre + sine * (cast<float>(x) - centre) + cosine * (cast<float>(y) - centre);
    const auto last = static_cast<float>(n - 1);
    if_(u >= 0.0f && v >= 0.0f && u < last && v < last, [&] {
      const auto column = cast<int>(u);
      const auto row = cast<int>(v);
      const auto across = [&](const auto& r) {
        const auto left = cast<float>(counts(r, column));
        return left + (u - cast<float>(column)) * (cast<float>(counts(r, column + 1)) - left);
      };
      const auto top = across(row);
      turned(y, x) = top + (v - cast<float>(row)) * (across(row + 1) - top);
    }).else_([&] { turned(y, x) = -1.0f; });
  }
};

template <>
inline constexpr std::tuple<AdamStep, DecisionForest, Skinning, Ising, SpikingNeurons, ImageWarp> loop_set<6>{};

}  // namespace bench::fields::LANGUAGE
