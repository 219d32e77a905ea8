/// \file
/// Random programs must leave the interpreter's bytes: after the passes, in each form, and with each pass left out.
#include "base/arithmetic.hpp"
#include "ir/interpreter.hpp"
#include "launch/closure.hpp"
#include "launch/merge_loops.hpp"
#include "record/rules.hpp"
#include "support/random_program.hpp"
#include "support/test.hpp"

namespace {

namespace ir = detail::ir;
using Memory = test::RandomProgram::Memory;

struct Way {
  Traversal traversal;
  std::uint8_t points;
  std::uint8_t skipped = 0;
  bool few_groups = false;
};

constexpr std::array forced_ways{Way{Traversal::strided, 1},    Way{Traversal::strided, 2},
                                 Way{Traversal::strided, 4},    Way{Traversal::strided, 4, 0, true},
                                 Way{Traversal::contiguous, 1}, Way{Traversal::contiguous, 8},
                                 Way{Traversal::contiguous, 16}};

/// Those, and then a wide one without each of the passes.
std::vector<Way> ways_for(std::uint64_t seed) {
  std::vector ways(forced_ways.begin(), forced_ways.end());
  for (std::size_t pass = 1; pass <= ir::optional_passes().size(); ++pass) {
    ways.push_back(forced_ways[(seed + pass) % 2 == 0 ? 2 : 5]);
    ways.back().skipped = static_cast<std::uint8_t>(pass);
  }
  return ways;
}

detail::ClosureUse use_of(const Space& space, const Way& way) {
  return {space,
          {.traversal = way.traversal},
          {.purpose = ir::Purpose::loop,
           .points = way.points,
           .skipped = way.skipped,
           .always_in_pieces = way.skipped % 3 == 1}};
}

/// Runs a module's functions over a space on the host, as lambda_loop.cl would.
class HostLoop {
 public:
  HostLoop(const test::RandomProgram& program, const detail::Recording& recording, const Space& space,
           const ir::Lowered& lowered)
      : space_(space),
        module_(lowered.module),
        schedule_(lowered.schedule),
        memory_(program.initial()),
        machine_(module_, recording.numbers, program.arrays_in(memory_)),
        axis_(schedule_.form == ir::Schedule::Form::vectors ? space_.rank() - 1 : 0) {}

  Memory run() {
    const std::int64_t length = space_.shape()[axis_];
    for (std::int64_t line = 0; line < space_.size() / length; ++line) {
      std::int64_t rest = line;
      for (int axis = 0; axis < space_.rank(); ++axis) {
        if (axis == axis_) continue;
        machine_.set(static_cast<detail::Input>(axis), {index(axis, rest % space_.shape()[axis])});
        rest /= space_.shape()[axis];
      }
      for (std::int64_t pass = 0; pass < length;) pass += run_from(pass, length);
    }
    return memory_;
  }

 private:
  [[nodiscard]] std::uint64_t index(int axis, std::int64_t pass) const {
    return static_cast<std::uint64_t>(space_[axis].begin + pass * space_[axis].step);
  }
  std::vector<std::uint64_t> call(std::size_t function) { return machine_.call(module_.function(function)); }

  /// Gives how many passes it took.
  std::int64_t run_from(std::int64_t pass, std::int64_t length) {
    ir::Lanes indices{};
    for (std::size_t k = 0; k < indices.size(); ++k)
      indices[k] = index(axis_, std::min(pass + detail::to_index(k), length - 1));
    machine_.set(static_cast<detail::Input>(axis_), indices);
    machine_.set(detail::Input::apart, {static_cast<std::uint64_t>(space_[axis_].step)});
    const bool several = schedule_.several != 0 && pass + schedule_.points <= length &&
                         (space_[axis_].step == 1 || schedule_.form == ir::Schedule::Form::spaced) &&
                         (schedule_.guard == 0 || call(schedule_.guard)[0] != 0);
    const std::size_t function = several ? schedule_.several : schedule_.gathered;
    call(function);
    return function != 0 ? schedule_.points : 1;
  }

