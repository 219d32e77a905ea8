/// \file
/// FT: the heat equation in a periodic box, solved by Fourier transforms. The start is transformed once. For each time,
/// its waves are damped and transformed back.
#include <array>
#include <numbers>

#include "npb/npb.hpp"
#include "npb/random.hpp"
#include "support/command_line.hpp"

namespace npb {
namespace {

using namespace gridloom;

using Complex = std::complex<double>;
using Box = Array<Complex, 3>;

struct FtClass {
  Shape shape;
  std::vector<Complex> checksums;  ///< As published, for the times 1, 2 and so on.
};
// clang-format off
const std::array<FtClass, 5> ft_classes{{
    {{64, 64, 64},
     {{554.6087004964, 484.5363331978}, {554.6385409189, 486.5304269511}, {554.6148406171, 488.3910722336},
      {554.5423607415, 490.1273169046}, {554.4255039624, 491.7475857993}, {554.2683411902, 493.2597244941}}},
    {{32, 128, 128},
     {{567.3612178944, 529.3246849175}, {563.1436885271, 528.2149986629}, {559.4024089970, 527.0996558037},
      {556.0698047020, 526.0027904925}, {553.0898991250, 524.9400845633}, {550.4159734538, 523.9212247086}}},
    {{128, 256, 256},
     {{504.6735008193, 511.4047905510}, {505.9412319734, 509.8809666433}, {506.9376896287, 509.8144042213},
      {507.7892868474, 510.1336130759}, {508.5233095391, 510.4914655194}, {509.1487099959, 510.7917842803}}},
    {{256, 256, 512},
     {{517.7643571579, 507.7803458597}, {515.4521291263, 508.8249431599}, {514.6409228649, 509.6208912659},
      {514.2378756213, 510.1023387619}, {513.9626667737, 510.3976610617}, {513.7423460082, 510.5948019802},
      {513.5547056878, 510.7404165783}, {513.3910925466, 510.8576573661}, {513.2470705390, 510.9577278523},
      {513.1197729984, 511.0460304483}, {513.0070319283, 511.1252433800}, {512.9070537032, 511.1968077718},
      {512.8182883502, 511.2616233064}, {512.7393733383, 511.3203605551}, {512.6691062020, 511.3735928093},
      {512.6064276004, 511.4218460548}, {512.5504076570, 511.4656139760}, {512.5002331720, 511.5053595966},
      {512.4551951846, 511.5415130407}, {512.4146770029, 511.5744692211}}},
    {{512, 512, 512},
     {{519.5078707457, 514.9019699238}, {515.5422171134, 512.7578201997}, {514.4678022222, 512.2251847514},
      {514.0150594328, 512.1090289018}, {513.7550426810, 512.1143685824}, {513.5811056728, 512.1496764568},
      {513.4569343165, 512.1870921893}, {513.3651975661, 512.2193250322}, {513.2955192805, 512.2454735794},
      {513.2410471738, 512.2663649603}, {513.1971141679, 512.2830879827}, {513.1605205716, 512.2965869718},
      {513.1290734194, 512.3075927445}, {513.1012720314, 512.3166486553}, {513.0760908195, 512.3241541685},
      {513.0528295923, 512.3304037599}, {513.0310107773, 512.3356167976}, {513.0103090133, 512.3399592211},
      {512.9905029333, 512.3435588985}, {512.9714421109, 512.3465164008}}}}};
// clang-format on

constexpr double diffusivity = 1e-6;
constexpr int checksum_points = 1024;

void fill_randomly(const Array<Complex>& values, const Sequence& sequence) {
  parallel_for(values.size(), [&](auto i) {
    auto state = sequence.start_of(i);
    const auto re = draw(state);
    values[i] = make<Complex>(re, draw(state));
  });
}

/// What is left of each wave after some time. That is a product of one factor for each axis, so a short table serves.
void damp(const Box& spectrum, const Parameter<int>& time, const Box& damped) {
  const Shape& shape = spectrum.shape();
  const auto left = Array<double>::uninitialized(std::max({shape[0], shape[1], shape[2]}));
  constexpr double rate = 4 * diffusivity * std::numbers::pi * std::numbers::pi;
  parallel_for(left.size(), [&](auto k) { left[k] = exp(-rate * cast<double>(k * k * time)); });
  parallel_for(shape, [&](auto z, auto y, auto x) {
    const auto along = [&](int axis, auto k) { return left[min(k, shape[axis] - k)]; };
    damped(z, y, x) = spectrum(z, y, x) * (along(0, z) * along(1, y) * along(2, x));
  });
}

Array<Complex> checksum_of(const Box& u) {
  const auto point = [&](auto j) { return u(5 * j % u.extent(0), 3 * j % u.extent(1), j % u.extent(2)); };
  return reduce(Range{1, checksum_points + 1}, Complex(), point, std::plus(), on_device);
}

}  // namespace

Result ft(const DeviceGroup& group, ProblemClass size) {
  sample::require(group.size() == 1, "ft works on one device; run it without mpirun");
  const FtClass& problem = ft_classes.at(size);
  const std::int64_t points = problem.shape.size();
  const auto steps = static_cast<int>(problem.checksums.size());
  require_room(group, 32 * points, 16 * points);
  const Sequence sequence(usual_seed, points, 2);
  const Box spectrum = Box::uninitialized(problem.shape);
  const Box u = Box::uninitialized(problem.shape);
  const Array<Complex> checksums(steps);
  Parameter<int> time(1);
  const Graph start = capture([&] {
    fill_randomly(spectrum.flatten(), sequence);
    for (const int axis : {2, 1, 0}) fft(spectrum, spectrum, Axis{axis});
  });
  const Graph step = capture([&] {
    damp(spectrum, time, u);
    for (const int axis : {0, 1, 2}) ifft(u, u, Axis{axis});
    const Array<Complex> checksum = checksum_of(u);
    parallel_for(1, [&](auto i) { checksums[time - 1] = checksum[i]; });
  });
  const auto run = [&](int last) {
    start.run();
    for (int now = 1; now <= last; ++now) {
      time = now;
      step.run();
    }
  };
  run(1);
  const double seconds = seconds_for(group, [&] { run(steps); });

  const std::vector<Complex> found = checksums.to_vector();
  const auto n = static_cast<double>(points);
  return {.value = found.back().real(),
          .verified = std::equal(found.begin(), found.end(), problem.checksums.begin(),
                                 [](Complex value, Complex published) { return agrees(value, published, 1e-12); }),
          .seconds = seconds,
          .operations = n * (14.8157 + 7.19641 * std::log(n) + steps * (5.23518 + 7.21113 * std::log(n))),
          .details = {}};
}

}  // namespace npb
