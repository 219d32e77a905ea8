/// \file
/// The C++ parallel algorithms on TBB.
#include <execution>
#include <numeric>

#include "peers/host_buffer.hpp"
#include "peers/peers.hpp"

namespace bench::parallel_stl {

Prepared scan(Floats x) {
  const HostBuffer out(x.size());
  return {[out, in = HostBuffer(x)] {
            std::inclusive_scan(std::execution::par_unseq, in.data(), in.data() + in.size(), out.data());
          },
          out};
}

Prepared select(Floats x, float limit) {
  const HostBuffer out(x.size());
  const auto end = std::make_shared<float*>();
  return {[=, in = HostBuffer(x)] {
            *end = std::copy_if(std::execution::par_unseq, in.data(), in.data() + in.size(), out.data(),
                                [=](float v) { return v > limit; });
          },
          [=] { return std::vector(out.data(), *end); }};
}

Prepared sort(Floats x) {
  const HostBuffer keys(x.size());
  return {[keys] { std::sort(std::execution::par_unseq, keys.data(), keys.data() + keys.size()); }, keys,
          [=] { std::copy(x.begin(), x.end(), keys.data()); }};
}

}  // namespace bench::parallel_stl