  const Space& space_;
  const ir::Module& module_;
  const ir::Schedule& schedule_;
  Memory memory_;
  ir::Interpreter machine_;
  int axis_;
};

Memory as_recorded(const test::RandomProgram& program) {
  return HostLoop(program, program.recording(), program.space(), {program.recording().module, {}}).run();
}

void check_same_memory(const Memory& found, const Memory& expected) {
  for (std::size_t allocation = 0; allocation < found.size(); ++allocation) {
    CAPTURE(allocation);
    CHECK_SAME(found[allocation], expected[allocation]);
  }
}

/// Each draw has its own facts, those that it shares with all before it, their structural part, or none.
void check_on_host(std::uint64_t seed, std::array<int, 4>& forms) {
  const std::vector<Way> ways = ways_for(seed);
  std::vector<ir::Facts> unbroken(ways.size());
  std::string last_code;
  for (int draw = 0; draw < 3; ++draw) {
    const test::RandomProgram program(seed, draw);
    auto [recording, space] = program.space().rank() > detail::max_kernel_rank
                                  ? detail::merge_loops(program.recording(), program.space())
                                  : detail::MergedLoops{program.recording(), program.space()};
    const ir::Module& module = recording.module;
    // A draw's numbers may give a view another spacing, or merge the loops in another way.
    std::string code;
    ir::append_key(module, code);
    const bool is_new = std::exchange(last_code, code) != code;
    const Memory expected = as_recorded(program);
    for (std::size_t way = 0; way < ways.size(); ++way) {
      CAPTURE(seed, draw, way);
      detail::ClosureUse use = use_of(space, ways[way]);
      use.is_preview = true;
      ir::Target target{detail::Closure(recording, use).conditions()};
      target.checked = (seed + way) % 16 == 0;
      const ir::Launch launch{recording.numbers, detail::index_ranges(space), space[space.rank() - 1].step == 1};
      ir::Facts& facts = unbroken[way];
      const ir::Facts left =
          is_new ? ir::observe(module, launch,
                               {target.contiguous ? ir::Addressing::none : ir::Addressing::all, true, false})
                 : ir::surviving(facts, module, launch);
      CHECK((ir::slots_hold(left, launch.numbers) && ir::claims_hold(left, module, launch)));
      if (!is_new)
        CHECK((ir::slots_hold(facts, launch.numbers) && ir::claims_hold(facts, module, launch)) == (left == facts));
      facts = left;
      const ir::Facts chosen = draw < 2                ? facts
                               : (seed + way) % 2 == 0 ? ir::structural_part(facts, module)
                                                       : ir::Facts{};
      const ir::Lowered lowered = ir::lower(module, chosen, target, "a random program");
      ++forms.at(static_cast<std::size_t>(lowered.schedule.form));
      check_same_memory(HostLoop(program, recording, space, lowered).run(), expected);
    }
  }
}

/// The second draw mostly breaks the first one's guard.
void check_on_device(std::uint64_t seed, std::size_t way, int draws) {
  Way how = ways_for(seed).at(way);
  // Oclgrind 21.10 negates a vector comparison wrongly: !(v < 3) gives -2 and 1.
  if (test::simulated() && how.points >= 8) how = {Traversal::strided, 4, how.skipped};
  for (int draw = 0; draw < draws; ++draw) {
    CAPTURE(seed, draw, way);
    const test::RandomProgram program(seed, draw);
    const Space space = how.few_groups ? program.space().with_group_size(4).with_group_count(2) : program.space();
    detail::run_loop(program.recording(), use_of(space, how));
    check_same_memory(program.download(), as_recorded(program));
  }
}

bool keeps_signed_zeros() {
  return test::needs(default_device().known_defects().find("-0") == std::string::npos, "signed zeros");
}

}  // namespace

TEST_CASE("the passes keep the meaning of random programs") {
  std::array<int, 4> forms{};
  for (std::uint64_t seed = 0; seed < 40; ++seed) check_on_host(seed, forms);
  CHECK(*std::min_element(forms.begin(), forms.end()) > 0);
}

TEST_CASE("random programs give the interpreter's bits in each form, and without each pass", "[kernels]") {
  if (!keeps_signed_zeros()) return;
  const test::Tuned tuned([](Tuning& tuning) { tuning.loop.group_size = 8; });
  for (std::size_t way = 0; way < ways_for(0).size(); ++way) check_on_device(way + 1, way, way % 4 == 1 ? 2 : 1);
}

TEST_CASE("the passes keep the meaning of many more", "[.][sweep][passes]") {
  std::array<int, 4> forms{};
  for (const std::uint64_t seed : test::seeds("100-300")) check_on_host(seed, forms);
}

TEST_CASE("many more give the interpreter's bits", "[.][sweep][forms]") {
  if (!keeps_signed_zeros()) return;
  const test::Tuned tuned([](Tuning& tuning) { tuning.loop.group_size = 8; });
  for (const std::uint64_t seed : test::seeds("100-300"))
    check_on_device(seed, seed % ways_for(seed).size(), seed % 5 == 0 ? 2 : 1);
}
