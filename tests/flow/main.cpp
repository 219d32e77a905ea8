/// \file
/// Records the random functions of some seeds, twice each, and interprets them. This is built by several compilers, at
/// each level of optimization.
#include <cstdio>
#include <string>

#include "flow/random_flow.hpp"
#include "ir/interpreter.hpp"
#include "ir/verify.hpp"
#include "record/recording.hpp"

namespace {

using namespace gridloom;

std::vector<unsigned> interpreted(const flow::Case& example) {
  const Array<unsigned, 2> in(Shape{flow::Case::points, flow::row_length});
  const Array<unsigned, 2> out(in.shape());
  auto body = example.body(in, out);
  detail::Recorder recorder("parallel_for", {});
  detail::record_over<void>(recorder, flow::Case::points, body);
  const detail::Recording& recording = recorder.recording();
  if (const std::string fault = detail::ir::first_violation(recording.module); !fault.empty()) throw Error(fault);

  std::vector<unsigned> input = example.input;
  std::vector<unsigned> output(input.size());
  std::vector<std::span<std::byte>> memory;
  for (const detail::BoundArray& array : recording.arrays)
    memory.push_back(std::as_writable_bytes(std::span(array.view.storage == in.view().storage ? input : output)));
  detail::ir::Interpreter machine(recording.module, recording.numbers, memory);
  for (std::uint64_t point = 0; point < flow::Case::points; ++point) {
    machine.set(detail::Input::i, {point});
    machine.call(recording.module.function(0));
  }
  return output;
}

}  // namespace

int main(int count, char** arguments) {
  const std::uint64_t first = count == 3 ? std::stoull(arguments[1]) : 0;
  const std::uint64_t end = count == 3 ? std::stoull(arguments[2]) : 100;
  int failures = 0;
  for (std::uint64_t seed = first; seed < end; ++seed) {
    const flow::Case example(seed);
    try {
      if (interpreted(example) != example.expected || interpreted(example) != example.expected)
        throw Error("the result differs from the host's");
    } catch (const Error& error) {
      std::printf("seed %s: %s\n", std::to_string(seed).c_str(), error.what());
      ++failures;
    }
  }
  return failures != 0 ? 1 : 0;
}
