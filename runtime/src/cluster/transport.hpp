/// \file
/// How bytes get from one member of a group to another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <gridloom/detail/view.hpp>

namespace gridloom::detail {

/// A copy between two members. A remote member's view has a size but no storage.
struct Move {
  int from;
  int to;
  View source;
  View target;
};

/// Every process of a group must make the same calls, with the same `purpose`: a description that detects mismatched
/// calls. This base class serves a group whose members are all local.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Carries out the moves. It waits only for commands that use the bytes involved.
  virtual void move(std::string_view /*purpose*/, std::span<const Move> moves) {
    for (const Move& each : moves) copy(each.source, each.target);
  }

  /// Member k's part of `all` is [cuts[k], cuts[k + 1]). The local ones are filled in, and this fills in the others.
  virtual void all_gather(std::string_view /*purpose*/, std::byte* /*all*/, std::span<const std::int64_t> /*cuts*/) {}

  /// Tells the other processes that this one will not do its part.
  virtual void fail(std::string_view /*message*/) noexcept {}
};

}  // namespace gridloom::detail
