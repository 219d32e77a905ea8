/// \file
/// Runs one loop on every member of a group, and exchanges the halos that it reads.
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
    const StencilCall* stencil = nullptr;  ///< If set, its boundary rule fills halo rows outside the array.
  };

  /// `where` is for messages.
  explicit Spread(std::string where) : where_(std::move(where)) {}

  /// Throws ArgumentError unless the array is partitioned in the same way as those added before.
  void add(const ArrayUse& use);
  /// The array whose partition decides which member runs each point.
  [[nodiscard]] const Partitioned& lead() const { return *uses_.front().array; }
  [[nodiscard]] Group& group() const { return *lead().group; }

  /// The rows of an array that a member's launch may touch.
  [[nodiscard]] Range reach(const Partitioned& array, int member, bool with_halos) const;

  /// Returns a plain array's view if it is on the member's device, else a copy there that lasts as long as this object.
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
