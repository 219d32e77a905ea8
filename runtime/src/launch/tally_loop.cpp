#include "launch/tally_loop.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

struct TallyCopies {
  const View* tally;
  std::int64_t digits;
  std::int64_t size;        ///< In cells.
  int cells = 0;            ///< The same, or 0 if it gets no copies.
  View memory{};            ///< Of the copies that lie in global memory.
  std::uint64_t small = 0;  ///< On a GPU: the limit of the terms that go to those.

  [[nodiscard]] std::int64_t bytes() const { return 8 * round_up(size * digits, 16); }
  [[nodiscard]] Argument memory_argument() const {
    return memory.storage ? Argument{.kind = Argument::Kind::whole_array, .view = &memory}
                          : Argument{.kind = Argument::Kind::null};
  }
};

/// The smallest first, as those suffer most from contention.
std::vector<TallyCopies*> by_size(std::vector<TallyCopies>& all) {
  std::vector<TallyCopies*> sorted;
  sorted.reserve(all.size());
  for (TallyCopies& each : all) sorted.push_back(&each);
  std::stable_sort(sorted.begin(), sorted.end(), [](const auto* a, const auto* b) { return a->size < b->size; });
  return sorted;
}

/// Gives copies to the tallies of at most so many cells, while a copy of each fits in `room`. Gives the bytes that they
/// take.
std::int64_t choose_copies(std::vector<TallyCopies>& all, double most_cells, std::int64_t room) {
  std::int64_t bytes = 0;
  for (TallyCopies* each : by_size(all)) {
    if (static_cast<double>(each->size) > most_cells || bytes + each->bytes() > room) break;
    bytes += each->bytes();
    each->cells = static_cast<int>(each->size);
  }
  return bytes;
}

/// Each of a few runs for each core gets copies, which a second kernel adds up.
Event launch_on_cpu(Closure& closure, ProgramState& program, KernelState& kernel, const Space& space, LoopPlan plan,
                    std::vector<TallyCopies>& all, double terms) {
  // An atomic takes as long as clearing and adding up this many cells.
  constexpr double cells_per_atomic = 8;
  const Capabilities& device = kernel.device.capabilities;
  const std::int64_t cores = std::min(device.compute_units, space.size());
  const std::int64_t room = std::min({std::int64_t{1} << 30, device.memory_bytes / 16, device.max_allocation_bytes});
  std::int64_t runs = 0;
  const std::int64_t bytes = choose_copies(all, terms * cells_per_atomic / static_cast<double>(cores), room / cores);
  if (bytes != 0) {
    // Small copies allow more runs, which even out the load.
    const std::int64_t turns = std::clamp<std::int64_t>(std::min(space.size() / 8, room) / bytes / cores, 1, 16);
    plan.space.run = ceil_div(space.size(), cores * turns);
    runs = ceil_div(space.size(), plan.space.run);
    plan.grid.global[0] = with_spare_item(runs, device);
  }
  for (TallyCopies& each : all) {
    if (each.cells != 0) each.memory = allocate(Device(kernel.device), runs * each.bytes(), Contents::uninitialized);
    closure.add_argument(each.memory_argument());
    closure.add_argument(value_argument(each.cells));
  }
  Event last = closure.launch(kernel, plan.grid, plan.space);
  for (const TallyCopies& each : all) {
    constexpr std::int64_t run = 2048;
    const std::array arguments{array_argument(*each.tally), array_argument(each.memory), value_argument(runs),
                               value_argument(each.size),   value_argument(each.digits), value_argument(run)};
    if (each.cells != 0)
      last = launch(program.kernel(kernel.device, "loom_add_copies"), {.global = ceil_div(each.size, run), .local = 1},
                    arguments);
  }
  return last;
}

Event for_cells(KernelState& kernel, std::int64_t cells, std::span<const Argument> arguments) {
  const std::int64_t size = kernel.limits.dependable_size;
  return launch(kernel, {.global = round_up(cells, size), .local = size}, arguments);
}

