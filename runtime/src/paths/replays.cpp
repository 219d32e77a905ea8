#include "paths/replays.hpp"

#include <algorithm>
#include <bit>

#include "paths/walks.hpp"

namespace gridloom::detail::paths {
namespace {

constexpr Few few_to_repeat{16, 1 << 9};
constexpr Few few_with_plain_state{1 << 10, 1 << 17};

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

}  // namespace gridloom::detail::paths
