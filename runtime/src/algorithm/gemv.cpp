#include <gridloom/error.hpp>
#include <gridloom/matrix.hpp>

#include "algorithm/reduction.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"

namespace gridloom::detail {

namespace {

/// The value of LOOM_SHORT: the length rounded up to a power of two from 8 to 128, or 0 if it is longer.
std::int64_t short_length_of(std::int64_t length) {
  return length <= 128 ? std::max<std::int64_t>(8, ceil_power_of_two(length)) : 0;
}

/// Runs the kernel of gemv_serial.cl, if it suits the device and the matrix.
bool gemv_by_vectors(const Reduction& reduction, const Matrix& a, bool transposed, const View& y) {
  const std::int64_t short_length = short_length_of(a.shape[1]);
  if (transposed || a.shape.size() == 0 || short_length == 0 ||
      tuning(Device(reduction.device)).reduce.group_size >= team_size) {
    return false;
  }
  const ReductionPasses passes(reduction, "gemv_serial.cl", 1, formatted("#define LOOM_SHORT {}\n", short_length));
  const std::int64_t share = 32 * tile_size / short_length;
  passes.launch("loom_gemv", ceil_div(a.shape[0], share),
                {value_argument(a.shape[0]), value_argument(a.shape[1]), value_argument(share), array_argument(y)});
  return true;
}

/// Runs a kernel of gemv_team.cl, if one suits the device and the matrix.
bool gemv_by_teams(const Reduction& reduction, const Matrix& a, bool transposed, const View& y) {
  const Capabilities& limits = reduction.device.capabilities;
  const std::int64_t size = reduction.value_bytes;
  const std::int64_t rows = a.shape[0];
  const std::int64_t columns = a.shape[1];
  const std::int64_t length = transposed ? rows : columns;
  const std::int64_t abreast = Word(columns * size | address_of(a.view)).bytes / size;
  const std::int64_t short_length = short_length_of(length);
  const std::int64_t group = transposed ? 256 : 128;
  const std::int64_t strip = 128 / size;
  const std::int64_t local_bytes = size * (transposed ? 136 * strip : (group + 1) * short_length);
  const bool wide = abreast * size == 16;
  const bool direct = !transposed && wide && length * size <= 32;
  const bool staged = !wide && short_length != 0 && size * short_length <= 256;
  if (a.shape.size() == 0 ||
      std::min(tuning(Device(reduction.device)).reduce.group_size, limits.max_group_size) < group ||
      local_bytes > limits.local_memory_bytes || (transposed ? columns == 1 : !direct && !staged)) {
    return false;
  }
  const ReductionPasses passes(
      reduction, "gemv_team.cl", group,
      formatted("#define LOOM_TRANSPOSED {:d}\n#define LOOM_SHORT {}\n#define LOOM_ABREAST {}\n#define LOOM_STRIP {}\n"
                "#define LOOM_DIRECT {:d}\n",
                transposed, short_length, abreast, strip, direct));
  if (passes.group_size() != group) return false;
  const std::int64_t tiles = ceil_div(length, tile_size);
  const View values = tiles == 1 ? y : passes.scratch(tiles * columns);
  passes.launch("loom_gemv",
                !transposed         ? rows
                : short_length != 0 ? columns / abreast
                                    : tiles * ceil_div(columns, strip) * group,
                {value_argument(rows), value_argument(columns), array_argument(values)});
  if (tiles > 1) join_along_axis(reduction, values, 1, tiles, columns, y);
  return true;
}

}  // namespace

Event gemv(Scalar scalar, const Matrix& a, const View& x, const View& y, const GemvOptions& options) {
  const Type type{scalar, size_of(scalar)};
  const int along = options.transposed ? 0 : 1;
  if (x.bytes / type.size != a.shape[along] || y.bytes / type.size != a.shape[1 - along]) {
    throw ArgumentError(formatted("gemv: a {}matrix of {} needs {} elements in x and {} in y, not {} and {}",
                                  options.transposed ? "transposed " : "", to_string(a.shape), a.shape[along],
                                  a.shape[1 - along], x.bytes / type.size, y.bytes / type.size));
  }
  if (overlap(y, x) || overlap(y, a.view)) throw ArgumentError("gemv: y overlaps an input; use another array");
  const std::array factors{convert(host_cell(options.alpha), scalar), convert(host_cell(options.beta), scalar)};
  const std::array arguments{array_argument(a.view), array_argument(x),
                             Argument{.type = &type, .value = &factors[0].bits},
                             Argument{.type = &type, .value = &factors[1].bits}, array_argument(y)};
  DeviceState& device = device_for(arguments, "gemv");
  const bool adds = options.beta != 0;
  const auto recipe = [&] {
    if (scalar == Scalar::f64) require_fp64(device, "gemv");
    return Recipe{"gemv",
                  "#include <algorithms/gemv.cl>\n",
                  {.defines = {{"LOOM_T", opencl_name(scalar)}, {"LOOM_RESULT", "LOOM_T"}, {"LOOM_ADDS_TO_Y", adds}}}};
  };
  const Reduction reduction{
      {"gemv", device, formatted("gemv {} {}", type.size, adds), recipe, std::span(arguments).first(4)}, type.size};
  Target target{.lines = Target::Lines::axis, .axis = along, .result_bytes = type.size, .given = true, .out = y};
  if (!gemv_by_teams(reduction, a, options.transposed, y) && !gemv_by_vectors(reduction, a, options.transposed, y))
    run_reduction(reduction, a.shape, target);
  return current_queue(device).last_event();
}

}  // namespace gridloom::detail
