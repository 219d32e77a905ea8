#include "graph/collector.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "graph/made_lambdas.hpp"
#include "launch/closure.hpp"
#include "record/rules.hpp"

namespace gridloom::detail::graph {
namespace {

/// A checked lambda stays a launch of its own, so that a bad index is reported with its line.
bool checks_indices() { return is_set("GRIDLOOM_CHECK"); }

bool suits_kernels(const View& view) {
  return !checks_indices() && !view.storage->pinned() &&
         (view.storage->flags() & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) == 0;
}

}  // namespace

void Needs::add(const Needs& more) {
  parameters.insert(more.parameters.begin(), more.parameters.end());
  scratch.insert(scratch.end(), more.scratch.begin(), more.scratch.end());
}

Collector::Collector(bool keeps_whole, CallSite site) : keeps_whole_(keeps_whole), site_(site) {}

void Collector::add(Step step) {
  if (steps_.size() == most_steps) {
    throw ArgumentError(
        formatted("capture at {}:{}: it has over {} steps. Capture one pass of a loop, and give their "
                  "number to Graph::run()",
                  site_.file, site_.line, most_steps));
  }
  // Memory that passes from one loop's array to the next one's could keep the two from being fused.
  constexpr std::size_t fusing_distance = 8;
  for (const Touch& each : step.touches) {
    const auto known = known_.find(each.view.storage.get());
    if (known == known_.end()) continue;
    known->second.is_written |= each.access != Access::read;
    known->second.spare_from = std::holds_alternative<Loop>(step.work) ? steps_.size() + fusing_distance : 0;
  }
  steps_.push_back(std::move(step));
}

View Collector::kept(const View& view) const {
  const auto known = known_.find(view.storage.get());
  return known == known_.end() ? view : lives_[known->second.life].memory.part(view.offset, view.bytes);
}

Touch Collector::touch(const View& view, Access access) const {
  const auto known = known_.find(view.storage.get());
  return {kept(view), access, known == known_.end() ? Touch::no_life : known->second.life};
}

std::vector<Touch> Collector::touches_of(std::span<const Use> uses) const {
  std::vector<Touch> touches;
  for (const Use& use : uses) {
    if (use.view->storage) touches.push_back(touch(*use.view, use.access()));
  }
  return touches;
}

std::pair<std::shared_ptr<const Recording>, Step> Collector::keep(const Recording& recording,
                                                                  const std::vector<bool>& overwritten) const {
  const auto copy = std::make_shared<Recording>(recording);
  Step step{Action(), {recording.where()}, {}};
  for (std::size_t number = 0; number < copy->arrays.size(); ++number) {
    BoundArray& array = copy->arrays[number];
    if (!array.view.storage || array.parameter) continue;
    const Access access = !copy->module.arrays[number].written ? Access::read
                          : overwritten[number]                ? Access::overwrite
                                                               : Access::read_write;
    array.view = step.touches.emplace_back(touch(array.view, access)).view;
  }
  return {copy, std::move(step)};
}

void Collector::add_action(std::string_view label, std::span<const Use> uses, std::function<Event()> run) {
  add({std::move(run), {std::string(label)}, touches_of(uses)});
}

void Collector::add_launch(KernelState& kernel, const Grid& grid, std::span<const Argument> arguments,
                           std::span<const Use> uses) {
  const auto keep_view = [&](const View& view) { return kept(view); };
  add({std::make_shared<const SavedLaunch>(kernel, grid, arguments, keep_view), {kernel.where}, touches_of(uses)});
}

bool Collector::add_loop(const Recording& recording, const ClosureUse& use) {
  if (!keeps_whole_ || recording.checked || checks_indices() || ir::has_tally(recording.module) ||
      use.space.size() == 0)
    return false;
  device_of(recording, {});
  if (use.checks_known_indices) check_known_indices(recording, use.space);
  auto [copy, step] = keep(recording, overwritten_arrays(recording, use.space));
  step.work = Loop{{copy, use.space, use.options}, use.conditions};
  add(std::move(step));
  return true;
}

bool Collector::add_reduction(const WholeReduction& reduction) {
  if (!keeps_whole_ || checks_indices() || reduction.count == 0) return false;
  const Touch out = touch(reduction.out, Access::overwrite);
  if (const auto* arrays = std::get_if<WholeReduction::OfArrays>(&reduction.source)) {
    std::vector<Touch> touches = touches_of(std::array{Use{&arrays->x, false}, Use{&arrays->y, false}});
    touches.push_back(out);
    add({BuiltInReduction{{arrays->which, arrays->scalar, kept(arrays->x), kept(arrays->y)}, reduction.count, out.view},
         {std::string(name_of(arrays->which))},
         std::move(touches)});
    return true;
  }
  const auto& [recording, space, in_order, options] = std::get<WholeReduction::OfLambdas>(reduction.source);
  if (recording.checked || ir::has_tally(recording.module)) return false;
  auto [copy, step] = keep(recording, std::vector<bool>(recording.arrays.size()));
  step.work = LambdaReduction{{copy, space, options}, in_order, out.view};
  step.touches.push_back(out);
  add(std::move(step));
  return true;
}

bool Collector::add_fill(const View& view, const void* element, std::int64_t element_size) {
  if (!suits_kernels(view)) return false;
  MadeLoop loop = filling_loop(view, element, element_size, site_);
  run_loop(*loop.recording, {loop.space});
  if (auto* added = std::get_if<Loop>(&steps_.back().work)) added->is_fill = true;
  return true;
}

bool Collector::add_copy(const View& from, const View& to) {
  if (!suits_kernels(from) || !suits_kernels(to)) return false;
  MadeLoop loop = copying_loop(from, to, site_);
  run_loop(*loop.recording, {loop.space});
  return true;
}

View Collector::start_life(const View& memory, bool is_uploaded) {
  // A handle of its own tells when the caller has let go.
  const auto handle = std::make_shared<std::shared_ptr<Storage>>(memory.storage);
  known_.insert_or_assign(memory.storage.get(), Known{lives_.size()});
  lives_.push_back({memory, handle, is_uploaded});
  return {{handle, memory.storage.get()}, 0, memory.bytes};
}

View Collector::allocate(const Device& device, std::int64_t bytes, Contents contents) {
  constexpr std::size_t most_searched = 256;
  View memory;
  for (std::size_t life = lives_.size() - std::min(lives_.size(), most_searched); life < lives_.size(); ++life) {
    const Life& old = lives_[life];
    if (old.memory.bytes != bytes || old.is_uploaded || !old.handle.expired() || device_of(old.memory) != device)
      continue;
    const Known& known = known_.at(old.memory.storage.get());
    if (known.life == life && known.spare_from <= steps_.size()) memory = old.memory;
  }
  if (!memory.storage) {
    const CaptureScope at_once(nullptr);
    memory = detail::allocate(device, bytes, Contents::uninitialized);
  }
  View view = start_life(memory, false);
  const std::byte zero{};
  if (contents == Contents::zeroed) fill(view, &zero, 1);
  return view;
}

View Collector::allocate_copy(const Device& device, const void* from, std::int64_t bytes) {
  const CaptureScope at_once(nullptr);
  View view = start_life(detail::allocate_copy(device, from, bytes), true);
  uploads_.push_back({lives_.size() - 1, steps_.size()});
  return view;
}

View Collector::allocate_counters(const Device& device, std::int64_t bytes) {
  const CaptureScope at_once(nullptr);
  return needs_.scratch.emplace_back(detail::allocate(device, bytes, Contents::zeroed));
}

std::shared_ptr<Variants> Collector::variants_of(const DeviceState& device, const std::string& key) {
  std::shared_ptr<Variants>& variants = variants_[{&device, key}];
  if (!variants) variants = std::make_shared<Variants>(Variants::Use::repeated);
  return variants;
}

void Collector::note_parameter(const std::shared_ptr<ParameterState>& parameter) {
  needs_.parameters.insert(parameter);
}

void Collector::add_steps(std::span<const Step> steps, const Needs& needs) {
  for (Step step : steps) {
    for (Touch& each : step.touches) each = touch(each.view, each.access);
    add(std::move(step));
  }
  needs_.add(needs);
}

void Collector::repeat_uploads() {
  std::vector<Step> earlier = std::exchange(steps_, {});
  std::size_t taken = 0;
  const auto take_until = [&](std::size_t end) {
    for (; taken < end; ++taken) steps_.push_back(std::move(earlier[taken]));
  };
  for (const Upload& upload : std::exchange(uploads_, {})) {
    const View memory = lives_[upload.life].memory;
    const bool is_users = keeps_whole_ && !lives_[upload.life].handle.expired();
    if (!is_users && !known_.at(memory.storage.get()).is_written) continue;
    View original;
    {
      const CaptureScope at_once(nullptr);
      original = detail::allocate(device_of(memory), memory.bytes, Contents::uninitialized);
      copy(memory, original);
    }
    take_until(upload.place);
    const CaptureScope scope(this);
    copy(original, memory);
  }
  take_until(earlier.size());
}

std::vector<Step> Collector::take_steps() {
  repeat_uploads();
  return std::exchange(steps_, {});
}

Needs Collector::needs() const {
  Needs all = needs_;
  for (const auto& [storage, known] : known_) {
    const Life& life = lives_[known.life];
    if (life.handle.expired() && !life.is_uploaded) all.scratch.push_back(life.memory);
  }
  return all;
}

}  // namespace gridloom::detail::graph
