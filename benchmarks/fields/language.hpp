/// \file
/// The words in which the loops are written. Under RECORDED_LOOPS they are gridloom's, and otherwise they inline to
/// plain C++. LANGUAGE names a namespace that keeps the two builds of a loop apart.
#pragma once

#include <tuple>

#include "formulas.hpp"

#ifdef RECORDED_LOOPS

#include <gridloom/gridloom.hpp>

#define LANGUAGE recorded

namespace bench::fields::recorded {
using namespace gridloom;
}

#else

#include <bit>
#include <cmath>
#include <cstdint>

#define LANGUAGE plain
#define GRIDLOOM_STRUCT(...) static_assert(true)

namespace bench::fields::plain {

using std::fabs, std::sqrt;  // NOLINT(misc-unused-using-decls)

template <class T>
using Var = T;

// NOLINTBEGIN(readability-identifier-naming)
struct Branches {
  bool taken;
  FORMULA void else_(const auto& body) const {
    if (!taken) body();
  }
};

FORMULA Branches if_(bool condition, const auto& body) {
  if (condition) body();
  return {condition};
}

FORMULA void for_(int begin, int end, int step, const auto& body) {
  for (int k = begin; step > 0 ? k < end : k > end; k += step) body(k);
}
FORMULA void for_(int begin, int end, const auto& body) { for_(begin, end, 1, body); }
FORMULA void for_(int end, const auto& body) { for_(0, end, 1, body); }

FORMULA void while_(const auto& condition, const auto& body) {
  while (condition()) body();
}
// NOLINTEND(readability-identifier-naming)

template <class T>
FORMULA T cast(auto a) {
  return static_cast<T>(a);
}

template <class T>
FORMULA T make(auto... members) {
  return {members...};
}

FORMULA auto select(bool condition, auto a, auto b) { return condition ? a : b; }
FORMULA auto min(auto a, auto b) { return b < a ? b : a; }
FORMULA auto max(auto a, auto b) { return a < b ? b : a; }
FORMULA auto clamp(auto a, auto low, auto high) { return min(max(a, low), high); }

FORMULA int popcount(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return std::popcount(bits);
#endif
}

FORMULA void atomic_or(std::uint32_t& target, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(&target, bits);
#else
  __atomic_fetch_or(&target, bits, __ATOMIC_RELAXED);
#endif
}

}  // namespace bench::fields::plain

#endif

namespace bench::fields::LANGUAGE {

/// A set's file specializes this as a tuple of its loops.
template <int Number>
inline constexpr std::tuple<> loop_set{};

}  // namespace bench::fields::LANGUAGE
