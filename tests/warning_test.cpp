/// \file
/// Lambdas that run, but seldom mean what they say, warn once.
#include <unistd.h>

#include <cstdio>

#include "launch/same_bits.hpp"
#include "support/test.hpp"

namespace {

/// What two calls print to standard error.
std::string warnings_of(const std::function<void()>& action) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  const int before = dup(STDERR_FILENO);
  dup2(fileno(file.get()), STDERR_FILENO);
  action();
  action();
  dup2(before, STDERR_FILENO);
  close(before);
  std::string text(4096, '\0');
  text.resize(static_cast<std::size_t>(pread(fileno(file.get()), text.data(), text.size(), 0)));
  return text;
}

bool warns_once(const std::string& part, const std::function<void()>& action) {
  const std::string text = warnings_of(action);
  UNSCOPED_INFO(text);
  return text.find(part) != std::string::npos && text.find(part) == text.rfind(part);
}

}  // namespace

TEST_CASE("an assignment to a copy of an element that nothing reads") {
  const Array<int> x(8);
  const Array<int> y(8);
  const auto bump = [](auto&& element) { element += 1; };
  CHECK(warns_once("a.ref(i)", [&] {
    parallel_for(8, [&](auto i) {
      auto&& element = x[i];
      element = 5;
    });
  }));
  CHECK(warns_once("warning_test.cpp:", [&] {
    parallel_for(8, [&](auto i) {
      if (y[i] == 0) bump(x[i]);
    });
  }));
  CHECK(warns_once("on the host", [&] { bump(x[0]); }));
  CHECK(x.to_vector() == std::vector<int>(8));

  const auto read_on_one_path = [&](auto i) {
    auto value = x[i];
    value += 2;
    if (i > 3) y[i] = value;
    bump(x.ref(i));
  };
  CHECK(warnings_of([&] { parallel_for(8, read_on_one_path); }).find("copy") == std::string::npos);
}

TEST_CASE("a point that reads what another writes") {
  const Array<int> x(100);
  const Array<int, 2> grid(Shape{10, 10});
  const auto warns = [](const std::function<void()>& action) { return warns_once("no set order", action); };
  CHECK(warns([&] { parallel_for(Range{1, 100}, [&](auto i) { x[i] += x[i - 1]; }); }));
  CHECK(warns([&] { parallel_for(100, [&](auto i) { x[0] += i; }); }));
  CHECK(warns([&] { parallel_for(100, [&](auto i) { x[i] = x[99 - i]; }); }));
  CHECK(warns([&] { parallel_for(99, [&](auto i) { x[i] = x.slice(1, 100)[i]; }); }));
  CHECK(warns([&] {
    parallel_for(grid.shape(), [&](auto r, auto c) {
      if (r > 0) grid(r, c) = grid(r - 1, c);
    });
  }));

  const std::string text = warnings_of([&] {
    parallel_for(Range{1, 99, 2}, [&](auto i) { x[i] = x[i - 1] + x[i + 1]; });
    parallel_for(Range{1, 99}, [&](auto i) {
      if (i % 2 == 0) x[i] = x[i - 1] + x[i + 1];
    });
    parallel_for(100, [&](auto i) {
      if (i < 50) x[i] += x[i + 50];
    });
    parallel_for(100, [&](auto i) { atomic_add(x[0], i); });
  });
  CHECK(text.find("no set order") == std::string::npos);
}

TEST_CASE("a checked run names the first operation that gives up the same bits") {
  const test::Outcome outcome = test::run_child("two lambdas give up the same bits");
  const std::string text = "first operation that may give other bits";
  INFO(outcome.output);
  CHECK(outcome.output.find(text) != std::string::npos);
  CHECK(outcome.output.find(text) == outcome.output.rfind(text));
  CHECK(outcome.output.find("fast_math") == std::string::npos);
  CHECK(outcome.output.find("warning_test.cpp:") != std::string::npos);
}

