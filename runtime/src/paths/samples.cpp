#include "paths/samples.hpp"

#include <algorithm>
#include <bit>
#include <random>
#include <set>

namespace gridloom::detail::paths {
namespace {

constexpr int random_samples = 1024;
constexpr int samples_with_repeats = 128;
constexpr std::size_t steps_in_long_samples = 1 << 17;

/// When to run every path: if there are so few, and they have so few steps in all.
struct Few {
  double paths;
  double steps;
};
constexpr Few few_to_test{1 << 16, 1 << 23};
constexpr Few few_to_repeat{16, 1 << 9};
constexpr Few few_with_plain_state{1 << 10, 1 << 17};

/// For each state: how many paths go on from it.
std::vector<double> path_counts(const Graph& graph) {
  std::vector<double> counts(graph.states.size());
  for (const StateId state : in_reverse_order(graph)) {
    for (const EdgeId edge : graph.states[state].out) counts[state] += counts[graph.edges[edge].to];
    counts[state] = std::clamp(counts[state], 1.0, 1e300);
  }
  return counts;
}

bool has_few_paths(const Graph& graph, Few few) {
  const std::vector<double> counts = path_counts(graph);
  std::vector<double> steps(graph.states.size());  // On all paths from a state.
  for (const StateId state : in_reverse_order(graph)) {
    for (const EdgeId id : graph.states[state].out) {
      const Edge& edge = graph.edges[id];
      steps[state] += steps[edge.to] + counts[edge.to] * static_cast<double>(edge.steps.size());
    }
  }
  // The other ways take about so many runs too.
  return counts[0] <= 8 || (counts[0] <= few.paths && steps[0] <= few.steps);
}

/// The path that gives `answer(k)` at decision k.
Path path_by(const Graph& graph, FunctionRef<bool(std::size_t)> answer) {
  Path path;
  for (std::size_t at = 0, decisions = 0; !graph.states[at].out.empty(); at = graph.edges[path.back()].to) {
    const std::vector<EdgeId>& out = graph.states[at].out;
    path.push_back(out.size() == 1 || answer(decisions++) ? out.front() : out.back());
  }
  return path;
}

/// Paths with every count of true answers. Plain variables mostly count, and random paths seldom reach their extremes.
std::set<Path> counting_paths(const Graph& graph) {
  std::set<Path> paths;
  for (const bool first : {true, false}) {
    Path last;
    for (std::size_t count = 0;; ++count) {
      Path path = path_by(graph, [&](std::size_t k) { return (k < count) == first; });
      if (path == last) break;
      paths.insert(last = std::move(path));
    }
  }
  return paths;
}

bool for_each_path(const Graph& graph, Path& path, FunctionRef<bool(const Path&)> holds) {
  const std::vector<EdgeId>& out = graph.states[path.empty() ? 0 : graph.edges[path.back()].to].out;
  if (out.empty()) return holds(path);
  return std::all_of(out.begin(), out.end(), [&](EdgeId edge) {
    path.push_back(edge);
    const bool held = for_each_path(graph, path, holds);
    path.pop_back();
    return held;
  });
}

class RandomPaths {
 public:
  explicit RandomPaths(const Graph& graph) : graph_(graph), pass_ends_(graph.states.size()) {
    for (StateId state = 0; state < graph.states.size(); ++state) {
      if (graph.states[state].stop == Stop::next_pass) pass_ends_[graph.states[state].loop] = state;
    }
  }

  /// It goes through a random edge, so that those behind many early returns are reached too.
  Path any() {
    // With every bias equally likely, so is every count of true answers.
    bias_ = random_() % 2 == 0 ? 0.5 : fraction();
    const auto edge = static_cast<EdgeId>(random_() % graph_.edges.size());
    Path path = between(0, graph_.edges[edge].from);
    path.push_back(edge);
    return continued(std::move(path));
  }

