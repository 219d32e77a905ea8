// A loop over tiles starts each pass with group loops that load a tile. The loads are taken out of those and made some
// passes ahead, as asynchronous copies into a ring of buffers in local memory:
//
//     fetch the first tiles, one for each slot
//     for each tile:  wait for its slot;  its group loops, which now load from the slot;  fetch a later tile into that
//
// Only loads of arrays that nothing writes are moved, and every store stays where it was. So it does not matter what
// becomes of the loaded values, or how the Shared is used.
#include <algorithm>
#include <map>

#include "base/arithmetic.hpp"
#include "ir/builder.hpp"
#include "ir/group_loops.hpp"
#include "ir/ranges.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

constexpr std::int64_t most_slots = 4;

/// Loads at one address, and the array that holds their values: a row of `capacity` elements for each slot.
struct Ring {
  std::vector<NodeId> loads;
  const Layout* type;
  std::uint32_t array = 0;
};

/// A group loop that loads a tile.
struct TileLoad {
  NodeId loop;
  std::int64_t capacity;
  std::vector<Ring> rings;
};

class TileFinder {
 public:
  TileFinder(const Module& module, const std::vector<bool>& live) : module_(module), live_(live), ranges_{{0, 0}} {
    for (NodeId id = 1; id < module.size(); ++id)
      ranges_.push_back(is_integer(module[id].scalar) ? range_of(module, id, ranges_) : Interval{});
  }

  /// Those directly inside a counted loop, which must run them in every one of its passes.
  std::vector<TileLoad> in(NodeId outer) {
    if (has_own_jump(module_, outer, Op::break_loop) || has_own_jump(module_, outer, Op::continue_loop)) return {};
    const NodeId end = module_.end_of(outer);
    is_late_.assign(module_.size(), false);
    for (NodeId id = outer + 1; id < end; ++id) {
      const NodeId whole = module_.whole_of(module_[id].in[0]);
      if (module_[id].op == Op::store && module_[whole].op == Op::variable && whole < outer) is_late_[whole] = true;
    }
    std::vector<TileLoad> found;
    for (NodeId id = outer + 1; id < end; ++id) {
      is_late_[id] = is_statement(module_[id].op) || depends_on_late(module_[id]);
      if (!opens_scope(module_[id].op)) continue;
      const std::int64_t passes =
          role_of(module_[id]) == LoopRole::spread || role_of(module_[id]) == LoopRole::spread_rows
              ? ranges_[module_[id].in[1]].high
              : 0;
      if (passes > 0 && passes <= most_group_passes && module_.integer_at(module_[id].in[0]) == 0 &&
          only_loads_tile(id))
        found.push_back({id, round_up(passes, 4), rings_of(id)});
      id = module_.end_of(id);
    }
    std::erase_if(found, [](const TileLoad& load) { return load.rings.empty(); });
    return found;
  }

 private:
  [[nodiscard]] const ArrayType* array_of(const Node& access) const {
    const Node& whole = module_[module_.whole_of(access.in[0])];
    return whole.op == Op::element ? &module_.arrays[whole.number] : nullptr;
  }

  [[nodiscard]] bool depends_on_late(const Node& node) const {
    const ArrayType* array = node.op == Op::load ? array_of(node) : nullptr;
    return (array != nullptr && (array->written || array->home != Home::global)) ||
           std::any_of(node.in.begin(), node.in.end(), [&](NodeId operand) { return is_late_[operand]; });
  }

  /// Whether it stores to a Shared and to nothing else, and all that it uses is known passes ahead.
  bool only_loads_tile(NodeId loop) {
    is_late_[loop] = false;
    bool stores = false;
    for (NodeId id = loop, end = module_.end_of(loop); id < end; ++id) {
      const Node& node = module_[id];
      if (!live_[id]) continue;
      if (depends_on_late(node)) return false;
      const ArrayType* array = node.op == Op::store ? array_of(node) : nullptr;
      if (array != nullptr && array->home != Home::shared) return false;
      stores = stores || array != nullptr;
      const bool is_harmless = node.op == Op::variable || node.op == Op::store || node.op == Op::branch ||
                               node.op == Op::continue_loop || node.op == Op::end;
      if (id != loop && is_statement(node.op) && !is_harmless) return false;
    }
    return stores;
  }

