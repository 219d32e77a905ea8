/// \file
/// Random numbers. Each is a function of a seed, a counter such as the loop's index, and a draw that tells apart
/// several numbers for one counter. The host computes the same ones from plain arguments. RandomStream counts the
/// draws.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>

#include <gridloom/math.hpp>

namespace gridloom {

namespace detail {
std::uint64_t philox(std::uint64_t seed, std::uint64_t counter, std::uint64_t draw);
void note_draw();
[[noreturn]] void refuse_captured_stream();
std::uint64_t high_product(std::uint64_t a, std::uint64_t b);

/// From uniform numbers in [0, 1). `Real` is float or double, or a Value of one.
template <class Real>
struct Distributions {
  static Real exponential(const Real& uniform);
  static Real normal(const Real& first, const Real& second);
};
template <class T, class Word>
using DistributionsFor = Distributions<std::conditional_t<Wrapped<Word>, Value<T>, T>>;

/// A constant that leaves the kind of a Result to the other operands.
template <class... Operands, class T>
Result<T, Operands...> constant_among(T value) {
  if constexpr ((Wrapped<Operands> || ...)) {
    return Result<T, Operands...>(constant(value));
  } else {
    return value;
  }
}
}  // namespace detail

/// 64 bits: the first two words, low then high, of Philox4x32-10 with `seed` as its key and {counter, draw} as its
/// counter. They are the same on every device.
template <IntegerOperand S, IntegerOperand C, IntegerOperand D = int>
[[nodiscard]] Result<std::uint64_t, S, C, D> random_bits(const S& seed, const C& counter, const D& draw = 0) {
  return detail::compute<std::uint64_t, std::uint64_t>(detail::Op::random_bits, detail::philox, seed, counter, draw);
}

/// Uniform in [0, 1), from the top bits of random_bits(). The same on every device.
template <std::floating_point T = float, IntegerOperand S, IntegerOperand C, IntegerOperand D = int>
[[nodiscard]] Result<T, S, C, D> random_uniform(const S& seed, const C& counter, const D& draw = 0) {
  constexpr int digits = std::numeric_limits<T>::digits;
  using Bits = std::conditional_t < digits<32, std::int32_t, std::int64_t>;
  const auto top = cast<Bits>(random_bits(seed, counter, draw) >> detail::constant_among<S, C, D>(64 - digits));
  return cast<T>(top) * detail::constant_among<S, C, D>(1 / static_cast<T>(std::uint64_t{1} << digits));
}

/// Normal, with mean 0 and variance 1. It has the same bits on the host and on a device with `exact_division`, unless
/// fast_math is on.
template <std::floating_point T = float, IntegerOperand S, IntegerOperand C, IntegerOperand D = int>
[[nodiscard]] Result<T, S, C, D> random_normal(const S& seed, const C& counter, const D& draw = 0) {
  using Real = Result<T, S, C, D>;
  return Real(detail::DistributionsFor<T, Real>::normal(random_uniform<T>(seed, counter, draw),
                                                        random_uniform<T>(seed, counter, ~cast<std::uint64_t>(draw))));
}

/// Counts the draws of code that takes as many as it turns out to need: `RandomStream random(seed, i)`, and then
/// `random_uniform(random)` and its like. Pass it to helpers as `auto&`; a copy repeats the same numbers.
///
/// Every draw has the same bits on the host and on a device with `exact_division`, unless fast_math is on. With plain
/// arguments it gives plain numbers. In a lambda, drawing from a stream that was made outside throws ArgumentError.
template <IntegerOperand Word>
struct RandomStream {
  template <IntegerOperand S, IntegerOperand C>
  RandomStream(const S& its_seed, const C& its_counter)
      : seed(cast<std::uint64_t>(its_seed)), counter(cast<std::uint64_t>(its_counter)) {}

  /// The number of the next draw, which this uses up.
  auto next_draw() {
    if (detail::is_recording()) {
      if (!was_made_in_lambda) detail::refuse_captured_stream();
      if (Wrapped<Word>) detail::note_draw();
    }
    return drawn++;
  }

  Word seed;
  Word counter;
  std::conditional_t<Wrapped<Word>, Var<std::uint64_t>, std::uint64_t> drawn{};
  bool was_made_in_lambda = detail::is_recording();
};

template <IntegerOperand S, IntegerOperand C>
RandomStream(const S&, const C&) -> RandomStream<Result<std::uint64_t, S, C>>;

template <IntegerOperand Word>
Word random_bits(RandomStream<Word>& stream) {
  return Word(random_bits(stream.seed, stream.counter, stream.next_draw()));
}

/// In [0, 1).
template <std::floating_point T = float, IntegerOperand Word>
Result<T, Word> random_uniform(RandomStream<Word>& stream) {
  return Result<T, Word>(random_uniform<T>(stream.seed, stream.counter, stream.next_draw()));
}

/// With mean 1.
template <std::floating_point T = float, IntegerOperand Word>
Result<T, Word> random_exponential(RandomStream<Word>& stream) {
  return Result<T, Word>(detail::DistributionsFor<T, Word>::exponential(random_uniform<T>(stream)));
}

/// With mean 0 and variance 1. It takes two draws.
template <std::floating_point T = float, IntegerOperand Word>
Result<T, Word> random_normal(RandomStream<Word>& stream) {
  const auto first = random_uniform<T>(stream);
  return Result<T, Word>(detail::DistributionsFor<T, Word>::normal(first, random_uniform<T>(stream)));
}

/// In [begin, end), or `begin` if that is empty. The values' probabilities differ by at most 2^-64.
template <IntegerOperand Word, IntegerOperand B, IntegerOperand E>
Result<detail::Promoted<B, E>, Word, B, E> random_integer(RandomStream<Word>& stream, const B& begin, const E& end) {
  using T = detail::Promoted<B, E>;
  using Bits = std::uint64_t;
  const auto first = cast<Bits>(cast<T>(begin));
  const auto count = select(cast<T>(begin) < cast<T>(end), cast<Bits>(cast<T>(end)) - first, Bits{0});
  return cast<T>(first +
                 detail::compute<Bits, Bits>(detail::Op::mul_hi, detail::high_product, random_bits(stream), count));
}

/// In [0, end).
template <IntegerOperand Word, IntegerOperand E>
Result<detail::Promoted<E>, Word, E> random_integer(RandomStream<Word>& stream, const E& end) {
  return random_integer(stream, detail::constant_among<Word, E>(detail::Promoted<E>{0}), end);
}

}  // namespace gridloom
