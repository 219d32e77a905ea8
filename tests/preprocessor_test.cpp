/// \file
/// A source means what it does to the driver's own preprocessor.
#include "support/test.hpp"

namespace {

namespace fs = std::filesystem;

/// What the kernel `k(global int* x)` leaves in x.
std::vector<int> outputs(const Program& program, std::int64_t count) {
  const Array<int> x(count);
  program.kernel("k")(Grid{.global = {1}}, x);
  return x.to_vector();
}

}  // namespace

TEST_CASE("macros choose the files that are included", "[kernels]") {
  const test::Folder folder;
  folder.write("default.cl", "#error the default\n");
  folder.write("my impl.cl", "*x++ = 1;\n");
  folder.write("choose.cl", "#ifndef IMPL\n#define IMPL \"default.cl\"\n#endif\n#include IMPL\n");
  folder.write("dir/two.cl", "*x++ = 2;\n");
  folder.write("parts/3.cl", "*x++ = 3;\n");
  folder.write("parts/4.cl", "*x++ = SQR(2);\n");
  folder.write("pick.cl", "#include QUOTED(parts/PART)\n#undef PART\n");
  folder.write("binary.cl", std::string("\0\1\0\1", 4));
  const auto file = folder.write("k.cl", R"(#define QUOTE(x) #x
#define QUOTED(x) QUOTE(x)
#ifdef __OPENCL_VERSION__
#define H <two.cl>
#else
#define H "default.cl"
#include NEVER_DEFINED
#include "binary.cl"
#endif
kernel void k(global int* x) {
#include "choose.cl"
%:include H
#define PART 3.cl
#include "pick.cl"
#define PART 4.cl
#include "pick.cl"
  *x = __LINE__;
})");
  const BuildOptions options{.defines = {{"IMPL", "\"my impl.cl\""}, {"SQR(x)", "((x) * (x))"}},
                             .include_dirs = {folder.path() / "dir"}};
  CHECK(outputs(Program::load(file, options), 5) == std::vector{1, 2, 3, 4, 17});
  CHECK_REFUSED(Program::load(file, {.defines = {{"IMPL", "\"absent.cl\""}}}), BuildError,
                "choose.cl:4:", "cannot find absent.cl");
  CHECK_REFUSED(Program::from_source("\n#include UNDEFINED"), BuildError, "<source>:2:", "needs a file name");
}

