/// \file
/// The peers of graph_suite.cpp. They read input 0 of sampled.hpp, and give an array's values at its sampled places.
#pragma once

#include "peers/peers.hpp"

namespace bench {

/// What each of a chain's steps does, from one array to another and back: y[i] = factor * x[i] + 1, with x[i + 1]
/// around a ring in place of x[i] for `neighbours`.
struct Chain {
  static constexpr int points = 4096;
  static constexpr int steps = 100;
  static constexpr float factor = 0.99f;

  bool neighbours;
};

struct LinearSystem {
  Sparsity pattern;
  std::vector<double> values;
};

namespace cuda {
/// Each run carries on from the one before.
Prepared chain(Chain chain, bool as_graph);
/// So many iterations from x = 0, with cuSPARSE and cuBLAS under a CUDA graph.
Prepared conjugate_gradient(const LinearSystem& system, int iterations);
}  // namespace cuda

}  // namespace bench
