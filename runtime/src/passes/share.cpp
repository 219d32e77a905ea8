#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "base/digest.hpp"
#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

/// Value numbering over nested scopes. Loads are told apart by the last write that could have reached their memory.
class Sharer {
 public:
  Sharer(const Module& module, bool overlapping)
      : module_(module), overlapping_(overlapping), array_writes_(module.arrays.size()), closed_(module.size()) {}

  NodeId operator()(Builder& to, NodeId id, const Node& node) {
    if (is_statement(node.op)) return statement(to, id, node);
    const auto [place, is_new] = known_.try_emplace(key_of(to.module(), node));
    Known& known = place->second;
    if (is_new || closed_[known.scope]) known = {to.add(node), is_global(node.op) ? 0 : open_.back()};
    // Claims hold at every point, so what is known of either node is known of both.
    if (node.op != Op::load) to.module().nodes[known.node].claims |= node.claims & (claim::narrow | claim::natural);
    return known.node;
  }

 private:
  struct Key {
    Node node;
    NodeId last_write;

    bool operator==(const Key& other) const { return std::memcmp(this, &other, sizeof(Key)) == 0; }
  };
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return quick_hash({reinterpret_cast<const char*>(&key), sizeof(key)});
    }
  };
  struct Known {
    NodeId node = 0;
    NodeId scope = 0;
  };

  Key key_of(const Module& to, Node node) {
    node.claims &= claim::in_bounds;
    return {node, node.op == Op::load ? last_write(to, to.whole_of(node.in[0])) : 0};
  }

  NodeId last_write(const Module& to, NodeId whole) {
    if (to[whole].op == Op::variable) return std::max(variable_writes_[whole], last_loop_);
    const std::uint32_t array = to[whole].number;
    if (!overlapping_ && !module_.arrays[array].written) return 0;
    return std::max({array_writes_[array], any_array_write_, last_loop_});
  }

  NodeId statement(Builder& to, NodeId id, const Node& node) {
    // A later pass of a loop sees the writes of an earlier one, which lie further on.
    if (is_loop(node.op)) last_loop_ = id;
    if (opens_scope(node.op)) open_.push_back(id);
    if (node.op == Op::end) {
      closed_[open_.back()] = true;
      open_.pop_back();
    }
    // An atomic may be how a point learns of another's stores.
    if (node.op == Op::call || node.op == Op::atomic) any_array_write_ = id;
    if (node.op == Op::store) note_store(to.module(), id, node);
    return to.add(node);
  }

  void note_store(const Module& to, NodeId id, const Node& store) {
    const NodeId whole = to.whole_of(store.in[0]);
    NodeId& last = to[whole].op == Op::variable ? variable_writes_[whole]
                   : overlapping_               ? any_array_write_
                                                : array_writes_[to[whole].number];
    last = id;
    if (to[store.in[1]].lanes != store.lanes) return;
    Node load = store;
    load.op = Op::load;
    load.in[1] = 0;
    known_[key_of(to, load)] = {store.in[1], open_.back()};
  }

  const Module& module_;
  bool overlapping_;
  // Writes and loops go by their places in the old module, which grow with time.
  std::vector<NodeId> array_writes_;
  std::unordered_map<NodeId, NodeId> variable_writes_;
  NodeId any_array_write_ = 0;
  NodeId last_loop_ = 0;
  std::vector<NodeId> open_;
  std::vector<bool> closed_;
  std::unordered_map<Key, Known, Hash> known_;
};

}  // namespace

Module share(const Module& module, const Context& context) {
  return rewrite(module, Sharer(module, context.target.overlapping));
}

}  // namespace gridloom::detail::ir