TEST_CASE("two lambdas give up the same bits", "[.]") {
  const test::Variable checking("GRIDLOOM_CHECK", "1");
  const Array<float> total(1);
  parallel_for(2, [&](auto) { atomic_add(total[0], 0.5f); });
  parallel_for(0, [&](auto i) { total[i] = 0; }, {.fast_math = true});
  CHECK(total.to_vector() == std::vector{1.0f});
}

TEST_CASE("each way to give up the same bits has its reason") {
  const auto of_lambda = [](const auto& body, bool denormals = true, bool exact_division = true) {
    detail::DeviceFacts facts = current_device().state();
    facts.capabilities.denormals = denormals;
    facts.capabilities.exact_division = exact_division;
    detail::Recorder recorder("parallel_for", {});
    detail::record_over<void>(recorder, 2, body);
    return detail::source_of_other_bits(recorder.recording(), false, facts);
  };
  const auto of_text = [](const std::string& text) {
    detail::SourceFiles files(std::string_view(text), {});
    return detail::source_of_other_bits(files, false);
  };
  const auto has = [](const std::string& reason, const char* part) { return reason.find(part) != std::string::npos; };
  const Array<float> x(2);
  const Array<int> counts(2);
  const Tally<float> tally(2, 1);
  const auto sound = [&](auto i) {
    atomic_add(tally[i], exp(x[i]) / 3);
    atomic_add(counts[0], 1);
  };
  CHECK(of_lambda(sound).empty());
  CHECK(has(of_lambda(sound, false), "lacks denormals"));
  CHECK(has(of_lambda(sound, true, false), "needs exact_division"));
  CHECK(has(of_lambda([&](auto) { atomic_sub(x[0], 1); }), "add to a Tally"));
  CHECK(has(of_lambda([&](auto i) { x[i] = atomic_add(counts[0], 1); }), "order of the points"));
  const std::string unfused = "#pragma OPENCL FP_CONTRACT OFF\n";
  CHECK(of_text(unfused + "float f(float x) { return loom_exp(x) * 3 + 1; } // sin(x)").empty());
  CHECK(of_text("int dot(int a) { return a * a; } int g() { return dot(2); }").empty());
  CHECK(has(of_text(unfused + "#define E(x) native_exp(x)\n"), "the driver's native_exp"));
  CHECK(has(of_text("float f(float x) { return x * 3 + 1; }"), "FP_CONTRACT OFF"));
  CHECK(has(of_text("void f(global void* p) { loom_atomic_add_float(p, 1); }"), "no set order"));
}

TEST_CASE("a plain count or streak of many branches that meets a threshold is right, or refused") {
  static constexpr int length = 32;
  // Every way to have up to two marks, and one stretch of them.
  std::vector<std::uint32_t> words{0};
  for (int high = 0; high < length; ++high) {
    for (int low = 0; low <= high; ++low)
      words.insert(words.end(), {1U << high | 1U << low, (2U << high) - (1U << low)});
  }
  const Array<std::uint32_t> marks(words);
  const Array<int> found(marks.size());
  const auto has_few = [](auto word) {
    int count = 0;
    for (int k = 0; k < length; ++k) {
      if (word >> k & 1) ++count;
    }
    return count <= 2;
  };
  CHECK(warns_once("Value<int> count",
                   [&] { parallel_for(marks.size(), [&](auto i) { found[i] = has_few(marks[i]); }); }));
  std::vector<int> expected(words.size());
  std::transform(words.begin(), words.end(), expected.begin(), has_few);
  CHECK_SAME(found.to_vector(), expected);
  const auto has_streak = [](auto word) {
    int streak = 0;
    bool is_long = false;
    for (int k = 0; k < length; ++k) {
      streak = word >> k & 1 ? streak + 1 : 0;
      is_long = is_long || streak >= 12;
    }
    return is_long;
  };
  CHECK_REFUSED(parallel_for(marks.size(), [&](auto i) { found[i] = has_streak(marks[i]); }), ArgumentError,
                "too many paths", "Value<T>");
}
