/// \file
/// Indices that the host can work out before a launch.
#pragma once

#include <optional>
#include <string_view>

#include "record/recording.hpp"

namespace gridloom::detail {

/// One of a function's inputs plus a number, or the number alone.
struct KnownIndex {
  std::string_view input;
  std::int64_t offset = 0;
  bool narrowed = false;  ///< It passes through 32 bits, where it may wrap around.
};

std::optional<KnownIndex> known_index(const Recording& recording, NodeId index);

/// As the device's check words it too.
[[noreturn]] void refuse_index(const Recording& recording, std::int64_t index, std::int64_t extent);

}  // namespace gridloom::detail
