#include "paths/samples.hpp"

#include <algorithm>
#include <random>
#include <span>

#include "paths/walks.hpp"

namespace gridloom::detail::paths {
namespace {

constexpr int random_samples = 1024;
constexpr int samples_in_stretches = 4096;
constexpr int samples_with_repeats = 128;
constexpr std::size_t steps_in_long_samples = 1 << 17;

constexpr Few few_to_test{1 << 16, 1 << 23};
constexpr Few too_few_to_sample{1 << 12, 1 << 23};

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

  /// Its answers change at only a few places, which are often close to each other or to an end. Such paths tell the
  /// values of a count or a streak apart where a plain variable is only compared with a threshold.
  Path in_stretches(std::size_t decisions) {
    std::vector<std::size_t> changes(1 + random_() % 6);
    std::size_t last = 0;
    for (std::size_t& change : changes) {
      const std::size_t around = random_() % 4 == 0 ? 0 : last;
      const std::size_t near = around + random_() % 7 - 3;
      last = change = (random_() % 2 == 0 ? near + 4 * decisions : random_()) % decisions;
    }
    const bool first = random_() % 2 == 0;
    return path_by(graph_, [&](std::size_t k) {
      return (std::count_if(changes.begin(), changes.end(), [&](std::size_t at) { return at <= k; }) % 2 == 0) == first;
    });
  }

  /// The same as `path`, with up to three whole passes wherever a loop starts.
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

}  // namespace

bool tests_every_path(const Graph& graph) { return has_few_paths(graph, few_to_test); }

bool for_each_sample(const Graph& graph, FunctionRef<bool(const Path&)> holds) {
  RandomPaths random(graph);
  // Even where every path follows, these find most faults of a graph much sooner.
  if (!has_few_paths(graph, too_few_to_sample)) {
    std::set<Path> regular = counting_paths(graph);
    const std::size_t decisions = regular.size() / 2 + 1;
    for (std::size_t period = 2; period <= 4; ++period) {
      for (unsigned pattern = 1; pattern + 1 < 1U << period; ++pattern)
        regular.insert(path_by(graph, [&](std::size_t k) { return (pattern >> k % period & 1) != 0; }));
    }
    if (!std::all_of(regular.begin(), regular.end(), holds)) return false;
    for (int k = 0; k < random_samples; ++k) {
      if (!holds(random.any())) return false;
    }
    for (int k = 0; k < samples_in_stretches && graph.has_plain_state; ++k) {
      if (!holds(random.in_stretches(decisions))) return false;
    }
  }
  if (Path path; tests_every_path(graph) && !for_each_path(graph, path, holds)) return false;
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

Path without_repeats(const Graph& graph, const Path& path, std::size_t count) {
  Path shorter;
  for (const EdgeId edge : std::span(path).first(count)) {
    while (!shorter.empty() && graph.edges[shorter.back()].to != graph.edges[edge].from) shorter.pop_back();
    shorter.push_back(edge);
  }
  return shorter;
}

}  // namespace gridloom::detail::paths
