/// \file
/// What a kernel may take for granted about a launch's host numbers, and the guard that checks it for a later launch.
#pragma once

#include "passes/claims.hpp"

namespace gridloom::detail::ir {

/// The data of one launch that facts are about.
struct Launch {
  std::span<const std::uint64_t> numbers;  ///< The value of each slot.
  IndexRanges indices;
  bool unit_step;  ///< Of the innermost loop.
};

struct SlotFact {
  enum class Kind : std::uint8_t { none, constant, same_as };

  Kind kind = Kind::none;
  std::uint64_t value = 0;  ///< The constant's bits, or an earlier slot.

  friend bool operator==(const SlotFact&, const SlotFact&) = default;
};

/// The default takes nothing for granted.
struct Facts {
  std::vector<SlotFact> slots;
  std::vector<Claims> claims;  ///< For each node of the recorded module.
  bool unit_step = false;
  bool small_indices = false;  ///< They lie within 2^29 of 0, and of each other.

  friend bool operator==(const Facts&, const Facts&) = default;
};

/// What is worth knowing on a device.
struct Interests {
  Addressing addressing;
  bool float_constants;  ///< Its compiler folds them without changing a result.
  bool fast_math;
};

/// All that is true of this launch, and would make its kernel faster. Sizes are left out, but for very small ones, so
/// that a kernel in the disk cache serves other sizes.
Facts observe(const Module& module, const Launch& launch, const Interests& interests);

// The guard, in two parts. The second depends on no float.
bool slots_hold(const Facts& facts, std::span<const std::uint64_t> numbers);
bool claims_hold(const Facts& facts, const Module& module, const Launch& launch);

/// The facts that hold for this launch too.
Facts surviving(Facts facts, const Module& module, const Launch& launch);

/// Forgets the host numbers that decide no address, loop bound, divisor or shift. Once some of a lambda's numbers have
/// changed, the rest of those are too likely to follow for what they gain.
Facts structural_part(Facts facts, const Module& module);

/// Appends bytes that are the same only for the same facts.
void append_key(const Facts& facts, std::string& key);

}  // namespace gridloom::detail::ir
