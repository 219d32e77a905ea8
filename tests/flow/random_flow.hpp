/// \file
/// Seeded random functions with C++'s own control flow. One template runs them on plain numbers and in a lambda.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include <gridloom/gridloom.hpp>

namespace flow {

/// How many numbers a point reads, and how many it may write.
inline constexpr int row_length = 16;

struct Tree {
  int kind;
  unsigned number;
  std::vector<Tree> parts{};
};

namespace expression {
enum : int { literal, local, plain, input, index, sum, product, difference, choice, larger, clamped, call, count };
}
namespace condition {
enum : int { less, odd, both, either, flag, count };
}
namespace statement {
enum : int { assign, store, add_to_var, set_plain, branch, recorded_branch, loop, jump, count };
}
enum class Jump : std::uint8_t { none, next_pass, leave_loop, leave_function };

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  Tree function() { return block(2 + below(8), {}); }

 private:
  struct Context {
    int depth = 0;
    bool is_in_loop = false;
    bool may_jump = false;
  };

  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  Tree value(int depth) {
    using namespace expression;
    Tree tree{static_cast<int>(below(depth >= 2 ? sum : count)), below(1000)};
    if (tree.kind == choice || tree.kind == call) tree.parts.push_back(test(depth + 1));
    for (int k = 0; k < 2 && tree.kind >= sum; ++k) tree.parts.push_back(value(depth + 1));
    return tree;
  }

  Tree test(int depth) {
    using namespace condition;
    Tree tree{static_cast<int>(below(depth >= 2 ? both : count)), below(1000)};
    for (int k = 0; k < 2; ++k) tree.parts.push_back(tree.kind >= both ? test(depth + 1) : value(depth + 1));
    return tree;
  }

  Tree block(unsigned length, Context context) {
    Tree tree{0, 0};
    for (; length > 0; --length) tree.parts.push_back(any_statement(context));
    return tree;
  }

  Tree any_statement(Context context) {
    using namespace statement;
    Tree tree{static_cast<int>(below(context.depth >= 3 ? branch : count)), below(1000)};
    if ((tree.kind == set_plain && context.is_in_loop) || (tree.kind == jump && !context.may_jump)) tree.kind = assign;
    // The jumps of a loop come before that of the function.
    if (tree.kind == jump) tree.number = context.is_in_loop ? 1 + below(3) : 3;
    tree.parts.push_back(tree.kind >= branch && tree.kind != loop ? test(0) : value(0));
    const Context inner{context.depth + 1, context.is_in_loop || tree.kind == loop,
                        tree.kind == loop || (tree.kind == branch && (context.may_jump || context.depth == 0))};
    if (tree.kind >= branch && tree.kind != jump) tree.parts.push_back(block(1 + below(3), inner));
    if (tree.kind == branch || tree.kind == recorded_branch) tree.parts.push_back(block(below(3), inner));
    return tree;
  }

  std::mt19937_64 random_;
};

/// Runs a tree. `Number` is unsigned or a Value of it, and `Row` has load(place) and store(place, number).
template <class Number, class Row>
class Function {
 public:
  explicit Function(const Row& row) : row_(row) {}

  void run(const Tree& function) {
    if (block(function) == Jump::leave_function) return;
    for (unsigned k = 0; k < locals_.size(); ++k) row_.store(k, locals_[k] + plains_[k % 2]);
    row_.store(4U, total_);
  }

 private:
  Number first_that_fits(const Tree& tree) {
    if (test(tree.parts[0])) {
      const Number early = value(tree.parts[1]);
      if (early % 3 == 0) return early;
    }
    return value(tree.parts[2]);
  }

  Number value(const Tree& tree) {
    using namespace expression;
    switch (tree.kind) {
      case literal: return tree.number % 8;
      case local: return locals_[tree.number % locals_.size()];
      case plain: return plains_[tree.number % 2];
      case input: return row_.load(tree.number);
      case index: return row_.load(index_ + tree.number);
      case choice: return test(tree.parts[0]) ? value(tree.parts[1]) : value(tree.parts[2]);
      case call: return first_that_fits(tree);
      default: break;
    }
    const Number a = value(tree.parts[0]);
    const Number b = value(tree.parts[1]);
    switch (tree.kind) {
      case sum: return a + b;
      case product: return a * b;
      case difference: return a - b;
      case larger: return std::max(a, b);
      default: return std::min(std::max(a, Number(3U)), b);
    }
  }

