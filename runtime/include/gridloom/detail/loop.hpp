/// \file
/// What range-for goes through: the passes of a loop on the host, or those that one path through a lambda takes.
#pragma once

#include <concepts>
#include <cstdint>

#include <gridloom/operators.hpp>

namespace gridloom::detail {

/// A `step` of no type stands for 1, and an `end` of no type for a loop that only a jump leaves.
struct LoopBounds {
  Cell begin{};
  Cell end{};
  Cell step{};
};

template <class... Bounds>
using LoopIndex = std::conditional_t<std::same_as<Promoted<Bounds...>, int>, int, std::int64_t>;

/// Opens a loop on the path, and gives its index, of the type `index`. `site` has no file for a for_ or a while_.
Cell begin_path_loop(Scalar index, const LoopBounds& bounds, CallSite site);
/// Whether the path takes a pass, or another one.
bool path_takes_pass();
void end_path_loop() noexcept;

/// How many passes a host loop makes.
std::uint64_t count_passes(const LoopBounds& bounds);

struct LoopEnd {};

/// The iterator. Every way out of a loop destroys it, which is how a recording learns of `break` and `return`.
template <Wrapped Index>
class LoopIterator {
  using T = Plain<Index>;

 public:
  LoopIterator(const LoopBounds& bounds, CallSite site) {
    if (is_recording()) {
      recorded_ = begin_path_loop(scalar_of<T>(), LoopBounds(bounds), site);
      return;
    }
    const auto [begin, end, step] = bounds;
    if (step.scalar == Scalar::none && begin.scalar == Scalar::i32 && end.scalar == Scalar::i32) {
      const std::int64_t count = std::int64_t{host_number<int>(end)} - host_number<int>(begin);
      left_ = static_cast<std::uint64_t>(count > 0 ? count : 0);
      next_ = static_cast<std::uint64_t>(host_number<int>(begin));
    } else {
      left_ = count_passes(LoopBounds(bounds));
      next_ = host_number<std::uint64_t>(convert(begin, Scalar::u64));
      if (step.scalar != Scalar::none) step_ = host_number<std::uint64_t>(convert(step, Scalar::u64));
    }
  }
  LoopIterator(const LoopIterator&) = delete;
  LoopIterator& operator=(const LoopIterator&) = delete;
  ~LoopIterator() {
    if (!recorded_.on_host()) end_path_loop();
  }

  bool operator!=(LoopEnd /*end*/) const { return recorded_.on_host() ? left_ != 0 : path_takes_pass(); }
  Index operator*() const { return FromCell{recorded_.on_host() ? host_cell(static_cast<T>(next_)) : recorded_}; }
  void operator++() {
    --left_;
    next_ += step_;
  }

 private:
  Cell recorded_{};
  std::uint64_t left_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t step_ = 1;
};

template <Wrapped Index>
struct Loop {
  LoopBounds bounds;
  CallSite site;

  [[nodiscard]] LoopIterator<Index> begin() const { return {bounds, site}; }
  [[nodiscard]] LoopEnd end() const { return {}; }
};

/// A loop's bound. A small number is promoted, as C++ would.
template <IntegerOperand B>
Cell bound_of(const B& bound) {
  return cell_as<Promoted<B>>(bound);
}

}  // namespace gridloom::detail
