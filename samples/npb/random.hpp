/// \file
/// NASA's random numbers. Each state is the last one times 5^13, modulo 2^46, and its number is the state over 2^46.
#pragma once

#include <cstdint>
#include <vector>

#include <gridloom/gridloom.hpp>

namespace npb {

inline constexpr std::uint64_t multiplier = 1'220'703'125;
inline constexpr std::uint64_t usual_seed = 314'159'265;

/// A product may wrap around at 2^64, since that leaves its lowest 46 bits alone.
auto times(const auto& a, const auto& b) { return a * b & ((std::uint64_t{1} << 46) - 1); }

/// Takes a step, and gives a number in (0, 1). The state is a plain number on the host, and a Value in a lambda.
auto draw(auto& state) {
  state = times(state, multiplier);
  return gridloom::cast<double>(gridloom::cast<std::int64_t>(state)) * 0x1p-46;
}

/// Lets a lambda start anywhere in a sequence. Any power of the multiplier is the product of two from small tables.
class Sequence {
 public:
  /// For `count` stretches of `draws` numbers each.
  Sequence(std::uint64_t seed, std::int64_t count, std::int64_t draws) {
    std::uint64_t stretch = 1;
    for (std::int64_t step = 0; step < draws; ++step) stretch = times(stretch, multiplier);
    std::vector<std::uint64_t> near{1};
    while (std::ssize(near) <= 1 << near_bits) near.push_back(times(near.back(), stretch));
    std::vector<std::uint64_t> far{seed};
    while (std::ssize(far) <= count >> near_bits) far.push_back(times(far.back(), near.back()));
    near_ = gridloom::Array(near);
    far_ = gridloom::Array(far);
  }

  /// The state from which a stretch's numbers are drawn.
  auto start_of(const auto& stretch) const {
    return times(far_[stretch >> near_bits], near_[stretch & ((1 << near_bits) - 1)]);
  }

 private:
  static constexpr int near_bits = 12;

  gridloom::Array<std::uint64_t> near_;
  gridloom::Array<std::uint64_t> far_;
};

}  // namespace npb
