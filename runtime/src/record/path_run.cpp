#include "record/path_run.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

using paths::Stop;

/// Beyond those of the script.
constexpr std::size_t most_decisions = 2000;

std::string_view file_of(CallSite site) { return site.file != nullptr ? site.file : ""; }

}  // namespace

void PathRun::start_without_script() {
  script_ = nullptr;
  decisions_ = 0;
  last_stop_ = cut_off_at_ = 0;
  is_endless_ = false;
  values_.clear();
  loops_.clear();
  discovered_.clear();
}

void PathRun::start(const paths::Script& script, const std::vector<KnownLoop>& loops) {
  start_without_script();
  script_ = &script;
  known_ = &loops;
  repeats_ = script.repeats;
}

void PathRun::cut_off() {
  if (cut_off_at_ == 0) cut_off_at_ = recording_.module.size();
}

void PathRun::refuse_if_endless() const {
  if (!is_endless_) return;
  recording_.fail(formatted(
      "one path through it has over {} branches, as when a device's value is the condition of a while or a for, which "
      "would never end on the host. Write for (auto k : range(...)) or for (auto k : forever()), and leave with break",
      most_decisions));
}

bool PathRun::answer() {
  const std::size_t scripted = script_ != nullptr ? script_->answers.size() : 0;
  const std::size_t place = decisions_++;
  const bool follows_script = script_ != nullptr && cut_off_at_ == 0;
  if (follows_script && place < scripted) return script_->answers[place] == '1';
  if (follows_script && place < scripted + most_decisions) return script_->rest;
  // Mixed answers lead out of most loops. An exception is the last resort, as the lambda may be noexcept.
  is_endless_ = is_endless_ || place >= scripted + most_decisions;
  if (place >= scripted + 2 * most_decisions) refuse_if_endless();
  cut_off();
  std::uint64_t hash = 0;
  mix_into(hash, place);
  return hash % 2 == 0;
}

void PathRun::stop_at(Stop stop, NodeId condition, std::uint32_t loop) {
  if (script_ == nullptr) return cut_off();
  last_stop_ = recording_.add_without_limit(paths::stop_node(stop, condition, loop));
}

bool PathRun::decide(Cell condition) {
  stop_at(Stop::branch, script_ != nullptr ? recording_.node_of(condition) : 0);
  return answer();
}

void PathRun::discover(const OpenLoop& loop, std::vector<std::size_t> carried) {
  discovered_.push_back({std::string(file_of(loop.site)), loop.site.line, loop.values, std::move(carried)});
}

void PathRun::carry(const std::vector<std::size_t>& ranks) {
  // What is older than the loop around this one is carried by that, if at all.
  const std::size_t first_own = loops_.empty() ? 0 : loops_.back().older_slots;
  for (std::size_t slot = 0, rank = 0; slot < values_.size(); ++slot) {
    Tracked& value = values_[slot];
    if (!value.is_alive || !std::binary_search(ranks.begin(), ranks.end(), rank++) || slot < first_own) continue;
    const NodeId first = recording_.node_of(value.cell);
    value.variable =
        static_cast<NodeId>(recording_.add({.op = Op::variable, .scalar = value.cell.scalar, .in = {first}}).bits);
    value.carrier = loops_.size();
  }
}

void PathRun::begin_loop(CallSite site, bool has_bounds) {
  if (script_ == nullptr) cut_off();
  OpenLoop loop{site, has_bounds, values_.size()};
  loop.values = static_cast<std::size_t>(
      std::count_if(values_.begin(), values_.end(), [](const Tracked& value) { return value.is_alive; }));
  if (cut_off_at_ == 0) {
    const auto known = std::find_if(known_->begin(), known_->end(), [&](const KnownLoop& each) {
      return each.line == site.line && each.values == loop.values && each.file == file_of(site);
    });
    stop_at(Stop::loop_entry, 0, static_cast<std::uint32_t>(known - known_->begin()));
    if (known == known_->end()) discover(loop, {});
    if (known != known_->end()) carry(known->carried);
  }
  loops_.push_back(loop);
}

bool PathRun::takes_pass() {
  OpenLoop& loop = loops_.back();
  if (std::exchange(loop.has_started, true)) {
    stop_at(Stop::next_pass);
    if (repeats_-- == 0) cut_off();
  }
  if (cut_off_at_ != 0) return false;
  stop_at(loop.has_bounds ? Stop::loop_test : Stop::loop_pass);
  return !loop.has_bounds || answer();
}

void PathRun::end_loop() noexcept {
  loops_.pop_back();
  stop_at(Stop::loop_exit);
  for (Tracked& value : values_) {
    if (value.variable == 0 || value.carrier != loops_.size()) continue;
    const ir::Node load{.op = Op::load, .scalar = value.cell.scalar, .in = {std::exchange(value.variable, 0)}};
    value.cell = recording_.cell_of(recording_.add_without_limit(load));
  }
}

std::uint32_t PathRun::track(Cell cell) {
  values_.push_back({cell});
  return static_cast<std::uint32_t>(values_.size() - 1);
}

void PathRun::untrack(std::uint32_t slot) {
  values_[slot].is_alive = false;
  const std::size_t kept = loops_.empty() ? 0 : loops_.back().older_slots;
  while (values_.size() > kept && !values_.back().is_alive) values_.pop_back();
}

Cell PathRun::read(std::uint32_t slot) {
  const Tracked& value = values_[slot];
  if (value.variable == 0) return value.cell;
  return recording_.add({.op = Op::load, .scalar = value.cell.scalar, .in = {value.variable}});
}

void PathRun::assign(std::uint32_t slot, Cell cell) {
  Tracked& value = values_[slot];
  if (value.variable != 0) {
    recording_.add({.op = Op::store, .scalar = cell.scalar, .in = {value.variable, recording_.node_of(cell)}});
    return;
  }
  value.cell = cell;
  const auto outermost =
      std::find_if(loops_.begin(), loops_.end(), [&](const OpenLoop& loop) { return slot < loop.older_slots; });
  if (outermost == loops_.end() || cut_off_at_ != 0) return;
  const auto rank =
      std::count_if(values_.begin(), values_.begin() + slot, [](const Tracked& each) { return each.is_alive; });
  discover(*outermost, {static_cast<std::size_t>(rank)});
}

}  // namespace gridloom::detail
