/// \file
/// The untyped array beneath PartitionedArray.
#pragma once

#include <gridloom/partitioned_array.hpp>

#include "cluster/exchange.hpp"

namespace gridloom::detail {

struct Partitioned {
  /// Gives each local member memory for its share and its halos.
  void allocate(Contents contents);

  [[nodiscard]] bool is_in_blocks() const { return axes > 1; }
  [[nodiscard]] std::int64_t cell_bytes() const;
  [[nodiscard]] std::int64_t row_bytes() const;
  [[nodiscard]] const Cuts& cuts() const { return division.cuts[0]; }

  // These three are for a local member of an array that is not in blocks.

  /// Rows [begin, end), which lie in its share or halos.
  [[nodiscard]] View rows(int member, std::int64_t begin, std::int64_t end) const;
  [[nodiscard]] View share(int member) const;
  /// Where row 0 would lie in its allocation, which may be before the start.
  [[nodiscard]] std::int64_t origin(int member) const;

  // Whatever writes the array must call one of these, so that halos become stale. A graph repeats the call.

  void note_written(int member, const Region& cells) const;
  /// Every process must call this one. The halos themselves may have been written too.
  void note_all_written() const;

  std::shared_ptr<Group> group;
  Shape shape;
  std::int64_t element_size;
  Division division;
  std::string name;  ///< The same on every process, such as "array 2 (30 x 4, halo 1)".
  int axes = 1;      ///< How many leading axes are split, if only into one slab, and have halos.
  std::int64_t halo = 0;
  Holdings holdings{};
  std::shared_ptr<HaloLedger> ledger{};  ///< Unless no halo is worth keeping.

  /// If set, this is only an Anywhere's name for that array.
  std::shared_ptr<const Partitioned> read_anywhere{};
  std::optional<Beyond> beyond{};
};

/// How far an Anywhere's indices may lie beyond the ends. A recording counts them from that far before the start.
inline std::int64_t margin_of(const Partitioned& anywhere) { return anywhere.beyond ? anywhere.halo : 0; }

Beyond beyond_for(Boundary::Rule rule, const void* element, std::int64_t element_size);

/// Whether both have the same group, and are split in the same places.
bool are_alike(const Partitioned& a, const Partitioned& b);

/// For work that has been given to the local members' current streams.
Event work_so_far(const Group& group);

}  // namespace gridloom::detail
