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
  LoopRole role = LoopRole::plain;
};

template <class... Bounds>
using LoopIndex = std::conditional_t<std::same_as<Promoted<Bounds...>, int>, int, std::int64_t>;

/// Opens a loop of a recording, and gives its index, of the type `index`. `site` has no file for a for_ or a while_.
GRIDLOOM_COLD_ Cell begin_loop(Scalar index, LoopBounds bounds, CallSite site);
/// Whether to record a pass, or another one.
GRIDLOOM_COLD_ bool takes_pass(CallSite site, bool is_first);
GRIDLOOM_COLD_ void end_loop(CallSite site) noexcept;

/// How many passes a host loop makes.
std::uint64_t count_passes(LoopBounds bounds);

struct LoopEnd {};

/// The iterator. Every way out of a loop destroys it, which is how a recording learns of `break` and `return`.
template <Wrapped Index>
class LoopIterator {
  using T = Plain<Index>;

 public:
  GRIDLOOM_INLINE_ LoopIterator(const LoopBounds& bounds, CallSite site) : site_(site), is_recorded_(!are_plain()) {
    const auto [begin, end, step, role] = bounds;
    if (is_recorded_) {
      recorded_ = begin_loop(scalar_of<T>(), {begin, end, step, role}, site);
    } else if (step.scalar == Scalar::none && begin.scalar == Scalar::i32 && end.scalar == Scalar::i32) {
      const std::int64_t count = std::int64_t{host_number<int>(end)} - host_number<int>(begin);
      left_ = static_cast<std::uint64_t>(count > 0 ? count : 0);
      next_ = static_cast<std::uint64_t>(host_number<int>(begin));
    } else {
      left_ = end.scalar == Scalar::none ? UINT64_MAX : count_passes({begin, end, step});
      next_ = host_number<std::uint64_t>(convert(begin, Scalar::u64));
      if (step.scalar != Scalar::none) step_ = host_number<std::uint64_t>(convert(step, Scalar::u64));
    }
  }
  LoopIterator(const LoopIterator&) = delete;
  LoopIterator& operator=(const LoopIterator&) = delete;
  GRIDLOOM_INLINE_ ~LoopIterator() {
    if (is_recorded_) end_loop(site_);
  }

  GRIDLOOM_INLINE_ bool operator!=(LoopEnd /*end*/) const {
    return is_recorded_ ? takes_pass(site_, left_ == 0) : left_ != 0;
  }
  GRIDLOOM_INLINE_ Index operator*() const {
    return is_recorded_ ? hold<T>(recorded_) : Held<T>{static_cast<T>(next_)};
  }
  GRIDLOOM_INLINE_ void operator++() {
    --left_;
    next_ += step_;
  }

 private:
  CallSite site_;
  bool is_recorded_;
  Cell recorded_{};
  std::uint64_t left_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t step_ = 1;
};

template <Wrapped Index>
struct Loop {
  LoopBounds bounds;
  CallSite site;

  [[nodiscard]] GRIDLOOM_INLINE_ LoopIterator<Index> begin() const { return {bounds, site}; }
  [[nodiscard]] LoopEnd end() const { return {}; }
};

/// A loop's bound. A small number is promoted, as C++ would.
template <IntegerOperand B>
GRIDLOOM_INLINE_ Cell bound_of(const B& bound) {
  return cell_as<Promoted<B>>(bound);
}

}  // namespace gridloom::detail
