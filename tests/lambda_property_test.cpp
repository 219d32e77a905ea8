/// \file
/// Random programs, run once as plain C++ and once as a lambda. Both runs make the same choices from one seed.
#include "lambda_forms.hpp"

namespace {

constexpr std::size_t slots = 3;

template <class T>
using Row = std::array<T, slots>;

/// What a program may hold, so that it suits a form.
struct Grammar {
  bool loops = true;
  bool divergence = true;  ///< Points may take different branches, and index a fixed array.
};

/// A point's variables and memory, with C++'s own control flow.
struct HostMachine {
  using Word = std::uint32_t;
  using Real = float;
  enum class Flow { on, next_pass, leave };

  Row<Word> words;
  Row<Real> reals;
  Row<Word> memory;
  Word shared;  ///< The same at every point.
  Flow flow = Flow::on;

  [[nodiscard]] bool running() const { return flow == Flow::on; }
  [[nodiscard]] Word common() const { return shared; }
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
      const Word outer = std::exchange(shared, shared * 3 + k);
      body();
      shared = outer;
    }
    flow = Flow::on;
  }
};

struct RecordedMachine {
  using Word = Value<std::uint32_t>;
  using Real = Value<float>;

  Var<Row<std::uint32_t>> words;
  Var<Row<float>> reals;
  Array<Row<std::uint32_t>> rows;
  Array<std::uint32_t, 2> table;  ///< Stands in for `rows` without divergence.
  Value<std::int64_t> point;
  Grammar grammar;
  const Word* shared;

  static bool running() { return true; }
  [[nodiscard]] Word common() const { return *shared; }
  [[nodiscard]] Word load(const Word& at) const {
    if (grammar.divergence) return rows[point][at];
    return table(point, at);
  }
  void store(const Word& at, const Word& value) const {
    if (grammar.divergence) {
      rows[point][at] = value;
    } else {
      table(point, at) = value;
    }
  }
  static void jump(bool leave) { leave ? break_() : continue_(); }
  static void branch(const Value<bool>& condition, const std::function<void()>& yes, const std::function<void()>& no) {
    if_(condition, yes).else_(no);
  }
  void repeat(const Word& count, bool as_while, const std::function<void()>& body) {
    const auto pass = [&](const auto& k) {
      words[0] += k;
      const Word inner = *shared * 3U + k;
      const Word* outer = std::exchange(shared, &inner);
      body();
      shared = outer;
    };
    if (!as_while || !grammar.divergence) return for_(count, pass);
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
  Interpreter(Machine& machine, Grammar grammar) : m_(machine), grammar_(grammar) {}

  void program(std::uint64_t seed, int depth) {
    statements(seed, depth, false);
    // Without a function or a loop, a CPU's compiler is left to widen the body itself.
    m_.words[0] += cast<std::uint32_t>(popcount(Word(m_.words[1])));
  }

 private:
  void statements(std::uint64_t seed, int depth, bool in_loop) {
    for (int k = 0; k < 4 && m_.running(); ++k) statement(random_bits(seed, k), depth, in_loop);
  }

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

  Word common(std::uint64_t seed) { return (m_.common() ^ static_cast<std::uint32_t>(seed)) * 2654435761U >> 16U; }

  Result<bool, Word> way(std::uint64_t seed, int depth) {
    return grammar_.divergence ? condition(seed, depth) : common(seed) % 2U == 0U;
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
              way(first, 0), [&] { m_.jump(slot == 0); }, [] {});
        break;
      case 4:
        m_.branch(
            way(first, 1), [&] { statements(first, depth - 1, in_loop); },
            [&] { statements(second, depth - 1, in_loop); });
        break;
      case 5:
        if (!grammar_.loops) return statements(second, depth - 1, false);
        m_.repeat((grammar_.divergence ? word(first, 1) : common(first)) % 4U, slot == 0,
                  [&] { statements(second, depth - 1, true); });
        break;
      default: {
        const Word held = seed % 2 == 0 ? word(first, 1) : m_.load(word(first, 0) % 3U);
        statements(second, depth - 1, in_loop);
        if (m_.running()) m_.words[slot] += held;
      }
    }
  }

  Machine& m_;
  Grammar grammar_;
};

