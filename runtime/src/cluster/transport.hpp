/// \file
/// How bytes get from one member of a group to another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <gridloom/detail/view.hpp>

namespace gridloom::detail {

/// The view at an end that is not local has only its size.
struct Move {
  int from;
  int to;
  View source;
  View target;
};

/// Every process of a group makes the same calls, with the same `purpose`. This one serves a group whose members are
/// all local.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// It waits for the commands that use those bytes, and for no others.
  virtual void move(std::string_view /*purpose*/, std::span<const Move> moves) {
    for (const Move& each : moves) copy(each.source, each.target);
  }

  /// Member k's part of `all` is [cuts[k], cuts[k + 1]). The local ones are filled in, and this fills in the others.
  virtual void all_gather(std::string_view /*purpose*/, std::byte* /*all*/, std::span<const std::int64_t> /*cuts*/) {}

  /// Tells the other processes that this one will not do its part.
  virtual void fail(std::string_view /*message*/) noexcept {}
};

}  // namespace gridloom::detail
