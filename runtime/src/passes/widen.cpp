/// \file
/// Chooses how many points a work-item takes at once, and in which form, from the body's accesses and its cost.
#include <algorithm>
#include <map>
#include <set>

#include "ir/accesses.hpp"
#include "passes/jam.hpp"
#include "passes/passes.hpp"
#include "passes/vectorize.hpp"

namespace gridloom::detail::ir {
namespace {

/// Beyond these, the points of a GPU's work-item would take more registers, or more time to compile, than they gain.
constexpr std::int64_t most_jammed_cost = 1000;
constexpr std::int64_t most_bytes_in_flight = 64;
constexpr std::int64_t most_bytes_packed = 128;
constexpr std::int64_t most_bytes_with_reuse = 256;
/// A CPU's driver is slow to vectorize a longer body, and cannot once that is cut into pieces.
constexpr std::int64_t most_cost_for_driver = 500;

template <std::predicate<NodeId> Predicate>
bool any_node(Function function, const Predicate& holds) {
  for (NodeId id = function.begin; id < function.end; ++id) {
    if (holds(id)) return true;
  }
  return false;
}

std::int64_t bytes_moved(const Module& module, Function function, Op op) {
  std::int64_t bytes = 0;
  for_each_access(module, function, [&](const ArrayAccess& access) {
    if (access.op == op) bytes += size_of(module[access.node].scalar);
  });
  return bytes;
}

class Widener {
 public:
  Widener(Module& module, const Context& context, std::size_t function)
      : module_(module),
        context_(context),
        schedule_(context.schedule),
        body_(module.function(function)),
        innermost_(static_cast<Input>(context.target.rank - 1)),
        has_loop_(any_node(body_, [&](NodeId id) { return is_loop(module[id].op); })) {}

  /// The kernels of reductions take as many adjacent elements as fill a wide access, and four at most.
  void for_reduction() {
    const std::int64_t widest = context_.target.rank == 1 && !has_loop_ ? widest_packable() : 0;
    if (widest != 0) jam({Input::i, widest == 8 ? 2 : 4}, true);
  }

  void for_gpu() {
    const int rank = context_.target.rank;
    schedule_.cost = cost_of(module_, body_);
    schedule_.bytes = bytes_moved(module_, body_, Op::load) + bytes_moved(module_, body_, Op::store);
    if (rank > 2 && (context_.target.shifted_views || shares_with_neighbour(Input::j, 8)))
      schedule_.tile = Schedule::Tile::wide;
    if (rank > 1 && is_transposing()) schedule_.tile = Schedule::Tile::narrow;
    const std::int64_t widest = rank == 1 && !has_loop_ ? widest_packable() : 0;
    const bool reuses = (rank > 1 || has_loop_) && shares_with_neighbour(Input::i, has_loop_ ? 8 : 4);
    const int points = context_.target.points != 0 ? context_.target.points : points_for_gpu(widest, reuses);
    // Along the only loop, adjacent points would leave gaps between the accesses of neighbouring work-items.
    if (points > 1) jam({Input::i, points, widest == 0 && (!reuses || rank == 1)}, widest != 0);
    schedule_.streams = points > 1 && rank == 1 && has_loop_;
    if (points == 1 && rank == 1) schedule_.walked = walked_arrays();
  }

  void for_cpu() {
    if (context_.target.points == 1) return;
    schedule_.advice = advice_for_driver();
    // Each lane's copy of a math function would take that driver a second or so to compile.
    const auto is_math = [&](NodeId id) { return operation(module_[id].op).kind == Kind::library; };
    if (context_.target.emulates_fma && context_.target.points == 0 && any_node(body_, is_math)) return;
    const Variations along_row = variations_of(module_, body_, innermost_, Points::guarded);
    if (!suits_vectors(along_row)) return;
    const bool gathers = any_node(body_, [&](NodeId id) {
      return is_memory_access(module_[id].op) && !along_row.is_uniform(id) &&
             is_gathered(module_, module_[id], along_row);
    });
    // With fast math a driver may reorder an inner loop, and can vectorize that instead.
    const bool is_dear = context_.target.points != 0 || (has_loop_ && !(context_.target.fast_math && gathers)) ||
                         any_node(body_, [&](NodeId id) { return is_dear_call(module_[id].op, gathers); });
    // Otherwise a driver vectorizes the loop itself, unless it is long, or branches, or its points may seem dependent.
    const bool needs_help = !along_row.guarded.empty() || has_blended_store(along_row) || may_seem_dependent() ||
                            cost_of(module_, body_) > most_cost_for_driver;
    if (!is_dear && (gathers || !needs_help)) return;

    schedule_.form = Schedule::Form::vectors;
    const bool is_plain = (is_dear || context_.target.wide_vectors) && !gathers && along_row.guarded.empty();
    const int lanes =
        context_.target.points != 0 ? context_.target.points
        : is_plain && fills_sixteen_lanes(along_row) && !prefers_eight_lanes(module_, body_, context_.target) ? 16
                                                                                                              : 8;
    schedule_.points = lanes;
    const Variations anywhere = variations_of(module_, body_, innermost_, Points::any);
    schedule_.several = module_.function_count();
    append_vectorized(module_, body_, along_row, lanes, !context_.target.overlapping);
    if (!along_row.guarded.empty()) {
      schedule_.guard = module_.function_count();
      append_guard(module_, body_, along_row, lanes);
    }
    if (is_dear && suits_vectors(anywhere)) {
      schedule_.gathered = module_.function_count();
      append_vectorized(module_, body_, anywhere, lanes, false);
    }
  }

