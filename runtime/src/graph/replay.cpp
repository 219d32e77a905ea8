#include "graph/replay.hpp"

#include <algorithm>

#include "launch/closure.hpp"

namespace gridloom::detail::graph {

Replay::Replay(std::span<const Step> steps, CallSite site, const View* halt) : halt_(halt) {
  Collector collector(false, site);
  const CaptureScope scope(&collector);
  for (std::size_t first = 0, end = 1; first < steps.size(); first = end++) {
    const std::optional<Setting> setting = setting_of(steps[first]);
    while (setting && end < steps.size() && setting_of(steps[end]) == setting) ++end;
    // One step gains from a stretch only if that can repeat it. But the step that sets `halt` needs one: the other
    // work-items of a guarded launch would read the flag meanwhile.
    if (setting && (end - first > 1 || steps.size() == 1 || (halt != nullptr && end == steps.size()))) {
      add_stretches(steps, first, end, *setting, collector);
    } else {
      add_alone(steps, first, collector);
    }
  }
  needs_ = collector.needs();
  is_guarded_ = halt != nullptr && guard_launches();
}

void Replay::add_alone(std::span<const Step> steps, std::size_t place, Collector& collector) {
  const Step& step = steps[place];
  Unit& unit = units_.emplace_back(Unit{place, 1});
  if (const auto* loop = std::get_if<Loop>(&step.work)) {
    Recording recording = *loop->recording;
    run_loop(recording, {loop->space, loop->options, loop->conditions});
  } else if (std::holds_alternative<Launch>(step.work) || std::holds_alternative<Action>(step.work)) {
    return unit.commands.push_back(step);
  } else {
    with_reduction(step, [](const Reduction& reduction, std::int64_t count, const View& out) {
      reduce_all(reduction, {0, 0, count}, out, true);
    });
  }
  unit.commands = collector.take_steps();
  // A fused kernel reads what its first loop has overwritten, so it needs nothing of what a failure left there.
  for (Step& command : unit.commands) {
    if (auto* launch = std::get_if<Launch>(&command.work))
      *launch = (*launch)->overwriting([&](const View& view) { return step.access_to(view) == Access::overwrite; });
  }
}

void Replay::add_stretches(std::span<const Step> steps, std::size_t first, std::size_t end, const Setting& setting,
                           Collector& collector) {
  StepCodes codes;
  while (first < end) {
    Stretch stretch(setting);
    std::size_t next = first;
    while (next < end && stretch.add(small_step(steps[next], setting, codes))) ++next;
    if (next > first && stretch.build()) {
      units_.push_back({first, next - first, std::move(stretch)});
      first = next;
    } else {
      do add_alone(steps, first, collector);
      while (++first < next);
    }
  }
}

bool Replay::guard_launches() {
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
    twin = (*launch)->guarded_by(*halt_);
    if (!twin) return false;
  }
  for (auto& [launch, twin] : twins) *launch = std::move(twin);
  return true;
}

const Stretch* Replay::only_stretch() const {
  return units_.size() == 1 && units_[0].stretch ? &*units_[0].stretch : nullptr;
}

std::int64_t Replay::next_batch(std::int64_t done) const {
  if (!is_guarded_) return 1;
  if (const Stretch* stretch = only_stretch()) return stretch->repeats_in_launch();
  // A run that is turned off still costs its launches, so there should be few beside those that were needed.
  return std::clamp<std::int64_t>(done / 8, 8, 128);
}

Event Replay::run(std::int64_t times) const {
  const View* halt = is_guarded_ ? halt_ : nullptr;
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
