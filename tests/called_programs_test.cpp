/// \file
/// The programs whose functions one lambda calls share nothing with it, or with each other.
#include "support/test.hpp"

namespace {

struct Ball {
  float mass;
  float x;
};

}  // namespace

GRIDLOOM_STRUCT(Ball, mass, x);

TEST_CASE("programs keep their own defines, functions, types and constants", "[kernels]") {
  const test::Folder folder;
  folder.write("common.cl", R"(#pragma once
#include <gridloom/grid.cl>
#ifndef __OPENCL_VERSION__
typedef unsigned int uint;
static inline int mad24(int a, int b, int c) { return a * b + c; }
#endif
typedef REAL real;
typedef struct { real mass; } Pair;
enum { TENS = 10 * GAIN };
constant int table[2] = {GAIN, TENS};
#define NAMED(name) name##_of_gain
static int NAMED(hundreds)(void) { return 100 * GAIN; }
static real mass(Ball ball) { const Pair pair = {ball.mass}; return pair.mass; }
int gain(Ball ball) { return mad24(table[0], (int)(2 * mass(ball)), table[1]) + (uint)hundreds_of_gain(); }
kernel void k(loom_space space, global int* x) { LOOM_FOR(space, i) x[i] = GAIN; }
)");
  const auto gain = [&](int value, const char* real) {
    const std::string text = "#ifndef GAIN\n#define GAIN " + std::to_string(value) + "\n#endif\n#include <common.cl>";
    const BuildOptions options{
        .defines = {{"REAL", real}}, .include_dirs = {folder.path()}, .declarations = {declaration<Ball>()}};
    return Program::from_source(text, options).function<int(Ball)>("gain");
  };
  const auto two = gain(2, "float");
  const auto three = gain(3, "int");
  const Array<Ball> balls{{1.5f, 0}};
  const Array<int> out(2);
  parallel_for(1, [&](auto i) {
    out[i] = two(balls[i]);
    out[i + 1] = three(balls[i]);
  });
  CHECK(out.to_vector() == std::vector{2 * 3 + 220, 3 * 2 + 330});
}

TEST_CASE("a program's names and macros reach neither the lambda nor the next program", "[kernels]") {
  const Program first = Program::from_source(R"(#undef INT_MAX
#define INT_MAX 5
#define given 1
#define max(a, b) 0
#define PASTED(name) name##_int
__attribute__((overloadable)) int size(int v) { return 4; }
int a0(int v) { return v + count; }
int PASTED(twice)(int v) { return 2 * v; })",
                                             {.defines = {{"count", 100}, {"args", "}"}}});
  const Program second = Program::from_source(R"(__attribute__((overloadable)) int size(long v) { return 8; }
int i(int count) { return max(count, INT_MAX - 1) - size(count); })");
  const auto a0 = first.function<int(int)>("a0");
  const auto twice = first.function<int(int)>("twice_int");
  const auto last = second.function<int(int)>("i");
  const Array<int> x{1, 2};
  parallel_for(2, [&](auto i) { x[i] = last(x[i]) - max(twice(a0(x[i])), 203); });
  CHECK(x.to_vector() == std::vector{INT32_MAX - 9 - 203, INT32_MAX - 9 - 204});
  CHECK(reduce(
            2, 0, [&](auto i) { return a0(cast<int>(i)); }, [](auto a, auto b) { return a + b; }) == 201);
}

TEST_CASE("a program's pragmas reach neither the lambda nor the next program") {
  const auto same =
      Program::from_source("#pragma OPENCL FP_CONTRACT ON\n#pragma pack(1)\nfloat same(float v) { return v; }")
          .function<float(float)>("same");
  const Program second = Program::from_source(
      "float rest(float a, float b) { return a * a - b; }\nint size(void) { return sizeof(struct { char c; int i; }); "
      "}");
  const auto rest = second.function<float(float, float)>("rest");
  const auto size = second.function<int()>("size");
  // The square's last bit is lost unless the multiplication and the subtraction are fused.
  const Array<float> x{1 + 0x1p-12f, 1 + 0x1p-11f, -1, -1, -1};
  parallel_for(1, [&](auto i) {
    x[i + 2] = same(x[i]) * x[i] - x[i + 1];
    x[i + 3] = rest(x[i], x[i + 1]);
    x[i + 4] = cast<float>(size());
  });
  CHECK_SAME(x.slice(2, 5).to_vector(), {0, 0, 8});
}
