/// \file
/// Many axes, views and narrow or complex elements, each beside the same work on flat, dense floats.
#include <complex>

#include <gridloom/gridloom.hpp>

#include "loop_jobs.hpp"

namespace bench {
namespace {

using namespace gridloom;

Job view_job(const std::string& name, std::int64_t bytes, double tolerance = 1e-6) {
  return {.name = name, .bytes = static_cast<double>(bytes), .tolerance = tolerance, .rounds = 5};
}

template <class Out, class Body>
Prepared waited_loop(const Space& space, const Out& out, const Body& body) {
  return {[=] { parallel_for(space, body).wait(); }, [out] { return device_samples(out); }};
}

void scale_five_axes() {
  const std::string name = "axes 5, elementwise";
  if (!wanted(name)) return;
  const Shape shape{on_gpu() ? 160 : 40, 50, 60, 70, 6};
  const auto x = device_input<float, 5>(0, shape);
  const Array<float, 5> y(shape);
  const Array<float> flat_x = x.flatten();
  const Array<float> flat_y(y.size());
  const Judge judge = sample_judge(y.size(), [](int i) { return 3.0 * input_at(0, i); });
  const auto nested = [&](auto a, auto b, auto c, auto d, auto e) { y(a, b, c, d, e) = 3.0f * x(a, b, c, d, e); };
  const auto flat = [&](auto i) { flat_y[i] = 3.0f * flat_x[i]; };
  compare(view_job(name, 2 * y.size_bytes()),
          {contender("lambda", waited_loop(shape, y, nested), judge),
           contender("flattened twin", waited_loop(y.size(), flat_y, flat), judge, 0.97)});
}

/// Each site of a periodic lattice takes its forward neighbours along all four axes. The twin has three loops, of which
/// the first stands for two.
void hop_on_four_axes() {
  const std::string name = "axes 4, neighbours";
  if (!wanted(name)) return;
  const int n = on_gpu() ? 112 : 80;
  const Shape shape{n, n, n, n};
  const auto in = device_input<float, 4>(0, shape);
  const Array<float, 4> out(shape);
  const auto nested = [&](auto t, auto z, auto y, auto x) {
    out(t, z, y, x) =
        in((t + 1) % n, z, y, x) + in(t, (z + 1) % n, y, x) + in(t, z, (y + 1) % n, x) + in(t, z, y, (x + 1) % n);
  };
  const Array<float, 3> from = in.reshape(n * n, n, n);
  const Array<float, 3> to(from.shape());
  const auto flat = [&](auto plane, auto y, auto x) {
    const auto t = plane / n;
    const auto z = plane % n;
    to(plane, y, x) = from((t + 1) % n * n + z, y, x) + from(t * n + (z + 1) % n, y, x) + from(plane, (y + 1) % n, x) +
                      from(plane, y, (x + 1) % n);
  };
  const Judge judge = sample_judge(out.size(), [&](int i) {
    double total = 0;
    for (const int stride : {1, n, n * n, n * n * n})
      total += input_at(0, i + (i / stride % n == n - 1 ? 1 - n : 1) * stride);
    return total;
  });
  compare(view_job(name, 2 * out.size_bytes()),
          {contender("lambda", waited_loop(shape, out, nested), judge),
           contender("flattened twin", waited_loop(to.shape(), to, flat), judge, 0.97)});
}

/// Jacobi's sweep as array languages write it, with a section for each neighbour.
void sweep_sections() {
  const std::string name = "view interior";
  if (!wanted(name)) return;
  const int n = on_gpu() ? 512 : 320;
  const auto in = device_input<double, 3>(0, {n, n, n});
  const Array<double, 3> whole(in.shape());
  const Range inner{1, n - 1};
  const Array<double, 3> out = whole.section(inner, inner, inner);
  const auto shifted = [&](int z, int y, int x) {
    return in.section(Range{1 + z, n - 1 + z}, Range{1 + y, n - 1 + y}, Range{1 + x, n - 1 + x});
  };
  const std::array near{shifted(0, 0, 0), shifted(0, 0, -1), shifted(0, 0, 1), shifted(0, -1, 0),
                        shifted(0, 1, 0), shifted(-1, 0, 0), shifted(1, 0, 0)};
  const Prepared lambda = waited_loop(out.shape(), whole, [&](auto z, auto y, auto x) {
    auto total = near[0](z, y, x);
    for (const auto& each : std::span(near).subspan(1)) total += each(z, y, x);
    out(z, y, x) = total * (1.0 / 7);
  });
  const Judge judge = sample_judge(whole.size(), [&](int i) {
    double total = input_at(0, i);
    for (const int stride : {1, n, n * n}) {
      if (i / stride % n % (n - 1) == 0) return 0.0;
      total += double{input_at(0, i - stride)} + input_at(0, i + stride);
    }
    return total / 7;
  });
  std::vector<Contender> contenders = cuda_loops(false, judge, &LoopPeers::jacobi, n);
  contenders.insert(contenders.begin(), contender("lambda", lambda, judge));
  contenders.push_back(contender("OpenMP", openmp_loop(false, &LoopPeers::jacobi, n), judge));
  compare(view_job(name, 2 * in.size_bytes()), contenders);
}

/// The first extent is a GPU's, and a CPU's is a quarter of it.
template <int Rank>
void copy_permuted(const std::string& name, Shape shape, const std::array<int, Rank>& axes) {
  if (!wanted(name)) return;
  if (!on_gpu()) shape[0] /= 4;
  const auto in = device_input<float, Rank>(0, shape);
  const Array<float, Rank> turned = in.permuted(axes);
  const Array<float, Rank> out(turned.shape());
  const Array<float, Rank> plain(shape);
  const Judge judge = sample_judge(out.size(), [&](std::int64_t rest) {
    std::int64_t place = 0;
    for (int axis = Rank - 1; axis >= 0; rest /= out.extent(axis--))
      place += rest % out.extent(axis) * turned.stride(axis);
    return input_at(0, place);
  });
  compare(view_job(name, 2 * in.size_bytes(), 0),
          {contender("gridloom", {[&] { copy(turned, out).wait(); }, [&] { return device_samples(out); }}, judge),
           contender("a copy", {[&] { copy(in, plain).wait(); }, [&] { return device_samples(plain); }},
                     sample_judge(in.size(), [](int i) { return input_at(0, i); }), on_gpu() ? 0.85 : 0)});
}

/// The sum of the first `count` values of an input, once each is a T.
template <class T>
double exact_input_sum(std::int64_t count) {
  double total = 0;
  for (std::int64_t i = 0; i < input_period; ++i) {
    const std::int64_t repeats = (count - i + input_period - 1) / input_period;
    total += static_cast<double>(repeats) * static_cast<float>(T(input_at(0, i)));
  }
  return total;
}

/// An array of T has as many bytes as the floats, and is made of Parts.
template <class T, class Part>
void sum_elements(const std::string& name) {
  if (!wanted(name)) return;
  const auto floats = device_input<float>(0, large_size());
  const auto parts = device_input<Part>(0, floats.size_bytes() / std::int64_t{sizeof(Part)});
  const Array<T> x = parts.template reinterpret<T>();
  const auto near = [](double exact) { return [=](Floats result) { return relative_error(result[0], exact); }; };
  const Prepared ours = scalar_job([&] {
    const std::complex<float> total = sum(x);
    return total.real() + total.imag();
  });
  compare(view_job(name, x.size_bytes()), {contender("gridloom", ours, near(exact_input_sum<Part>(parts.size()))),
                                           contender("gridloom's sum", scalar_job([&] { return sum(floats); }),
                                                     near(exact_input_sum<float>(floats.size())), 0.95)});
}

const Suite view_suite([] {
  scale_five_axes();
  hop_on_four_axes();
  sweep_sections();
  copy_permuted<3>("view permuted 0 2 1", {512, 512, 512}, {0, 2, 1});
  copy_permuted<3>("view permuted 1 0 2", {512, 512, 512}, {1, 0, 2});
  copy_permuted<3>("view permuted 2 1 0", {500, 501, 503}, {2, 1, 0});
  copy_permuted<4>("view permuted, 3 channels out", {40, 1080, 1024, 3}, {0, 3, 1, 2});
  copy_permuted<4>("view permuted, 3 channels in", {40, 3, 1080, 1024}, {0, 2, 3, 1});
  copy_permuted<6>("view permuted, 6 axes", {32, 20, 21, 22, 23, 24}, {4, 5, 0, 3, 2, 1});
  sum_elements<half, half>("element half, sum");
  sum_elements<bfloat16, bfloat16>("element bfloat16, sum");
  sum_elements<std::complex<float>, float>("element complex, sum");
});

}  // namespace
}  // namespace bench
