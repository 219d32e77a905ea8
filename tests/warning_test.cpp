/// \file
/// Lambdas that run, but seldom mean what they say, warn once.
#include <unistd.h>

#include <cstdio>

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
