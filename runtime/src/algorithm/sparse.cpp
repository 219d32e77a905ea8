/// \file
/// Sparse products, as lambdas. A round adds up runs of terms; plan/sparse_plan.hpp cuts the rows into those.
#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/group_loops.hpp>
#include <gridloom/sparse.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "launch/launch.hpp"
#include "launch/own_loop.hpp"
#include "plan/sparse_plan.hpp"
#include "queue/capturing.hpp"

namespace gridloom::detail {

struct SparsePlan {
  struct Round {
    Array<const int> starts;
    Array<const int> targets;
    int left_over;
  };

  Shape shape;
  Array<const int> starts;
  std::vector<Round> rounds;
  /// On a GPU: for each block of the first round, its first run and its first entry. Then the ends.
  Array<const int, 2> blocks;
};

namespace {

/// How many entries a GPU's team loads. Up to three at the start may belong to the block before.
constexpr int block_length = 512;

[[noreturn]] void refuse(const std::string& problem) { throw ArgumentError("CsrMatrix: " + problem); }

void check_starts(const Shape& shape, const std::vector<std::int64_t>& starts, std::int64_t entries) {
  if (shape.rank() != 2 || std::min(shape[0], shape[1]) < 0 ||
      std::max(shape[1], shape[0] + entries / longest_run) >= INT32_MAX || entries > INT32_MAX)
    refuse(
        formatted("the shape is {} with {} entries; it needs rows and columns, and each must be from 0 to below 2^31",
                  to_string(shape), entries));
  if (std::ssize(starts) != shape[0] + 1)
    refuse(formatted("{} rows need {} starts, of which the last is the end, but there are {}", shape[0], shape[0] + 1,
                     starts.size()));
  if (starts[0] != 0) refuse(formatted("row 0 starts at {}, but indices count from 0", starts[0]));
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    const std::int64_t end = starts[row + 1];
    if (end < starts[row]) refuse(formatted("row {} starts at {}, but ends before that, at {}", row, starts[row], end));
    if (end > entries) refuse(formatted("row {} ends at {}, but there are only {} entries", row, end, entries));
  }
  if (starts.back() != entries)
    refuse(formatted("the last row ends at {}, but there are {} entries", starts.back(), entries));
}

void check_columns(const Device& device, const Shape& shape, const std::vector<std::int64_t>& starts,
                   const Array<const int>& columns) {
  const Array<int> first(device, std::vector{INT32_MAX});
  own_loop("CsrMatrix", columns.size(), [&](const IndexValue& k) {
    if_(cast<unsigned>(columns[k]) >= static_cast<unsigned>(shape[1]), [&] { atomic_min(first[0], cast<int>(k)); });
  });
  const int stray = host_value(first[0]);
  if (stray == INT32_MAX) return;
  refuse(formatted("row {} has an entry in column {}, but there are {} columns, which count from 0",
                   std::upper_bound(starts.begin(), starts.end(), stray) - starts.begin() - 1,
                   host_value(columns[stray]), shape[1]));
}

/// Where a round's sums go.
template <class T, int Rank>
struct Outputs {
  const SparsePlan::Round& round;
  const Array<T, Rank>& y;
  Array<T, Rank> left_over;

  template <class... Column>
  void store(const IndexValue& run, const Value<T>& sum, const Column&... column) const {
    const Value<T> result = select(sum != sum, constant(std::numeric_limits<T>::quiet_NaN()), sum);
    if (round.targets.size() == 0) {
      y(run, column...) = result;
      return;
    }
    const Value<int> target = round.targets[run];
    if_(target >= 0, [&] { y(target, column...) = result; }).else_([&] { left_over(~target, column...) = sum; });
  }
};

template <class T, class Term>
Value<T> sum_of_run(const Array<const int>& starts, const IndexValue& run, const Term& term) {
  Var<T> sum = constant(T{0});
  for_(starts[run], starts[run + constant(1)], [&](const Value<int>& k) { sum += term(k); });
  return sum;
}

/// Gives each run, and each column of a dense matrix, a point. `term(k, column...)` is the round's term k.
template <class T, int Rank, class Term>
Event add_runs(const Outputs<T, Rank>& out, const Term& term) {
  const Array<const int>& starts = out.round.starts;
  const auto add = [&](const IndexValue& run, const auto&... column) {
    out.store(run, sum_of_run<T>(starts, run, [&](const Value<int>& k) { return term(k, column...); }), column...);
  };
  if constexpr (Rank == 1) {
    return own_loop("matmul", starts.size() - 1, add);
  } else {
    return own_loop("matmul", {starts.size() - 1, out.y.extent(1)},
                    [&](const IndexValue& run, const IndexValue& column) { add(run, column); });
  }
}

/// A team works out a block's terms side by side, so that its loads coalesce, and then shares out the runs.
template <class T, class Term>
Event add_runs_in_blocks(const Array<const int, 2>& blocks, std::int64_t entries, const Outputs<T, 1>& out,
                         const Term& term) {
  return own_loop("matmul", blocks.extent(0) - 1, [&](const IndexValue& block) {
    const Shared<T> terms(block_length + block_length / 32);
    const auto bound = [&](int next, int which) { return blocks(block + constant(next), constant(which)); };
    const Value<int> first = (bound(0, 1) >> constant(2)) * constant(4);
    // The gaps keep runs of equal length off each other's banks.
    const auto place = [&](const Value<int>& k) { return k + (k >> constant(5)); };
    const auto stage = [&](const Value<int>& k) { terms[place(k)] = term(first + k); };
    // A whole, aligned stretch is quicker to load than just the block's own part of it.
    if_(first <= entries - block_length, [&] { group_for(block_length, stage); }).else_([&] {
      group_for(cast<int>(entries - first), stage);
    });
    group_for(range(bound(0, 0), bound(1, 0)), [&](const IndexValue& run) {
      out.store(run,
                sum_of_run<T>(out.round.starts, run, [&](const Value<int>& k) { return terms[place(k - first)]; }));
    });
  });
}

}  // namespace

