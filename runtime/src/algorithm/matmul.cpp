#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/matrix.hpp>
#include <gridloom/tuning.hpp>

#include "algorithm/passes.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "launch/same_bits.hpp"
#include "plan/geometry.hpp"
#include "plan/matmul_plan.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

std::int64_t rows_of(const Strided& array) { return array.shape[array.shape.rank() - 2]; }
std::int64_t columns_of(const Strided& array) { return array.shape[array.shape.rank() - 1]; }

/// With rows as `outer`. An axis of one index has a stride of 0.
MatrixStrides strides_as_matrix(const Strided& array) {
  const Strides strides = strides_of(array);
  const auto along = [&](int from_end) {
    const int axis = array.shape.rank() - from_end;
    return axis < 0 || array.shape[axis] == 1 ? 0 : strides.of[to_size(axis)];
  };
  return {strides.origin, along(3), along(2), along(1)};
}

MatrixStrides turned(MatrixStrides strides) {
  std::swap(strides.outer, strides.inner);
  return strides;
}

bool lies_along_inner(const MatrixStrides& strides) {
  return strides.outer == 0 || (strides.inner != 0 && std::abs(strides.inner) < std::abs(strides.outer));
}

/// Whether `lanes` elements along `inner`, which has this extent, can be accessed at once.
bool is_wide(const Strided& array, const MatrixStrides& strides, std::int64_t extent, std::int64_t lanes) {
  return strides.inner == 1 && (strides.origin | strides.batch | strides.outer | extent) % lanes == 0 &&
         address_of(array.view) % (lanes * array.element_size) == 0;
}

/// A batch of matrices that are summed over `inner`.
struct Factor {
  Strided array;
  MatrixStrides strides;
  std::int64_t outer;  ///< The extent, with any padding.

  [[nodiscard]] bool is_wide(std::int64_t depth, std::int64_t lanes) const {
    return lies_along_inner(strides) ? detail::is_wide(array, strides, depth, lanes)
                                     : detail::is_wide(array, turned(strides), outer, lanes);
  }
};

/// A copy that is dense along its outer axis, in aligned rows.
Factor packed(const Factor& factor, std::int64_t batches, std::int64_t depth) {
  const auto& [array, strides, outer] = factor;
  const std::int64_t size = array.element_size;
  const std::int64_t pitch = round_up(outer, 8);
  const Shape shape{strides.batch != 0 ? batches : 1, depth, outer};
  const View memory =
      allocate(Device(array.view.storage->device()), shape[0] * depth * pitch * size, Contents::uninitialized);
  copy(with_strides(array.view, strides.origin * size, shape, {strides.batch, strides.inner, strides.outer}, size),
       with_strides(memory, 0, shape, {depth * pitch, pitch, 1}, size));
  return {
      {memory, {shape[0], depth, pitch}, nullptr, size}, {0, strides.batch != 0 ? depth * pitch : 0, 1, pitch}, pitch};
}

class Multiplication {
 public:
  Multiplication(Scalar input, Scalar output, const Strided& a, const Strided& b, const Strided& c)
      : input_(input),
        output_(output),
        c_(c),
        device_(c.view.storage->device()),
        job_{.batches = c.shape.rank() == 3 ? c.shape[0] : 1,
             .rows = rows_of(c),
             .columns = columns_of(c),
             .depth = columns_of(a),
             .c = strides_as_matrix(c)},
        a_{a, strides_as_matrix(a), job_.rows},
        b_{b, turned(strides_as_matrix(b)), job_.columns} {
    if (lies_along_inner(job_.c)) return;
    // The transposed product has the same bits, and stores along rows.
    std::swap(a_, b_);
    std::swap(job_.rows, job_.columns);
    job_.c = turned(job_.c);
  }

