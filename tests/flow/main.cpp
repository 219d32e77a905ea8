/// \file
/// Records the examples and the random functions of some seeds, twice each, and interprets them. This is built by
/// several compilers, at each level of optimization. Usage: flow FIRST_SEED END_SEED
#include <iostream>
#include <string>

#include "flow/examples.hpp"
#include "flow/random_flow.hpp"
#include "ir/interpreter.hpp"
#include "ir/verify.hpp"
#include "record/recording.hpp"

namespace {

using namespace gridloom;

/// What the body leaves in `out`. Any other array holds `input`.
template <class T, int Rank, class Body>
std::vector<T> interpreted(std::int64_t points, const Body& body, const Array<T, Rank>& out, std::vector<T> input) {
  detail::Recorder recorder("parallel_for", {});
  detail::record_over<void>(recorder, points, body);
  const detail::Recording& recording = recorder.recording();
  if (const std::string fault = detail::ir::first_violation(recording.module); !fault.empty()) throw Error(fault);

  std::vector<T> output(static_cast<std::size_t>(out.size()));
  std::vector<std::span<std::byte>> memory;
  for (const detail::BoundArray& array : recording.arrays)
    memory.push_back(std::as_writable_bytes(std::span(array.view.storage == out.view().storage ? output : input)));
  detail::ir::Interpreter machine(recording.module, recording.numbers, memory);
  for (std::int64_t point = 0; point < points; ++point) {
    machine.set(detail::Input::i, {static_cast<std::uint64_t>(point)});
    machine.call(recording.module.function(0));
  }
  return output;
}

bool example_agrees(std::size_t example) {
  const Array<int> out(flow::side * flow::side);
  return interpreted(out.size(), flow::lambda_of(example, out), out, {}) == flow::on_host(example);
}

bool seed_agrees(std::size_t seed) {
  const flow::Case example(seed);
  const Array<unsigned, 2> in(Shape{flow::Case::points, flow::row_length});
  const Array<unsigned, 2> out(in.shape());
  return interpreted(flow::Case::points, example.body(in, out), out, example.input) == example.expected;
}

/// Empty if there is none.
std::string problem_with(bool (*agrees)(std::size_t), std::size_t which) {
  try {
    for (const char* launch : {"first", "second"}) {
      if (!agrees(which)) return std::string("the ") + launch + " recording differs from the host";
    }
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::size_t first = std::stoull(arguments[1]);
  const std::size_t end = std::stoull(arguments[2]);
  std::size_t failures = 0;
  std::size_t beyond_budget = 0;
  const auto report = [&](const std::string& name, const std::string& problem) {
    if (problem.empty()) return;
    std::cout << name << ": " << problem << '\n';
    ++failures;
  };
  for (std::size_t example = 0; example < flow::examples<int>.size(); ++example)
    report(flow::examples<int>[example].name, problem_with(example_agrees, example));
  for (std::size_t seed = first; seed < end; ++seed) {
    const std::string problem = problem_with(seed_agrees, seed);
    const bool is_too_large = problem.find("too many paths") != std::string::npos;
    beyond_budget += is_too_large ? 1 : 0;
    report("seed " + std::to_string(seed), is_too_large ? "" : problem);
  }
  std::cout << failures << " failed, and " << beyond_budget << " of " << end - first << " seeds had too many paths\n";
  // About one function in a hundred has plain variables that multiply its paths beyond the budget.
  return failures == 0 && beyond_budget <= (end - first) / 25 ? 0 : 1;
}
