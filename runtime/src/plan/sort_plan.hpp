/// \file
/// The shape of a radix sort's tiles on a GPU.
#pragma once

#include <cstdint>

#include <gridloom/tuning.hpp>

namespace gridloom::detail {

struct SortSizes {
  std::int64_t count;
  std::int64_t key_bytes;
  std::int64_t staged_value_bytes;
};

struct SortRoom {
  std::int64_t local_bytes;
  std::int64_t compute_units;
  bool has_ptx;
};

struct SortShape {
  std::int64_t group_size;      ///< At most.
  std::int64_t rows;            ///< Keys for each work-item.
  bool prefers_adding = false;  ///< To rank with atomics, though there are ballots.
};

SortShape plan_sort(const SortSizes& sizes, const SortRoom& room, const SortTuning& tuned);

}  // namespace gridloom::detail
