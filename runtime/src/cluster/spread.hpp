/// \file
/// Runs one loop on every member of a group, and brings each member what it reads of the others'.
#pragma once

#include <list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cluster/partitioned.hpp"

namespace gridloom::detail {

/// The partitioned arrays of one call.
class Spread {
 public:
  /// An array that the call reads near each point.
  struct ArrayUse {
    const Partitioned* array;
    Reach reach{};
    bool written = false;
    /// A point may touch any cell of its member's share, and any of the halos that `reach` has a side on.
    bool strays = false;
    std::optional<Beyond> beyond{};  ///< If set, halos beyond the array are filled too.
  };

  /// `where` is for messages.
  Spread(std::string where, const Space& space) : where_(std::move(where)), space_(space) {}

  /// Throws ArgumentError unless the array is split in the same way as those added before.
  void add(const ArrayUse& use);
  /// The array whose partition decides which member runs each point: the first that was added.
  [[nodiscard]] const Partitioned& lead() const { return *uses_.front().array; }
  [[nodiscard]] Group& group() const { return *lead().group; }
  [[nodiscard]] Space part(int member) const { return part_of(space_, lead().division, lead().axes, member); }

  /// The rows that a member's launch may touch, of an added array that is not in blocks.
  [[nodiscard]] Range rows_at_hand(const Partitioned& array, int member, bool with_halos) const;

  /// Returns a plain array's view if it is on the member's device, else a copy there that lasts as long as this object.
  const View& on_member(const View& view, int member);

  /// Has each slab of the lead get these cells of an array, which may be split in any way. Gives where they will lie:
  /// in the array's own memory if its halos have room for all, and else in memory for this call.
  Holdings fetch(const Partitioned& array, const Wants& wants, const std::optional<Beyond>& beyond);

  /// For launches that the caller makes: brings all that they read, and notes what they write.
  void prepare() const;

  /// Calls `launch` for parts of the space. Those that need no halo run while the halos are exchanged.
  using Launch = FunctionRef<Event(int member, const Space& part, bool with_halos)>;
  Event run(Launch launch) const;

 protected:
  [[nodiscard]] bool has_lead() const { return !uses_.empty(); }
  [[nodiscard]] const Space& space() const { return space_; }

  /// Whether the call may fill an array's outer halos in this way. After that it may in no other.
  bool claim_halos(const Partitioned& array, const std::optional<Beyond>& beyond);

 private:
  struct Replica {
    View original;
    View copy;
  };

  [[nodiscard]] Exchange plan_exchange() const;
  void note_writes() const;
  /// Along each axis, the indices whose points read no halo of this member's.
  [[nodiscard]] Region interior(int member) const;

  std::string where_;
  Space space_;
  std::vector<ArrayUse> uses_;
  std::vector<std::pair<const Partitioned*, Beyond>> claims_;
  std::vector<Shipment> fetches_;
  std::string fetched_;  ///< Describes those.
  std::list<Replica> replicas_;
};

/// A reach to both sides along the first axis.
Reach reach_of_rows(std::int64_t depth);

}  // namespace gridloom::detail
