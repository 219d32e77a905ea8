#pragma once

#include <fmt/core.h>

#include <string>

#include <gridloom/gridloom.hpp>

namespace sample {

/// Sixteen digits that follow every bit of every element, for comparing the results of two devices.
template <int Rank>
std::string checksum(const gridloom::Array<float, Rank>& values) {
  const auto words = values.flatten().template reinterpret<std::uint32_t>();
  const auto mixed = [&](auto i) { return gridloom::random_bits(words[i], i); };
  return fmt::format("{:016x}",
                     gridloom::reduce(words.size(), std::uint64_t{0}, mixed, [](auto a, auto b) { return a + b; }));
}

}  // namespace sample
