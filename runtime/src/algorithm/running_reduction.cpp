#include <algorithm>
#include <bit>

#include <gridloom/running_reduction.hpp>

#include "algorithm/reduction.hpp"
#include "base/arithmetic.hpp"
#include "queue/capturing.hpp"

namespace gridloom::detail {

RunningState::RunningState(const Device& device, std::int64_t element_bytes)
    : element_size(element_bytes),
      carry(allocate(device, tile_size * element_bytes, Contents::uninitialized)),
      pending(allocate(device, 64 * max_value_bytes, Contents::uninitialized)) {}

std::int64_t RunningState::count() const { return tiles * tile_size + carried; }

void RunningState::add(const View& chunk, void (*reduce)(void*, const View&), void* self) {
  refuse_inside_capture("add to a running reduction", "It counts its chunks on the host; add after Graph::run()");
  common_device(std::array{Use{&carry, true}, Use{&chunk, false}}, "A running reduction");
  const std::int64_t tile_bytes = tile_size * element_size;
  for (View rest = chunk; rest.bytes > 0;) {
    std::int64_t taken = 0;
    if (carried > 0 || rest.bytes < tile_bytes) {
      taken = std::min(rest.bytes, tile_bytes - carried * element_size);
      copy(rest.part(0, taken), carry.part(carried * element_size, taken));
      if (carried * element_size + taken == tile_bytes) reduce(self, carry);
      carried = (carried + taken / element_size) % tile_size;
    } else {
      // Take the most tiles that form a subtree here: a power of two that divides the number of tiles so far.
      const std::int64_t most = floor_power_of_two(rest.bytes / tile_bytes);
      taken = (tiles == 0 ? most : std::min(most, tiles & -tiles)) * tile_bytes;
      reduce(self, rest.part(0, taken));
    }
    rest = rest.part(taken, rest.bytes - taken);
  }
}

void reduce_resumed(const Reduction& reduction, std::int64_t count, const Target& target) {
  refuse_inside_capture("read a running reduction", "It counts its chunks on the host; read it after Graph::run()");
  RunningState& state = *target.running;
  const ReductionPasses passes(reduction, "reduce_running.cl", 1);
  const View value = passes.scratch(1);
  reduce_all(reduction, {0, state.tiles * tile_size, count}, value, false);
  const int level = target.more_to_come ? std::countr_zero(to_size(count / tile_size)) : -1;
  passes.launch("loom_reduce_resume", 1,
                {array_argument(value), array_argument(state.pending), value_argument(state.tiles),
                 value_argument(level), array_argument(target.out)});
  if (target.more_to_come) state.tiles += count / tile_size;
}

}  // namespace gridloom::detail
