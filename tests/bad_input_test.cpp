#include <fmt/core.h>

#include <filesystem>

#include "fuzz/targets.hpp"
#include "support/test.hpp"

TEST_CASE("parsers accept or refuse damaged input, and keep their promises") {
  std::mt19937_64 random(7);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  for (const fuzz::Target& target : fuzz::targets()) {
    INFO(target.name);
    for (const std::string& seed : target.seeds) CHECK(target.run(seed));
    int refused = 0;
    for (int round = 0; round < 3000; ++round) {
      std::string bytes = target.seeds[random() % target.seeds.size()];
      for (std::uint64_t edits = 1 + random() % 4; edits > 0; --edits) {
        const std::size_t at = random() % (bytes.size() + 1);
        const std::array<std::string, 5> insertions{"", std::string(1, static_cast<char>(random())), "99999999999",
                                                    "/*", bytes.substr(random() % (bytes.size() + 1), random() % 30)};
        bytes.replace(at, random() % 8 == 0 ? std::string::npos : random() % 3, insertions.at(random() % 5));
      }
      refused += target.run(bytes) ? 0 : 1;
    }
    CHECK(refused > 0);
  }
}

TEST_CASE("sources past the limits are refused") {
  const test::Folder folder;
  const auto huge = folder.write("huge.cl", "");
  std::filesystem::resize_file(huge, std::int64_t{1} << 36);
  CHECK_REFUSED(Program::load(huge), BuildError, "huge.cl", "limit of 64 MiB");
  for (int k = 0; k < 300; ++k) {
    folder.write(fmt::format("deep{}.cl", k), fmt::format("#include \"deep{}.cl\"\n", k + 1));
    const std::string next = fmt::format("#include \"wide{}.cl\"\n", k + 1);
    if (k < 60) folder.write(fmt::format("wide{}.cl", k), next + next);
  }
  CHECK_REFUSED(Program::load(folder.path() / "deep0.cl"), BuildError, "more than 200 deep");
  CHECK_REFUSED(Program::load(folder.path() / "wide0.cl"), BuildError, "20000 directives");
}

TEST_CASE("lambdas past the limits are refused") {
  const Array<int> x{1};
  const auto unrolled = [&](auto i) {
    for (std::int64_t k = 0; k < std::int64_t{1} << 40; ++k) x[i] += 1;
  };
  CHECK_REFUSED(parallel_for(1, unrolled), ArgumentError, "1048576 operations", "range()");
  const std::function<void()> nest = [&] { if_(x[0] > 0, nest); };
  CHECK_REFUSED(parallel_for(1, [&](auto) { nest(); }), ArgumentError, "250 deep");
  parallel_for(1, [&](auto i) { x[i] += 1; });
  CHECK(x[0] == 2);
}

TEST_CASE("a define, a flag or a name brings in no option and no source") {
  for (const char* name : {"A -cl-fast-relaxed-math", "A\n#error", "A=1", "A(x) B(y)", "A(x\n)", "A(x,)", "A (x)", ""})
    CHECK_REFUSED(Define(name, 1), ArgumentError, "Cannot define");
  for (const char* text : {"1\n#error", "1\r#error", "1 /*", "1 \\", "1 ?\?/"})
    CHECK_REFUSED(Define("A", text), ArgumentError, "one line");
  const std::string source = "kernel void k(global int* x) {\n#ifdef B\n*x = 1;\n#else\n*x = 2;\n#endif\n}";
  for (const char* flag : {"-w -DB", "-DB", "-w\t-DB", "@options", "-I.", "-imacrosa.cl", "--include=a.cl"})
    CHECK_REFUSED(Program::from_source(source, {.compiler_flags = {flag}}), ArgumentError, "not allowed");
  const test::Folder folder;
  const Array<int> x(1);
  const Program program = Program::load(folder.write("a\" -DB\n#define B\n.cl", source),
                                        {.defines = {{"A", "1 -DB"}}, .include_dirs = {". -DB"}});
  program.kernel("k")(Grid{.global = {1}}, x);
  CHECK(x[0] == 2);
  CHECK_REFUSED(program.kernel("k() {} kernel void j"), ArgumentError, "no kernel called");
}

TEST_CASE("a kernel may have no parameters") {
  const Program program =
      Program::from_source("kernel void a(void) {}\n__kernel __attribute__((vec_type_hint(int))) void b() {}");
  for (const Kernel& kernel : program.kernels()) {
    CHECK(kernel.signature() == "kernel void " + kernel.name() + "()");
    CHECK_NOTHROW(kernel(Grid{.global = {1}}).wait());
  }
}