  Event run(const MatmulOptions& options) {
    const bool for_cpu = tuning(Device(device_)).reduce.group_size < team_size && device_.quirks.loop_limit == 0;
    const bool wants_tensor_cores = options.tensor_cores && has_tensor_cores();
    const std::int64_t lanes = wants_tensor_cores ? 8 : 16 / size_;
    if (!for_cpu) pack_if_it_pays(a_, job_.columns, wants_tensor_cores);
    if (!for_cpu) pack_if_it_pays(b_, job_.rows, wants_tensor_cores);
    job_.a = a_.strides;
    job_.b = b_.strides;
    const bool are_wide = a_.is_wide(job_.depth, lanes) && b_.is_wide(job_.depth, lanes);
    const bool lie_across = !lies_along_inner(job_.a) && !lies_along_inner(job_.b);
    std::vector<Blocking> blockings = blockings_for(
        job_, {size_, for_cpu, are_wide, are_wide && lie_across && device_.quirks.ptx != 0}, device_.capabilities);
    if (wants_tensor_cores && are_wide && watches_bits())
      note_other_bits("matmul", "tensor_cores add in an order of their own");
    if (wants_tensor_cores && are_wide)
      blockings.insert(blockings.begin(),
                       tensor_blocking(job_, device_.quirks.declarable_local_bytes, device_.capabilities));
    for (const Blocking& blocking : blockings) {
      const std::string settings = settings_for(blocking);
      const auto recipe = [&] {
        if (input_ == Scalar::f64) require_fp64(device_, "matmul");
        Recipe made{"matmul", settings};
        if (size_ == 4 && blocking.stages == 0)
          leave_room_for(blocking.has_large_patches() ? 256 : 512, device_, made.options);
        return made;
      };
      const std::array arrays{
          array_argument(a_.array.view), array_argument(b_.array.view),
          c_.strides || job_.depth > slice_length ? array_argument(c_.view) : output_argument(c_.view)};
      const Algorithm algorithm{"matmul", device_, settings, recipe, arrays};
      if (const auto passes =
              Passes::of_size(algorithm, "matmul.cl", blocking.group_size(),
                              std::max(device_.capabilities.local_memory_bytes,
                                       blocking.stages != 0 ? device_.quirks.declarable_local_bytes : 0)))
        return launch_with(*passes, blocking);
    }
    throw DeviceError(formatted("matmul: {} has too little local memory", device_.name));
  }

 private:
  /// Each of the factor's elements is used so many times. One that lies along the inner axis costs a work-group a
  /// transposition at each step, but not on the way to tensor cores.
  void pack_if_it_pays(Factor& factor, std::int64_t uses, bool for_tensor_cores) const {
    constexpr std::int64_t uses_to_align = 512;
    constexpr std::int64_t uses_to_turn = 4096;
    constexpr std::int64_t most_bytes = 1 << 29;
    const bool pays = factor.is_wide(job_.depth, for_tensor_cores ? 8 : 16 / size_)
                          ? uses >= uses_to_turn && job_.depth >= slice_length && lies_along_inner(factor.strides) &&
                                !for_tensor_cores
                          : uses >= uses_to_align;
    if (pays && factor.outer >= 128 && factor.array.shape.size() * factor.array.element_size <= most_bytes)
      factor = packed(factor, job_.batches, job_.depth);
  }

  [[nodiscard]] bool has_tensor_cores() const {
    const Capabilities& limits = device_.capabilities;
    return is_short_float(input_) && device_.quirks.ptx >= 80 && limits.local_memory_bytes > 32 << 10 &&
           limits.max_group_size >= 256 && job_.depth <= 1 << 30;
  }

  [[nodiscard]] std::string settings_for(const Blocking& blocking) const {
    std::string text;
    const auto define = [&](std::string_view name, const auto& value) {
      text += formatted("#define LOOM_{} {}\n", name, value);
    };
    const auto define_type = [&](std::string_view name, std::string_view converter, std::string_view verb,
                                 Scalar scalar) {
      define(name, is_short_float(scalar) ? "ushort" : opencl_name(scalar));
      define(converter, is_short_float(scalar) ? formatted("loom_{}_{}_", verb, cpp_name(scalar)) : "");
    };
    const std::int64_t lanes = 16 / size_;
    const auto define_input = [&](std::string_view name, const Factor& factor) {
      define(formatted("{}_ALONG", name), lies_along_inner(factor.strides) ? 1 : 0);
      if (blocking.rows != 0) define(formatted("{}_WIDE", name), factor.is_wide(job_.depth, lanes) ? lanes : 1);
    };
    define("T", opencl_name(computed_in(input_)));
    define("W", lanes);
    define_type("IN", "DECODE", "from", input_);
    define_type("OUT", "ENCODE", "to", output_);
    define("HEIGHT", blocking.height);
    define("WIDTH", blocking.width);
    define("STEP", blocking.step);
    define_input("A", a_);
    define_input("B", b_);
    if (blocking.rows == 0) return text;
    define("ROWS", blocking.rows);
    define("COLUMNS", blocking.columns);
    define("C_WIDE", is_wide(c_, job_.c, job_.columns, lanes) ? lanes : 1);
    if (blocking.stages != 0) {
      define("STAGES", blocking.stages);
      define("TENSOR_TYPES", input_ == Scalar::f16 ? R"("f16.f16")" : R"("bf16.bf16")");
    }
    define("C_DENSE", job_.c.inner == 1 ? 1 : 0);
    define("MINUS_ZERO", is_short_float(input_) ? "0x8000" : "-0.0f");
    const std::int64_t longest =
        std::max({std::abs(job_.a.outer), std::abs(job_.a.inner), std::abs(job_.b.outer), std::abs(job_.b.inner)});
    define("OFFSET", longest < 1 << 22 ? "int" : "long");
    return text;
  }

