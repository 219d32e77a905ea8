#include "record/analysis.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/scalar.hpp"
#include "base/text.hpp"
#include "record/layout.hpp"

namespace gridloom::detail {
namespace {

/// Each has one right answer, which a processor finds in a few instructions.
constexpr std::string_view exact_math = " sqrt fabs fma copysign fmin fmax as_float as_double ";
/// So has each of these, but a driver may take many more.
constexpr std::string_view rounding = " floor ceil trunc round rint ";

}  // namespace

bool calls_one_of(const Node& node, std::string_view names) {
  const std::string_view pattern = pattern_of(node);
  return is_call(node) && contains(names, formatted(" {} ", pattern.substr(0, pattern.find('('))));
}

Analysis::Analysis(const Recording& recording, bool checked, VectorMath math, bool fast_math)
    : recording_(recording),
      math_(math),
      fast_math_(fast_math),
      uses_(recording.nodes.size()),
      user_(uses_.size()),
      inline_(uses_.size()) {
  int depth = 0;
  for (NodeId id = 1; id < recording.nodes.size(); ++id) {
    const Op op = recording.nodes[id].op;
    if (op == Op::function) functions_.push_back({id, id});
    if (opens_scope(op)) ++depth;
    if (op == Op::end && --depth == 0) functions_.back().end = id;
  }
  count_uses(checked);
  choose_inlines();
}

void Analysis::count_uses(bool checked) {
  for (auto id = static_cast<NodeId>(uses_.size() - 1); id > 0; --id) {
    if (!is_live(id)) continue;
    const Node& node = recording_.nodes[id];
    // An address is written out at each of its uses, and a loop's bounds are read on every pass.
    const bool address = node.op == Op::element || node.op == Op::subscript;
    const bool repeats = node.op == Op::counted_loop || (address && (checked || uses_[id] > 1));
    for (const NodeId input : node.in) {
      uses_[input] += repeats ? 2 : 1;
      user_[input] = id;
    }
  }
}

void Analysis::choose_inlines() {
  constexpr int max_nesting = 3;
  struct Site {
    NodeId statement = 0;  ///< Where the node's expression is evaluated.
    int nesting = 0;
    bool conditional = false;  ///< It is inside a ?:.
  };
  std::vector<Site> sites(uses_.size());
  auto next_statement = static_cast<NodeId>(uses_.size());
  for (NodeId id = next_statement - 1; id > 0; --id) {
    const Node& node = recording_.nodes[id];
    const Node& user = recording_.nodes[user_[id]];
    Site site = sites[user_[id]];
    site.nesting += node.op == Op::pure ? 1 : 0;
    site.conditional = site.conditional || contains(pattern_of(user), "?");
    if (node.op == Op::pure || node.op == Op::cast) {
      inline_[id] = uses_[id] == 1 && site.nesting <= max_nesting;
    } else if (node.op == Op::load) {
      // A load must not move past a statement, and a conditional one keeps a CPU's loop from vectorizing.
      inline_[id] = uses_[id] == 1 && site.statement <= next_statement && !site.conditional;
    } else if (node.op == Op::list || node.op == Op::element || node.op == Op::subscript) {
      inline_[id] = uses_[id] == 1;
    }
    sites[id] = inline_[id] ? site : Site{id};
    if (is_statement(node.op)) next_statement = id;
  }
}

int Analysis::sound_lanes(const Node& node) const {
  if (calls_one_of(node, math_.sound) || calls_one_of(node, rounding)) return node.scalar == Scalar::f64 ? 4 : 8;
  return is_call(node) && is_float(node.scalar) && !calls_one_of(node, exact_math) ? 1 : 8;
}

bool Analysis::needs_vector_call(const Node& node) const {
  return !fast_math_ && calls_one_of(node, math_.differing_scalars);
}

bool Analysis::needs_guard(const Node& node) const { return math_.misrounds_constants && calls_one_of(node, rounding); }

std::vector<const Layout*> Analysis::layouts() const {
  std::vector<const Layout*> all = value_layouts();
  for (const RecordedArray& array : recording_.arrays) all.push_back(array.layout);
  return all;
}

std::vector<const Layout*> Analysis::value_layouts() const {
  std::vector<const Layout*> all;
  for (const Node& node : recording_.nodes) {
    const bool names_layout = node.op == Op::field || node.op == Op::pack || node.op == Op::variable ||
                              node.op == Op::call || node.op == Op::end;
    if (names_layout && node.detail != 0) all.push_back(node.pointer<Layout>());
  }
  return all;
}

bool Analysis::uses_double() const {
  bool found = false;
  for (const Layout* layout : layouts())
    for_each_leaf(*layout, [&](Scalar scalar, std::size_t) { found = found || scalar == Scalar::f64; });
  for (NodeId id = 1; id < uses_.size(); ++id)
    found = found || (is_live(id) && recording_.nodes[id].scalar == Scalar::f64);
  return found;
}

bool Analysis::uses_wide_atomics() const {
  return std::any_of(recording_.nodes.begin(), recording_.nodes.end(),
                     [](const Node& node) { return node.op == Op::atomic && size_of(node.scalar) == 8; });
}

std::vector<PackedArray> Analysis::packed_arrays(Function function) const {
  struct Accesses {
    bool irregular = false;
    bool loaded = false;
    bool stored = false;
    bool always_loaded = false;
    bool always_stored = false;
  };
  const std::vector<Node>& nodes = recording_.nodes;
  std::vector<Accesses> accesses(recording_.arrays.size());
  const NodeId index = function.begin + 1;
  int depth = 0;
  for (NodeId id = function.begin + 1; id < function.end; ++id) {
    const Node& node = nodes[id];
    if (is_loop(node.op)) return {};
    depth += opens_scope(node.op) ? 1 : node.op == Op::end ? -1 : 0;
    if (!is_live(id)) continue;
    if (node.op == Op::pointer || (node.op == Op::element && node.in != std::array<NodeId, 3>{index}))
      accesses[node.number].irregular = true;
    if (nodes[node.in[0]].op != Op::element) continue;
    Accesses& array = accesses[nodes[node.in[0]].number];
    if (node.op == Op::load) {
      array.loaded = true;
      array.always_loaded |= depth == 0;
    } else if (node.op == Op::store) {
      array.stored = true;
      array.always_stored |= depth == 0;
    } else {
      array.irregular = true;
    }
  }
  std::vector<PackedArray> packed;
  for (std::size_t number = 0; number < accesses.size(); ++number) {
    const Accesses& array = accesses[number];
    // Only an access that every point makes is known to be in range.
    if (!array.irregular && recording_.arrays[number].layout->count == 0 &&
        (array.stored ? array.always_stored : array.always_loaded)) {
      packed.push_back({number, array.loaded, array.stored});
    }
  }
  return packed;
}

std::vector<bool> overwritten_arrays(const Recording& recording, const Space& space) {
  const Analysis analysis(recording, false);
  std::vector<std::set<std::uint16_t>> stored(recording.arrays.size());
  std::vector<bool> read(stored.size());
  int depth = 0;
  for (NodeId id = 1; id < recording.nodes.size(); ++id) {
    const Node& node = recording.nodes[id];
    depth += opens_scope(node.op) ? 1 : node.op == Op::end ? -1 : 0;
    if (node.op == Op::pointer) read[node.number] = true;
    const Node& element = recording.nodes[node.in[0]];
    if (element.op != Op::element || !analysis.is_live(id)) continue;
    if (node.op != Op::store) read[element.number] = true;
    if (node.op == Op::store && depth == 1 && recording.is_at_own_point(element))
      stored[element.number].insert(node.number);
  }
  bool from_zero = true;
  for (int axis = 0; axis < space.rank(); ++axis)
    from_zero = from_zero && space[axis].begin == 0 && space[axis].step == 1;
  std::vector<bool> overwritten;
  for (const RecordedArray& array : recording.arrays) {
    const std::size_t number = overwritten.size();
    overwritten.push_back(from_zero && array.shape == space.shape() && !read[number] &&
                          stored[number].size() == array.layout->leaves);
  }
  return overwritten;
}

bool arrays_overlap(const Recording& recording) {
  for (const RecordedArray& a : recording.arrays) {
    for (const RecordedArray& b : recording.arrays) {
      if (&a != &b && a.written && overlap(a.view, b.view)) return true;
    }
  }
  return false;
}

}  // namespace gridloom::detail
