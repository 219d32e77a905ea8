#include "graph/graphviz.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"

namespace gridloom::detail::graph {
namespace {

/// One line of a label, as it goes between quotes. Graphviz reads entities there, and wants UTF-8.
std::string label_line(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const char c = text[0];
    if (length == 0 || (c >= 0 && c < ' ')) {
      line += '?';
    } else if (c == '&') {
      line += "&amp;";
    } else {
      line.append(c == '"' || c == '\\' ? "\\" : "").append(text.substr(0, length));
    }
    text.remove_prefix(std::max<std::size_t>(1, length));
  }
  return line + "\\l";
}

std::string label_of(const Step& step, std::size_t launches) {
  std::string label = step.calls.size() > 1 ? label_line(formatted("{} calls, fused:", step.calls.size())) : "";
  for (const std::string& call : step.calls) label += label_line(call);
  if (step.dropped_arrays != 0) label += label_line(formatted("temporaries dropped: {}", step.dropped_arrays));
  return launches > 1 ? label + label_line(formatted("{} launches", launches)) : label;
}

}  // namespace

std::string to_graphviz(std::span<const Step> steps, const Replay& replay) {
  std::string text = "digraph gridloom {\n  node [shape=box];\n";
  for (const Replay::Unit& unit : replay.units()) {
    if (unit.stretch) text += formatted("  subgraph cluster_{} {{\n    label=\"one kernel\";\n", unit.first_step);
    for (std::size_t k = unit.first_step; k < unit.first_step + unit.steps; ++k) {
      text += formatted("{}step{} [label=\"{}\"];\n", unit.stretch ? "    " : "  ", k,
                        label_of(steps[k], unit.commands.size()));
    }
    if (unit.stretch) text += "  }\n";
  }
  std::map<const Storage*, std::size_t> last_writers;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (k > 0) {
      text += formatted("  step{} -> step{} [style=dashed, label=\"{}\"];\n", k - 1, k,
                        label_line("not fused: " + steps[k].why_apart));
    }
    std::set<std::size_t> sources;
    for (const Touch& touch : steps[k].touches) {
      const auto writer = last_writers.find(touch.view.storage.get());
      if (writer != last_writers.end() && writer->second != k && touch.access != Access::overwrite)
        sources.insert(writer->second);
      if (touch.access != Access::read) last_writers[touch.view.storage.get()] = k;
    }
    for (const std::size_t source : sources) text += formatted("  step{} -> step{};\n", source, k);
  }
  return text + "}\n";
}

}  // namespace gridloom::detail::graph
