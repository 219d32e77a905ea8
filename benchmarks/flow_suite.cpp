/// \file
/// C++'s own branches and loops against their twins in if_ and for_: on the device, in a launch, and on the host.
#include <gridloom/gridloom.hpp>

#include "cavity.hpp"
#include "loop_jobs.hpp"

namespace bench::flow {
namespace {

using namespace gridloom;

template <class T>
T ten_branches(T value) {
  for (int k = 0; k < 10; ++k) {
    if (value > 0.09f * static_cast<float>(k)) value = value * value * 0.5f + 0.3f;
  }
  return value;
}

auto ten_branches_twin(const auto& start) {
  Var<float> value = start;
  for (int k = 0; k < 10; ++k) if_(value > 0.09f * static_cast<float>(k), [&] { value = value * value * 0.5f + 0.3f; });
  return value;
}

/// How long the orbit of -2x stays small.
template <class T>
T escape_time(T x) {
  T re = 0;
  T im = 0;
  for (auto step : range(100)) {
    if (re * re + im * im > 4) return cast<float>(step);
    const T next = re * re - im * im - 2 * x;
    im = 2 * re * im + 0.2f;
    re = next;
  }
  return 100;
}

auto escape_time_twin(const auto& x) {
  Var<float> re;
  Var<float> im;
  Var<float> time = 100;
  for_(100, [&](auto step) {
    if_(re * re + im * im > 4, [&] {
      time = cast<float>(step);
      break_();
    });
    const auto next = re * re - im * im - 2 * x;
    im = 2 * re * im + 0.2f;
    re = next;
  });
  return time;
}

constexpr int neighbours = 32;

/// The sum of the large values among the neighbours.
template <class T>
T large_neighbours(const auto& x, const auto& i) {
  T total = 0;
  for (auto k : range(i, i + neighbours)) {
    if (x[k] < 0.5f) continue;
    total += x[k];
  }
  return total;
}

auto large_neighbours_twin(const auto& x, const auto& i) {
  Var<float> total;
  for_(i, i + neighbours, [&](auto k) {
    if_(x[k] < 0.5f, continue_);
    total += x[k];
  });
  return total;
}

/// Each gives `out[i]` from the input and `i`. With `launches` over 1, a run is a batch of tiny ones.
void against_twin(const std::string& name, int launches, const auto& native, const auto& twin,
                  const std::function<double(int)>& exact) {
  if (!wanted(name)) return;
  const int n = launches > 1 ? 64 : on_gpu() ? 1 << 26 : 1 << 21;
  const auto x = device_input<float>(0, n + neighbours);
  const auto prepared = [&](const auto& function) {
    const Array<float> out(n);
    return Prepared{[=] {
                      Event last;
                      for (int k = 0; k < launches; ++k)
                        last = parallel_for(n, [&](auto i) { out[i] = function(x, i); });
                      last.wait();
                    },
                    [=] { return device_samples(out); }};
  };
  const Judge judge = sample_judge(n, exact);
  compare({.name = name, .tolerance = 1e-3, .operations = launches},
          {contender("plain C++", prepared(native), judge),
           contender("if_ twin", prepared(twin), judge, launches > 1 ? 0.5 : 0.98)});
}

/// A tiny lattice, so that the time is the host's.
void launch_boltzmann() {
  const std::string name = "launch Boltzmann with walls";
  if (!wanted(name)) return;
  constexpr int n = 3;
  constexpr int launches = 200;
  const Array<std::uint8_t, 3> kind(Shape{n, n, n});
  const Array<float, 3> in(Shape{19 * n, n, n});
  for (std::size_t q = 0; q < d3q19.size(); ++q) in.slice(q * n, (q + 1) * n).fill(static_cast<float>(d3q19[q].weight));
  const auto step = [&](const auto& choose) {
    const Array<float, 3> out(in.shape());
    const auto body = [=](auto z, auto y, auto x) {
      std::array<Value<float>, 19> f{};
      for (std::size_t q = 0; q < f.size(); ++q) {
        const Direction c = d3q19[q];
        f[q] = choose(kind(z - c.z, y - c.y, x - c.x) == cavity::fluid,
                      in(static_cast<int>(q) * n + z - c.z, y - c.y, x - c.x), in(cavity::opposite(q) * n + z, y, x));
      }
      collide(f, out, n, 1.25f, z, y, x);
    };
    const auto run = [=] {
      for (int k = 0; k < launches; ++k) parallel_for({Range{1, 2}, Range{1, 2}, Range{1, 2}}, body);
      current_stream().wait();
    };
    // Fluid at rest stays so.
    return std::pair(std::function<void()>(run),
                     std::function<double()>([=] { return relative_error(out(1, 1, 1), d3q19[0].weight); }));
  };
  const auto [run, error] = step([](const auto& c, const auto& a, const auto& b) { return select(c, a, b); });
  const auto [plain_run, plain_error] = step([](const auto& c, const auto& a, const auto& b) { return c ? a : b; });
  compare({.name = name, .operations = launches}, {{"select", run, error}, {"plain C++", plain_run, plain_error}});
}

float escape_time_by_hand(float x) {
  float re = 0;
  float im = 0;
  for (int step = 0; step < 100; ++step) {
    if (re * re + im * im > 4) return static_cast<float>(step);
    const float next = re * re - im * im - 2 * x;
    im = 2 * re * im + 0.2f;
    re = next;
  }
  return 100;
}

void on_host() {
  const std::string name = "flow on the host";
  if (!wanted(name) || on_gpu()) return;
  constexpr int n = 20'000;
  std::vector<float> x(n);
  for (int i = 0; float& each : x) each = input_at(0, i++);
  const auto loop = [&](const auto& function) {
    const auto out = std::make_shared<std::vector<float>>(n);
    return Prepared{[=] { std::transform(x.begin(), x.end(), out->begin(), function); }, [=] { return *out; }};
  };
  const Judge judge = [&](Floats got) {
    return relative_error(got, [&](std::size_t k) { return escape_time_by_hand(x[k]); });
  };
  compare(
      {.name = name},
      {contender("range", loop([](float each) { return escape_time<float>(each); }), judge),
       contender("range and Var", loop([](float each) { return host_value(escape_time<Var<float>>(each)); }), judge),
       contender("if_ twin", loop([](float each) { return host_value(escape_time_twin(each)); }), judge),
       contender("a plain loop", loop([](float each) { return escape_time_by_hand(each); }), judge, 0.95)});
}

const Suite flow_suite([] {
  for (const int launches : {1, 1000}) {
    against_twin(
        launches > 1 ? "launch ten branches" : "flow ten branches", launches,
        [](const auto& x, auto i) { return ten_branches<Value<float>>(x[i]); },
        [](const auto& x, auto i) { return ten_branches_twin(x[i]); },
        [](int i) { return ten_branches(input_at(0, i)); });
  }
  against_twin(
      "flow escape time", 1, [](const auto& x, auto i) { return escape_time<Value<float>>(x[i]); },
      [](const auto& x, auto i) { return escape_time_twin(x[i]); },
      [](int i) { return escape_time_by_hand(input_at(0, i)); });
  against_twin(
      "flow neighbours", 1, [](const auto& x, auto i) { return large_neighbours<Value<float>>(x, i); },
      [](const auto& x, auto i) { return large_neighbours_twin(x, i); },
      [](int i) {
        double total = 0;
        for (int k = i; k < i + neighbours; ++k) total += input_at(0, k) < 0.5f ? 0 : input_at(0, k);
        return total;
      });
  launch_boltzmann();
  on_host();
});

}  // namespace
}  // namespace bench::flow