 private:
  [[nodiscard]] bool is_blended(const Node& access, const Variations& variations) const {
    return access.has(claim::natural) && !context_.target.overlapping && !is_gathered(module_, access, variations);
  }

  /// Few processors have a quick masked store, and most have none for 8 or 16 bits.
  [[nodiscard]] bool has_blended_store(const Variations& variations) const {
    const std::vector<bool> masked = masked_nodes(module_, body_, variations);
    return any_node(body_, [&](NodeId id) {
      return masked[id] && module_[id].op == Op::store && is_blended(module_[id], variations);
    });
  }

  /// Under a mask, an access or a call that goes a lane at a time is paid for by the idle lanes too.
  [[nodiscard]] bool suits_vectors(const Variations& variations) const {
    constexpr std::int64_t least_cost_per_access = 12;
    const std::vector<bool> masked = masked_nodes(module_, body_, variations);
    std::int64_t accesses = 0;
    std::int64_t cost = 0;
    const bool calls_by_lanes = any_node(body_, [&](NodeId id) {
      const Node& node = module_[id];
      if (!masked[id] || variations.is_uniform(id)) return false;
      cost += operation(node.op).cost;
      if (is_memory_access(node.op) && module_[node.in[0]].op == Op::element && !is_blended(node, variations))
        ++accesses;
      return operation(node.op).cost > least_cost_per_access && trusted_lanes(node, context_.target) == 1;
    });
    const bool pays = context_.target.points != 0 || (!calls_by_lanes && cost >= least_cost_per_access * accesses);
    return pays && can_vectorize(module_, body_, variations);
  }

  /// Whether the body is short, and what differs between its points has at most 32 bits and a vector form.
  [[nodiscard]] bool fills_sixteen_lanes(const Variations& variations) const {
    return cost_of(module_, body_) <= most_cost_for_driver && !any_node(body_, [&](NodeId id) {
             const Node& node = module_[id];
             if (variations.of[id] != Variation::varying) return false;
             return (node.op != Op::counted_loop && width_of(node.scalar) == 64) ||
                    trusted_lanes(node, context_.target) < 8;
           });
  }

  /// `widest` is as widest_packable() gives it, and `reuses` whether neighbours along the outermost loop share loads.
  [[nodiscard]] int points_for_gpu(std::int64_t widest, bool reuses) const {
    // An inner loop's time goes to what it repeats, so only sharing its loads helps.
    if (has_loop_ && !(reuses && loops_in_step())) return 1;
    // A stencil on doubles fills the memory's pipes with single points, and the cache serves its neighbours.
    const auto loads_double = [&](NodeId id) {
      return module_[id].op == Op::load && module_[id].scalar == Scalar::f64;
    };
    if (!has_loop_ && reuses && any_node(body_, loads_double)) return 1;
    int points = widest == 8 ? 2 : 4;
    // Shifted views have an address each, which several points work out only once.
    const std::int64_t most_bytes = reuses || context_.target.shifted_views ? most_bytes_with_reuse
                                    : widest != 0                           ? most_bytes_packed
                                                                            : most_bytes_in_flight;
    while (points > 1 && !is_affordable(points, most_bytes)) points /= 2;
    return points;
  }

  /// Whether all points take the same passes of the inner loops.
  [[nodiscard]] bool loops_in_step() const {
    const Variations variations = variations_of(module_, body_, Input::i, Points::any);
    const std::vector<bool> diverges = masked_nodes(module_, body_, variations);
    return !any_node(
        body_, [&](NodeId id) { return is_loop(module_[id].op) && (diverges[id] || !variations.is_uniform(id)); });
  }