  /// A load whose value only leads to another's address is left out, as the ring replaces that address.
  [[nodiscard]] std::vector<Ring> rings_of(NodeId loop) const {
    const NodeId end = module_.end_of(loop);
    std::vector<bool> varies(end);
    for (NodeId id = loop; id < end; ++id) {
      const auto [a, b, c] = module_[id].in;
      varies[id] = id == loop || module_[id].op == Op::variable || varies[a] || varies[b] || varies[c];
    }
    std::vector<bool> needed(end);
    std::map<NodeId, std::vector<NodeId>> by_address;
    for (NodeId id = end - 1; id > loop; --id) {
      const Node& node = module_[id];
      if (!needed[id] && !is_statement(node.op)) continue;
      if (node.op == Op::load && module_[node.in[0]].op == Op::element && varies[id] && size_of(node.scalar) >= 4) {
        by_address[node.in[0]].push_back(id);
      } else {
        for (const NodeId operand : node.in) needed[operand] = true;
      }
    }
    std::vector<Ring> rings;
    for (const auto& [address, loads] : by_address) {
      if (const Layout& whole = module_.element_type(module_[address].number); loads.size() == whole.leaves) {
        rings.push_back({loads, &whole});
      } else {
        for (const NodeId load : loads) rings.push_back({{load}, &layout_of_number(module_[load].scalar)});
      }
    }
    return rings;
  }

  const Module& module_;
  const std::vector<bool>& live_;
  std::vector<Interval> ranges_;
  /// For each node: whether it can be worked out only in its own pass of the outer loop.
  std::vector<bool> is_late_;
};

class Stager {
 public:
  Stager(const Module& module, std::int64_t bytes)
      : from_(module), staged_(without_nodes(module)), to_(staged_), map_(module.size()), room_(bytes) {}

  Module run() {
    for (NodeId id = 1; id < from_.size(); ++id) {
      const Node& node = from_[id];
      if (node.op == Op::counted_loop && role_of(node) == LoopRole::plain && make_rings(id)) {
        write_loop(id);
        id = from_.end_of(id);
      } else {
        const NodeId last = is_group_loop(node) ? from_.end_of(id) : id;
        copy(id, last);
        id = last;
      }
    }
    return std::move(staged_);
  }

 private:
  void copy(NodeId first, NodeId last) {
    for (NodeId id = first; id <= last; ++id) {
      if (live_[id]) map_[id] = to_.add(renamed(from_[id], map_));
    }
  }

  /// False if the loop loads no tile, or local memory has no room for one more.
  bool make_rings(NodeId outer) {
    tiles_ = finder_.in(outer);
    std::int64_t bytes = 0;
    for (const TileLoad& tile : tiles_) {
      for (const Ring& ring : tile.rings) bytes += round_up(tile.capacity * to_index(ring.type->size), widest_access);
    }
    if (bytes == 0 || bytes > room_) return false;
    slots_ = std::min(room_ / bytes, most_slots);
    room_ -= slots_ * bytes;
    for (TileLoad& tile : tiles_) {
      for (Ring& ring : tile.rings) {
        ring.array = static_cast<std::uint32_t>(staged_.arrays.size());
        staged_.arrays.push_back({.type = staged_.intern(ring.type),
                                  .first_slot = static_cast<std::uint32_t>(slots_ * tile.capacity),
                                  .rank = 1,
                                  .written = true,
                                  .home = Home::ring,
                                  .aligned_rows = true});
      }
    }
    return true;
  }

  void write_loop(NodeId outer) {
    const Node head = renamed(from_[outer], map_);
    const NodeId zero = to_.integer(Scalar::i32, 0);
    const NodeId slots = to_.integer(Scalar::i32, slots_);
    const NodeId first_slots = to_.add({.op = Op::counted_loop, .scalar = Scalar::i32, .in = {zero, slots}});
    await();
    fetch(outer, head.in[0], first_slots, first_slots);
    to_.add({.op = Op::end});

    const NodeId next_slot = to_.add({.op = Op::variable, .scalar = Scalar::i32, .in = {zero}});
    map_[outer] = to_.add(head);
    const NodeId slot = to_.add({.op = Op::load, .scalar = Scalar::i32, .in = {next_slot}});
    const NodeId after = to_.with_constant(Op::add, slot, 1);
    const NodeId wrapped = to_.select(to_.apply(Op::equal, after, slots), zero, after);
    to_.add({.op = Op::store, .scalar = Scalar::i32, .in = {next_slot, wrapped}});
    NodeId done = outer;
    for (const TileLoad& tile : tiles_) {
      copy(done + 1, tile.loop - 1);
      if (done == outer) await();
      write_tile(tile, slot, false);
      done = from_.end_of(tile.loop);
    }
    to_.add({.op = Op::barrier});
    fetch(outer, map_[outer], slots, slot);
    copy(done + 1, from_.end_of(outer));
  }

