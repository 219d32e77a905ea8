/// \file
/// The C++ parallel algorithms on TBB.
#include <tbb/parallel_for.h>

#include <algorithm>
#include <execution>
#include <numeric>

#include "peers/grid_on_host.hpp"
#include "peers/host_buffer.hpp"
#include "peers/peers.hpp"

namespace bench::parallel_stl {
namespace {

void for_each_row(const HostBuffer& all, std::int64_t columns, const std::invocable<float*> auto& work) {
  tbb::parallel_for(std::int64_t{0}, all.size() / columns, [&](std::int64_t row) { work(all.data() + row * columns); });
}

}  // namespace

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

Prepared stable_sort(Floats x, std::int64_t columns) {
  const HostBuffer keys(x.size());
  return {[=] {
            if (columns == keys.size())
              return std::stable_sort(std::execution::par, keys.data(), keys.data() + columns, std::greater<>());
            for_each_row(keys, columns, [&](float* row) { std::stable_sort(row, row + columns, std::greater<>()); });
          },
          keys, [=] { std::copy(x.begin(), x.end(), keys.data()); }};
}

Prepared merge(Floats a, Floats b) {
  const HostBuffer out(a.size() + b.size());
  return {[out, first = HostBuffer(a), second = HostBuffer(b)] {
            std::merge(std::execution::par, first.data(), first.data() + first.size(), second.data(),
                       second.data() + second.size(), out.data());
          },
          out};
}

Prepared lower_bound(Floats sorted, Floats wanted) {
  const HostArray<std::int64_t> places(wanted.size());
  return {[places, in = HostBuffer(sorted), values = HostBuffer(wanted)] {
            std::transform(
                std::execution::par, values.data(), values.data() + values.size(), places.data(),
                [&](float value) { return std::lower_bound(in.data(), in.data() + in.size(), value) - in.data(); });
          },
          [=] {
            std::vector<float> found(wanted.size());
            std::transform(places.data(), places.data() + places.size(), found.begin(),
                           [&](std::int64_t place) { return sorted[static_cast<std::size_t>(place)]; });
            return found;
          }};
}

Prepared largest(Floats x, std::int64_t k) {
  const HostBuffer out(static_cast<std::size_t>(k));
  return {[out, in = HostBuffer(x)] {
            std::partial_sort_copy(in.data(), in.data() + in.size(), out.data(), out.data() + out.size(),
                                   std::greater<>());
          },
          out};
}

Prepared scan_rows(Floats x, std::int64_t columns) {
  const HostBuffer out(x.size());
  return {[=, in = HostBuffer(x)] {
            for_each_row(in, columns, [&](const float* row) {
              std::inclusive_scan(row, row + columns, out.data() + (row - in.data()));
            });
          },
          out};
}

Prepared cell(const grid::Cell& cell) {
  return grid::with_type(cell, [&]<class T>(T) { return grid::on_host<T>(cell, std::execution::par_unseq); });
}

}  // namespace bench::parallel_stl