/// A few large work-groups each keep copies in local memory. A larger tally may get one copy for its small
/// terms, if there are known to be at most `most_terms`; that is 0 if not.
Event launch_on_gpu(Closure& closure, ProgramState& program, KernelState& kernel, const Space& space, LoopPlan plan,
                    std::vector<TallyCopies>& all, double terms, std::int64_t most_terms) {
  constexpr std::int64_t reserved_bytes = 1024;
  constexpr std::int64_t least_small_terms = 1 << 22;
  const Capabilities& device = kernel.device.capabilities;
  GroupLimits limits = kernel.limits;
  limits.dependable_size = limits.max_size;
  LoopPlan few =
      plan_loop(space, Traversal::strided, device, limits, {.group_size = tally_group_size, .indices_per_item = 1});
  std::int64_t left = 2 * device.compute_units;
  for (int d = 0; d < few.grid.global.rank(); ++d) {
    const std::int64_t groups = std::min(few.grid.global[d] / few.grid.local[d], left);
    few.grid.global[d] = groups * few.grid.local[d];
    left /= groups;
  }
  const std::int64_t groups = few.grid.global.size() / few.grid.local.size();
  if (choose_copies(all, terms / static_cast<double>(2 * groups), device.local_memory_bytes - reserved_bytes) != 0) {
    const ir::Schedule& schedule = closure.schedule();
    plan = with_points(few, space, {.count = schedule.points, .spaced = schedule.form == ir::Schedule::Form::spaced});
  }
  for (TallyCopies& each : all) {
    if (each.cells == 0 && device.atomics64 && most_terms != 0 &&
        space.size() >= std::max(least_small_terms, 4 * each.size)) {
      const std::int64_t words = each.digits * each.size;
      each.memory = allocate(Device(kernel.device), 8 * words, Contents::uninitialized);
      for_cells(program.kernel(kernel.device, "loom_clear_small_sums"), words,
                std::array{each.memory_argument(), value_argument(words)});
      each.small = static_cast<std::uint64_t>(INT64_MAX / most_terms);
    }
    closure.add_argument(
        {.kind = Argument::Kind::local, .type = &type_of<std::uint32_t>, .local_count = 2 * each.digits * each.cells});
    closure.add_argument(value_argument(each.cells));
    closure.add_argument(each.memory_argument());
    closure.add_argument(value_argument(each.small));
  }
  Event last = closure.launch(kernel, plan.grid, plan.space);
  for (const TallyCopies& each : all) {
    if (each.small == 0) continue;
    last = for_cells(program.kernel(kernel.device, "loom_add_small_sums"), each.size,
                     std::array{array_argument(*each.tally), each.memory_argument(), value_argument(each.size),
                                value_argument(each.digits), value_argument(each.small)});
  }
  return last;
}

}  // namespace

Event launch_with_tallies(const Recording& recording, Closure& closure, ProgramState& program, const Space& space,
                          const LoopPlan& plan) {
  const ir::Module& module = recording.module;
  std::vector<TallyCopies> all;
  for (std::size_t number = 0; number < module.arrays.size(); ++number) {
    const BoundArray& array = recording.arrays[number];
    if (module.arrays[number].is_tally)
      all.push_back({&array.view, to_index(module.element_type(number).size) / 8 - 1, array.shape.size()});
  }
  KernelState& kernel = program.kernel(closure.device(), "loom_lambda");
  // A guess at how many terms each tally gets. Copies need a grid of the runtime's own choice.
  constexpr double passes_of_loop = 16;
  const bool is_free = space.group_size() == 0 && space.group_count() == 0 && kernel.device.quirks.loop_limit == 0;
  const bool has_loop = module.has(Op::loop) || module.has(Op::counted_loop);
  const double terms = is_free ? static_cast<double>(space.size()) * (has_loop ? passes_of_loop : 1) : 0;
  if (closure.conditions().contiguous) return launch_on_cpu(closure, program, kernel, space, plan, all, terms);
  const std::int64_t atomics = std::count_if(module.nodes.begin(), module.nodes.end(),
                                             [](const ir::Node& node) { return node.op == Op::atomic; });
  const bool is_counted = !has_loop && space.size() <= INT64_MAX / std::max<std::int64_t>(1, atomics);
  return launch_on_gpu(closure, program, kernel, space, plan, all, terms, is_counted ? space.size() * atomics : 0);
}

}  // namespace gridloom::detail
