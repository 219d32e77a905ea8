#include "emit/arguments.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include <gridloom/build_options.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "emit/declarations.hpp"
#include "ir/evaluate.hpp"

namespace gridloom::detail::ir {
namespace {

/// The block has an array for each type, named after it.
std::string_view group_name(Scalar scalar) { return is_short_float(scalar) ? cpp_name(scalar) : opencl_name(scalar); }

}  // namespace

ArgumentBlock::ArgumentBlock(const Module& module) : derived_(module.derived) {
  for (const ArrayType& array : module.arrays) {
    if (!array.is_declared()) fields_.push_back({array.first_slot, Scalar::i64});
  }
  for (const Node& node : module.nodes) {
    if (node.op == Op::argument || node.op == Op::table) fields_.push_back({node.number, node.scalar, node.detail});
  }
  std::sort(fields_.begin(), fields_.end(), [](const Field& a, const Field& b) { return a.order() < b.order(); });
  fields_.erase(
      std::unique(fields_.begin(), fields_.end(), [](const Field& a, const Field& b) { return a.slot == b.slot; }),
      fields_.end());
  std::int64_t used = 0;
  std::map<Scalar, std::uint32_t> counts;
  for (Field& field : fields_) {
    const std::uint32_t count = std::max(field.count, 1U);
    field.place = std::exchange(counts[field.scalar], counts[field.scalar] + count);
    used += size_of(field.scalar) * count;
  }
  size_ = round_up(std::max<std::int64_t>(1, used), 8);
  padding_ = size_ - used;
}

bool ArgumentBlock::needs_buffer() const {
  return std::any_of(fields_.begin(), fields_.end(), [](const Field& field) { return field.count != 0; });
}

std::string ArgumentBlock::declaration() const {
  std::string text = "typedef struct {\n";
  for (auto field = fields_.begin(); field != fields_.end(); ++field) {
    if (field + 1 != fields_.end() && field[1].scalar == field->scalar) continue;
    text += formatted("  {} {}s[{}];\n", stored_type({.scalar = field->scalar}), group_name(field->scalar),
                      field->place + std::max(field->count, 1U));
  }
  // Some drivers leave a struct's last padding out of a parameter's size.
  if (padding_ != 0) text += formatted("  char unused[{}];\n", padding_);
  return text + "} __attribute__((aligned(8))) loom_arguments;\n";
}

std::string ArgumentBlock::member(Scalar scalar, std::uint32_t slot, std::string_view more) const {
  const auto field = std::partition_point(fields_.begin(), fields_.end(), [&](const Field& each) {
    return each.order() < Field{slot, scalar}.order();
  });
  return formatted("{}s[{}{}{}]", group_name(scalar), field->place, more.empty() ? "" : " + ", more);
}

std::string ArgumentBlock::pack(std::vector<std::uint64_t>& numbers) const {
  derive_numbers(derived_, numbers);
  // Each number is written as 8 bytes, of which the next overwrites the spare ones.
  std::string bytes(to_size(size_) + sizeof(std::uint64_t), '\0');
  char* next = bytes.data();
  for (const Field& field : fields_) {
    for (std::uint32_t k = 0; k < std::max(field.count, 1U); ++k, next += width_of(field.scalar) / 8)
      std::memcpy(next, &numbers[field.slot + k], sizeof(std::uint64_t));
  }
  bytes.resize(to_size(size_));
  return bytes;
}

}  // namespace gridloom::detail::ir
