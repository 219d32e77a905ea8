/// \file
/// A dot product twice: by the library's call, and by the two kernels of dot.cl.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <gridloom/gridloom.hpp>

#include "dot_kernels.hpp"
#include "support/command_line.hpp"
#include "support/npy.hpp"

namespace {

using namespace gridloom;

template <Number T>
SumType<T> tree_dot(const Program& program, const Array<T>& x, const Array<T>& y) {
  using Sum = SumType<T>;
  if (x.empty()) return 0;
  auto values = Array<Sum>::uninitialized(x.size());
  program.kernel("multiply")(Space{x.size()}, x, y, values);

  // No pass waits on the host. Each is ordered after the one that writes its input.
  const Kernel add_up = program.kernel("add_up");
  const std::int64_t group = add_up.max_group_size() >= 256 ? 256 : 16;
  while (values.size() > 1) {
    const std::int64_t groups = (values.size() + group - 1) / group;
    const auto sums = Array<Sum>::uninitialized(groups);
    add_up(Grid{.global = {groups * group}, .local = {group}}, values.size(), values, sums, Local<Sum>{group});
    values = sums;
  }
  return values[0];
}

/// Integers must be exact, and floats within the rounding error of a tree.
template <Number T>
bool agrees_with_host(SumType<T> result, const std::vector<T>& a, const std::vector<T>& b) {
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, long double>;
  Wide total = 0;
  Wide magnitude = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Wide product = static_cast<Wide>(+a[i]) * static_cast<Wide>(+b[i]);
    total += product;
    magnitude += product > 0 ? product : -product;
  }
  if constexpr (std::is_integral_v<T>) {
    return static_cast<Wide>(result) == total;
  } else {
    using Limits = std::numeric_limits<T>;
    if (!(magnitude <= Limits::max())) return true;  // Where a sum overflows, the order decides what comes out.
    const auto count = static_cast<Wide>(a.size());
    return std::abs(result - total) <=
           magnitude * (32 * Limits::epsilon() + count * std::numeric_limits<Wide>::epsilon()) + count * Limits::min();
  }
}

template <Number T>
void compare(const std::vector<T>& a, const std::vector<T>& b) {
  sample::require(a.size() == b.size(),
                  fmt::format("the arrays have {} and {} elements; they must have as many", a.size(), b.size()));
  const Array<T> x(a);
  const Array<T> y(b);

  // The first call of each builds its kernels, so the second is timed.
  SumType<T> library = dot(x, y);
  const double library_ms = sample::milliseconds([&] { library = dot(x, y); });

  const Program program =
      Program::load(dot_kernels(), "dot.cl", {.defines = {Define::type<T>("T"), Define::type<SumType<T>>("SUM")}});
  SumType<T> tree = tree_dot(program, x, y);
  const double tree_ms = sample::milliseconds([&] { tree = tree_dot(program, x, y); });

  fmt::print("device: {}\nelements: {}\ndot: {}\ntree: {}\nlibrary_ms: {:.3f}\ntree_ms: {:.3f}\n", x.device().name(),
             x.size(), library, tree, library_ms, tree_ms);
  sample::require(agrees_with_host(library, a, b) && agrees_with_host(tree, a, b), "the host gets another result");
}

template <Number T>
std::vector<T> convert(const sample::Numbers& numbers) {
  return std::visit([](const auto& values) { return std::vector<T>(values.begin(), values.end()); }, numbers);
}

bool fits_int64(const sample::Numbers& numbers) {
  return std::visit([]<class T>(const std::vector<T>&) { return std::integral<T> && !std::same_as<T, std::uint64_t>; },
                    numbers);
}

void compare_files(const sample::Numbers& a, const sample::Numbers& b) {
  if (a.index() == b.index()) {
    std::visit([&]<class Values>(const Values& values) { compare(values, std::get<Values>(b)); }, a);
  } else if (fits_int64(a) && fits_int64(b)) {
    compare(convert<std::int64_t>(a), convert<std::int64_t>(b));
  } else {
    compare(convert<double>(a), convert<double>(b));
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::string first;
  std::string second;
  return sample::run(argc, argv, "The dot product of two .npy files, or of 2^20 ones and twos.",
                     {{"[A.npy]", &first, "An array of any shape, which is flattened"},
                      {"[B.npy]", &second, "As many elements; A again if left out"}},
                     [&] {
                       if (first.empty()) return compare(std::vector(1 << 20, 1.0f), std::vector(1 << 20, 2.0f));
                       const sample::Numbers a = sample::read_npy(first);
                       compare_files(a, second.empty() ? a : sample::read_npy(second));
                     });
}
