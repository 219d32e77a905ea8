/// \file
/// How bytes get from one member of a group to another.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <gridloom/detail/view.hpp>

#include "base/function_ref.hpp"

namespace gridloom::detail {

/// A copy between two members. A remote member's view has a size but no storage.
struct Move {
  int from;
  int to;
  View source;
  View target;
  /// The sender sets this if the target already has these bytes. The transport then sets it for the receiver.
  bool skipped = false;
};

/// Changes this process's bytes by another's. The result must not depend on the order in which those come.
using Combine = FunctionRef<void(const std::byte* other)>;

/// Every process of a group must make the same calls, with the same `purpose`: a description that detects mismatched
/// calls. This base class serves a group whose members are all local.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Carries out the moves, which must include all from or to a local member. It waits only for commands that use the
  /// bytes involved.
  virtual void move(std::string_view /*purpose*/, std::span<Move> moves) {
    for (const Move& each : moves) {
      if (each.skipped) continue;
      copy(each.source, each.target);
      copies_ += each.from != each.to ? 1 : 0;
    }
  }

  /// Member k's part of `all` is [cuts[k], cuts[k + 1]). The local ones are filled in, and this fills in the others.
  virtual void all_gather(std::string_view /*purpose*/, std::byte* /*all*/, std::span<const std::int64_t> /*cuts*/) {}

  /// Leaves every process with the combination of all their `bytes`, which must be as many.
  virtual void all_reduce(std::string_view /*purpose*/, std::span<std::byte> /*bytes*/, Combine /*combine*/) {}

  /// `numbers` has a row for each local member, with a number for each member. Each is replaced by the one that the
  /// other member had for this one.
  virtual void all_to_all(std::string_view /*purpose*/, std::span<std::vector<std::int64_t>> numbers) {
    for (std::size_t from = 0; from < numbers.size(); ++from) {
      for (std::size_t to = 0; to < from; ++to) std::swap(numbers[from][to], numbers[to][from]);
    }
  }

  /// Tells the other processes that this one will not do its part.
  virtual void fail(std::string_view /*message*/) noexcept {}

  [[nodiscard]] virtual std::int64_t messages_sent() const { return copies_; }

 private:
  std::atomic<std::int64_t> copies_ = 0;
};

}  // namespace gridloom::detail
