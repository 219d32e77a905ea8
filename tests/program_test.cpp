#include <locale>

#include "program/compiler.hpp"
#include "program/loop_edits.hpp"
#include "support/test.hpp"
#include "test_kernels.hpp"

namespace {

template <Number T = int>
T first_output(const Program& program) {
  const Array<T> out(1);
  program.kernel("k")(Grid{.global = {1}}, out);
  return out[0];
}

struct FrenchDigits : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
  [[nodiscard]] char do_thousands_sep() const override { return ' '; }
  [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

}  // namespace

TEST_CASE("files build as editors save them, from awkward paths") {
  const test::Folder folder;
  folder.write("my kernels/données/a b.cl", "\xEF\xBB\xBF#pragma once\r\n// caf\xE9\r\nconstant int a = \\\r\n 40;");
  folder.write("other/guarded.cl",
               "#ifndef G\r#define G\r#include <guarded.cl>\rconstant int b = 2;\r#endif // no newline");
  const auto file = folder.write("my kernels/données/k.cl",
                                 "\xEF\xBB\xBF#include \"a b.cl\"\r\n # include \"../données/a b.cl\" // again\r\n"
                                 "#include <guarded.cl>\r\n/*\r\n#include \"absent.cl\"\r\n*/\r\n#if 0\r\n"
                                 "#include \"absent.cl\"\r\n#endif\r\nkernel void k(global int* x) { *x = a + b; }");
  CHECK(first_output(Program::load(file, {.include_dirs = {folder.path() / "other"}})) == 42);
}

TEST_CASE("an error names the user's own file and line") {
  const test::Folder folder;
  folder.write("inner.cl", "#pragma once\n\nint f(void) { return first_mistake; }\n");
  const auto file = folder.write(
      "outer.cl", "#include <gridloom/grid.cl>\n#include \"inner.cl\"\n\n\nint g(void) { return second_mistake; }\n");
  CHECK_REFUSED(Program::load(file, {.defines = {{"A", 1}}}), BuildError, "inner.cl:3:", "first_mistake",
                "outer.cl:5:");
}

TEST_CASE("a source that cannot be used gets its cause") {
  const test::Folder folder;
  CHECK_REFUSED(Program::load(folder.path() / "absent.cl"), BuildError, "absent.cl", "No such file");
  CHECK_REFUSED(Program::load(folder.path()), BuildError, "directory");
  CHECK_REFUSED(Program::load(folder.write("wide.cl", std::string("\xFF\xFEk\0", 4))), BuildError, "UTF-16");
  CHECK_REFUSED(Program::load(folder.write("self.cl", "#include \"self.cl\"\n")), BuildError, "self.cl",
                "includes itself");
  CHECK_REFUSED(Program::from_source("\n#include \"absent.cl\""), BuildError, "<source>:2", "absent.cl");
  CHECK_REFUSED(Program::from_source("\n/* open"), BuildError, "<source>:2", "comment");
  CHECK_REFUSED(Program::from_source("", {.compiler_flags = {"-I/usr"}}), ArgumentError, "include_dirs");
  CHECK_REFUSED(Define("two words", 1), ArgumentError, "two words");
  CHECK_REFUSED(Define("A", "1\n#error"), ArgumentError, "one line");
  CHECK(Program::from_source("").kernels().empty());
}

TEST_CASE("no-break spaces count as spaces") {
  CHECK(Program::from_source("kernel\xC2\xA0void\xC2\xA0k(int\xC2\xA0n) {}").kernel("k").signature() ==
        "kernel void k(int n)");
}

TEST_CASE("a loop fetches ahead only the global arrays that every point reads") {
  const auto edited = [](const std::string& body) {
    const std::string head =
        "kernel void k(loom_space s, global const int* x, local int* t, global int *y) {LOOM_FOR(s, i)";
    const std::string text = detail::add_prefetches(head + body + "}");
    return text.substr(head.size(), text.size() - head.size() - body.size() - 1);
  };
  CHECK(edited("y[i] += x[i] * t[i];") ==
        " LOOM_AHEAD_(s, i, x, sizeof *x + sizeof *y) LOOM_AHEAD_(s, i, y, sizeof *x + sizeof *y)");
  CHECK(edited("{ y[i] = x[i]; }") == " LOOM_AHEAD_(s, i, x, sizeof *x)");
  CHECK(edited("if (i < 3) y[i] = x[i];").empty());
  CHECK(edited("y[i] = x[2 * i] + p.x[i];").empty());
}

TEST_CASE("BuildOptions::prefetch decides whether NVIDIA's compiler gets a loop that fetches ahead") {
  const test::Variable cold("GRIDLOOM_CACHE_MB", "0");
  const Device device = test::emulated([](Capabilities&) {});
  device.state().quirks.ptx = 50;
  for (const bool prefetch : {true, false}) {
    // This traversal leaves the PTX out, so that any driver builds it.
    const BuildOptions options{.traversal = Traversal::contiguous, .prefetch = prefetch};
    const detail::Source source = detail::source_from_string(
        "#include <gridloom/grid.cl>\nkernel void k(loom_space s, global int* x) { LOOM_FOR(s, i) x[i] += 1; }",
        options);
    const auto text =
        detail::compile(device.state(), source, options, detail::Author::user).program.getInfo<CL_PROGRAM_SOURCE>();
    CHECK((text.find("LOOM_AHEAD_(s, i, x,") != std::string::npos) == prefetch);
  }
}

TEST_CASE("defines keep their types and bits in any locale") {
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new FrenchDigits));
  const float above_one = std::nextafter(1.0f, 2.0f);
  const Program program = Program::from_source(
      "kernel void k(global float* f, global long* l) {\n"
      "  f[0] = HALF; f[1] = ABOVE; f[2] = ZERO; f[3] = 1-NEGATIVE; f[4] = INFINITE;\n"
      "  l[0] = MANY; l[1] = LOWEST; l[2] = sizeof(ZERO); l[3] = sizeof(T); l[4] = UNSIGNED - 8 > 0;\n}",
      {.defines = {{"HALF", 0.5f},
                   {"ABOVE", above_one},
                   {"ZERO", -0.0f},
                   {"NEGATIVE", -2},
                   {"INFINITE", -INFINITY},
                   {"MANY", 1234567},
                   {"LOWEST", INT64_MIN},
                   {"UNSIGNED", 7U},
                   Define::type<std::uint16_t>("T")}});
  std::locale::global(before);
  const Array<float> floats(5);
  const Array<std::int64_t> longs(5);
  program.kernel("k")(Grid{.global = {1}}, floats, longs);
  CHECK_SAME(floats.to_vector(), {0.5f, above_one, -0.0f, 3, -INFINITY});
  CHECK(longs.to_vector() == std::vector<std::int64_t>{1234567, INT64_MIN, 4, 2, 1});
}

TEST_CASE("embedded files include each other") {
  const Array<int> x{1, 2};
  Program::load(test_kernels(), "scale.cl").kernel("scale")(2, x);
  CHECK(x.to_vector() == std::vector{7, 14});
  CHECK_REFUSED(Program::load(test_kernels(), "absent.cl"), BuildError, "absent.cl", "parts/factor.cl");
}