  using Truth = decltype(std::declval<Number>() < 1U);
  Truth test(const Tree& tree) {
    using namespace condition;
    if (tree.kind == less || tree.kind == odd) {
      const Number a = value(tree.parts[0]);
      return tree.kind == less ? a < value(tree.parts[1]) : (a & 1U) != 0U;
    }
    const Truth first = test(tree.parts[0]);
    if (tree.kind == flag) return plains_[0] % 2 == 0 ? first : !first;
    const Truth second = test(tree.parts[1]);
    return tree.kind == both ? first && second : first || second;
  }

  Jump block(const Tree& tree) {
    for (const Tree& part : tree.parts) {
      if (const Jump jump = run_statement(part); jump != Jump::none) return jump;
    }
    return Jump::none;
  }

  template <class Passes>
  Jump repeat(const Passes& passes, const Tree& body, const std::optional<Number>& limit = {}) {
    for (auto k : passes) {
      if (limit && gridloom::cast<unsigned>(k) >= *limit) break;
      index_ = gridloom::cast<unsigned>(k);
      const Jump jump = block(body);
      if (jump == Jump::next_pass) continue;
      if (jump == Jump::leave_loop) break;
      if (jump == Jump::leave_function) return jump;
    }
    return Jump::none;
  }

  Jump run_loop(const Tree& tree) {
    const Number bound = value(tree.parts[0]) % 5U;
    switch (tree.number % 4) {
      case 0: return repeat(gridloom::range(bound), tree.parts[1]);
      case 1: return repeat(gridloom::range(1, tree.number % 7), tree.parts[1]);
      case 2: return repeat(gridloom::range(gridloom::cast<int>(bound), -1, -2), tree.parts[1]);
      default: return repeat(gridloom::forever(), tree.parts[1], bound);
    }
  }

  Jump run_statement(const Tree& tree) {
    using namespace statement;
    switch (tree.kind) {
      case assign: {
        const Number next = value(tree.parts[0]);
        locals_[tree.number % locals_.size()] = next;
        break;
      }
      case store: row_.store(5 + tree.number % 11, value(tree.parts[0])); break;
      case add_to_var: total_ += value(tree.parts[0]); break;
      case set_plain: plains_[tree.number % 2] = tree.number % 3 == 0 ? plains_[0] + 1 : tree.number % 4; break;
      case branch: return block(tree.parts[test(tree.parts[0]) ? 1 : 2]);
      case recorded_branch:
        gridloom::if_(test(tree.parts[0]), [&] { block(tree.parts[1]); }).else_([&] { block(tree.parts[2]); });
        break;
      case loop: return run_loop(tree);
      default:
        if (test(tree.parts[0])) return static_cast<Jump>(tree.number);
    }
    return Jump::none;
  }

  const Row& row_;
  std::array<Number, 4> locals_{};
  std::array<unsigned, 2> plains_{};
  Number index_{};
  std::conditional_t<gridloom::Wrapped<Number>, gridloom::Var<unsigned>, unsigned> total_{};
};

struct HostRow {
  const unsigned* in;
  unsigned* out;

  [[nodiscard]] unsigned load(unsigned place) const { return in[place % row_length]; }
  void store(unsigned place, unsigned number) const { out[place] = number; }
};

struct DeviceRow {
  const gridloom::Array<unsigned, 2>& in;
  const gridloom::Array<unsigned, 2>& out;
  gridloom::Value<std::int64_t> point;

  [[nodiscard]] gridloom::Value<unsigned> load(const auto& place) const { return in(point, place % row_length); }
  void store(unsigned place, const auto& number) const { out(point, place) = number; }
};

/// A function, its input, and what the host makes of that.
struct Case {
  static constexpr int points = 96;

  explicit Case(std::uint64_t seed)
      : function(Generator(seed).function()), input(points * row_length), expected(input) {
    std::mt19937_64 random(seed);
    for (unsigned& number : input) number = static_cast<unsigned>(random() % 12);
    for (std::size_t first = 0; first < input.size(); first += row_length) {
      const HostRow row{&input[first], &expected[first]};
      Function<unsigned, HostRow>(row).run(function);
    }
  }

  /// The lambda. Its first branch makes sure that if_ behaves as C++'s own if does.
  [[nodiscard]] auto body(const gridloom::Array<unsigned, 2>& in, const gridloom::Array<unsigned, 2>& out) const {
    return [&](auto point) {
      if (point >= points) return;
      const DeviceRow row{in, out, point};
      Function<gridloom::Value<unsigned>, DeviceRow>(row).run(function);
    };
  }

  Tree function;
  std::vector<unsigned> input;
  std::vector<unsigned> expected;
};

}  // namespace flow
