/// \file
/// The passes of reduce_parts.cl.
#include "algorithm/reduction.hpp"

namespace gridloom::detail {
namespace {

ReductionPasses part_passes(const Reduction& reduction) { return {reduction, "reduce_parts.cl", 1}; }

}  // namespace

void store_elements(const Reduction& reduction, std::int64_t at, const View& out) {
  if (out.bytes == 0) return;
  part_passes(reduction).launch("loom_store_elements", out.bytes / reduction.element_bytes,
                                {value_argument(at), array_argument(out), value_argument(reduction.element_bytes)});
}

void reduce_stored_tile(const Reduction& reduction, const View& elements, std::int64_t first, const View& out) {
  part_passes(reduction).launch(
      "loom_reduce_stored", 1,
      {array_argument(elements), value_argument(reduction.element_bytes), value_argument(first),
       value_argument(static_cast<int>(elements.bytes / reduction.element_bytes)), array_argument(out)});
}

void join_subtrees(const Reduction& reduction, std::span<const std::byte> values, std::span<const std::int64_t> levels,
                   const View& out) {
  const Device device(reduction.device);
  const ReductionPasses passes = part_passes(reduction);
  const View stored_values = allocate_copy(device, values.data(), std::ssize(values));
  const View stored_levels = allocate_copy(device, levels.data(), to_index(levels.size_bytes()));
  const View pending = passes.scratch(64);
  passes.launch("loom_join_subtrees", 1,
                {array_argument(stored_values), value_argument(reduction.value_bytes), array_argument(stored_levels),
                 value_argument(std::int64_t{std::ssize(levels)}), array_argument(pending), array_argument(out)});
}

}  // namespace gridloom::detail
