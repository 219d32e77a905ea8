/// \file
/// Inputs that cost little to make, and the places at which a large result is checked.
#pragma once

#include <cstdint>
#include <vector>

namespace bench {

/// An input repeats after this many values, so that a device can fill an array by copying. It is prime, so that rows
/// and planes differ.
inline constexpr std::int64_t input_period = 65521;

/// The output function of SplitMix64.
constexpr std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Value `i` of a sequence that is uniform in [0, 1).
constexpr float input_at(int sequence, std::int64_t i) {
  const auto counter = static_cast<std::uint64_t>(sequence * input_period + i % input_period + 1);
  return static_cast<float>(static_cast<int>(scrambled(counter) >> 40)) * 0x1p-24f;
}

/// Fills an array of `count` values with an input. `upload(values)` sets its start, and `repeat(to, length)` copies
/// its first `length` values to the place `to`.
template <class T, class Upload, class Repeat>
void fill_with_input(int sequence, std::int64_t count, const Upload& upload, const Repeat& repeat) {
  std::vector<T> start;
  for (std::int64_t i = 0; i < count && i < input_period; ++i) start.push_back(input_at(sequence, i));
  upload(start);
  for (std::int64_t done = input_period; done < count; done *= 2) repeat(done, 2 * done < count ? done : count - done);
}

/// 2^14 places in an array of `size` values: the first, the last, and others at random.
inline std::vector<int> sampled_places(std::int64_t size) {
  std::vector<int> places{0, static_cast<int>(size - 1)};
  while (places.size() < 1 << 14)
    places.push_back(static_cast<int>(scrambled(places.size()) % static_cast<std::uint64_t>(size)));
  return places;
}

}  // namespace bench
