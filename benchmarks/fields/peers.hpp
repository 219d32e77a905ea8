/// \file
/// The loops of sets.hpp as plain code, by name.
#pragma once

#include <string>
#include <vector>

#include "peers/peers.hpp"

namespace bench {

/// For each of a loop's arrays, the places that are checked. An input has none.
using Places = std::vector<std::vector<int>>;

/// What a serial run of some points wrote. A contender's result must be the same bytes, from the same places.
struct Written {
  Places places;
  std::vector<float> bytes;
};

Written field_reference(const std::string& name, bool gpu);

namespace openmp {
Prepared field_loop(const std::string& name, const Places& places);
}

namespace cuda {
Prepared field_loop(const std::string& name, const Places& places);
}

}  // namespace bench
