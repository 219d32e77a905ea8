#include <gridloom/control.hpp>
#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "record/recording.hpp"

namespace gridloom {
namespace detail {
namespace {

thread_local int running_loops = 0;

void jump(Op op, std::string_view name) {
  Recording* recording = Recording::active();
  if (follows_path() && recording->path.is_in_range_for())
    recording->fail(formatted("{} cannot leave a range-for; write C++'s own if, with break or continue", name));
  const bool has_loop = records_scopes() ? recording->loop_depth() != 0
                        : follows_path() ? recording->path.is_in_loop()
                                         : running_loops != 0;
  if (!has_loop) {
    const std::string problem = formatted("{} is not inside a for_ or a while_", name);
    if (recording != nullptr) recording->fail(problem);
    throw ArgumentError(problem);
  }
  if (!records_scopes()) throw Jump{op == Op::break_loop};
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
  if (step.on_host() && step.bits == 0) throw ArgumentError("A loop has a step of 0");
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

/// Whether a loop is a for_ in a lambda that runs once, and so has its body recorded once.
bool is_scope(CallSite site) { return site.file == nullptr && records_scopes(); }

Cell open_counted(Cell begin, Cell end, LoopRole role) {
  Recording& recording = *Recording::active();
  return recording.add({.op = Op::counted_loop,
                        .scalar = begin.scalar,
                        .in = {recording.node_of(begin), recording.node_of(end)},
                        .number = static_cast<std::uint32_t>(role)});
}

/// Calls `open(begin, end)` for a loop that counts by one, and gives the index that follows from its counter.
template <std::invocable<Cell, Cell> Open>
Cell open_with(Scalar index, const LoopBounds& bounds, const Open& open) {
  const auto fits = [](const Cell& bound) {
    return bound.scalar != Scalar::u64 || (bound.on_host() && bound.bits <= INT64_MAX);
  };
  if (bounds.step.scalar == Scalar::none && fits(bounds.begin) && fits(bounds.end)) {
    const Cell begin = convert(bounds.begin, index);
    return open(begin, convert(bounds.end, index));
  }
  // This counts the passes, since an index that is stepped could overflow.
  const Cell step = step_or_one(bounds.step);
  const auto stepped = [&]<class U>(U zero) {
    const Cell pass = open(constant_cell(zero), cell_of(passes_of<U>(bounds.begin, bounds.end, step)));
    const Cell offset = record_operation(Op::multiply, pass.scalar, pass, convert(step, pass.scalar));
    return convert(record_operation(Op::add, pass.scalar, convert(bounds.begin, pass.scalar), offset), index);
  };
  return index == Scalar::i32 ? stepped(std::uint32_t{0}) : stepped(std::uint64_t{0});
}

}  // namespace

void close_scope() noexcept { Recording::active()->close_scope(); }

void open_if(Cell condition, bool wanted) {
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

Cell reserve_else(Cell taken) {
  Recording* recording = Recording::active();
  if (recording->follows_path) return host_cell(recording->module.size());
  const NodeId condition = recording->node_of(taken);
  const Cell flag = recording->add({.scalar = Scalar::boolean, .in = {condition}});
  recording->add({.in = {condition}});
  return flag;
}

void skip_else(Cell reserved) {
  Recording& recording = *Recording::active();
  const auto first = host_number<NodeId>(reserved);
  bool has_loop = false;
  bool had_effect = false;
  for (ir::Node& node : std::span(recording.module.nodes).subspan(first)) {
    has_loop = has_loop || node.op == Op::counted_loop;
    const NodeId whole = node.op == Op::store ? recording.module.whole_of(node.in[0]) : 0;
    const bool is_own = whole >= first && recording.module[whole].op == Op::variable;
    if (is_own || (node.op != Op::store && node.op != Op::atomic && node.op != Op::call && node.op != Op::print))
      continue;
    node = ir::constant_node(node.scalar, 0);
    had_effect = true;
  }
  if (has_loop && had_effect)
    recording.fail("the condition of an else_if_ has both a loop and a side effect; write C++'s own else if");
}

Cell open_else(Cell reserved) {
  Recording& recording = Recording::of(reserved);
  const NodeId flag = recording.node_of(reserved);
  recording.module.nodes[flag].op = Op::variable;
  recording.module.nodes[flag + 1].op = Op::branch;
  recording.open_since(flag + 1);
  return reserved;
}

void set_flag(Cell flag) {
  Recording& recording = Recording::of(flag);
  recording.add({.op = Op::store,
                 .scalar = Scalar::boolean,
                 .in = {recording.node_of(flag), recording.node_of(cell_of(constant(true)))}});
}

Cell read_flag(Cell flag) {
  Recording& recording = Recording::of(flag);
  return recording.add({.op = Op::load, .scalar = Scalar::boolean, .in = {recording.node_of(flag)}});
}

void open_loop() { Recording::active()->add({.op = Op::loop}); }

Cell begin_loop(Scalar index, LoopBounds bounds, CallSite site) {
  Recording& recording = *Recording::active();
  const bool has_bounds = bounds.end.scalar != Scalar::none;
  if (!has_bounds && bounds.role != LoopRole::plain) recording.fail("a group loop needs an end, which forever() lacks");
  const auto open = [&](Cell begin, Cell end) { return open_counted(begin, end, bounds.role); };
  if (is_scope(site)) return open_with(index, bounds, open);
  return open_with(index, has_bounds ? bounds : LoopBounds{bounds.begin, constant_cell(INT64_MAX)},
                   [&](Cell begin, Cell end) {
                     recording.path.begin_loop(site, has_bounds);
                     // A run without a script ends here, and its index only has to be some device's value.
                     return recording.follows_path ? open(begin, end) : record_operation(Op::cast, begin.scalar, begin);
                   });
}

bool takes_pass(CallSite site, bool is_first) {
  return is_scope(site) ? is_first : Recording::active()->path.takes_pass();
}

void end_loop(CallSite site) noexcept {
  Recording& recording = *Recording::active();
  is_scope(site) ? recording.close_scope() : recording.path.end_loop();
}

std::uint64_t count_passes(LoopBounds bounds) {
  return host_value(passes_of<std::uint64_t>(bounds.begin, bounds.end, step_or_one(bounds.step)));
}

RunningLoop::RunningLoop() { ++running_loops; }
RunningLoop::~RunningLoop() { --running_loops; }

}  // namespace detail

void break_() { detail::jump(detail::Op::break_loop, "break_"); }           // NOLINT(readability-identifier-naming)
void continue_() { detail::jump(detail::Op::continue_loop, "continue_"); }  // NOLINT(readability-identifier-naming)

}  // namespace gridloom
