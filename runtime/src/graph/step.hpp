/// \file
/// A graph's calls, as data.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "algorithm/reduction.hpp"
#include "graph/saved_launch.hpp"
#include "ir/lowered.hpp"
#include "record/recording.hpp"

namespace gridloom::detail::graph {

/// The time from an allocation inside a capture until its memory is handed out again.
struct Life {
  View memory;
  std::weak_ptr<void> handle;  ///< It has expired once only the graph refers to the memory.
  bool is_uploaded = false;    ///< The host gave it its contents.
};

/// Memory that a step uses.
struct Touch {
  static constexpr std::size_t no_life = SIZE_MAX;

  View view;
  Access access;
  std::size_t life = no_life;
};

/// A recorded lambda over a space.
struct Lambda {
  std::shared_ptr<const Recording> recording;
  Space space;
  LambdaOptions options{};
};

struct Loop : Lambda {
  ir::Conditions conditions{};
  bool is_fill = false;
};

struct LambdaReduction : Lambda {
  bool in_order;
  View out;
};

struct BuiltInReduction : WholeReduction::OfArrays {
  std::int64_t count;
  View out;
};

using Launch = std::shared_ptr<const SavedLaunch>;
using Action = std::function<Event()>;

struct Step {
  /// The first three can be fused, and be part of a stretch. Lowering makes launches of them.
  std::variant<Loop, LambdaReduction, BuiltInReduction, Launch, Action> work;
  std::vector<std::string> calls;  ///< The names of those that it stands for, in order.
  std::vector<Touch> touches;
  std::string why_apart{};  ///< Why it was not fused with the step before.
  int dropped_arrays = 0;

  /// Of a loop, or a reduction that has lambdas. Else null.
  [[nodiscard]] const Lambda* lambda() const {
    if (const auto* loop = std::get_if<Loop>(&work)) return loop;
    return std::get_if<LambdaReduction>(&work);
  }
  [[nodiscard]] Lambda* lambda() { return const_cast<Lambda*>(std::as_const(*this).lambda()); }
  /// What the step as a whole does with the memory of one of its touches. Any other is only read.
  [[nodiscard]] Access access_to(const View& view) const;
};

inline bool are_same(const View& a, const View& b) {
  return a.storage == b.storage && a.offset == b.offset && a.bytes == b.bytes;
}

/// One access after another, as one.
inline Access followed_by(Access first, Access second) {
  return first == Access::read && second != Access::read ? Access::read_write : first;
}

inline Access Step::access_to(const View& view) const {
  std::optional<Access> all;
  for (const Touch& touch : touches) {
    if (are_same(touch.view, view)) all = all ? followed_by(*all, touch.access) : touch.access;
  }
  return all.value_or(Access::read);
}

/// Lends `use` the engine's form of a step that is a reduction, with its array for the result.
void with_reduction(const Step& step, FunctionRef<void(const Reduction&, std::int64_t count, const View& out)> use);

}  // namespace gridloom::detail::graph
