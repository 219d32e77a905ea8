#include "graph/small_step.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "launch/closure.hpp"
#include "program/source_files.hpp"

namespace gridloom::detail::graph {
namespace {

Crew crew_for(const DeviceState& device, Traversal traversal) {
  const Capabilities& has = device.capabilities;
  if (resolve(traversal, has) == Traversal::contiguous) {
    constexpr std::int64_t most_workers = 64;  // stretch.cl has a bit for each.
    const std::int64_t workers = device.quirks.groups_are_threads ? std::min(has.compute_units, most_workers) : 1;
    return {true, 1, workers, workers == has.compute_units};
  }
  const std::int64_t size = floor_power_of_two(std::min<std::int64_t>(
      {*device.quirks.register_flag != 0 ? 1024 : 256, has.max_group_size, has.max_group_shape[0]}));
  const std::int64_t workers = device.quirks.earlier_groups_progress ? has.compute_units : 1;
  return {false, device.quirks.miscompiles_barriers || size < team_size ? 1 : size, workers, false};
}

/// How a work-group takes a part of a reduction (see stretch_reduction.cl).
struct Staging {
  std::int64_t tiles = 0;  ///< A power of two, or 0 if the reduction is too large.
  std::int64_t local_bytes = 0;
};

Staging staging_for(const Reduction& reduction, const StepSize& size, const Setting& setting) {
  const DeviceState& device = *setting.device;
  const std::int64_t group = setting.crew.group_size;
  // At least the size of a loom_scratch in reduce_team.cl.
  const std::int64_t scratch = reduction.value_bytes * (group / team_size + (device.quirks.ptx != 0 ? 0 : 2 * group));
  const std::int64_t tile_bytes = tile_size * reduction.element_bytes;
  const std::int64_t room = std::min<std::int64_t>(device.capabilities.local_memory_bytes - 512 - scratch, 32 << 10);
  const std::int64_t most = floor_power_of_two(std::clamp<std::int64_t>(room / tile_bytes, 0, group / team_size));
  const std::int64_t all = ceil_div(size.points, tile_size);
  const std::int64_t tiles = all <= most && parts_for(size, setting.crew) == 1
                                 ? ceil_power_of_two(all)
                                 : std::min(most, ceil_power_of_two(ceil_div(all, setting.crew.workers)));
  if (tiles == 0 || ceil_div(all, tiles) > (setting.crew.workers > 1 ? group : 1)) return {};
  return {tiles, tiles * tile_bytes + scratch};
}

Phase phase_over(const DeviceSpace& space) {
  Phase phase{};
  std::memcpy(phase.space.data(), &space, sizeof(phase.space));
  return phase;
}

/// Adds a kernel's arguments to the step's words. Gives the expressions that read them there.
std::string add_words(SmallStep& small, const Step& step, std::span<const Argument> arguments) {
  std::string expressions;
  for (const Argument& argument : arguments) {
    const std::size_t at = small.words.size();
    if (argument.type == &space_type) {
      expressions += "phase->space, ";
    } else if (argument.view != nullptr) {
      small.words.emplace_back(Touch{*argument.view, step.access_to(*argument.view)});
      expressions += formatted("(global void*)buffers[words[{}]], ", at);
      if (argument.kind != Argument::Kind::array_and_offset) continue;
      small.words.emplace_back(argument.view->offset);
      expressions += formatted("words[{}], ", at + 1);
    } else {
      for (std::int64_t offset = 0; offset < argument.type->size; offset += 8) {
        std::int64_t word = 0;
        std::memcpy(&word, static_cast<const char*>(argument.value) + offset, sizeof(word));
        small.words.emplace_back(word);
      }
      expressions += formatted("*(global const loom_arguments*)(words + {}), ", at);
    }
  }
  return expressions;
}

/// `file` is stretch_loop.cl or stretch_reduction.cl.
void find_code(SmallStep& small, StepCodes& codes, std::string_view file, const std::string& expressions,
               FunctionRef<Recipe()> make) {
  auto known = codes.find(small.key);
  if (known == codes.end()) {
    const Recipe recipe = make();
    // A lambda's text starts with the headers that it needs. A built-in reduction's is one line, for its operator.
    std::size_t start = 0;
    while (recipe.options.defines.empty() && recipe.text.compare(start, 8, "#include") == 0)
      start = recipe.text.find('\n', start) + 1;
    StepCode code{recipe.text.substr(0, start),
                  formatted("{}{}#define LOOM_ARGUMENTS {}\n#include <algorithms/{}>\n",
                            define_directives(recipe.options.defines), recipe.text.substr(start), expressions, file)};
    if (contains(code.text, "LOOM_DECODE")) code.includes += "#include <algorithms/short_floats.cl>\n";
    known = codes.emplace(small.key, std::move(code)).first;
  }
  small.code = &known->second;
}

SmallStep small_loop(const Step& step, const Crew& crew, StepCodes& codes) {
  const Loop& loop = std::get<Loop>(step.work);
  Recording recording = *loop.recording;
  ClosureUse use{loop.space, loop.options, loop.conditions};
  if (!crew.contiguous && loop.space.rank() > 1) use.conditions.points = 1;
  const Closure closure(recording, use);
  DeviceSpace space = to_device_space(loop.space);
  const StepSize size = size_of_step(step);
  const std::int64_t grain = crew.group_size > 1 ? 4 * team_size : size.has_loops ? 1 : ir::max_lanes;
  space.run = round_up(ceil_div(size.points, parts_for(size, crew)), grain);
  SmallStep small{closure.key()};
  find_code(small, codes, "stretch_loop.cl", add_words(small, step, closure.arguments_after(space)),
            [&] { return closure.recipe([](const ir::Emitter& code) { return code.loop_functions(); }); });
  small.phases.push_back(phase_over(space));
  small.phases[0].parts = ceil_div(size.points, space.run);
  return small;
}

SmallStep small_reduction(const Step& step, const Setting& setting, StepCodes& codes) {
  SmallStep small;
  with_reduction(step, [&](const Reduction& reduction, std::int64_t count, const View& out) {
    small.key = reduction.key + (reduction.in_order ? " in order" : " in lanes");
    const std::int64_t tiles = ceil_div(count, tile_size);
    const View values = allocate(device_of(out), tiles * reduction.value_bytes, Contents::uninitialized);
    std::string expressions = add_words(small, step, reduction.arguments);
    expressions += add_words(small, step, std::array{array_argument(out)});
    expressions += formatted("buffers[words[{}]], ", small.words.size());
    // The stretch may hold the memory's next use too, so it must not prolong this one.
    small.words.emplace_back(Touch{{values.storage->shared_from_this(), 0, values.bytes}, Access::overwrite});
    find_code(small, codes, "stretch_reduction.cl", expressions, [&] {
      Recipe recipe = reduction.recipe();
      if (reduction.in_order) recipe.text += "#define LOOM_IN_ORDER\n";
      return recipe;
    });
    const StepSize size = size_of_step(step);
    DeviceSpace space = step.lambda() != nullptr ? to_device_space(step.lambda()->space) : DeviceSpace();
    std::int64_t parts = std::min(tiles, parts_for(size, setting.crew));
    if (setting.crew.group_size > 1) {
      const Staging staging = staging_for(reduction, size, setting);
      small.local_bytes = staging.local_bytes;
      space.run = staging.tiles * tile_size;
      parts = ceil_div(tiles, staging.tiles);
    }
    Phase phase = phase_over(space);
    phase.count = count;
    phase.parts = parts;
    small.phases.push_back(phase);
    if (phase.parts == 1) return;
    phase.parts = phase.gathers = 1;
    small.phases.push_back(phase);
  });
  return small;
}

}  // namespace

StepSize size_of_step(const Step& step) {
  const Lambda* lambda = step.lambda();
  if (lambda == nullptr) {
    const auto* built_in = std::get_if<BuiltInReduction>(&step.work);
    if (built_in == nullptr) return {};
    return {built_in->count, built_in->which <= ArrayReduction::product ? 4 : 16, false};
  }
  const ir::Module& module = lambda->recording->module;
  return {lambda->space.size(), std::max<std::int64_t>(1, ir::cost_of(module, {1, module.size()})),
          module.has(Op::loop) || module.has(Op::counted_loop)};
}

std::optional<Setting> setting_of(const Step& step) {
  const Lambda* lambda = step.lambda();
  const auto* built_in = std::get_if<BuiltInReduction>(&step.work);
  if (lambda == nullptr && built_in == nullptr) return std::nullopt;
  const auto* reduction = std::get_if<LambdaReduction>(&step.work);
  const View* out = built_in != nullptr ? &built_in->out : reduction != nullptr ? &reduction->out : nullptr;
  DeviceState& device = out != nullptr ? out->storage->device() : device_of(*lambda->recording, {});
  const LambdaOptions options = lambda != nullptr ? lambda->options : LambdaOptions();
  const Setting setting{&device, options.fast_math, crew_for(device, options.traversal)};
  const StepSize size = size_of_step(step);
  if (device.quirks.loop_limit != 0 || !is_small(size, setting.crew)) return std::nullopt;
  if (lambda != nullptr) {
    const ir::Module& module = lambda->recording->module;
    if (module.has(Op::call) || module.has(Op::print) || lambda->space.group_size() != 0 ||
        lambda->space.group_count() != 0)
      return std::nullopt;
  }
  bool fits = true;
  if (out != nullptr && setting.crew.group_size > 1) {
    with_reduction(step, [&](const Reduction& whole, std::int64_t /*count*/, const View& /*out*/) {
      fits = staging_for(whole, size, setting).tiles != 0;
    });
  }
  return fits ? std::optional(setting) : std::nullopt;
}

SmallStep small_step(const Step& step, const Setting& setting, StepCodes& codes) {
  SmallStep small = std::holds_alternative<Loop>(step.work) ? small_loop(step, setting.crew, codes)
                                                            : small_reduction(step, setting, codes);
  small.duration = duration_of(size_of_step(step), setting.crew);
  return small;
}

}  // namespace gridloom::detail::graph