  /// With `packs`, the kernel tests that the arrays at the point's own index are aligned for wide accesses.
  void jam(Jam jam, bool packs) {
    jam.small_indices = context_.facts.small_indices;
    schedule_.form = jam.spaced ? Schedule::Form::spaced : Schedule::Form::adjacent;
    schedule_.points = jam.points;
    schedule_.several = module_.function_count();
    append_jammed(module_, body_, jam);
    std::set<std::uint32_t> arrays;
    for_each_access(module_, body_, [&](const ArrayAccess& access) {
      if (packs && is_packable(access) && arrays.insert(access.array).second)
        schedule_.aligned.push_back({access.array, std::min(widest_access, jam.points * element_size(access))});
    });
  }

  [[nodiscard]] std::int64_t element_size(const ArrayAccess& access) const {
    return to_index(module_.element_type(access.array).size);
  }

  /// Whether it is at the point's own index, in elements of which a wide access holds several.
  [[nodiscard]] bool is_packable(const ArrayAccess& access) const {
    return (access.op == Op::load || access.op == Op::store) &&
           module_[module_[access.element].in[0]].op == Op::input && widest_access / 2 % element_size(access) == 0;
  }

  /// What a work-item loads if it takes several adjacent points.
  [[nodiscard]] std::int64_t bytes_loaded_by(int points, Input along) const {
    Module trial = module_;
    append_jammed(trial, body_, {along, points});
    trial = prune(share(fold(trial, context_), context_), context_);
    return bytes_moved(trial, trial.function(module_.function_count()), Op::load);
  }

  /// Whether two adjacent points have at least one in `parts` of their loads in common.
  [[nodiscard]] bool shares_with_neighbour(Input along, int parts) const {
    const std::int64_t alone = bytes_moved(module_, body_, Op::load);
    return alone != 0 && cost_of(module_, body_) <= most_jammed_cost &&
           parts * (2 * alone - bytes_loaded_by(2, along)) >= alone;
  }

  [[nodiscard]] bool is_affordable(int points, std::int64_t most_bytes) const {
    return points * cost_of(module_, body_) <= most_jammed_cost && bytes_loaded_by(points, Input::i) <= most_bytes;
  }

  /// Whether some access is dense across rows, and not along them.
  [[nodiscard]] bool is_transposing() const {
    const auto outer = static_cast<Input>(context_.target.rank - 2);
    const Variations across = variations_of(module_, body_, outer, Points::consecutive);
    const Variations along = variations_of(module_, body_, innermost_, Points::consecutive);
    return any_node(body_, [&](NodeId id) {
      return module_[id].op == Op::element && across.of[id] == Variation::consecutive &&
             along.of[id] == Variation::varying;
    });
  }

  /// The size of the widest element that adjacent points could load or store together. 0 if there is none, or if they
  /// would leave gaps between the stores of neighbouring work-items.
  [[nodiscard]] std::int64_t widest_packable() const {
    const Variations variations = variations_of(module_, body_, Input::i, Points::consecutive);
    std::int64_t widest = 0;
    bool leaves_gaps = false;
    for_each_access(module_, body_, [&](const ArrayAccess& access) {
      if (access.always && is_packable(access)) {
        widest = std::max(widest, element_size(access));
      } else if (access.always && access.op == Op::store) {
        leaves_gaps = leaves_gaps || variations.of[access.element] == Variation::consecutive;
      }
    });
    return leaves_gaps ? 0 : widest;
  }

  /// Those that are read at a loop's index plus something, where neighbouring points are not at neighbouring elements.
  [[nodiscard]] std::vector<std::uint32_t> walked_arrays() const {
    const Variations variations = variations_of(module_, body_, Input::i, Points::consecutive);
    std::vector<bool> counts(module_.size());
    for (NodeId id = body_.begin; id < body_.end; ++id) {
      const Node& node = module_[id];
      counts[id] = node.op == Op::counted_loop ||
                   ((node.op == Op::add || node.op == Op::cast) && counts[node.in[0]] != counts[node.in[1]]);
    }
    std::set<std::uint32_t> walked;
    for_each_access(module_, body_, [&](const ArrayAccess& access) {
      if (counts[module_[access.element].in[0]] && variations.of[access.element] == Variation::varying)
        walked.insert(access.array);
    });
    return {walked.begin(), walked.end()};
  }

