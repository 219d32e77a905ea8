#include "graph/temporaries.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "graph/own_elements.hpp"
#include "ir/builder.hpp"

namespace gridloom::detail::graph {
namespace {

bool fits_in_variable(const Lambda& lambda, std::size_t number) {
  const Recording& recording = *lambda.recording;
  const BoundArray& array = recording.arrays[number];
  const auto shares_memory = [&](const BoundArray& other) { return other.view.storage == array.view.storage; };
  OwnElements own;
  own.add(recording, number);
  return !array.partitioned && array.shape.rank() == lambda.space.rank() && own.hold_for(lambda.space.rank()) &&
         !recording.module.has(Op::atomic) &&
         std::count_if(recording.arrays.begin(), recording.arrays.end(), shares_memory) == 1;
}

/// `function` is the one that runs for each point.
void make_variable(Recording& recording, std::size_t function, std::size_t number) {
  const Layout& layout = recording.module.element_type(number);
  const NodeId start = recording.module.function(function).begin;
  bool is_in_body = false;
  NodeId variable = 0;
  recording.module = ir::rewrite(recording.module, [&](ir::Builder& to, NodeId id, const ir::Node& node) -> NodeId {
    // A function's indices come first.
    if (is_in_body && variable == 0 && node.op != Op::input) {
      variable =
          layout.count != 0
              ? to.add({.op = Op::variable, .detail = recording.module.arrays[number].type})
              : to.add(
                    {.op = Op::variable, .scalar = layout.scalar, .in = {to.add(ir::constant_node(layout.scalar, 0))}});
    }
    is_in_body = is_in_body || id == start;
    if ((node.op != Op::row && node.op != Op::element) || node.number != number) return to.add(node);
    return node.op == Op::element ? variable : 0;
  });
  recording.module.arrays[number].written = false;
  recording.arrays[number].strides.reset();
  recording.bind(number, {});
}

bool has_no_effect(const Step& step) {
  const auto writes = [](const Touch& touch) { return touch.access != Access::read; };
  const auto* loop = std::get_if<Loop>(&step.work);
  return loop != nullptr && std::none_of(step.touches.begin(), step.touches.end(), writes) &&
         !loop->recording->module.has(Op::print) && !loop->recording->module.has(Op::call);
}

/// A loop that stores all of a struct's members leaves its padding as it was.
bool sets_every_byte(const Step& step, const Touch& touch) {
  if (touch.access != Access::overwrite || std::holds_alternative<Launch>(step.work)) return false;
  const auto* loop = std::get_if<Loop>(&step.work);
  for (std::size_t number = 0; loop != nullptr && number < loop->recording->arrays.size(); ++number) {
    const Layout& layout = loop->recording->module.element_type(number);
    std::int64_t bytes = 0;
    for_each_leaf(layout, [&](Scalar scalar, std::size_t) { bytes += size_of(scalar); });
    if (are_same(loop->recording->arrays[number].view, touch.view) && bytes != to_index(layout.size)) return false;
  }
  return true;
}

}  // namespace

void drop_dead_fills(std::vector<Step>& steps) {
  std::vector<Step> live;
  std::map<const Storage*, Interval> overwritten;  // By the next step to use each allocation.
  std::reverse(steps.begin(), steps.end());
  for (Step& step : steps) {
    if (const auto* loop = std::get_if<Loop>(&step.work); loop != nullptr && loop->is_fill) {
      const View& filled = step.touches.back().view;
      if (overwritten[filled.storage.get()].contains(range_of(filled))) continue;
    }
    std::set<const Storage*> seen;
    for (const Touch& touch : step.touches) {
      const bool is_only = seen.insert(touch.view.storage.get()).second;
      overwritten[touch.view.storage.get()] =
          is_only && sets_every_byte(step, touch) ? range_of(touch.view) : Interval{};
    }
    live.push_back(std::move(step));
  }
  steps.assign(std::make_move_iterator(live.rbegin()), std::make_move_iterator(live.rend()));
}

void drop_temporaries(std::vector<Step>& steps, std::span<const Life> lives) {
  std::vector<std::set<const Step*>> users(lives.size());
  for (const Step& step : steps) {
    for (const Touch& touch : step.touches) {
      if (touch.life != Touch::no_life) users[touch.life].insert(&step);
    }
  }
  const auto is_private = [&](std::size_t life) {
    return life != Touch::no_life && users[life].size() == 1 && lives[life].handle.expired() &&
           !lives[life].is_uploaded;
  };
  for (Step& step : steps) {
    Lambda* lambda = step.lambda();
    const auto* reduction = std::get_if<LambdaReduction>(&step.work);
    for (std::size_t number = 0; lambda != nullptr && number < lambda->recording->arrays.size(); ++number) {
      const std::shared_ptr<Storage> storage = lambda->recording->arrays[number].view.storage;
      const auto is_of_array = [&](const Touch& touch) { return touch.view.storage == storage; };
      const auto is_seen = [&](const Touch& touch) { return is_of_array(touch) && !is_private(touch.life); };
      if (std::none_of(step.touches.begin(), step.touches.end(), is_of_array) ||
          std::any_of(step.touches.begin(), step.touches.end(), is_seen) ||
          (reduction != nullptr && reduction->out.storage == storage) || !fits_in_variable(*lambda, number))
        continue;
      const auto without = std::make_shared<Recording>(*lambda->recording);
      make_variable(*without, reduction != nullptr ? 1 : 0, number);
      lambda->recording = without;
      std::erase_if(step.touches, is_of_array);
      ++step.dropped_arrays;
    }
  }
  std::erase_if(steps, has_no_effect);
}

}  // namespace gridloom::detail::graph
