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
template <RealNumber T>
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
    using Limits = std::numeric_limits<SumType<T>>;
    if (!(magnitude <= Limits::max())) return true;  // Where a sum overflows, the order decides what comes out.
    const auto count = static_cast<Wide>(a.size());
    return std::abs(result - total) <=
           magnitude * (32 * Limits::epsilon() + count * std::numeric_limits<Wide>::epsilon()) + count * Limits::min();
  }
}

void require_same_size(std::size_t a, std::size_t b) {
  sample::require(a == b, fmt::format("the arrays have {} and {} elements; they must have as many", a, b));
}

template <RealNumber T>
void compare(const std::vector<T>& a, const std::vector<T>& b) {
  require_same_size(a.size(), b.size());
  const Array<T> x(a);
  const Array<T> y(b);

  // The first call of each builds its kernels, so the second is timed.
  SumType<T> library = dot(x, y);
  const double library_ms = sample::milliseconds([&] { library = dot(x, y); });

  // dot.cl takes OpenCL C's own types, so half and bfloat16 reach it as floats.
  using Wide = ComputeType<T>;
  const Array<Wide> u(std::vector<Wide>(a.begin(), a.end()));
  const Array<Wide> v(std::vector<Wide>(b.begin(), b.end()));
  const Program program =
      Program::load(dot_kernels(), "dot.cl", {.defines = {Define::type<Wide>("T"), Define::type<SumType<T>>("SUM")}});
  SumType<T> tree = tree_dot(program, u, v);
  const double tree_ms = sample::milliseconds([&] { tree = tree_dot(program, u, v); });

  fmt::print("device: {}\nelements: {}\ndot: {}\ntree: {}\nlibrary_ms: {:.3f}\ntree_ms: {:.3f}\n", x.device().name(),
             x.size(), library, tree, library_ms, tree_ms);
  sample::require(agrees_with_host(library, a, b) && agrees_with_host(tree, a, b), "the host gets another result");
}

/// As NumPy's, this product conjugates neither side.
template <std::floating_point T>
void compare(const std::vector<std::complex<T>>& a, const std::vector<std::complex<T>>& b) {
  require_same_size(a.size(), b.size());
  const Array x(a);
  const std::complex<T> library = dot(x, Array(b));
  fmt::print("device: {}\nelements: {}\ndot: {}{:+}j\n", x.device().name(), x.size(), library.real(), library.imag());

  // Each part of the result is a real dot product of twice as many terms.
  std::vector<T> parts;
  std::vector<T> for_real;
  std::vector<T> for_imag;
  for (std::size_t i = 0; i < a.size(); ++i) {
    parts.insert(parts.end(), {a[i].real(), a[i].imag()});
    for_real.insert(for_real.end(), {b[i].real(), -b[i].imag()});
    for_imag.insert(for_imag.end(), {b[i].imag(), b[i].real()});
  }
  sample::require(
      agrees_with_host(library.real(), parts, for_real) && agrees_with_host(library.imag(), parts, for_imag),
      "the host gets another result");
}

enum class Kind { int64, single, real, complex };

Kind kind_of(const sample::Numbers& numbers) {
  return std::visit(
      []<class T>(const std::vector<T>&) {
        if (!RealNumber<T>) return Kind::complex;
        if (std::integral<T> && !std::same_as<T, std::uint64_t>) return Kind::int64;
        return std::same_as<ComputeType<T>, float> ? Kind::single : Kind::real;
      },
      numbers);
}

template <class T>
void compare_as(const sample::Numbers& a, const sample::Numbers& b) {
  const auto convert = []<class From>(const std::vector<From>& values) {
    std::vector<T> converted;
    if constexpr (RealNumber<From> || !RealNumber<T>) converted.assign(values.begin(), values.end());
    return converted;
  };
  compare(std::visit(convert, a), std::visit(convert, b));
}

void compare_files(const sample::Numbers& a, const sample::Numbers& b) {
  if (a.index() == b.index())
    return std::visit([&]<class Values>(const Values& values) { compare(values, std::get<Values>(b)); }, a);
  const Kind first = kind_of(a);
  const Kind second = kind_of(b);
  if (first == Kind::complex || second == Kind::complex) return compare_as<std::complex<double>>(a, b);
  if (first == second && first == Kind::int64) return compare_as<std::int64_t>(a, b);
  first == second&& first == Kind::single ? compare_as<float>(a, b) : compare_as<double>(a, b);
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
