#include "cluster/holding.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/arithmetic.hpp"
#include "launch/own_loop.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

/// Lines of words to copy. The packing loop has a table of these.
struct Sheet {
  /// Where the words lie on one side.
  struct Places {
    std::int64_t first;
    std::int64_t line_step;
    std::int64_t word_step;
  };

  static constexpr std::int64_t most_lines = 32;
  static constexpr std::int64_t most_words = 256;

  std::int64_t lines;
  std::int64_t words;
  Places from;
  Places to;
};

/// One of the three loops over a part's words.
struct PackingLoop {
  std::int64_t count;
  std::int64_t held_step;
  std::int64_t packed_step;
};

/// `cell` and `at` count words.
void add_sheets(const Region& all, const Region& part, std::int64_t cell, std::int64_t at, bool packs,
                std::vector<Sheet>& sheets) {
  const std::int64_t run = part.extent(2) * cell;
  std::array loops{PackingLoop{part.extent(0), all.extent(1) * all.extent(2) * cell, part.extent(1) * run},
                   PackingLoop{part.extent(1), all.extent(2) * cell, run}, PackingLoop{run, 1, 1}};
  // The longest loops make the sheets, but a run of some length stays innermost.
  std::stable_sort(loops.begin(), loops.end() - (run >= 16 ? 1 : 0),
                   [](const PackingLoop& a, const PackingLoop& b) { return a.count < b.count; });
  const auto& [outer, lines, words] = loops;
  for (std::int64_t k = 0; k < outer.count; ++k) {
    for (std::int64_t line = 0; line < lines.count; line += Sheet::most_lines) {
      for (std::int64_t word = 0; word < words.count; word += Sheet::most_words) {
        const auto places = [&](std::int64_t first, std::int64_t PackingLoop::*step) {
          return Sheet::Places{first + k * loops[0].*step + line * loops[1].*step + word * loops[2].*step,
                               loops[1].*step, loops[2].*step};
        };
        const Sheet::Places held = places(all.place_of(part.begin) * cell, &PackingLoop::held_step);
        const Sheet::Places packed = places(at, &PackingLoop::packed_step);
        sheets.push_back({std::min(Sheet::most_lines, lines.count - line),
                          std::min(Sheet::most_words, words.count - word), packs ? held : packed,
                          packs ? packed : held});
      }
    }
  }
}

template <class Word>
void repack_words(const Holding& holding, std::span<const Packed> parts, const View& buffer, bool packs) {
  constexpr std::int64_t word_bytes = sizeof(Word);
  std::vector<Sheet> sheets;
  for (const auto& [part, at] : parts)
    add_sheets(holding.region, part, holding.cell_bytes() / word_bytes, at / word_bytes, packs, sheets);
  Shape points{sheets.size(), 0, 0};
  for (const Sheet& sheet : sheets)
    points = {points[0], std::max(points[1], sheet.lines), std::max(points[2], sheet.words)};
  const auto table = Array<Sheet>(device_of(buffer), sheets).reinterpret<std::int64_t>();
  const auto words_of = [](const View& view) { return Array<Word>(view, view.bytes / word_bytes); };
  const Array<Word> from = words_of(packs ? holding.memory : buffer);
  const Array<Word> to = words_of(packs ? buffer : holding.memory);
  own_loop("packing", points, [&](const IndexValue& sheet, const IndexValue& line, const IndexValue& word) {
    const auto field = [&](std::size_t offset) -> IndexValue {
      return table[sheet * constant(to_index(sizeof(Sheet) / 8)) + constant(to_index(offset / 8))];
    };
    const auto place = [&](std::size_t side) {
      return field(side + offsetof(Sheet::Places, first)) + line * field(side + offsetof(Sheet::Places, line_step)) +
             word * field(side + offsetof(Sheet::Places, word_step));
    };
    const IndexValue source = place(offsetof(Sheet, from));
    const IndexValue target = place(offsetof(Sheet, to));
    if_((line < field(offsetof(Sheet, lines))) & (word < field(offsetof(Sheet, words))),
        [&] { to[target] = from[source]; });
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