  Event launch_with(const Passes& passes, const Blocking& blocking) {
    const std::int64_t slices = ceil_div(job_.depth, slice_length);
    const std::int64_t at_once = slices_at_once(job_, blocking, device_.capabilities);
    const std::int64_t count = job_.batches * job_.rows * job_.columns;
    const auto items = [&](std::int64_t parts) {
      job_.blocks = blocking.count(job_) * parts;
      return passes.serial() ? with_spare_item(job_.blocks, device_.capabilities) : job_.blocks * passes.group_size();
    };
    const MatrixStrides dense{0, job_.rows * job_.columns, job_.columns, 1};
    const auto scratch = [&](std::int64_t parts) {
      return allocate(Device(device_), parts * count * size_, Contents::uninitialized);
    };
    if (at_once == 1) {
      const bool sums_in_place = slices == 1 || blocking.stages != 0 || !is_short_float(output_);
      job_.sums = sums_in_place ? job_.c : dense;
      const View sums = sums_in_place ? c_.view : scratch(1);
      return passes.launch("loom_matmul", items(1), {array_argument(sums), value_argument(job_)});
    }
    const View sums = scratch(1 + at_once);
    job_.sums = dense;
    job_.sums.origin = job_.part = count;
    const std::int64_t run = passes.serial() ? 4096 : 1;
    Event last;
    for (; job_.first_slice < slices; job_.first_slice += at_once) {
      job_.slices = std::min(at_once, slices - job_.first_slice);
      passes.launch("loom_matmul", items(job_.slices), {array_argument(sums), value_argument(job_)});
      last = passes.launch("loom_add_slices", ceil_div(count, run),
                           {array_argument(sums), value_argument(job_), value_argument(run)});
    }
    return last;
  }

  Scalar input_;
  Scalar output_;
  std::int64_t size_ = size_of(computed_in(input_));
  const Strided& c_;
  DeviceState& device_;
  Product job_;
  Factor a_;
  Factor b_;
};

}  // namespace

Shape product_shape(const Shape& a, const Shape& b) {
  if (a[a.rank() - 1] != b[b.rank() - 2]) {
    throw ArgumentError(
        formatted("matmul: the shapes are {} and {}, but the first needs as many columns as the second has rows",
                  to_string(a), to_string(b)));
  }
  if (a.rank() == 3 && b.rank() == 3 && a[0] != b[0]) {
    throw ArgumentError(formatted(
        "matmul: the batches have {} and {} matrices; give as many, or a single matrix of rank 2", a[0], b[0]));
  }
  const std::int64_t rows = a[a.rank() - 2];
  const std::int64_t columns = b[b.rank() - 1];
  return a.rank() == 2 && b.rank() == 2 ? Shape{rows, columns} : Shape{a.rank() == 3 ? a[0] : b[0], rows, columns};
}

Event matmul(Scalar input, Scalar output, const Strided& a, const Strided& b, const Strided& c,
             const MatmulOptions& options) {
  refuse_inside_lambda("call matmul; do that before it");
  if (const Shape shape = product_shape(a.shape, b.shape); c.shape != shape)
    throw ArgumentError(
        formatted("matmul: the product is {}, but the output is {}", to_string(shape), to_string(c.shape)));
  device_for(std::array{array_argument(a.view), array_argument(b.view), array_argument(c.view)}, "matmul");
  if (overlap(c, a) || overlap(c, b)) throw ArgumentError("matmul: the output overlaps an input; use another array");
  if (c.shape.size() == 0) return {};
  if (const std::uint64_t zero = 0; columns_of(a) == 0) return fill(c, &zero);
  return Multiplication(input, output, a, b, c).run(options);
}

}  // namespace gridloom::detail
