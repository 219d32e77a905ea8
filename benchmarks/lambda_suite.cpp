/// \file
/// Lambdas against the same kernels in plain OpenCL, and against OpenMP and CUDA, with exact arithmetic and with fast.
#include <complex>

#include <gridloom/gridloom.hpp>

#include "formulas.hpp"
#include "loop_jobs.hpp"
#include "peers/peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

class LambdaJobs {
 public:
  explicit LambdaJobs(bool fast) : options_{.fast_math = fast} {}

  void saxpy() const {
    if (!wanted(title("saxpy"))) return;
    const std::int64_t n = large_size();
    const float a = 0.5f;
    const Floats xs = uniform(0, n);
    const Floats ys = uniform(1, n);
    const Array<float> x(xs);
    const Array<float> y(ys);
    const Judge judge = [&](Floats result) {
      return relative_error(result, [&](std::size_t i) { return ys[i] + double{a} * xs[i]; });
    };
    compare({title("saxpy"), 12.0 * static_cast<double>(n)},
            {contender("lambda",
                       job(y,
                           [&] {
                             return parallel_for(
                                 n, [&](auto i) { y[i] += a * x[i]; }, options_);
                           }),
                       judge),
             contender("plain OpenCL", PLAIN_OPENCL(saxpy(a, xs, ys, options_.fast_math)), judge, 0.97),
             contender("CUDA by hand", CUDA(by_hand::saxpy(a, xs, ys)), judge),
             contender("OpenMP", openmp(&LoopPeers::saxpy, a, xs, ys), judge, 0.9),
             contender("CLBlast", CLBLAST(saxpy(a, xs, ys)), judge, on_gpu() ? 0.97 : 0)});
  }

  void five_point() const {
    if (!wanted(title("stencil"))) return;
    const std::int64_t side = on_gpu() ? 16001 : 8009;
    const Floats image = uniform(0, side * side);
    const Array<float, 2> in(Shape{side, side}, image);
    const Array<float, 2> out(in.shape());
    const Space interior{Range{1, side - 1}, Range{1, side - 1}};
    const auto body = [&](auto r, auto c) {
      out(r, c) = 0.2f * (in(r, c) + in(r, c - 1) + in(r, c + 1) + in(r - 1, c) + in(r + 1, c));
    };
    const auto exact = [&, row = static_cast<std::size_t>(side)](std::size_t i) {
      if (i / row % (row - 1) == 0 || i % row % (row - 1) == 0) return 0.0;
      return 0.2 * (double{image[i]} + image[i - 1] + image[i + 1] + image[i - row] + image[i + row]);
    };
    const Judge judge = [&](Floats result) { return relative_error(result, exact); };
    three_ways(
        {title("stencil"), 8.0 * static_cast<double>(side * side)}, interior, body, out,
        PLAIN_OPENCL(five_point(image, side, options_.fast_math)), openmp(&LoopPeers::five_point, image, side), judge,
        options_.fast_math ? std::vector<Contender>{} : cuda_loops(false, judge, &LoopPeers::five_point, image, side));
  }

  void black_scholes() const {
    if (!wanted(title("options"))) return;
    const std::int64_t n = on_gpu() ? 1 << 26 : 1 << 21;
    const Floats xs = uniform(0, n);
    const Floats ys = uniform(1, n);
    const Array<float> x(xs);
    const Array<float> y(ys);
    const Array<float> out(n);
    three_ways(
        {title("options"), 12.0 * static_cast<double>(n), 1e-5}, n,
        [&](auto i) { out[i] = call_price(x[i], y[i], constant(1.0f)); }, out,
        PLAIN_OPENCL(black_scholes(xs, ys, options_.fast_math)), openmp(&LoopPeers::black_scholes, xs, ys),
        [&](Floats result) {
          return relative_error(result, [&](std::size_t i) { return call_price(double{xs[i]}, double{ys[i]}); });
        });
  }

