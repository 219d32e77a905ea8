#include <gridloom/error.hpp>
#include <gridloom/reduce.hpp>

#include "algorithm/reduction.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"

namespace gridloom::detail {
namespace {

Recipe sum_recipe(const DeviceState& device, Scalar scalar, bool products) {
  const std::string name = products ? "dot" : "sum";
  if (scalar == Scalar::f64) require_fp64(device, name);
  const std::string_view stored = opencl_name(scalar == Scalar::boolean ? Scalar::u8 : scalar);
  // Unsigned sums wrap around, and have the same bits as signed ones.
  const std::string_view total = is_float(scalar) ? stored : "ulong";
  const bool tile_fits_int = size_of(scalar) * (products ? 2 : 1) <= 2;
  Recipe recipe{name, "#include <algorithms/sum.cl>\n"};
  recipe.options.defines = {
      {"LOOM_T", stored}, {"LOOM_ELEMENT", tile_fits_int ? "int" : total}, {"LOOM_RESULT", total}};
  if (products) recipe.options.defines.emplace_back("LOOM_PRODUCTS");
  if (!is_float(scalar)) recipe.options.defines.emplace_back("LOOM_ANY_ORDER");
  return recipe;
}

void add_up(const Type& type, std::span<const Argument> arrays, void* result) {
  const bool products = arrays.size() == 2;
  DeviceState& device = device_for(arrays, "dot");
  const auto recipe = [&] { return sum_recipe(device, type.scalar, products); };
  const View out = result_for_host(device, is_float(type.scalar) ? type.size : 8);
  const std::string key{products ? 'd' : 's', static_cast<char>(type.scalar)};
  reduce_all({device, key, recipe, arrays, out.bytes}, arrays[0].view->bytes / type.size, out);
  download(out, result, out.bytes);
}

}  // namespace

void sum_to_host(const Type& type, const View& x, void* result) { add_up(type, std::array{array_argument(x)}, result); }

void dot_to_host(const Type& type, const View& x, const View& y, void* result) {
  if (x.bytes != y.bytes) {
    throw ArgumentError(formatted("dot: the arrays have {} and {} elements; they must have as many",
                                  x.bytes / type.size, y.bytes / type.size));
  }
  add_up(type, std::array{array_argument(x), array_argument(y)}, result);
}

}  // namespace gridloom::detail
