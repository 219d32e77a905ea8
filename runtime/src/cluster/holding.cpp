#include "cluster/holding.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "launch/own_loop.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

/// The most words in one row of the packing loop.
constexpr std::int64_t packing_row = 4096;

/// What the packing loop's table says of each row, in words.
enum PackingField : int {
  is_packing,
  row_length,
  first_in_buffer,
  first_in_part,
  part_start,   ///< In the holding.
  line_length,  ///< Of a run that is dense in the holding.
  plane_lines,  ///< How many of those are evenly spaced.
  line_stride,
  plane_stride,
  packing_fields,
};

template <class Word>
void repack_words(const Holding& holding, std::span<const Packed> parts, const View& buffer, bool packs) {
  constexpr std::int64_t word = sizeof(Word);
  const std::int64_t cell = holding.cell_bytes() / word;
  const Region& all = holding.region;
  std::vector<std::int64_t> rows;
  std::int64_t longest = 0;
  for (const auto& [part, at] : parts) {
    const std::int64_t words = part.size() * cell;
    longest = std::max(longest, std::min(words, packing_row));
    for (std::int64_t first = 0; first < words; first += packing_row) {
      rows.insert(rows.end(), {packs ? 1 : 0, std::min(packing_row, words - first), at / word + first, first,
                               all.place_of(part.begin) * cell, part.extent(2) * cell, part.extent(1),
                               all.extent(2) * cell, all.extent(1) * all.extent(2) * cell});
    }
  }
  const Array<std::int64_t> table(device_of(buffer), rows);
  const auto words_of = [](const View& view) { return Array<Word>(view, view.bytes / word); };
  const Array<Word> from = words_of(packs ? holding.memory : buffer);
  const Array<Word> to = words_of(packs ? buffer : holding.memory);
  own_loop("packing", Space{table.size() / packing_fields, longest}, [&](const IndexValue& row, const IndexValue& k) {
    const auto field = [&](int which) -> IndexValue {
      return table[row * constant(+packing_fields) + constant(which)];
    };
    if_(k < field(row_length), [&] {
      const IndexValue number = field(first_in_part) + k;
      const IndexValue line = number / field(line_length);
      const IndexValue plane = line / field(plane_lines);
      const IndexValue held = field(part_start) + plane * field(plane_stride) +
                              (line - plane * field(plane_lines)) * field(line_stride) + number -
                              line * field(line_length);
      const IndexValue packed = field(first_in_buffer) + k;
      const Value<bool> inwards = field(is_packing) != constant(0);
      to[select(inwards, packed, held)] = from[select(inwards, held, packed)];
    });
  });
}

void repack(const Holding& holding, std::span<const Packed> parts, const View& buffer, bool packs) {
  if (std::all_of(parts.begin(), parts.end(), [&](const Packed& each) { return holding.is_dense(each.part); })) {
    for (const auto& [part, at] : parts) {
      const View held = holding.span_of(part);
      packs ? copy(held, buffer.part(at, held.bytes)) : copy(buffer.part(at, held.bytes), held);
    }
    return;
  }
  const std::int64_t bits = holding.cell_bytes() | address_of(holding.memory) | address_of(buffer);
  const auto run = bits % 8 == 0   ? repack_words<std::uint64_t>
                   : bits % 4 == 0 ? repack_words<std::uint32_t>
                                   : repack_words<std::uint8_t>;
  run(holding, parts, buffer, packs);
}

}  // namespace

View Holding::span_of(const Region& part) const {
  if (part.empty()) return memory.part(0, 0);
  return memory.part(region.place_of(part.begin) * cell_bytes(), region.span_of(part) * cell_bytes());
}

void pack(const Holding& from, std::span<const Packed> parts, const View& buffer) { repack(from, parts, buffer, true); }

void unpack(const View& buffer, std::span<const Packed> parts, const Holding& to) { repack(to, parts, buffer, false); }

void copy_on_host(const std::byte* from, const Region& source, std::byte* to, const Region& target, const Region& part,
                  std::int64_t cell_bytes) {
  if (part.empty() || cell_bytes == 0) return;
  // An image's rows are its lines.
  const bool joins_lines = part.extent(2) == source.extent(2) && part.extent(2) == target.extent(2);
  const std::int64_t lines = joins_lines ? part.extent(1) : 1;
  for (Triple at = part.begin; at[0] < part.end[0]; ++at[0]) {
    for (at[1] = part.begin[1]; at[1] < part.end[1]; at[1] += lines) {
      std::memcpy(to + target.place_of(at) * cell_bytes, from + source.place_of(at) * cell_bytes,
                  to_size(lines * part.extent(2) * cell_bytes));
    }
  }
}

}  // namespace gridloom::detail
