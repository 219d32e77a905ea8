#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/group_loops.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

Recording& recording_for(const char* name) {
  if (!is_recording()) throw ArgumentError(formatted("{} works only inside a lambda that runs on a device", name));
  return *Recording::active();
}

int depth_of(const Recording& recording) { return recording.depth + recording.path.open_loops(); }

}  // namespace

SharedPlace::SharedPlace(const Shape& given, int rank, std::size_t element_size)
    : shape(given), recording(recording_for("Shared").serial()) {
  Recording& active = *Recording::active();
  if (active.group_depth != 0)
    active.fail("a Shared belongs to the whole point, so declare it, and call group_scan, outside the group loops");
  static_cast<void>(checked_bytes(shape, rank, static_cast<std::int64_t>(element_size)));
  std::vector<bool>& taken = active.shared_levels;
  level = static_cast<int>(std::find(taken.begin(), taken.end(), false) - taken.begin());
  depth = depth_of(active);
  taken.resize(std::max<std::size_t>(taken.size(), to_size(level) + 1));
  taken[to_size(level)] = true;
}

SharedPlace::~SharedPlace() {
  if (is_recording() && Recording::active()->serial() == recording)
    Recording::active()->shared_levels[to_size(level)] = false;
}

Indexed SharedPlace::indexed(const Layout& layout) const {
  static const View nowhere;
  if (!is_recording() || Recording::active()->serial() != recording)
    throw ArgumentError("A Shared escaped the lambda that made it. To bring its elements out, store them in an Array");
  return {.view = nowhere, .shape = shape, .layout = layout, .read_only = false, .shared_level = level};
}

void SharedPlace::check_replaceable() const {
  if (!is_recording() || depth_of(*Recording::active()) <= depth) return;
  Recording::active()->fail(
      "a Shared cannot be swapped or replaced inside a device's loop or an if_. Give it one more axis, and index that "
      "with the pass, as in tile(t % 2, k)");
}

InGroupLoop::InGroupLoop(const char* name) { ++recording_for(name).group_depth; }
InGroupLoop::~InGroupLoop() { --Recording::active()->group_depth; }

void check_group_rank(int loops, int indices) {
  if (loops == indices) return;
  Recording::active()->fail(formatted("a group loop's space has rank {}, but its lambda takes {} {}", loops, indices,
                                      indices == 1 ? "index" : "indices"));
}

void check_scanned_range(const LoopBounds& bounds) {
  const Recording& recording = recording_for("group_scan");
  if (bounds.step.scalar != Scalar::none || bounds.end.scalar == Scalar::none)
    recording.fail("group_scan takes a count or range(begin, end); work out any other index in its lambdas");
}

}  // namespace gridloom::detail