/// Random values, among which each of `special` takes every place in a group of eight.
template <class T>
std::vector<T> inputs(std::uint64_t seed, const std::vector<T>& special) {
  std::vector<T> values = test::random_values<T>(263, seed);
  for (std::size_t k = 0; k < 8 * special.size(); ++k) values.at(8 * k + (k + seed) % 8) = special[k / 8];
  return values;
}

void check_program(std::uint64_t seed, test::Form form) {
  CAPTURE(seed, test::name_of(form));
  const Grammar grammar{.loops = form != test::Form::fours, .divergence = form != test::Form::eights};
  const int depth = form == test::Form::singles ? 3 : 2;
  const float tiny = default_device().capabilities().denormals ? 1e-40f : 1.0f;
  Row<std::vector<std::uint32_t>> host_words;
  Row<std::vector<float>> host_reals;
  Row<Array<std::uint32_t>> words;
  Row<Array<float>> reals;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    words[slot] = Array(host_words[slot] = inputs<std::uint32_t>(7 * seed + slot, {0, 1, 1U << 31, ~0U}));
    reals[slot] = Array(host_reals[slot] = inputs<float>(7 * seed + slot + 3, {0.0f, -0.0f, tiny, -1e6f}));
  }
  const std::size_t n = host_words[0].size();
  const Array<Row<std::uint32_t>> rows(n);
  const Array<std::uint32_t, 2> table(Shape{n, slots});
  const Array<std::uint32_t> shared{static_cast<std::uint32_t>(seed)};
  test::run_in(form, n, [&](auto i) {
    const Value<std::uint32_t> first = shared[0];
    RecordedMachine machine{make<Row<std::uint32_t>>(words[0][i], words[1][i], words[2][i]),
                            make<Row<float>>(reals[0][i], reals[1][i], reals[2][i]),
                            rows,
                            table,
                            i,
                            grammar,
                            &first};
    Interpreter(machine, grammar).program(seed, depth);
    for (std::size_t slot = 0; slot < slots; ++slot) {
      words[slot][i] = machine.words[slot];
      reals[slot][i] = machine.reals[slot];
    }
  });
  std::vector<Row<std::uint32_t>> host_rows;
  for (std::size_t i = 0; i < n; ++i) {
    HostMachine machine{{host_words[0][i], host_words[1][i], host_words[2][i]},
                        {host_reals[0][i], host_reals[1][i], host_reals[2][i]},
                        {},
                        static_cast<std::uint32_t>(seed)};
    Interpreter(machine, grammar).program(seed, depth);
    for (std::size_t slot = 0; slot < slots; ++slot) {
      host_words[slot][i] = machine.words[slot];
      host_reals[slot][i] = machine.reals[slot];
    }
    host_rows.push_back(machine.memory);
  }
  for (std::size_t slot = 0; slot < slots; ++slot) {
    CHECK_SAME(words[slot].to_vector(), host_words[slot]);
    CHECK_SAME(reals[slot].to_vector(), host_reals[slot]);
  }
  std::vector<std::uint32_t> host_table;
  for (const auto& row : host_rows) host_table.insert(host_table.end(), row.begin(), row.end());
  if (grammar.divergence) {
    CHECK_SAME(rows.to_vector(), host_rows);
  } else {
    CHECK_SAME(table.to_vector(), host_table);
  }
}

void check_programs(std::uint64_t first, std::uint64_t last) {
  if (!test::needs(default_device().capabilities().exact_division, "exact division")) return;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    for (const test::Form form : {test::Form::singles, test::Form::fours, test::Form::eights})
      check_program(seed, form);
  }
}

}  // namespace

TEST_CASE("random programs give the host's bits, one, four and eight points at a time") {
  check_programs(1, default_device().is_cpu() ? 3 : 15);
}

TEST_CASE("many more random programs give the host's bits", "[.][sweep]") { check_programs(4, 30); }

TEST_CASE("a work-item takes four points in a row in that form alone") {
  const auto item = Program::from_source("int item(void) { return get_global_id(0); }").function<int()>("item");
  const Array<int> items(263);
  for (const test::Form form : {test::Form::singles, test::Form::fours}) {
    test::run_in(form, items.size(), [&](auto i) { items[i] = item(); });
    const std::vector<int> seen = items.to_vector();
    for (std::size_t first = 0; first + 4 <= seen.size(); first += 4)
      CHECK((seen[first] == seen[first + 3]) == (form == test::Form::fours));
  }
}
