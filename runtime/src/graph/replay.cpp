#include "graph/replay.hpp"

#include <algorithm>

#include "launch/closure.hpp"

namespace gridloom::detail::graph {
namespace {

/// For each step: its setting, if it is to be part of a stretch.
std::vector<std::optional<Setting>> settings_for(std::span<const Step> steps, bool ends_in_test) {
  std::vector<std::optional<Setting>> settings(steps.size());
  std::transform(steps.begin(), steps.end(), settings.begin(), setting_of);
  // One step gains from a stretch only if that can repeat it. But the step that sets the flag to halt needs one: the
  // other work-items of a haltable launch would read the flag meanwhile.
  for (std::size_t k = 0; k < steps.size() && steps.size() > 1; ++k) {
    const bool joins_next = k + 1 < steps.size() ? settings[k] == settings[k + 1] : ends_in_test;
    if (!joins_next && (k == 0 || settings[k] != settings[k - 1])) settings[k].reset();
  }
  return settings;
}

/// The launches and actions for a step that is in no stretch. `collector` is the active capture.
std::vector<Step> commands_for(const Step& step, Collector& collector) {
  if (std::holds_alternative<Launch>(step.work) || std::holds_alternative<Action>(step.work)) return {step};
  if (const auto* loop = std::get_if<Loop>(&step.work)) {
    Recording recording = *loop->recording;
    run_loop(recording, {loop->space, loop->options, loop->conditions});
  } else {
    with_reduction(step, [](const Reduction& reduction, std::int64_t count, const View& out) {
      reduce_all(reduction, {0, 0, count}, out, true);
    });
  }
  std::vector<Step> commands = collector.take_steps();
  // A fused kernel reads what its first loop has overwritten, so it needs nothing of what a failure left there.
  for (Step& command : commands) {
    if (auto* launch = std::get_if<Launch>(&command.work))
      *launch = (*launch)->overwriting([&](const View& view) { return step.access_to(view) == Access::overwrite; });
  }
  return commands;
}

}  // namespace

Replay::Replay(std::span<const Step> steps, CallSite site, const View* halt) : halt_(halt) {
  Collector collector(false, site);
  const CaptureScope scope(&collector);
  const std::vector<std::optional<Setting>> settings = settings_for(steps, halt != nullptr);
  // A lambda's first launch gets its best kernel, so the largest go first.
  std::multimap<std::int64_t, std::size_t, std::greater<>> by_size;
  for (std::size_t k = 0; k < steps.size(); ++k) by_size.emplace(size_of_step(steps[k]).points, k);
  std::map<const DeviceState*, StepCodes> codes;
  std::vector<SmallStep> small(steps.size());
  std::vector<std::vector<Step>> commands(steps.size());
  for (const auto& [points, k] : by_size) {
    if (settings[k]) {
      small[k] = small_step(steps[k], *settings[k], codes[settings[k]->device]);
    } else {
      commands[k] = commands_for(steps[k], collector);
    }
  }
  for (std::size_t first = 0, end = 0; first < steps.size(); first = end) {
    if (settings[first]) {
      Stretch stretch(*settings[first]);
      while (end < steps.size() && settings[end] == settings[first] && stretch.add(small[end])) ++end;
      if (end > first && stretch.build()) {
        units_.push_back({first, end - first, std::move(stretch)});
        continue;
      }
    }
    end = std::max(end, first + 1);
    for (std::size_t k = first; k < end; ++k)
      units_.push_back({k, 1, {}, settings[k] ? commands_for(steps[k], collector) : std::move(commands[k])});
  }
  needs_ = collector.needs();
  is_haltable_ = halt != nullptr && make_haltable();
}

bool Replay::make_haltable() {
  std::vector<std::pair<Launch*, Launch>> twins;
  for (Unit& unit : units_) {
    if (unit.stretch && &unit.stretch->device() != &halt_->storage->device()) return false;
    for (Step& command : unit.commands) {
      auto* launch = std::get_if<Launch>(&command.work);
      if (launch == nullptr) return false;
      twins.emplace_back(launch, nullptr);
    }
  }
  for (auto& [launch, twin] : twins) {
    twin = (*launch)->halted_by(*halt_);
    if (!twin) return false;
  }
  for (auto& [launch, twin] : twins) *launch = std::move(twin);
  return true;
}

const Stretch* Replay::only_stretch() const {
  return units_.size() == 1 && units_[0].stretch ? &*units_[0].stretch : nullptr;
}

std::int64_t Replay::next_batch(std::int64_t done) const {
  if (!is_haltable_) return 1;
  if (const Stretch* stretch = only_stretch()) return stretch->repeats_in_launch();
  // A run that is turned off still costs its launches, so there should be few beside those that were needed.
  return std::clamp<std::int64_t>(done / 8, 8, 128);
}

Event Replay::run(std::int64_t times) const {
  const View* halt = is_haltable_ ? halt_ : nullptr;
  if (const Stretch* stretch = only_stretch()) return stretch->run(times, halt);
  std::vector<Event> last;  // For each queue.
  const auto note = [&](Event event) {
    const auto is_before = [&](const Event& other) { return other.mark().queue == event.mark().queue; };
    const auto known = std::find_if(last.begin(), last.end(), is_before);
    if (event.mark().queue) (known != last.end() ? *known : last.emplace_back()) = std::move(event);
  };
  for (; times > 0 && !units_.empty(); --times) {
    for (const Unit& unit : units_) {
      if (unit.stretch) note(unit.stretch->run(1, halt));
      for (const Step& command : unit.commands) {
        const auto* launch = std::get_if<Launch>(&command.work);
        note(launch != nullptr ? (*launch)->run() : std::get<Action>(command.work)());
      }
    }
  }
  return Event(std::move(last));
}

}  // namespace gridloom::detail::graph
