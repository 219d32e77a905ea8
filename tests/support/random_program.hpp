/// \file
/// Seeded random loop bodies, with every type, branches, loops, structs, views and arrays that share memory.
/// None has a race or an undefined operation, so all ways of running one must leave the same bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <gridloom/gridloom.hpp>

#include "record/recording.hpp"

namespace test {

class RandomProgram {
 public:
  using Memory = std::vector<std::vector<std::byte>>;

  /// The seed decides the code. Each `draw` gives that code other sizes, and changes some of its host numbers.
  RandomProgram(std::uint64_t seed, int draw);

  [[nodiscard]] gridloom::detail::Recording& recording() const { return recorder_.recording(); }
  [[nodiscard]] const gridloom::Space& space() const { return space_; }

  /// The bytes of each allocation before the loop.
  [[nodiscard]] const Memory& initial() const { return initial_; }
  /// Where each of the recording's arrays lies in a copy of those.
  [[nodiscard]] std::vector<std::span<std::byte>> arrays_in(Memory& memory) const;

  /// The bytes of each allocation on the device.
  [[nodiscard]] Memory download() const;

 private:
  class Setting;
  class Terms;
  class Writer;

  gridloom::detail::Recorder recorder_{"a random program", {}};
  gridloom::Space space_{0};
  Memory initial_;
  std::vector<gridloom::detail::View> allocations_;
};

}  // namespace test
