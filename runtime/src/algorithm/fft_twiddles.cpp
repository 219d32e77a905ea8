#include "algorithm/fft_twiddles.hpp"

#include <cmath>
#include <numbers>

#include <gridloom/math.hpp>

#include "base/arithmetic.hpp"
#include "plan/fft_plan.hpp"

namespace gridloom::detail {

std::complex<double> root_of_unity(std::int64_t k, std::int64_t n) {
  constexpr double quarter_turn = std::numbers::pi / 2;
  constexpr double rest_of_quarter_turn = 6.123233995736766e-17;
  // Whole quarter turns are taken off exactly, which leaves at most an eighth either way.
  const std::int64_t quarters = (8 * (k % n) + n) / (2 * n);
  const auto numerator = static_cast<double>(4 * (k % n) - quarters * n);
  const auto denominator = static_cast<double>(n);
  const double fraction = numerator / denominator;
  const double angle = fraction * quarter_turn;
  const double rounding = std::fma(fraction, quarter_turn, -angle) + fraction * rest_of_quarter_turn +
                          std::fma(-fraction, denominator, numerator) / denominator * quarter_turn;
  const double cosine = gridloom::cos(angle);
  const double sine = gridloom::sin(angle);
  std::complex root(cosine - rounding * sine, 0 - (sine + rounding * cosine));
  for (std::int64_t turned = 0; turned < quarters; ++turned) root = {root.imag(), 0 - root.real()};
  return root;
}

template <std::floating_point T>
Twiddles<T>::Twiddles(const Device& device, std::int64_t length) {
  const std::vector<int> radices = fft_radices(length);
  std::vector<std::complex<T>> roots;
  stages.resize(radices.size());
  // The later stages come first, so that lengths that end alike share their last pass's kernel.
  std::int64_t places = radices.back();
  for (std::size_t stage = radices.size() - 1; stage-- > 0; places *= radices[stage]) {
    const auto add_rows = [&](std::int64_t count, std::int64_t step) {
      const std::int64_t start = std::ssize(roots);
      for (int k = 1; k < radices[stage]; ++k) {
        for (std::int64_t j = 0; j < count && has_twiddle_row(k); ++j)
          roots.emplace_back(root_of_unity(j * step * k, places * radices[stage]));
      }
      return start;
    };
    StageTwiddles& rows = stages[stage];
    rows.fine_length = std::min(places, fine_twiddles);
    rows.fine_start = add_rows(rows.fine_length, 1);
    rows.coarse_length = places > fine_twiddles ? ceil_div(places, fine_twiddles) : 0;
    rows.coarse_start = add_rows(rows.coarse_length, fine_twiddles);
  }
  table = Array<std::complex<T>>(device, roots);
}

template struct Twiddles<float>;
template struct Twiddles<double>;

}  // namespace gridloom::detail