  /// Whether the body does little but many loads whose indices have no constant step from point to point. A driver
  /// would use gather instructions for those, which on many processors are slower than a load for each lane.
  [[nodiscard]] bool mostly_gathers() const {
    constexpr std::int64_t least_gathers = 8;
    constexpr std::int64_t most_cost_per_gather = 8;
    const Variations variations = variations_of(module_, body_, innermost_, Points::guarded);
    std::vector<bool> is_irregular(module_.size());
    std::int64_t gathers = 0;
    std::int64_t cost = 0;
    for (NodeId id = body_.begin; id < body_.end; ++id) {
      if (variations.of[id] != Variation::varying) continue;
      const Node& node = module_[id];
      const bool scales = (node.op == Op::multiply || node.op == Op::shift_left) && module_.integer_at(node.in[1]);
      const bool keeps_step =
          scales || node.op == Op::add || node.op == Op::subtract || node.op == Op::cast || node.op == Op::element;
      is_irregular[id] = !keeps_step || is_irregular[node.in[0]] || is_irregular[node.in[1]];
      gathers += node.op == Op::load && module_[node.in[0]].op == Op::element && is_irregular[node.in[0]] ? 1 : 0;
      cost += operation(node.op).cost;
    }
    return gathers >= least_gathers && cost <= most_cost_per_gather * gathers;
  }

  [[nodiscard]] Schedule::Advice advice_for_driver() const {
    // A driver would gather and scatter each member of these, which is slower than single points are.
    const bool has_wide_structs = any_node(body_, [&](NodeId id) {
      return module_[id].op == Op::element && module_.element_type(module_[id].number).leaves > 4;
    });
    if (has_wide_structs || mostly_gathers()) return Schedule::Advice::refrain;
    const bool is_beyond_driver = any_node(body_, [&](NodeId id) {
      const Op op = module_[id].op;
      return is_loop(op) || operation(op).kind == Kind::library || op == Op::atomic || op == Op::call ||
             op == Op::print || op == Op::subscript;
    });
    if (is_beyond_driver) return Schedule::Advice::none;
    // Left to itself, a driver uses half of each wide register.
    std::int64_t widest = 0;
    for_each_access(module_, body_,
                    [&](const ArrayAccess& access) { widest = std::max(widest, element_size(access)); });
    const bool fills_register =
        context_.target.wide_vectors && widest == 4 && !prefers_eight_lanes(module_, body_, context_.target);
    return fills_register ? Schedule::Advice::vectorize_by_sixteen : Schedule::Advice::vectorize;
  }

  /// The quick ones only stop a driver from vectorizing, and gain less than gathering their operands costs.
  static bool is_dear_call(Op op, bool gathers) {
    const Kind kind = operation(op).kind;
    const bool is_quick = kind == Kind::predicate || op == Op::popcount || op == Op::clz;
    return kind == Kind::library || op == Op::sqrt || (is_quick && !gathers);
  }

  /// Whether an array that is written is touched at several places.
  [[nodiscard]] bool may_seem_dependent() const {
    std::map<std::uint32_t, std::set<NodeId>> places;
    for_each_access(module_, body_, [&](const ArrayAccess& access) {
      if (module_.arrays[access.array].written) places[access.array].insert(access.element);
    });
    return context_.target.overlapping ||
           std::any_of(places.begin(), places.end(), [](const auto& each) { return each.second.size() > 1; });
  }

  Module& module_;
  const Context& context_;
  Schedule& schedule_;
  Function body_;
  Input innermost_;
  bool has_loop_;
};

bool teams_keep_step(const Module& module, int rank) {
  const Function body = module.function(0);
  for (int axis = 0; axis < rank; ++axis) {
    const Variations variations = variations_of(module, body, static_cast<Input>(axis), Points::any);
    const std::vector<bool> masked = masked_nodes(module, body, variations);
    for (NodeId id = body.begin; id < body.end; ++id) {
      if (masked[id] && (module[id].op == Op::barrier || module[id].op == Op::exchange)) return false;
    }
  }
  return true;
}

}  // namespace

Module widen(const Module& module, const Context& context) {
  Module wide = module;
  const Target& target = context.target;
  if (target.lanes() > 1 && !context.schedule.has_rings)
    context.schedule.teams_in_step = teams_keep_step(module, target.rank);
  // A bad index gives up its own point, and no other.
  if (target.checked || target.has_teams || target.purpose == Purpose::other) return wide;
  // A driver's vload and vstore take it that pointers to different types are to different bytes.
  if (target.punned) return wide;
  if (target.purpose == Purpose::reduction) {
    Widener(wide, context, 1).for_reduction();
  } else if (target.contiguous) {
    Widener(wide, context, 0).for_cpu();
  } else {
    Widener(wide, context, 0).for_gpu();
  }
  return wide;
}

}  // namespace gridloom::detail::ir
