/// \file
/// Programs and launches, and through the .cl files beside this one, the OpenCL C headers.
#include <gridloom/build_options.hpp>
#include <gridloom/kernel.hpp>
#include <gridloom/program.hpp>
#include <gridloom/staging.hpp>

#include "check.hpp"

namespace {

using namespace gridloom;

Program load_loops(Traversal traversal) {
  return Program::load(
      "loops.cl",
      {.defines = {Define::type<float>("REAL"), {"SCALE", 0.5f}}, .include_dirs = {"include"}, .traversal = traversal});
}

void run_line(const Program& program) {
  const Kernel line = program.kernel("line");
  const Array<float> x{2, 4, 6, 8};
  const Array<float> y{1, 1, 1, 1};
  line(Space{4}, 3, x, y).wait();
  CHECK(y.to_vector() == Floats{8, 1, 1, 17});
  CHECK(line.name() == "line" && line.signature().starts_with("kernel void line(loom_space space, "));
  CHECK(line.max_group_size() >= 1 && line.max_group_size(y.device()) == line.max_group_size());
  CHECK(line.grid_for(Space{4}.with_group_size(2).with_group_count(3)).global[0] == 6);
  CHECK(line.grid_for(Space{4}.with_group_size(2), y.device()).local[0] == 2);
  CHECK_THROWS(ArgumentError, line(Space{4}, 3, Array<int>(4), y));
  CHECK_THROWS(ArgumentError, line(Space{4}, 3, x, Array<const float>(y)));
  CHECK_THROWS(ArgumentError, program.kernel("circle"));
  CHECK(program.kernels().size() == 3 && program.kernels()[1].name() == "plane");
}

void run_loops(Traversal traversal) {
  const Program program = load_loops(traversal);
  run_line(program);
  const Array<std::int64_t> plane(6);
  program.kernel("plane")(Space{2, Range{2, -1, -2}}, plane);
  CHECK(plane.to_vector() == Longs{0, 0, 2, 10, 0, 12});
  const Array<std::uint64_t> bits(8);
  program.kernel("volume")(Space{2, 2, 2}, Array<std::uint64_t>(1), bits);
  CHECK(bits[0] == 0xe169c58d6627e8d5U);  // Philox4x32-10 of zeros, as its authors publish it.
  CHECK(bits[6] == 0x2299a39078130effU);
}

void run_staged(const Program& program, bool every_kernel) {
  const Array<int> x(tabulate(100, [](int k) { return k; }));
  const auto answer = [&](const char* name, int count) {
    const Array<int> out(count);
    program.kernel(name)(Grid{.groups = 1}, x, Array<int>{1, 0}, out);
    return out.to_vector();
  };
  CHECK(answer("by_hand", 32) == tabulate(32, [](int k) { return 62 - 2 * k; }));
  if (!every_kernel) return;
  CHECK(answer("rings", 32) == tabulate(32, [](int k) { return 4096 + 3 * (31 - k); }));
  CHECK(answer("patterns", 12) == Ints{1, 11, 2, 3, 0, 1, 3, 2, 1, 23, 12, 99});
}

Ints repeated(int times, const Ints& part, Ints before = {}) {
  for (int k = 0; k < times; ++k) before.insert(before.end(), part.begin(), part.end());
  return before;
}

void run_groups() {
  const Program program = Program::load("groups.cl");
  const auto joined = [&](const std::string& name) {
    const Array<int> out(4);
    program.kernel(name)(Grid{.global = {5}, .local = {5}}, out, Local<std::int64_t>{5});
    return out.to_vector();
  };
  for (const std::string type : {"int", "uint", "long", "ulong", "float", "double"}) {
    CHECK(joined("add_" + type) == Ints{20, 9, 5, 8});
    CHECK(joined("min_" + type) == Ints{2, 2, 2, 8} && joined("max_" + type) == Ints{6, 4, 3, 8});
  }
  CHECK(joined("last") == Ints{6, 4, 3, 8});
  const Array<int> updated(50);
  program.kernel("updates")(Grid{.global = {1}}, updated, Array<std::int64_t>(1));
  CHECK(updated.to_vector() == repeated(2, {5, 9, 8, 3, 7}, repeated(4, {5, 9, 8, 3, 7, 12, 4, 5, 6, 1})));
}

void load_in_other_ways() {
  const Device device = current_device();
  const auto answer = [](const Program& program) {
    const Array<int> out(2);
    program.kernel("k")(Grid{.global = {1}, .offset = {1}}, out);
    return out.to_vector();
  };
  const std::array<EmbeddedFile, 2> files{
      {{"a.cl", "#include \"b.cl\"\nkernel void k(global int* x) { x[get_global_id(0)] = B; }"},
       {"b.cl", "#ifndef B\n#define B 4\n#endif\n"}}};
  CHECK(answer(Program::load(files, "a.cl")) == Ints{0, 4});
  CHECK(answer(Program::load(files, "a.cl", {.defines = {{"B", "2 + 3"}}}, device)) == Ints{0, 5});
  const Program warned = Program::from_source("#warning mind the gap\nkernel void k(global whole* x) { *x = ON; }",
                                              {.defines = {Define("ON")},
                                               .fast_math = true,
                                               .compiler_flags = {"-cl-mad-enable"},
                                               .declarations = {"typedef int whole;"}},
                                              device);
  CHECK(answer(warned) == Ints{1, 0} && warned.log().find("mind the gap") != std::string::npos);
  CHECK_THROWS(BuildError, Program::from_source("no OpenCL C"));
  CHECK_THROWS(BuildError, Program::load("missing.cl", {}, device));
}

void usual() {
  run_line(load_loops(Traversal::automatic));
  run_staged(Program::load("staged.cl"), false);
}

void rest() {
  run_loops(Traversal::strided);
  run_loops(Traversal::contiguous);
  run_groups();
  CHECK(stagings() == stagings(current_device()) && stagings().size() >= 2);
  for (const Staging staging : stagings()) run_staged(Program::load("staged.cl", {.staging = staging}), true);
  load_in_other_ways();
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, usual, rest); }