  /// The same, with up to three whole passes wherever a loop starts.
  Path with_repeats(const Path& path, int depth = 0) {
    Path longer;
    for (const EdgeId edge : path) {
      longer.push_back(edge);
      const StateId head = graph_.edges[edge].to;
      for (auto passes = repeats(head) && depth < 4 ? random_() % (depth == 0 ? 4 : 2) : 0; passes > 0; --passes)
        longer = joined(std::move(longer), with_repeats(between(head, pass_ends_[head]), depth + 1));
    }
    return longer;
  }

  /// Up to 16 different ways through a loop's body.
  std::vector<Path> some_passes(StateId head) {
    std::set<Path> passes;
    for (int k = 0; k < 64 && passes.size() < 16; ++k) {
      bias_ = k < 2 ? k : 0.5;
      passes.insert(between(head, pass_ends_[head]));
    }
    return {passes.begin(), passes.end()};
  }

  Path with_many_passes(StateId head, std::span<const Path> passes, std::size_t steps) {
    Path path = between(0, head);
    for (std::size_t taken = 0; taken < steps;) {
      for (const EdgeId edge : passes[random_() % passes.size()]) {
        path.push_back(edge);
        taken += 1 + graph_.edges[edge].steps.size();
      }
    }
    const auto is_exit = [&](const State& state) { return state.stop == Stop::loop_exit && state.loop == head; };
    const auto exit = std::find_if(graph_.states.begin(), graph_.states.end(), is_exit) - graph_.states.begin();
    return continued(joined(std::move(path), between(head, static_cast<StateId>(exit))));
  }

  /// Whether the state is the head of a loop that can take a second pass.
  [[nodiscard]] bool repeats(StateId state) const { return pass_ends_[state] != 0; }

 private:
  double fraction() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  EdgeId one_of(const std::vector<EdgeId>& edges) {
    if (edges.size() == 1) return edges[0];
    if (edges.size() == 2 && graph_.edges[edges[0]].answer != graph_.edges[edges[1]].answer)
      return edges[(fraction() < bias_) == graph_.edges[edges[0]].answer ? 0 : 1];
    return edges[random_() % edges.size()];
  }

  /// Every path to `last` goes through `first`.
  Path between(StateId first, StateId last) {
    Path path;
    for (; last != first; last = graph_.edges[path.back()].from) path.push_back(one_of(graph_.states[last].in));
    return {path.rbegin(), path.rend()};
  }

  Path continued(Path path) {
    for (;;) {
      const std::vector<EdgeId>& out = graph_.states[graph_.edges[path.back()].to].out;
      if (out.empty()) return path;
      path.push_back(one_of(out));
    }
  }

  const Graph& graph_;
  std::vector<StateId> pass_ends_;  ///< For a loop's head: its next_pass.
  std::mt19937_64 random_;          // NOLINT(cert-msc32-c, cert-msc51-cpp): every launch must record the same.
  double bias_ = 0.5;
};

/// Kleitman and Spencer's covering array: each decision has a code with a bit for each run, and any two codes have all
/// four combinations of bits. So 6 runs serve 10 decisions, and 8 serve 35.
class Cover {
 public:
  explicit Cover(const Graph& graph)
      : graph_(graph), counts_(path_counts(graph)), codes_(graph.states.size()), pairs_(graph.edges.size()) {
    const auto decisions = std::count_if(graph.states.begin(), graph.states.end(),
                                         [&](const State& state) { return is_even_decision(state); });
    std::vector<std::uint32_t> codes;
    while (std::ssize(codes) < decisions) {
      codes.clear();
      ++runs_;
      for (std::uint32_t code = 0; code < 1U << (runs_ - 1); ++code) {
        if (std::popcount(code) == (runs_ + 1) / 2) codes.push_back(code);
      }
    }
    auto code = codes.begin();
    for (const StateId state : in_order(graph)) {
      if (is_even_decision(graph.states[state])) codes_[state] = *code++;
    }
  }

