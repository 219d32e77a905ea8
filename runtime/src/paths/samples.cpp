#include "paths/samples.hpp"

#include <algorithm>
#include <bit>
#include <random>

namespace gridloom::detail::paths {
namespace {

constexpr int most_samples = 1024;
constexpr int samples_with_repeats = 128;
constexpr std::size_t steps_in_long_samples = 1 << 17;
constexpr int most_paths_to_repeat = 8;

/// For each state: how many paths go on from it.
std::vector<double> path_counts(const Graph& graph) {
  std::vector<double> counts(graph.states.size());
  const std::vector<StateId> order = in_order(graph);
  for (auto state = order.rbegin(); state != order.rend(); ++state) {
    for (const EdgeId edge : graph.states[*state].out) counts[*state] += counts[graph.edges[edge].to];
    counts[*state] = std::clamp(counts[*state], 1.0, 1e300);
  }
  return counts;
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

  Path with_many_passes(StateId head, std::size_t steps) {
    bias_ = 0.5;
    Path path = between(0, head);
    for (std::size_t taken = 0; taken < steps;) {
      for (const EdgeId edge : between(head, pass_ends_[head])) {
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
    for (int run = 0; run < runs_; ++run) {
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
    if (codes_[state] != 0) return out[codes_[state] >> run & 1];
    return count_after(out.front()) > count_after(out.back()) ? out.front() : out.back();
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

}  // namespace

bool for_each_sample(const Graph& graph, FunctionRef<bool(const Path&)> holds) {
  RandomPaths random(graph);
  if (Path path; path_counts(graph)[0] <= most_samples) {
    if (!for_each_path(graph, path, holds)) return false;
  } else {
    for (int k = 0; k < most_samples; ++k) {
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
    return holds(random.with_many_passes(head, steps_in_long_samples / heads.size()));
  });
}

std::vector<Path> covering_paths(const Graph& graph) {
  std::vector<Path> paths;
  if (Path path; path_counts(graph)[0] <= most_paths_to_repeat) {
    for_each_path(graph, path, [&](const Path& each) {
      paths.push_back(each);
      return true;
    });
    return paths;
  }
  Cover cover(graph);
  for (EdgeId edge = 0; edge < graph.edges.size(); ++edge) cover.add_through(edge, paths);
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
