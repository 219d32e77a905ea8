/// \file
/// Running one loop on all shares, with the halos that it reads.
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
  /// An array that the call reads up to `depth` rows from a point's own.
  struct ArrayUse {
    const Partitioned* array;
    std::int64_t depth = 0;
    bool written = false;
    const StencilCall* stencil = nullptr;  ///< Where the halos go on beyond the array, by this one's boundary.
  };

  /// `where` is for messages.
  explicit Spread(std::string where) : where_(std::move(where)) {}

  /// Throws ArgumentError unless it is split as the others are.
  void add(const ArrayUse& use);
  /// The array whose rows decide who runs a point.
  [[nodiscard]] const Partitioned& lead() const { return *uses_.front().array; }
  [[nodiscard]] Group& group() const { return *lead().group; }

  /// The rows of an array that a member's launch may touch.
  [[nodiscard]] Range reach(const Partitioned& array, int member, bool with_halos) const;

  /// A plain array where a member can read it: itself, or a copy that lasts for this call.
  const View& on_member(const View& view, int member);

  void exchange_halos() const;

  /// Calls `launch` for parts of the outermost loop. Those that need no halo run while the halos are exchanged.
  using Launch = FunctionRef<Event(int member, const Range& part, bool with_halos)>;
  Event run(const Range& outer, Launch launch) const;

 private:
  struct Replica {
    View original;
    View copy;
  };

  std::string where_;
  std::vector<ArrayUse> uses_;
  std::list<Replica> replicas_;
};

}  // namespace gridloom::detail
