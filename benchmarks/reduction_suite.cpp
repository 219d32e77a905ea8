/// \file
/// Reductions other than sum and dot, each beside gridloom's own sum where its target is a share of that.
#include <algorithm>
#include <numeric>
#include <random>

#include <gridloom/gridloom.hpp>

#include "peers/peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

struct Hash {
  std::uint32_t value, power;
};
GRIDLOOM_STRUCT(Hash, value, power);

class ReductionJobs {
 public:
  void whole() const {
    if (wanted("reduce lambda sum")) {
      const auto compute = [&] {
        return reduce(
            n_, 0.0f, [&](auto i) { return x_[i]; }, [](auto a, auto b) { return a + b; });
      };
      against_peers(summing("reduce lambda sum", bytes_), compute, total_, CUDA(sum(values_)), OPENMP(sum(values_)),
                    BOOST_COMPUTE(sum(values_)));
    }
    const auto least = std::min_element(values_.begin(), values_.end());
    if (wanted("reduce min")) {
      against_peers(
          {"reduce min", bytes_, 0}, [&] { return min_value(x_); }, *least, CUDA(min(values_)), OPENMP(min(values_)),
          BOOST_COMPUTE(min(values_)));
    }
    if (wanted("reduce argmin")) {
      against_peers(
          {"reduce argmin", bytes_}, [&] { return static_cast<float>(argmin(x_)->index); },
          static_cast<double>(least - values_.begin()), CUDA(argmin(values_)), OPENMP(argmin(values_)),
          BOOST_COMPUTE(argmin(values_)));
    }
    if (wanted("reduce statistics")) {
      const double mean = total_ / static_cast<double>(n_);
      const Judge judge = near(exact_sum(n_, [&](std::size_t i) { return (values_[i] - mean) * (values_[i] - mean); }) /
                               static_cast<double>(n_));
      compare(summing("reduce statistics", bytes_),
              {contender("gridloom", scalar_job([&] { return statistics(x_).variance; }), judge), own_sum(1 / 1.15),
               contender("OpenMP", OPENMP(variance(values_)), judge, 0.9)});
    }
  }

  void fold_hash() const {
    if (!wanted("reduce fold")) return;
    std::uint32_t expected = 0;
    for (const float value : values_) expected = expected * 31 + bit_cast<std::uint32_t>(value);
    const auto compute = [&] {
      return static_cast<float>(
          fold(
              n_, Hash{0, 1}, [&](auto i) { return make<Hash>(bit_cast<std::uint32_t>(x_[i]), constant(31)); },
              [](auto a, auto b) { return make<Hash>(a.value * b.power + b.value, a.power * b.power); })
              .value);
    };
    compare({"reduce fold", bytes_}, {contender("gridloom", scalar_job(compute), near(expected)), own_sum(0.7),
                                      contender("OpenMP", OPENMP(hash(values_)), near(expected), 0.9)});
  }

  void axis(const std::string& name, std::int64_t columns, int along) const {
    if (!wanted(name)) return;
    const Array<float, 2> matrix = x_.reshape(n_ / columns, columns);
    const Array<float> out(matrix.extent(1 - along));
    const Judge judge = [&, width = static_cast<std::size_t>(columns)](Floats result) {
      return relative_error(result.first(std::min<std::size_t>(result.size(), 64)), [&](std::size_t line) {
        return exact_sum(matrix.extent(along),
                         [&](std::size_t k) { return values_[along == 0 ? k * width + line : line * width + k]; });
      });
    };
    compare(
        summing(name, bytes_),
        {contender("gridloom", lines(out, [&] { sum(matrix, into(out, Axis{along})); }), judge), own_sum(0.85),
         contender("OpenMP", along == 0 ? OPENMP(column_sums(values_, columns)) : OPENMP(row_sums(values_, columns)),
                   judge, 0.9)});
  }

  /// Lengths lie between the two, spread evenly over their logarithm.
  void segments(const std::string& name, double shortest, double longest) const {
    if (!wanted(name)) return;
    std::mt19937 random(1);
    std::uniform_real_distribution<double> exponent(std::log(shortest), std::log(longest));
    std::vector<int> offsets{0};
    while (offsets.back() < n_)
      offsets.push_back(std::min(static_cast<int>(n_), offsets.back() + static_cast<int>(std::exp(exponent(random)))));
    const Segments planned(offsets);
    const Array<float> out(offsets.size() - 1);
    const Array<float> other(out.size());
    const Judge judge = [&](Floats result) {
      return relative_error(result, [&](std::size_t k) {
        return std::accumulate(values_.begin() + offsets[k], values_.begin() + offsets[k + 1], 0.0);
      });
    };
    const auto kept = [&] { return lines(out, [&] { sum(x_, into(out, planned)); }); };
    compare({name, bytes_},
            {contender("gridloom", kept(), judge), contender("CUB", CUDA(segment_sums(values_, offsets)), judge, 0.9),
             contender("CUDA by hand", CUDA(by_hand::segment_sums(values_, offsets)), judge),
             contender("OpenMP", OPENMP(segment_sums(values_, offsets)), judge, 0.9)});
    const Array<int> array(offsets);
    compare({name + ", new", bytes_},
            {contender("gridloom", lines(other, [&] { sum(x_, into(other, Segments(array))); }), judge),
             contender("kept Segments", kept(), judge, 0.7)});
    compare({name + ", new with no wait", bytes_},
            {contender("gridloom", lines(other, [&] { sum(x_, into(other, Segments(array, on_device))); }), judge),
             contender("kept Segments", kept(), judge, 0.7)});
  }

 private:
  static Judge near(double exact) {
    return [=](Floats result) { return relative_error(result[0], exact); };
  }

  static Prepared lines(const Array<float>& out, const std::function<void()>& start) {
    return {[=] { start(), current_stream().wait(); }, [=] { return out.to_vector(); }};
  }

  [[nodiscard]] Contender own_sum(double gpu_target) const {
    return contender("gridloom's sum", scalar_job([this] { return sum(x_); }), near(total_), on_gpu() ? gpu_target : 0);
  }

  static void against_peers(const Job& what, const std::function<float()>& compute, double exact, const Prepared& cub,
                            const Prepared& loop, const Prepared& boost) {
    compare(what, {contender("gridloom", scalar_job(compute), near(exact)), contender("CUB", cub, near(exact), 0.97),
                   contender("OpenMP", loop, near(exact), 0.9),
                   contender("Boost.Compute", boost, near(exact), on_gpu() ? 0 : 2.5)});
  }

  std::int64_t n_ = large_size();
  double bytes_ = 4.0 * static_cast<double>(n_);
  Floats values_ = uniform(0, n_);
  Array<float> x_{values_};
  double total_ = exact_sum(n_, [this](std::size_t i) { return values_[i]; });
};

const Suite reduction_suite([] {
  if (!wanted_any("reduce ")) return;
  const ReductionJobs jobs;
  jobs.whole();
  jobs.fold_hash();
  jobs.axis("reduce rows, square", on_gpu() ? 16384 : 8192, 1);
  jobs.axis("reduce columns, square", on_gpu() ? 16384 : 8192, 0);
  jobs.axis("reduce rows of 64", 64, 1);
  jobs.axis("reduce 64 columns", 64, 0);
  jobs.segments("reduce segments, short", 2, 32);
  jobs.segments("reduce segments, long", 4096, 65536);
  jobs.segments("reduce segments, mixed", 1, 1e6);
});

}  // namespace
}  // namespace bench