TEST_CASE("a file may include itself, and #pragma once goes by the file", "[kernels]") {
  const test::Folder folder;
  folder.write("a/once.cl", "#pragma once\n+1\n");
  folder.write("b/once.cl", "#pragma once\n+1\n");
  folder.write("a/next.cl", "+10\n#include_next <next.cl>\n");
  folder.write("b/next.cl", "+100\n");
  const auto file = folder.write("k.cl", R"(#if !defined(PASS)
#define PASS 1
kernel void k(global int* x) {
#include "k.cl"
  *x = 0
#include "a/once.cl"
#include "b/../a/once.cl"
#include "b/once.cl"
#include <next.cl>
  ;
}
#elif PASS == 1
*x++ = PASS;
#undef PASS
#define PASS 2
#include __FILE__
#else
*x++ = __INCLUDE_LEVEL__;
#endif)");
  CHECK(outputs(Program::load(file, {.include_dirs = {folder.path() / "a", folder.path() / "b"}}), 3) ==
        std::vector{1, 2, 112});
}

TEST_CASE("__has_include, __LINE__ and __FILE__ see the user's files", "[kernels]") {
  const test::Folder folder;
  folder.write("sub/beside.cl", "");
  folder.write("sub/has.cl", "#define HAS(name) __has_include(name)\n\nconstant int line = __LINE__;\n");
  const auto file = folder.write("sub/k 1?.cl", R"(#include <gridloom/grid.cl>
#include "has.cl"
#if 0
#include <gridloom/group.cl>
#endif
kernel void k(global int* x) {
  *x++ = __LINE__;
#if defined(__has_include) && __has_include("beside.cl") && __has_include(<gridloom/dma.cl>)
  *x++ = 1;
#endif
#define NAME "absent.cl"
#if __has_include(<beside.cl>) || __has_include("1.cl") || __has_include(NAME)
#if HAS("absent.cl")
#endif
#elif HAS("beside.cl")
  *x++ = __LINE__;
#endif
  *x++ = __LINE__;
  *x++ = line;
  for (int at = 0; at < (int)sizeof(__FILE__) - 1; ++at) *x++ = __FILE__[at];
})");
  std::vector expected{7, 1, 16, 18, 3};
  for (const char c : file.string()) expected.push_back(c);
  CHECK(outputs(Program::load(file), std::ssize(expected)) == expected);
}

TEST_CASE("the compiler decides where a loop's body ends", "[kernels]") {
  const std::string source = R"(#include <gridloom/grid.cl>
#define ADD(i) x[i] += 100;
kernel void k(loom_space space, global int* x) {
  LOOM_FOR(space, i) {
#ifdef EVEN
    if (i % 2 == 0) {
#else
    if (i % 2 == 1) {
#endif
      x[i] = 1;
#ifdef LEAVE
      return;
#endif
    }
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  LOOM_FOR(space, i) {
#ifdef EVEN
    if (i > 0) {
#endif
      x[i] += 10;
#ifdef EVEN
    }
#endif
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  LOOM_FOR(space, i) ADD(i)
  if (get_global_id(0) < 1000000) return; else x[0] = -1;
}
kernel void flat(loom_space space, global int* x) { LOOM_FOR_2D(space, r, c) x[r] = 0; })";
  const Array<int> x(3);
  Program::from_source(source, {.defines = {Define("EVEN")}}).kernel("k")(3, x);
  CHECK(x.to_vector() == std::vector{101, 110, 111});
  CHECK_REFUSED(Program::from_source(source, {.defines = {Define("LEAVE")}}), BuildError,
                "<source>:12:", "use continue");
}

TEST_CASE("a return in an included file is refused only inside a loop") {
  const test::Folder folder;
  folder.write("body.cl", "x[0] = 1;\nif (x[1] == 0) { return; }\n");
  const auto build = [&](const std::string& head) {
    return Program::from_source("#include <gridloom/grid.cl>\nkernel void k(loom_space s, global int* x) {" + head +
                                    "{\n#include <body.cl>\n}}",
                                {.include_dirs = {folder.path()}});
  };
  CHECK_REFUSED(build("LOOM_FOR(s, i)"), BuildError, "body.cl:2:", "use continue");
  CHECK_NOTHROW(build(""));
}

TEST_CASE("the cache notices each file that a build read or looked for") {
  const test::Folder folder;
  const test::Variable place("GRIDLOOM_CACHE_DIR", (folder.path() / "cache").c_str());
  const test::Variable limit("GRIDLOOM_CACHE_MB", nullptr);
  folder.write("dir/value.cl", "1");
  const auto file = folder.write("k.cl", R"(#define VALUE "value.cl"
kernel void k(global int* x) {
  *x =
#include VALUE
#if __has_include("extra.cl")
  + 10
#endif
  ;
})");
  const auto run = [&] { return outputs(Program::load(file, {.include_dirs = {folder.path() / "dir"}}), 1)[0]; };
  CHECK(run() == 1);
  const BuildCounts cold = build_counts();
  CHECK(run() == 1);
  CHECK(build_counts().compiled == cold.compiled);
  folder.write("dir/value.cl", "2");
  CHECK(run() == 2);
  folder.write("value.cl", "3");
  folder.write("extra.cl", "");
  CHECK(run() == 13);
}

TEST_CASE("the copies of includes are removed, and any TMPDIR will do") {
  const test::Folder folder;
  const fs::path temporary = folder.write(GENERATE("a b/kept", "a\"b/kept"), "").parent_path();
  folder.write("inner.cl", "int f(void) { return 1; }");
  const auto file = folder.write("outer.cl", "#include \"inner.cl\"\nint g(void) { return f(); }");
  const test::Variable variable("TMPDIR", temporary.c_str());
  CHECK_NOTHROW(Program::load(file));
  CHECK(std::distance(fs::directory_iterator(temporary), fs::directory_iterator()) == 1);
}

TEST_CASE("a program keeps its files as they were when it was loaded") {
  const test::Folder folder;
  folder.write("value.cl", "7");
  const Program program = Program::load(folder.write("k.cl", R"(#define VALUE "value.cl"
int value(void) { return
#include VALUE
; }
kernel void k(global int* x) { *x = value(); })"));
  folder.write("value.cl", "8");
  const Array<int> x(3);
  program.kernel("k")(Grid{.global = {1}}, x.slice(1, 2));
  const auto value = program.function<int()>("value");
  parallel_for(1, [&](auto i) { x[i] = value(); });
  CHECK(x.to_vector() == std::vector{7, 7, 0});
}
