#include "algorithm/reduction_parts.hpp"

namespace gridloom::detail {

void ReductionParts::reduce(const ElementRun& rows, const View& out) const {
  lines_ == 1 ? reduce_all(reduction_, rows, out, false) : reduce_columns(reduction_, 1, rows, lines_, out, false);
}

void ReductionParts::store(std::int64_t at, const View& out) const {
  const std::int64_t count = out.bytes / reduction_.element_bytes;
  if (count == 0) return;
  passes().launch("loom_store_elements", count,
                  {value_argument(at * lines_), value_argument(count), array_argument(out),
                   value_argument(reduction_.element_bytes)});
}

void ReductionParts::reduce_stored(const View& rows, std::int64_t first, const View& out) const {
  const auto count = static_cast<int>(rows.bytes / reduction_.element_bytes / lines_);
  passes().launch("loom_reduce_stored", lines_,
                  {value_argument(lines_), array_argument(rows), value_argument(reduction_.element_bytes),
                   value_argument(first), value_argument(count), array_argument(out)});
}

void ReductionParts::join(const View& values, std::span<const std::int64_t> levels, const View& out) const {
  const Device device(reduction_.device);
  const View stored_levels = allocate_copy(device, levels.data(), to_index(levels.size_bytes()));
  passes().launch("loom_join_subtrees", lines_,
                  {value_argument(lines_), array_argument(values), value_argument(lines_ * reduction_.value_bytes),
                   array_argument(stored_levels), value_argument(to_index(levels.size())), array_argument(out)});
}

}  // namespace gridloom::detail
