#include "graph/fuse.hpp"

#include <algorithm>
#include <cstring>

#include "algorithm/stored_map.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "graph/made_lambdas.hpp"
#include "graph/own_elements.hpp"
#include "ir/builder.hpp"
#include "launch/closure.hpp"

namespace gridloom::detail::graph {
namespace {

// Beyond these, a driver compiles slowly, and a processor runs out of registers and of streams to prefetch.
constexpr NodeId most_fused_nodes = 1200;
constexpr std::size_t most_fused_arrays = 16;

bool have_same_points(const Space& a, const Space& b) {
  if (a.shape() != b.shape() || a.group_size() != b.group_size() || a.group_count() != b.group_count()) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis].begin != b[axis].begin || a[axis].step != b[axis].step) return false;
  }
  return true;
}

/// What keeps a lambda from sharing a kernel with any other, or null.
const char* obstacle_in(const Recording& recording) {
  const ir::Module& module = recording.module;
  if (module.has(Op::print)) return "prints";
  if (module.has(Op::call)) return "calls a function of a .cl file";
  if (module.has(Op::atomic)) return "has atomics";
  const auto is_partitioned = [](const BoundArray& array) { return array.partitioned != nullptr; };
  return std::any_of(recording.arrays.begin(), recording.arrays.end(), is_partitioned) ? "uses a PartitionedArray"
                                                                                       : nullptr;
}

/// Puts the body of a loop at the start of one of a recording's functions.
class Splicer {
 public:
  Splicer(const Recording& loop, Recording& into) : loop_(loop), into_(into) {
    for (std::size_t number = 0; number < loop.arrays.size(); ++number) {
      const BoundArray& array = loop.arrays[number];
      arrays_.push_back(into.array({array.view, array.shape, loop.module.element_type(number), false, nullptr,
                                    array.strides ? &*array.strides : nullptr}));
      into.arrays[arrays_.back()].parameter = array.parameter;
      into.module.arrays[arrays_.back()].written |= loop.module.arrays[number].written;
    }
  }

  /// For each of the loop's arrays: its number in the other recording.
  [[nodiscard]] const std::vector<std::uint32_t>& arrays() const { return arrays_; }

  void splice(std::size_t function, int rank) {
    const std::vector<ir::Node> body = translated_nodes();
    const ir::Function host = into_.module.function(function);
    std::array<NodeId, max_rank> indices{};
    const auto is_index = [](const ir::Node& node) { return node.op == Op::input && node.number < max_rank; };
    into_.module = ir::rewrite(into_.module, [&](ir::Builder& to, NodeId id, const ir::Node& node) {
      if (id > host.begin && id < host.end && is_index(node)) return indices[node.number];
      const NodeId added = to.add(node);
      if (id != host.begin) return added;
      for (std::uint32_t axis = 0; axis < static_cast<std::uint32_t>(rank); ++axis)
        indices[axis] = to.add({.op = Op::input, .scalar = Scalar::i64, .number = axis});
      std::vector<NodeId> map(body.size());
      const ir::Function whole = loop_.module.function(0);
      for (NodeId from = 1; from < body.size(); ++from) {
        if (body[from].op == Op::none || from == whole.begin || from == whole.end) continue;
        map[from] = is_index(body[from]) ? indices[body[from].number] : to.add(ir::renamed(body[from], map));
      }
      return added;
    });
  }

 private:
  /// The loop's nodes, with the other recording's numbers for their arrays, types and slots.
  std::vector<ir::Node> translated_nodes() {
    std::vector<ir::Node> nodes = loop_.module.nodes;
    for (ir::Node& node : nodes) {
      if (node.op == Op::row || node.op == Op::element) node.number = arrays_[node.number];
      if (node.op == Op::pack || node.op == Op::variable || node.op == Op::subscript)
        node.detail = into_.module.intern(loop_.module.types[node.detail]);
      if (node.op == Op::argument) node.number = into_.add_number(node.scalar, loop_.numbers[node.number]);
      if (node.op == Op::table)
        node.number = into_.add_table(node.scalar, std::span(loop_.numbers).subspan(node.number, node.detail));
    }
    return nodes;
  }

  const Recording& loop_;
  Recording& into_;
  std::vector<std::uint32_t> arrays_;
};

