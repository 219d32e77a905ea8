/// \file
/// Copies between a partitioned array and the host.
#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "cluster/partitioned.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

void download_rows(const Partitioned& from, std::int64_t first, std::int64_t bytes, std::byte* to,
                   std::string_view purpose) {
  Cuts parts;
  for (const std::int64_t row : from.cuts())
    parts.push_back(std::clamp<std::int64_t>(row * from.row_bytes() - first, 0, bytes));
  for (const auto& [member, holding] : from.holdings) {
    const std::int64_t at = parts[to_size(member)];
    const std::int64_t length = parts[to_size(member + 1)] - at;
    download({holding.memory.storage, from.origin(member) + first + at, length}, to + at, length);
  }
  from.group->all_gather(purpose, to, parts);
}

/// The cells that hold some bytes, which are whole rows or lie in one cell.
Region cells_around(const Partitioned& array, std::int64_t first, std::int64_t bytes) {
  if (bytes == 0) return {};
  const Triple extents = cells_of_shape(array.shape);
  const auto cell_at = [&](std::int64_t byte, std::int64_t more) {
    const std::int64_t number = byte / array.cell_bytes();
    return Triple{number / extents[2] / extents[1] + more, number / extents[2] % extents[1] + more,
                  number % extents[2] + more};
  };
  return {cell_at(first, 0), cell_at(first + bytes - 1, 1)};
}

void download_blocks(const Partitioned& from, std::int64_t first, std::int64_t bytes, std::byte* to,
                     std::string_view purpose) {
  const std::int64_t cell = from.cell_bytes();
  const Region wanted = cells_around(from, first, bytes);
  const auto part_of_member = [&](int member) { return intersection(wanted, from.division.block(member)); };
  Cuts parts{0};
  for (int member = 0; member < from.group->size(); ++member)
    parts.push_back(parts.back() + part_of_member(member).size() * cell);
  std::vector<std::byte> all(to_size(parts.back()));
  for (const auto& [member, holding] : from.holdings) {
    const Region part = part_of_member(member);
    if (part.empty()) continue;
    Region around = holding.region;
    for (std::size_t axis = 0; axis < split_axes && (axis == 0 || around.extent(axis - 1) == 1); ++axis) {
      around.begin[axis] = part.begin[axis];
      around.end[axis] = part.end[axis];
    }
    std::vector<std::byte> held(to_size(around.size() * cell));
    download(holding.span_of(around), held.data(), std::ssize(held));
    copy_on_host(held.data(), around, all.data() + parts[to_size(member)], part, part, cell);
  }
  from.group->all_gather(purpose, all.data(), parts);
  if (wanted.size() == 1) {
    std::memcpy(to, all.data() + first % cell, to_size(bytes));
    return;
  }
  for (int member = 0; member < from.group->size(); ++member)
    copy_on_host(all.data() + parts[to_size(member)], part_of_member(member), to, wanted, part_of_member(member), cell);
}

}  // namespace

void upload(const void* from, const Partitioned& to) {
  refuse_inside_lambda("copy into an array; do that before it");
  const auto* all = static_cast<const std::byte*>(from);
  to.group->together([&] {
    to.note_all_written();
    for (const auto& [member, holding] : to.holdings) {
      const Region block = to.division.block(member);
      if (!to.is_in_blocks()) {
        upload(all + block.begin[0] * to.row_bytes(), to.share(member).bytes, to.share(member));
        continue;
      }
      std::vector<std::byte> held(to_size(holding.memory.bytes));
      copy_on_host(all, {{}, cells_of_shape(to.shape)}, held.data(), holding.region, block, to.cell_bytes());
      upload(held.data(), holding.memory.bytes, holding.memory);
    }
  });
}

void download(const Partitioned& from, std::int64_t first, std::int64_t bytes, void* to) {
  refuse_inside_lambda("fetch an array's elements; do that before it");
  const std::string purpose = formatted("bytes {} to {} of {}", first, first + bytes, from.name);
  const auto fetch = from.is_in_blocks() ? download_blocks : download_rows;
  from.group->together([&] { fetch(from, first, bytes, static_cast<std::byte*>(to), purpose); });
}

}  // namespace gridloom::detail