  /// Adds each run through the edge that takes a new pair of edges.
  void add_through(EdgeId target, std::vector<Path>& paths) {
    constexpr std::size_t most_edges_to_pair = 256;
    if (graph_.edges.size() > most_edges_to_pair && !pairs_[target].empty()) return;
    const std::vector<bool> leads_there = states_before(graph_.edges[target].from);
    for (int run = 0; run <= runs_; ++run) {
      Path path;
      for (StateId at = 0; !graph_.states[at].out.empty(); at = graph_.edges[path.back()].to) {
        const std::vector<EdgeId>& out = graph_.states[at].out;
        const bool first = leads_there[graph_.edges[out.front()].to];
        const bool last = leads_there[graph_.edges[out.back()].to];
        path.push_back(at == graph_.edges[target].from ? target
                       : first != last                 ? (first ? out.front() : out.back())
                                                       : free_choice(at, run));
      }
      if (note_pairs(path)) paths.push_back(std::move(path));
    }
  }

 private:
  [[nodiscard]] double count_after(EdgeId edge) const { return counts_[graph_.edges[edge].to]; }

  /// An uneven one, such as an early return, would keep half of the runs from all that follows.
  [[nodiscard]] bool is_even_decision(const State& state) const {
    return state.out.size() == 2 && count_after(state.out[0]) <= 4 * count_after(state.out[1]) &&
           count_after(state.out[1]) <= 4 * count_after(state.out[0]);
  }

  [[nodiscard]] EdgeId free_choice(StateId state, int run) const {
    const std::vector<EdgeId>& out = graph_.states[state].out;
    if (codes_[state] != 0) return out[run == runs_ ? 1 : codes_[state] >> run & 1];
    // The last run takes the smaller sides, and false where they are even.
    return (count_after(out.front()) > count_after(out.back())) == (run < runs_) ? out.front() : out.back();
  }

  [[nodiscard]] std::vector<bool> states_before(StateId last) const {
    std::vector<bool> found(graph_.states.size());
    for (std::vector<StateId> pending{last}; !pending.empty();) {
      const StateId state = pending.back();
      pending.pop_back();
      if (found[state]) continue;
      found[state] = true;
      for (const EdgeId edge : graph_.states[state].in) pending.push_back(graph_.edges[edge].from);
    }
    return found;
  }

  bool note_pairs(const Path& path) {
    bool has_new = false;
    for (auto later = path.begin(); later != path.end(); ++later) {
      std::vector<bool>& seen = pairs_[*later];
      seen.resize(graph_.edges.size());
      for (auto earlier = path.begin(); earlier <= later; ++earlier) {
        has_new = has_new || !seen[*earlier];
        seen[*earlier] = true;
      }
    }
    return has_new;
  }

