/// \file
/// Built with neither fused nor reordered arithmetic, as a lambda is by default.
#include "peers/openmp_loops.hpp"

bench::LoopPeers bench::openmp::exact_loops() { return loops; }
