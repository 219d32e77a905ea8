/// \file
/// The cells of grid.hpp with the standard's algorithms, under an execution policy or none.
#pragma once

#include <algorithm>
#include <numeric>

#include "grid.hpp"
#include "peers/host_buffer.hpp"

namespace bench::grid {

template <class T>
std::uint64_t host_digest(const T* values, std::int64_t count) {
  std::uint64_t digest = 0;
  for (std::int64_t i = 0; i < count; ++i) digest += digest_term(static_cast<std::uint64_t>(i), values[i]);
  return digest;
}

template <class T>
HostArray<T> host_elements(std::int64_t count, std::int64_t run, std::uint64_t mask) {
  const HostArray<T> x(static_cast<std::size_t>(count));
  for (std::int64_t i = 0; i < count; ++i)
    x.data()[i] = static_cast<T>(scrambled(static_cast<std::uint64_t>(i / run + 1)) & mask);
  return x;
}

template <class T, class... Policy>
Prepared sort_pairs_on_host(const HostArray<T>& x, const Policy&... policy) {
  using Pair = std::pair<T, std::uint32_t>;
  const HostArray<Pair> pairs(static_cast<std::size_t>(x.size()));
  const auto by_key = [](const Pair& a, const Pair& b) { return a.first < b.first; };
  return {[=] { std::stable_sort(policy..., pairs.data(), pairs.data() + pairs.size(), by_key); },
          [=] {
            std::uint64_t digest = 0;
            for (std::uint64_t i = 0; std::cmp_less(i, pairs.size()); ++i)
              digest += digest_term(i, pairs.data()[i].first) + digest_term(i, pairs.data()[i].second);
            return in_pieces(digest);
          },
          [=] {
            for (std::int64_t i = 0; i < x.size(); ++i) pairs.data()[i] = {x.data()[i], static_cast<std::uint32_t>(i)};
          }};
}

template <class T>
Prepared sum_runs_on_host(const HostArray<T>& x) {
  const auto size = static_cast<std::size_t>(x.size());
  const HostArray<T> keys(size);
  const HostArray<T> sums(size);
  const auto runs = std::make_shared<std::int64_t>();
  return {[=, values = host_elements<T>(x.size(), 1, ~0ULL)] {
            std::int64_t run = 0;
            for (std::int64_t i = 0; i < x.size(); ++run) {
              const T key = keys.data()[run] = x.data()[i];
              T total = 0;
              for (; i < x.size() && x.data()[i] == key; ++i) total = static_cast<T>(total + values.data()[i]);
              sums.data()[run] = total;
            }
            *runs = run;
          },
          [=] { return in_pieces(host_digest(keys.data(), *runs) + host_digest(sums.data(), *runs)); }};
}

template <class T, class... Policy>
Prepared on_host(const Cell& cell, const Policy&... policy) {
  constexpr bool is_serial = sizeof...(Policy) == 0;
  const HostArray<T> x = host_elements<T>(cell.count, cell.run(), cell.mask());
  if (cell.algorithm == Algorithm::sort_by_key) return sort_pairs_on_host(x, policy...);
  if (cell.algorithm == Algorithm::reduce_by_key) return is_serial ? sum_runs_on_host(x) : Prepared();
  const T* const first = x.data();
  const T* const last = first + x.size();
  const HostArray<std::uint64_t> totals(cell.algorithm == Algorithm::sum ? 1 : bins);
  const auto of_totals = [x, totals] { return in_pieces(host_digest(totals.data(), totals.size())); };
  if (cell.algorithm == Algorithm::sum) {
    const auto widen = [](T value) { return std::uint64_t{value}; };
    return {[=] { *totals.data() = std::transform_reduce(policy..., first, last, 0ULL, std::plus(), widen); },
            of_totals};
  }
  if (cell.algorithm == Algorithm::histogram) {
    const auto count = [=] {
      std::fill_n(totals.data(), bins, 0);
      std::for_each(first, last, [counts = totals.data()](T value) { ++counts[value >> (sizeof(T) > 1 ? 16 : 0)]; });
    };
    return is_serial ? Prepared{count, of_totals} : Prepared();
  }
  const HostArray<T> out(static_cast<std::size_t>(cell.count));
  const auto end = std::make_shared<T*>(out.data() + out.size());
  const auto result = [x, out, end] { return in_pieces(host_digest(out.data(), *end - out.data())); };
  const auto add = [](T a, T b) { return static_cast<T>(a + b); };
  switch (cell.algorithm) {
    case Algorithm::scan: return {[=] { std::inclusive_scan(policy..., first, last, out.data(), add); }, result};
    case Algorithm::select:
      return {[=] { *end = std::copy_if(policy..., first, last, out.data(), [](T v) { return v % 2 != 0; }); }, result};
    case Algorithm::unique: return {[=] { *end = std::unique_copy(policy..., first, last, out.data()); }, result};
    default:
      return {[=] { std::sort(policy..., out.data(), *end); }, result, [=] { std::copy(first, last, out.data()); }};
  }
}

}  // namespace bench::grid
