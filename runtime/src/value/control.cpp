#include <gridloom/control.hpp>
#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "record/recording.hpp"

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

template <class T>
Value<T> as_value(const Cell& cell) {
  return FromCells{&cell};
}

Value<bool> is_negative(const Cell& cell) {
  if (cell.scalar == Scalar::u32 || cell.scalar == Scalar::u64) return constant(false);
  return cell.scalar == Scalar::i64 ? as_value<std::int64_t>(cell) < constant(0) : as_value<int>(cell) < constant(0);
}

Cell step_or_one(const Cell& step) {
  if (step.scalar == Scalar::none) return cell_of(constant(1));
  if (step.on_host() && step.bits == 0) throw ArgumentError("for_ has a step of 0");
  return step;
}

/// U is the unsigned type of the index's size, in which no distance overflows.
template <class U>
Value<U> passes_of(const Cell& begin, const Cell& end, const Cell& step) {
  const auto zero = constant(U{0});
  const auto one = constant(U{1});
  const auto by = as_value<U>(step);
  const auto down = is_negative(step);
  const auto low = select(down, as_value<U>(end), as_value<U>(begin));
  const auto high = select(down, as_value<U>(begin), as_value<U>(end));
  // Flipping the top bit puts signed numbers in unsigned order.
  Value<U> flip = constant(U{1} << (8 * sizeof(U) - 1));
  if (begin.scalar == Scalar::u64 || end.scalar == Scalar::u64)
    flip = select(is_negative(begin) || is_negative(end), flip, zero);
  const auto stride = select(down, zero - by, select(by == zero, one, by));
  return select((low ^ flip) < (high ^ flip) && by != zero, (high - low - one) / stride + one, zero);
}

Cell open_counted(const Cell& begin, const Cell& end) {
  Recording& recording = *Recording::active();
  return recording.add(
      {.op = Op::counted_loop, .scalar = begin.scalar, .in = {recording.node_of(begin), recording.node_of(end)}});
}

/// Counts the passes, since an index that is stepped could overflow.
template <class U>
Cell open_stepped(const Cell& begin, const Cell& end, const Cell& step) {
  const auto first = as_value<U>(begin);
  const auto by = as_value<U>(step);
  const Cell pass = open_counted(cell_of(constant(U{0})), cell_of(passes_of<U>(begin, end, step)));
  return cell_of(first + as_value<U>(pass) * by);
}

}  // namespace

RecordedScope::~RecordedScope() { Recording::active()->close_scope(); }

void open_if(const Cell& condition, bool wanted) {
  Recording& recording = *Recording::active();
  recording.add({.op = Op::branch, .in = {recording.node_of(condition)}, .number = wanted ? 1U : 0U});
}

void refuse_idle_branch() {
  const Recording& recording = *Recording::active();
  if (recording.module.nodes.back().op != Op::branch) return;
  recording.fail(
      "a branch does nothing, and a return in it would leave only that branch; put the rest under if_(!condition, "
      "...)");
}

Cell reserve_else(const Cell& taken) {
  Recording* recording = Recording::active();
  if (recording == nullptr) return {};
  const NodeId condition = recording->node_of(taken);
  const Cell flag = recording->add({.scalar = Scalar::boolean, .in = {condition}});
  recording->add({.in = {condition}});
  return flag;
}

Cell open_else(const Cell& reserved) {
  Recording& recording = Recording::of(reserved);
  const NodeId flag = recording.node_of(reserved);
  recording.module.nodes[flag].op = Op::variable;
  recording.module.nodes[flag + 1].op = Op::branch;
  recording.open_since(flag + 1);
  return reserved;
}

void set_flag(const Cell& flag) {
  Recording& recording = Recording::of(flag);
  recording.add({.op = Op::store,
                 .scalar = Scalar::boolean,
                 .in = {recording.node_of(flag), recording.node_of(cell_of(constant(true)))}});
}

Cell read_flag(const Cell& flag) {
  Recording& recording = Recording::of(flag);
  return recording.add({.op = Op::load, .scalar = Scalar::boolean, .in = {recording.node_of(flag)}});
}

void open_loop() { Recording::active()->add({.op = Op::loop}); }

Cell open_for(Scalar index, const Cell& begin, const Cell& end, const Cell& step) {
  const auto fits = [](const Cell& bound) {
    return bound.scalar != Scalar::u64 || (bound.on_host() && bound.bits <= INT64_MAX);
  };
  if (step.scalar == Scalar::none && fits(begin) && fits(end))
    return open_counted(convert(begin, index), convert(end, index));
  const auto open = index == Scalar::i32 ? open_stepped<std::uint32_t> : open_stepped<std::uint64_t>;
  const Cell at = open(begin, end, step_or_one(step));
  return convert(at, index);
}

std::uint64_t count_passes(const Cell& begin, const Cell& end, const Cell& step) {
  return host_value(passes_of<std::uint64_t>(begin, end, step_or_one(step)));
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