  void await() { to_.add({.op = Op::barrier, .number = static_cast<std::uint32_t>(slots_)}); }

  /// Starts the copies of the pass that lies `ahead` of `index`, if the loop has that one.
  void fetch(NodeId outer, NodeId index, NodeId ahead, NodeId slot) {
    const std::vector<NodeId> own_pass = map_;
    const NodeId end = map_[from_[outer].in[1]];
    const NodeId left = to_.apply(Op::subtract, to_.cast(end, Scalar::u64), to_.cast(index, Scalar::u64));
    const NodeId exists = to_.apply(Op::bit_and, to_.apply(Op::less, index, end),
                                    to_.apply(Op::greater, left, to_.cast(ahead, Scalar::u64)));
    to_.add({.op = Op::branch, .in = {exists}, .number = 1});
    std::fill(map_.begin() + outer, map_.end(), 0);
    map_[outer] = to_.apply(Op::add, index, to_.cast(ahead, from_[outer].scalar), from_[outer].claims & claim::narrow);
    for (const TileLoad& tile : tiles_) {
      copy_inputs(tile.loop);
      write_tile(tile, slot, true);
    }
    to_.add({.op = Op::end});
    map_ = own_pass;
  }

  /// Copies the values from before a group loop that it uses, and that have no copy yet.
  void copy_inputs(NodeId loop) {
    const NodeId end = from_.end_of(loop);
    std::vector<bool> used(end);
    for (NodeId id = end - 1; id > 0; --id) {
      if (id >= loop ? !live_[id] : !used[id] || map_[id] != 0) continue;
      for (const NodeId operand : from_[id].in) used[operand] = true;
    }
    for (NodeId id = 1; id < loop; ++id) {
      if (used[id] && map_[id] == 0) copy(id, id);
    }
  }

  /// Copies a group loop, so that it either fills the slot or reads it.
  void write_tile(const TileLoad& tile, NodeId slot, bool fetches) {
    copy(tile.loop, tile.loop);
    const NodeId place = to_.cast(to_.apply(Op::add, to_.with_constant(Op::multiply, slot, tile.capacity),
                                            to_.cast(map_[tile.loop], Scalar::i32)),
                                  Scalar::i64);
    for (NodeId id = tile.loop + 1, end = from_.end_of(tile.loop); id <= end; ++id) {
      const Node& node = from_[id];
      const bool stores_tile = node.op == Op::store && from_[from_.whole_of(node.in[0])].op == Op::element;
      if (!live_[id] || (fetches && stores_tile)) continue;
      const auto ring = std::find_if(tile.rings.begin(), tile.rings.end(), [&](const Ring& each) {
        return std::find(each.loads.begin(), each.loads.end(), id) != each.loads.end();
      });
      if (fetches || ring == tile.rings.end()) copy(id, id);
      if (ring == tile.rings.end()) continue;
      const NodeId held = to_.add({.op = Op::element, .in = {place}, .number = ring->array, .detail = 1});
      const std::uint32_t leaf = ring->type->count != 0 ? node.number : 0;
      if (fetches) {
        to_.add({.op = Op::store, .scalar = node.scalar, .in = {held, map_[id]}, .number = leaf});
      } else {
        map_[id] = to_.add({.op = Op::load, .scalar = node.scalar, .in = {held}, .number = leaf});
      }
    }
  }

  const Module& from_;
  std::vector<bool> live_ = live_nodes(from_);
  TileFinder finder_{from_, live_};
  Module staged_;
  Builder to_;
  std::vector<NodeId> map_;
  std::int64_t room_;  ///< In bytes of local memory.
  std::vector<TileLoad> tiles_;
  std::int64_t slots_ = 0;
};

}  // namespace

Module stage(const Module& module, const Context& context) {
  const Target& target = context.target;
  // Through an array that overlaps it, the lambda may write one that it seems only to read.
  if (target.staging_kib == 0 || target.lanes() == 1 || target.overlapping) return module;
  Module staged = Stager(module, std::int64_t{target.staging_kib} << 10).run();
  context.schedule.has_rings = staged.arrays.size() > module.arrays.size();
  return staged;
}

}  // namespace gridloom::detail::ir
