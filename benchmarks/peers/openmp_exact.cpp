/// \file
/// Built with -O3 -march=native, and neither fused nor reordered arithmetic, as a lambda is by default.
#include "peers/openmp_loops.hpp"

bench::LoopPeers bench::openmp::exact_loops() { return loops; }
