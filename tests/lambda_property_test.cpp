/// \file
/// Random programs, run once as plain C++ and once as a lambda. Both runs make the same choices from one seed.
#include "support/test.hpp"

namespace {

constexpr std::size_t slots = 3;

template <class T>
using Row = std::array<T, slots>;

/// A point's variables and memory, with C++'s own control flow.
struct HostMachine {
  using Word = std::uint32_t;
  using Real = float;
  enum class Flow { on, next_pass, leave };

  Row<Word> words;
  Row<Real> reals;
  Row<Word> memory;
  Flow flow = Flow::on;

  [[nodiscard]] bool running() const { return flow == Flow::on; }
  [[nodiscard]] Word load(Word at) const { return memory[at]; }
  void store(Word at, Word value) { memory[at] = value; }
  void jump(bool leave) { flow = leave ? Flow::leave : Flow::next_pass; }
  static void branch(bool condition, const std::function<void()>& yes, const std::function<void()>& no) {
    condition ? yes() : no();
  }
  void repeat(Word count, bool /*as_while*/, const std::function<void()>& body) {
    for (Word k = 0; k < count && flow != Flow::leave; ++k) {
      flow = Flow::on;
      words[0] += k;
      body();
    }
    flow = Flow::on;
  }
};

struct RecordedMachine {
  using Word = Value<std::uint32_t>;
  using Real = Value<float>;

  Var<Row<std::uint32_t>> words;
  Var<Row<float>> reals;
  Array<Row<std::uint32_t>> memory;
  Value<std::int64_t> point;

  static bool running() { return true; }
  [[nodiscard]] Word load(const Word& at) const { return memory[point][at]; }
  void store(const Word& at, const Word& value) const { memory[point][at] = value; }
  static void jump(bool leave) { leave ? break_() : continue_(); }
  static void branch(const Value<bool>& condition, const std::function<void()>& yes, const std::function<void()>& no) {
    if_(condition, yes).else_(no);
  }
  void repeat(const Word& count, bool as_while, const std::function<void()>& body) {
    const auto pass = [&](const auto& k) {
      words[0] += k;
      body();
    };
    if (!as_while) return for_(count, pass);
    Var<std::uint32_t> k;
    while_([&] { return k < count; }, [&] { pass(k++); });
  }
};

/// Each part of a program is a function of its own seed, so a branch that the host skips changes no later choice.
template <class Machine>
class Interpreter {
  using Word = typename Machine::Word;
  using Real = typename Machine::Real;

 public:
  explicit Interpreter(Machine& machine) : m_(machine) {}

  void statements(std::uint64_t seed, int depth, bool in_loop) {
    for (int k = 0; k < 4 && m_.running(); ++k) statement(random_bits(seed, k), depth, in_loop);
  }

 private:
  Word word(std::uint64_t seed, int depth) {
    if (depth == 0)
      return seed % 4 == 0 ? Word(static_cast<std::uint32_t>(seed >> 40)) : Word(m_.words[seed / 4 % slots]);
    const Word a = word(random_bits(seed, 1), depth - 1);
    const Word b = word(random_bits(seed, 2), depth - 1);
    switch (seed % 10) {
      case 0: return a + b;
      case 1: return a * b - a;
      case 2: return a / (b >> 20U | 1U);
      case 3: return a << (b & 31U) ^ ~b;
      case 4: return cast<std::uint32_t>(cast<std::int8_t>(a) * cast<std::uint16_t>(b) % 1000);
      case 5: return cast<std::uint32_t>(cast<std::uint64_t>(a) * b >> 29U);
      case 6: return m_.load(a % 3U) + b;
      case 7: return select(condition(seed / 10, depth - 1), a, b);
      case 8: return cast<std::uint32_t>(abs(real(seed / 10, depth - 1))) + a;
      default: return min(a, b) - max(a, b);
    }
  }

