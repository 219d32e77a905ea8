#include <gridloom/control.hpp>
#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "lambda/recording.hpp"

namespace gridloom {
namespace detail {
namespace {

thread_local int host_loops = 0;

/// How break_() and continue_() reach a host loop.
struct Jump {
  Op op;
};

void jump(Op op, std::string_view name) {
  Recording* recording = Recording::active();
  if (recording != nullptr ? recording->loop_depth() == 0 : host_loops == 0) {
    const std::string problem = formatted("{} is not inside a for_ or a while_", name);
    if (recording != nullptr) recording->fail(problem);
    throw ArgumentError(problem);
  }
  if (recording == nullptr) throw Jump{op};
  recording->add({.op = op});
}

}  // namespace

RecordedScope::~RecordedScope() { Recording::active()->close_scope(); }

void open_if(const Cell& condition, bool wanted) {
  Recording& recording = *Recording::active();
  recording.add({.op = Op::branch, .number = static_cast<std::uint16_t>(wanted), .in = {recording.node_of(condition)}});
}

void refuse_idle_branch() {
  const Recording& recording = *Recording::active();
  if (recording.nodes.back().op != Op::branch) return;
  recording.fail(
      "a branch does nothing, and a return in it would leave only that branch; put the rest under if_(!condition, "
      "...)");
}

Cell reserve_else(const Cell& taken) {
  Recording* recording = Recording::active();
  if (recording == nullptr) return {};
  const NodeId condition = recording->node_of(taken);
  const Cell flag = recording->add({.in = {condition}, .detail = as_detail(&layout_of<bool>)});
  recording->add({.in = {condition}});
  return flag;
}

Cell open_else(const Cell& reserved) {
  Recording& recording = Recording::of(reserved);
  const NodeId flag = recording.node_of(reserved);
  recording.nodes[flag].op = Op::variable;
  recording.nodes[flag + 1].op = Op::branch;
  recording.open_since(flag + 1);
  return reserved;
}

void set_flag(const Cell& flag) {
  Recording& recording = Recording::of(flag);
  recording.add({Op::store, Scalar::boolean, 0, {recording.node_of(flag), recording.node_of(cell_of(constant(true)))}});
}

Cell read_flag(const Cell& flag) {
  Recording& recording = Recording::of(flag);
  return recording.add({Op::load, Scalar::boolean, 0, {recording.node_of(flag)}});
}

void open_loop() { Recording::active()->add({.op = Op::loop}); }

Cell open_for(const Cell& begin, const Cell& end, const Cell& step) {
  Recording& recording = *Recording::active();
  return recording.add(
      {Op::counted_loop, begin.scalar, 0, {recording.node_of(begin), recording.node_of(end), recording.node_of(step)}});
}

void check_step(const Cell& step) {
  if (step.on_host() && step.bits == 0) throw ArgumentError("for_ has a step of 0");
}

bool run_pass(void (*pass)(void*), void* body) {
  struct Nesting {
    Nesting() { ++host_loops; }
    ~Nesting() { --host_loops; }
  } const nesting;
  try {
    pass(body);
  } catch (const Jump& jumped) {
    return jumped.op == Op::continue_loop;
  }
  return true;
}

}  // namespace detail

void break_() { detail::jump(detail::Op::break_loop, "break_"); }           // NOLINT(readability-identifier-naming)
void continue_() { detail::jump(detail::Op::continue_loop, "continue_"); }  // NOLINT(readability-identifier-naming)

}  // namespace gridloom