  void mandelbrot() const {
    if (!wanted(title("mandelbrot"))) return;
    const std::int64_t side = on_gpu() ? 4096 : 512;
    const int limit = 256;
    const float step = 2.5f / static_cast<float>(side);
    const Array<float, 2> out(Shape{side, side});
    const auto body = [&](auto r, auto c) {
      const auto re = c * step - 2.0f;
      const auto im = r * step - 1.25f;
      Var<float> x;
      Var<float> y;
      Var<int> n;
      while_([&] { return n < limit && x * x + y * y <= 4.0f; },
             [&] {
               const auto next = x * x - y * y + re;
               y = 2.0f * x * y + im;
               x = next;
               ++n;
             });
      out(r, c) = n;
    };
    // Single points are chaotic, so the total is what is compared.
    const auto passes = [&, row = static_cast<std::size_t>(side)](std::size_t i) {
      const std::size_t r = i / row;
      const std::complex<double> point(static_cast<double>(i % row) * step - 2, static_cast<double>(r) * step - 1.25);
      int n = 0;
      for (std::complex<double> z; n < limit && std::norm(z) <= 4; z = z * z + point) ++n;
      return n;
    };
    const std::size_t stride = 61;
    const double total = exact_sum(side * side / 61, [&](std::size_t k) { return passes(k * stride); });
    three_ways({title("mandelbrot"), 0, 2e-3}, out.shape(), body, out,
               PLAIN_OPENCL(mandelbrot(side, limit, options_.fast_math)), openmp(&LoopPeers::mandelbrot, side, limit),
               [&](Floats result) {
                 return relative_error(exact_sum(side * side / 61, [&](std::size_t k) { return result[k * stride]; }),
                                       total);
               });
  }

  void n_body() const {
    if (!wanted(title("n-body"))) return;
    const int n = on_gpu() ? 1 << 17 : 4096;
    const Floats values = uniform(0, 4 * n);
    const Array<float, 2> bodies(Shape{4, n}, values);
    const Array<float, 2> out(Shape{3, n});
    const auto body = [&](auto i) {
      const std::array here{bodies(0, i), bodies(1, i), bodies(2, i)};
      Var<std::array<float, 3>> total;
      for_(n, [&](auto j) {
        const std::array offset{bodies(0, j) - here[0], bodies(1, j) - here[1], bodies(2, j) - here[2]};
        const auto factor = pull(offset[0], offset[1], offset[2], bodies(3, j));
        for (std::size_t axis = 0; axis < 3; ++axis) total[axis] += factor * offset[axis];
      });
      for (int axis = 0; axis < 3; ++axis) out(axis, i) = total[axis];
    };
    const auto along_x = [&, count = static_cast<std::size_t>(n)](std::size_t i) {
      const auto offset = [&](std::size_t axis, std::size_t j) {
        return double{values[axis * count + j]} - values[axis * count + i];
      };
      return exact_sum(n, [&](std::size_t j) {
        return pull(offset(0, j), offset(1, j), offset(2, j), values[3 * count + j]) * offset(0, j);
      });
    };
    const Judge judge = [&](Floats result) { return relative_error(result.first(64), along_x); };
    three_ways({title("n-body"), 0, 1e-4}, n, body, out, PLAIN_OPENCL(n_body(values, options_.fast_math)),
               openmp(&LoopPeers::n_body, values), judge,
               cuda_loops(options_.fast_math, judge, &LoopPeers::n_body, values));
  }

 private:
  [[nodiscard]] std::string title(const std::string& name) const {
    return (options_.fast_math ? "fast " : "lambda ") + name;
  }

  template <class Member, class... Args>
  [[nodiscard]] Prepared openmp(Member member, const Args&... arguments) const {
    return openmp_loop(options_.fast_math, member, arguments...);
  }

  template <class Body, class Out>
  void three_ways(const Job& what, const Space& space, const Body& body, const Out& out, const Prepared& kernel,
                  const Prepared& loop, const Judge& judge, const std::vector<Contender>& others = {}) const {
    std::vector contenders{contender("lambda", job(out, [&] { return parallel_for(space, body, options_); }), judge),
                           contender("plain OpenCL", kernel, judge, 0.97), contender("OpenMP", loop, judge, 0.9)};
    contenders.insert(contenders.end(), others.begin(), others.end());
    compare(what, contenders);
  }

  LambdaOptions options_;
};

const Suite lambda_suite([] {
  for (const bool fast : {false, true}) {
    const LambdaJobs jobs(fast);
    jobs.saxpy();
    jobs.five_point();
    jobs.black_scholes();
    jobs.mandelbrot();
    jobs.n_body();
  }
});

}  // namespace
}  // namespace bench