std::shared_ptr<const SparsePlan> plan_sparse(const Shape& shape, const std::vector<std::int64_t>& starts,
                                              const Array<const int>& columns, const View& values, std::int64_t count) {
  refuse_inside_capture("make a CsrMatrix", "Make it before; its values may change between runs");
  if (columns.size() != count)
    refuse(formatted("there are {} columns and {} values; each entry needs one of both", columns.size(), count));
  check_starts(shape, starts, count);
  const Device device(
      device_for(std::array{array_argument(columns.strided().view), array_argument(values)}, "CsrMatrix"));
  check_columns(device, shape, starts, columns);
  const std::vector<int> narrow(starts.begin(), starts.end());
  const std::vector<SparseRound> rounds = plan_rounds(narrow);
  auto plan = std::make_shared<SparsePlan>(SparsePlan{shape, Array<int>(device, narrow), {}, {}});
  for (const SparseRound& round : rounds) {
    plan->rounds.push_back({round.targets.empty() ? plan->starts : Array<const int>(Array<int>(device, round.starts)),
                            Array<int>(device, round.targets), round.left_over});
  }
  // The work-items of short rows share their cache lines, so those need no staging.
  constexpr int short_row = 9;
  const auto is_long = [](int start, int end) { return end - start > short_row; };
  if (device.capabilities().kind == DeviceKind::cpu ||
      std::adjacent_find(narrow.begin(), narrow.end(), is_long) == narrow.end())
    return plan;
  std::vector<int> bounds;
  for (const int run : plan_blocks(rounds[0].starts, block_length - 3))
    bounds.insert(bounds.end(), {run, rounds[0].starts[to_size(run)]});
  plan->blocks = Array<int, 2>(device, Shape{bounds.size() / 2, 2}, bounds);
  return plan;
}

const Array<const int>& starts_of(const SparsePlan& plan) { return plan.starts; }

template <std::floating_point T, int Rank>
Event multiply_sparse(const SparsePlan& plan, const Array<const int>& columns, const Array<const T>& values,
                      const Array<const T, Rank>& x, const Array<T, Rank>& y) {
  Shape shape = x.shape();
  shape[0] = plan.shape[0];
  if (x.extent(0) != plan.shape[1] || y.shape() != shape) {
    throw ArgumentError(formatted("matmul: a sparse matrix of {} cannot take an array of {} to one of {}",
                                  to_string(plan.shape), to_string(x.shape()), to_string(y.shape())));
  }
  if (overlap(y.strided(), x.strided()) || overlap(y.strided(), values.strided()))
    throw ArgumentError("matmul: the output overlaps an input; use another array");
  device_for(std::array{array_argument(plan.starts.view()), array_argument(x.strided().view),
                        array_argument(y.strided().view)},
             "matmul");
  Event last;
  Array<T, Rank> terms;
  for (const SparsePlan::Round& round : plan.rounds) {
    shape[0] = round.left_over;
    const Outputs<T, Rank> out{round, y, Array<T, Rank>::uninitialized(plan.starts.device(), shape)};
    const auto product = [&](const Value<int>& k, const auto&... column) {
      return values[k] * x(columns[k], column...);
    };
    if (&round != plan.rounds.data()) {
      last = add_runs(out, [&](const Value<int>& k, const auto&... column) { return terms(k, column...); });
    } else if constexpr (Rank == 1) {
      last = plan.blocks.size() != 0 ? add_runs_in_blocks(plan.blocks, values.size(), out, product)
                                     : add_runs(out, product);
    } else {
      last = add_runs(out, product);
    }
    terms = out.left_over;
  }
  return last;
}

#define GRIDLOOM_INSTANTIATE(T, RANK)                                                               \
  template Event multiply_sparse(const SparsePlan&, const Array<const int>&, const Array<const T>&, \
                                 const Array<const T, RANK>&, const Array<T, RANK>&)
GRIDLOOM_INSTANTIATE(float, 1);
GRIDLOOM_INSTANTIATE(float, 2);
GRIDLOOM_INSTANTIATE(double, 1);
GRIDLOOM_INSTANTIATE(double, 2);
#undef GRIDLOOM_INSTANTIATE

}  // namespace gridloom::detail