  /// Always within a million of 0.
  Real real(std::uint64_t seed, int depth) {
    if (depth == 0) return m_.reals[seed % slots];
    const Real a = real(random_bits(seed, 1), depth - 1);
    const Real b = real(random_bits(seed, 2), depth - 1);
    const auto bounded = [](const Real& value) -> Real { return clamp(value, -1e6f, 1e6f); };
    switch (seed % 5) {
      case 0: return bounded(a * b - a);
      case 1: return a / (abs(b) + 1.0f);
      case 2: return sqrt(abs(a + b));
      case 3: return bounded(fma(a, 0.1f, b));
      default: return cast<float>(word(seed / 5, depth - 1)) / 8192.0f;
    }
  }

  Result<bool, Word> condition(std::uint64_t seed, int depth) {
    const auto by_word = word(random_bits(seed, 1), depth) % 5U < 3U;
    const auto by_real = real(random_bits(seed, 2), depth) <= real(random_bits(seed, 3), 0);
    return seed % 2 == 0 ? (by_word && !by_real) : (by_word || by_real);
  }

  void statement(std::uint64_t seed, int depth, bool in_loop) {
    const std::uint64_t first = random_bits(seed, 1);
    const std::uint64_t second = random_bits(seed, 2);
    const std::size_t slot = seed / 8 % slots;
    switch (seed % (depth > 0 ? 8 : 4)) {
      case 0: m_.words[slot] ^= word(first, 2); break;
      case 1: m_.reals[slot] = real(first, 2); break;
      case 2: m_.store(word(first, 1) % 3U, word(second, 2)); break;
      case 3:
        if (in_loop)
          m_.branch(
              condition(first, 0), [&] { m_.jump(slot == 0); }, [] {});
        break;
      case 4:
        m_.branch(
            condition(first, 1), [&] { statements(first, depth - 1, in_loop); },
            [&] { statements(second, depth - 1, in_loop); });
        break;
      case 5: m_.repeat(word(first, 1) % 4U, slot == 0, [&] { statements(second, depth - 1, true); }); break;
      default: {
        const Word held = seed % 2 == 0 ? word(first, 1) : m_.load(word(first, 0) % 3U);
        statements(second, depth - 1, in_loop);
        if (m_.running()) m_.words[slot] += held;
      }
    }
  }

  Machine& m_;
};

}  // namespace

TEST_CASE("random programs give the host's bits") {
  if (!test::needs(default_device().capabilities().exact_division, "exact division")) return;
  const int n = 257;
  for (std::uint64_t seed = 1; seed <= (default_device().is_cpu() ? 12U : 30U); ++seed) {
    CAPTURE(seed);
    const auto start = [&](auto i) {
      return make<Row<std::uint32_t>>(random_bits(seed, i, 0), random_bits(seed, i, 1), i);
    };
    const auto start_reals = [&](auto i) { return make<Row<float>>(random_uniform(seed, i), -3.5f, i); };
    const Array<Row<std::uint32_t>> words(n);
    const Array<Row<std::uint32_t>> memory(n);
    const Array<Row<float>> reals(n);
    parallel_for(n, [&](auto i) {
      RecordedMachine machine{start(i), start_reals(i), memory, i};
      Interpreter(machine).statements(seed, 3, false);
      words[i] = machine.words;
      reals[i] = machine.reals;
    });
    std::vector<Row<std::uint32_t>> host_words;
    std::vector<Row<std::uint32_t>> host_memory;
    std::vector<Row<float>> host_reals;
    for (int i = 0; i < n; ++i) {
      HostMachine machine{start(i), start_reals(i), {}};
      Interpreter(machine).statements(seed, 3, false);
      host_words.push_back(machine.words);
      host_memory.push_back(machine.memory);
      host_reals.push_back(machine.reals);
    }
    CHECK_SAME(words.to_vector(), host_words);
    CHECK_SAME(memory.to_vector(), host_memory);
    CHECK_SAME(reals.to_vector(), host_reals);
  }
}