  const Graph& graph_;
  std::vector<double> counts_;
  std::vector<std::uint32_t> codes_;
  int runs_ = 1;
  std::vector<std::vector<bool>> pairs_;  ///< For an edge that some run takes: the edges that such runs take before it.
};

/// For each of a loop's exits, a path that first takes each edge of its body twice. These show whether a host value has
/// begun to change from pass to pass, as `weight *= decay` does once decay is not 1.
void add_with_passes(const Graph& graph, const std::vector<Path>& paths, StateId head, std::vector<Path>& longer) {
  const auto after_head = [&](const Path& path) {
    const auto entry = std::find(path.begin(), path.end(), graph.states[head].in[0]);
    return entry != path.end() ? entry + 1 : entry;
  };
  const auto leads_to = [&](EdgeId edge, Stop stop) {
    const State& state = graph.states[graph.edges[edge].to];
    return state.stop == stop && state.loop == head;
  };
  Path passes;
  std::set<EdgeId> taken;
  for (const Path& path : paths) {
    const auto is_new = [&](EdgeId edge) { return taken.insert(edge).second; };
    if (leads_to(path.back(), Stop::next_pass) && std::count_if(after_head(path), path.end(), is_new) != 0)
      passes.insert(passes.end(), after_head(path), path.end());
  }
  for (const Path& path : paths) {
    const auto exit =
        std::find_if(path.begin(), path.end(), [&](EdgeId edge) { return leads_to(edge, Stop::loop_exit); });
    if (passes.empty() || exit == path.end() || !taken.insert(*(exit + 1)).second) continue;
    Path& added = longer.emplace_back(joined(joined({path.begin(), after_head(path)}, passes), passes));
    added.insert(added.end(), after_head(path), path.end());
  }
}

}  // namespace

bool for_each_sample(const Graph& graph, FunctionRef<bool(const Path&)> holds) {
  RandomPaths random(graph);
  if (Path path; has_few_paths(graph, few_to_test)) {
    if (!for_each_path(graph, path, holds)) return false;
  } else {
    std::set<Path> regular = counting_paths(graph);
    for (std::size_t period = 2; period <= 4; ++period) {
      for (unsigned pattern = 1; pattern + 1 < 1U << period; ++pattern)
        regular.insert(path_by(graph, [&](std::size_t k) { return (pattern >> k % period & 1) != 0; }));
    }
    if (!std::all_of(regular.begin(), regular.end(), holds)) return false;
    for (int k = 0; k < random_samples; ++k) {
      if (!holds(random.any())) return false;
    }
  }
  std::vector<StateId> heads;
  for (StateId state = 0; state < graph.states.size(); ++state) {
    if (random.repeats(state)) heads.push_back(state);
  }
  for (int k = 0; k < samples_with_repeats && !heads.empty(); ++k) {
    if (!holds(random.with_repeats(random.any()))) return false;
  }
  return std::all_of(heads.begin(), heads.end(), [&](StateId head) {
    // A loop without bounds is the likelier to count its passes in a plain variable.
    const std::size_t steps = steps_in_long_samples / (graph.states[head].stop == Stop::loop_test ? heads.size() : 1);
    const std::vector<Path> passes = random.some_passes(head);
    // Passes that are all alike find one that counts a streak.
    const auto holds_for_streak = [&](const Path& pass) {
      return holds(random.with_many_passes(head, {&pass, 1}, steps / passes.size()));
    };
    return holds(random.with_many_passes(head, passes, steps)) &&
           (passes.size() == 1 || std::all_of(passes.begin(), passes.end(), holds_for_streak));
  });
}

std::vector<Path> covering_paths(const Graph& graph) {
  std::vector<Path> paths;
  if (Path path; has_few_paths(graph, graph.has_plain_state ? few_with_plain_state : few_to_repeat)) {
    for_each_path(graph, path, [&](const Path& each) {
      paths.push_back(each);
      return true;
    });
  } else {
    Cover cover(graph);
    for (EdgeId edge = 0; edge < graph.edges.size(); ++edge) cover.add_through(edge, paths);
    // With these, a count that made no difference before is seen when it begins to.
    for (const bool answer : {true, false}) {
      const Path extreme = path_by(graph, [&](std::size_t) { return answer; });
      if (std::find(paths.begin(), paths.end(), extreme) == paths.end()) paths.push_back(extreme);
    }
    for (const Path& counting : graph.has_plain_state ? counting_paths(graph) : std::set<Path>())
      paths.push_back(counting);
  }
  std::vector<Path> longer;
  for (StateId head = 0; head < graph.states.size(); ++head) {
    if (is_loop_head(graph.states[head].stop)) add_with_passes(graph, paths, head, longer);
  }
  paths.insert(paths.end(), longer.begin(), longer.end());
  return paths;
}

Path without_repeats(const Graph& graph, const Path& path, std::size_t count) {
  Path shorter;
  for (const EdgeId edge : std::span(path).first(count)) {
    while (!shorter.empty() && graph.edges[shorter.back()].to != graph.edges[edge].from) shorter.pop_back();
    shorter.push_back(edge);
  }
  return shorter;
}

}  // namespace gridloom::detail::paths
