/// \file
/// Whether each point of a space keeps to elements of its own.
#pragma once

#include <array>
#include <optional>

#include "record/recording.hpp"

namespace gridloom::detail::graph {

/// For each axis of one array: the loop whose index, plus one offset, is the index of every access so far.
class OwnElements {
 public:
  /// Takes in a recording's accesses to the array of this number.
  void add(const Recording& recording, std::size_t array);

  /// Whether no two points of a space of this rank touch the same element.
  [[nodiscard]] bool hold_for(int rank) const;

 private:
  struct Index {
    Input loop;
    std::int64_t offset;

    friend bool operator==(const Index&, const Index&) = default;
  };

  std::array<std::optional<Index>, max_rank> axes_{};
  bool has_accesses_ = false;
};

}  // namespace gridloom::detail::graph
