/// \file
/// The built-in reductions of arrays of numbers: the .cl operator and the accumulator types for each.
#include <limits>

#include <gridloom/error.hpp>
#include <gridloom/reduce.hpp>

#include "algorithm/reduction.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"

namespace gridloom::detail {
namespace {

struct Operator {
  std::string_view name;
  std::string_view file;
};

const Operator& operator_of(ArrayReduction which) {
  static constexpr std::array<Operator, 10> all{{{"sum", "sum"},
                                                 {"dot", "sum"},
                                                 {"product", "sum"},
                                                 {"min_value", "min_max"},
                                                 {"max_value", "min_max"},
                                                 {"min_max", "min_max"},
                                                 {"argmin", "argmin"},
                                                 {"argmax", "argmin"},
                                                 {"norm", "norm"},
                                                 {"statistics", "statistics"}}};
  return all.at(static_cast<std::size_t>(which));
}

void define_range(Scalar scalar, std::vector<Define>& defines) {
  const std::uint64_t zero = 0;
  visit_scalar(scalar, &zero, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity) {
      defines.insert(defines.end(), {{"LOOM_LOWEST", -Limits::infinity()}, {"LOOM_HIGHEST", Limits::infinity()}});
    } else {
      defines.insert(defines.end(), {{"LOOM_LOWEST", Limits::lowest()}, {"LOOM_HIGHEST", Limits::max()}});
    }
  });
}

Recipe array_recipe(const DeviceState& device, ArrayReduction which, Scalar element) {
  using enum ArrayReduction;
  const Scalar scalar = computed_in(element);
  const Operator& op = operator_of(which);
  const bool real = which == norm || which == statistics;
  if (scalar == Scalar::f64 || (real && scalar != Scalar::f32)) require_fp64(device, op.name);
  const std::string_view stored = opencl_name(scalar == Scalar::boolean ? Scalar::u8 : scalar);
  // Unsigned sums and products wrap around, and have the same bits as signed ones.
  const std::string_view result = is_float(scalar) ? stored : real ? "double" : "ulong";
  Recipe recipe{std::string(op.name), formatted("#include <algorithms/{}.cl>\n", op.file)};
  std::vector<Define>& defines = recipe.options.defines;
  defines = {{"LOOM_T", stored},
             {"LOOM_T_BYTES", size_of(scalar)},
             {"LOOM_RESULT", result},
             {"LOOM_FLOAT", is_float(scalar)},
             {"LOOM_FLUSHES", scalar == Scalar::f32 && !device.capabilities.denormals},
             {"LOOM_WIDE", result != "float"},
             {"LOOM_BITS", size_of(scalar) == 8 ? "long" : "int"},
             {"LOOM_LEAST", which == min || which == min_max},
             {"LOOM_GREATEST", which == max || which == min_max || which == argmax}};
  define_range(scalar, defines);
  if (is_short_float(element)) defines.emplace_back("LOOM_DECODE", formatted("loom_from_{}_", cpp_name(element)));
  if (op.file == "sum") {
    const bool tile_fits_int = which != product && size_of(scalar) * (which == dot ? 2 : 1) <= 2;
    defines.emplace_back("LOOM_ELEMENT", tile_fits_int ? "int" : result);
    if (which != sum) defines.emplace_back(which == dot ? "LOOM_PRODUCTS" : "LOOM_MULTIPLY");
    if (!is_float(scalar)) defines.emplace_back("LOOM_ANY_ORDER");
  }
  return recipe;
}

std::int64_t value_bytes(ArrayReduction which, Scalar scalar) {
  const std::int64_t number = scalar == Scalar::f32 ? 4 : 8;
  if (which == ArrayReduction::statistics) return scalar == Scalar::f32 ? 32 : 48;
  if (which == ArrayReduction::norm) return 3 * number;
  const std::string_view file = operator_of(which).file;
  return file == "sum" ? number : file == "min_max" ? 2 * number : 16;
}

}  // namespace

std::string_view name_of(ArrayReduction which) { return operator_of(which).name; }

void with_array_reduction(ArrayReduction which, Scalar scalar, const View& x, const View& y, const Target& target,
                          UseReduction use) {
  const std::string_view name = name_of(which);
  const bool two = which == ArrayReduction::dot;
  if (two && x.bytes != y.bytes) {
    throw ArgumentError(formatted("dot: the arrays have {} and {} elements; they must have as many",
                                  x.bytes / size_of(scalar), y.bytes / size_of(scalar)));
  }
  const std::array arguments{array_argument(x), array_argument(y), target_argument(target)};
  DeviceState& device = device_for(arguments, name);
  const auto recipe = [&] { return array_recipe(device, which, scalar); };
  const std::string key{static_cast<char>(which), static_cast<char>(scalar)};
  use({{name, device, key, recipe, std::span(arguments).first(two ? 2 : 1)},
       value_bytes(which, computed_in(scalar)),
       false,
       computed_in(scalar) == Scalar::f32 ? 4 : 8});
}

void reduce_array(ArrayReduction which, Scalar scalar, const Shape& shape, const View& x, const View& y,
                  Target& target) {
  with_array_reduction(which, scalar, x, y, target, [&](const Reduction& each) {
    run_or_capture(each, shape, target, [&] { return WholeReduction::OfArrays{which, scalar, x, y}; });
  });
}

}  // namespace gridloom::detail
