/// \file
/// The peers of tally_suite.cpp. Each run adds input 0 of sampled.hpp to totals at the given places, in no set order,
/// or for count_keys() adds 1.
#pragma once

#include "peers/peers.hpp"

namespace bench {

namespace cuda::exact_arithmetic {
template <class T>
Prepared scatter(const std::vector<int>& places, int cells);
Prepared count_keys(const std::vector<int>& places, int cells);
}  // namespace cuda::exact_arithmetic

namespace openmp {
template <class T>
Prepared scatter(const std::vector<int>& places, int cells);
Prepared count_keys(const std::vector<int>& places, int cells);
}  // namespace openmp

}  // namespace bench
