/// \file
/// Loops from many fields, each as a user would first write it, against the same loops in CUDA and OpenMP.
#define RECORDED_LOOPS

#include <gridloom/gridloom.hpp>

#include "fields/peers.hpp"
#include "fields/sets.hpp"

namespace bench::fields::recorded {
namespace {

template <class P>
auto device_array(const P& plan, std::size_t seed) {
  const Array<typename P::Stored> flat(plan.size());
  if constexpr (P::is_input) {
    const auto pattern = plan.pattern(seed);
    copy(pattern, flat.slice(0, pattern.size()));
    repeat_pattern(std::ssize(pattern), flat.size(), [&](std::int64_t to, std::int64_t length) {
      copy(flat.slice(0, length), flat.slice(to, to + length));
    });
  }
  return std::apply([&](auto... extents) { return flat.reshape(extents...); }, plan.extents);
}

template <class T>
std::vector<T> elements_at(const Array<T>& values, const std::vector<int>& on_host) {
  if (on_host.empty()) return {};
  const Array<int> places(on_host);
  const Array<T> elements(places.size());
  parallel_for(places.size(), [&](auto i) { elements[i] = values[places[i]]; });
  return elements.to_vector();
}

Prepared as_lambda(const auto& loop, const Places& places) {
  const auto arrays = map_items(loop.arrays(), [](const auto& plan, auto seed) { return device_array(plan, seed); });
  const auto points = loop.space();
  const auto run = [=]<class... Index>(const Index&...) {
    const Space space = std::apply(
        [&](auto... extent) {
          return Space(Range{points.margin, extent - points.margin}...);
        },
        points.extents);
    const auto body = [&](std::conditional_t<true, Value<std::int64_t>, Index>... at) {
      std::apply([&](const auto&... array) { loop.point(at..., array...); }, arrays);
    };
    parallel_for(space, body).wait();
  };
  return {[=] { std::apply(run, points.extents); },
          [=] {
            std::vector<float> bytes;
            for_items(arrays,
                      [&](const auto& array, auto k) { append_bytes(bytes, elements_at(array.flatten(), places[k])); });
            return bytes;
          }};
}

void compare_loop(const std::string& name, const Prepared& lambda, const Written& exact) {
  // The error is the share of the checked bytes that differ.
  const Judge judge = [&](Floats bytes) {
    if (bytes.empty() || bytes.size() != exact.bytes.size()) return HUGE_VAL;
    double wrong = 0;
    for (std::size_t k = 0; k < bytes.size(); ++k) wrong += bytes[k] == exact.bytes[k] ? 0 : 1;
    return wrong / static_cast<double>(bytes.size());
  };
  compare({.name = "field " + name, .tolerance = 0},
          {contender("lambda", lambda, judge), contender("CUDA", CUDA(field_loop(name, exact.places)), judge, 0.9),
           contender("OpenMP", OPENMP(field_loop(name, exact.places)), judge, 0.9)});
}

const Suite field_suite([] {
  for_each_loop(on_gpu(), [](const auto& loop) {
    if (!wanted(std::string("field ") + loop.name)) return;
    const Written exact = field_reference(loop.name, loop.gpu);
    compare_loop(loop.name, as_lambda(loop, exact.places), exact);
  });
});

}  // namespace
}  // namespace bench::fields::recorded