/// `both` has the second lambda's code, and the arrays of the two. `arrays` gives the numbers of the first's there.
std::string hazard_between(const Lambda& first, const Lambda& second, const Recording& both,
                           std::span<const std::uint32_t> arrays) {
  for (std::size_t a = 0; a < arrays.size(); ++a) {
    for (std::size_t b = 0; b < second.recording->arrays.size(); ++b) {
      const bool first_writes = first.recording->module.arrays[a].written;
      if ((!first_writes && !second.recording->module.arrays[b].written) || !both.overlaps(arrays[a], b)) continue;
      if (arrays[a] != b) return "the two use one memory as different arrays or types";
      OwnElements own;
      own.add(*first.recording, a);
      own.add(*second.recording, b);
      if (own.hold_for(first.space.rank())) continue;
      return formatted("a point may {} an element that another point of the loop before {}",
                       first_writes ? "use" : "write", first_writes ? "writes" : "reads");
    }
  }
  return {};
}

/// The step for both, or the reason why there is none.
std::variant<Step, std::string> fused(const Step& before, Step step, CallSite site) {
  const auto* first = std::get_if<Loop>(&before.work);
  if (first == nullptr) return "the step before is no plain loop";
  if (const auto* built_in = std::get_if<BuiltInReduction>(&step.work)) {
    if (built_in->count != first->space.size()) return "the spaces differ";
    std::optional<LambdaReduction> same = as_lambdas(*built_in, first->space.shape(), site);
    if (!same) return "of the built-in reductions, only sum and dot of floats and doubles are fused";
    step.work = std::move(*same);
  }
  Lambda* second = step.lambda();
  if (second == nullptr) return "it is no plain loop or whole reduction";
  const auto* loop = std::get_if<Loop>(&step.work);
  if (!have_same_points(first->space, second->space)) return "the spaces differ";
  if (first->options.fast_math != second->options.fast_math || first->options.traversal != second->options.traversal ||
      (loop != nullptr && std::memcmp(&first->conditions, &loop->conditions, sizeof(ir::Conditions)) != 0))
    return "the options differ";
  if (const char* obstacle = obstacle_in(*first->recording)) return formatted("the loop before {}", obstacle);
  if (const char* obstacle = obstacle_in(*second->recording)) return formatted("it {}", obstacle);
  DeviceState& device = device_of(*second->recording, {});
  if (&device != &device_of(*first->recording, {})) return "the devices differ";
  if (first->recording->module.size() + second->recording->module.size() > most_fused_nodes ||
      std::max(first->recording->arrays.size(), second->recording->arrays.size()) > most_fused_arrays)
    return "the two are too large together";

  const auto both = std::make_shared<Recording>(*second->recording);
  Splicer splicer(*first->recording, *both);
  if (both->arrays.size() > most_fused_arrays) return "the two are too large together";
  // One point sees all in order.
  if (first->space.size() > 1 || loop == nullptr) {
    if (std::string hazard = hazard_between(*first, *second, *both, splicer.arrays()); !hazard.empty()) return hazard;
  }
  splicer.splice(loop != nullptr ? 0 : 1, first->space.rank());
  if (loop == nullptr && suits_stored_map(*both, first->space, device.capabilities))
    return "the loop before has much work for each point, which its own schedule does faster";

  second->recording = both;
  if (loop != nullptr) std::get<Loop>(step.work).is_fill = false;
  step.calls.insert(step.calls.begin(), before.calls.begin(), before.calls.end());
  step.touches.insert(step.touches.begin(), before.touches.begin(), before.touches.end());
  step.why_apart = before.why_apart;
  step.dropped_arrays += before.dropped_arrays;
  return step;
}

}  // namespace

std::vector<Step> fuse(std::vector<Step> steps, CallSite site) {
  std::vector<Step> fewer;
  for (Step& step : steps) {
    std::variant<Step, std::string> outcome = fewer.empty() ? "" : fused(fewer.back(), step, site);
    if (auto* both = std::get_if<Step>(&outcome)) {
      fewer.back() = std::move(*both);
    } else {
      step.why_apart = std::get<std::string>(std::move(outcome));
      fewer.push_back(std::move(step));
    }
  }
  return fewer;
}

}  // namespace gridloom::detail::graph
