#include "graph/stretch.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail::graph {

std::size_t Stretch::place_of(const View& view) const {
  const auto is_it = [&](const Touch& buffer) { return are_same(buffer.view, view); };
  return static_cast<std::size_t>(std::find_if(buffers_.begin(), buffers_.end(), is_it) - buffers_.begin());
}

bool Stretch::add(const SmallStep& step) {
  // Compilers take more than proportionate time over a large kernel.
  constexpr std::size_t most_kinds = 32;
  constexpr std::int64_t other_parameters = 7;
  const std::int64_t most_buffers =
      std::min<std::int64_t>(128, setting_.device->capabilities.max_parameter_bytes / 8) - other_parameters;
  const auto is_new = [&](const SmallStep::Word& word) {
    return std::holds_alternative<Touch>(word) && place_of(std::get<Touch>(word).view) == buffers_.size();
  };
  const auto kind = std::find(kinds_.begin(), kinds_.end(), step.code) - kinds_.begin();
  if (to_size(kind) == most_kinds ||
      std::ssize(buffers_) + std::count_if(step.words.begin(), step.words.end(), is_new) > most_buffers)
    return false;
  if (kind == std::ssize(kinds_)) {
    kinds_.push_back(step.code);
    key_ += formatted("{} ", step.key.size()) + step.key;
  }
  for (Phase phase : step.phases) {
    phase.kind = kind;
    phase.words = std::ssize(words_);
    // On a GPU, spare groups draw the next phase's tickets and load its arguments while the others work.
    const std::int64_t wanted = setting_.crew.contiguous || phase.parts == 1 ? phase.parts : 2 * phase.parts + 1;
    workers_ = std::max(workers_, std::min(wanted, setting_.crew.workers));
    phases_.push_back(phase);
  }
  for (const SmallStep::Word& word : step.words) {
    const Touch* touch = std::get_if<Touch>(&word);
    const std::size_t place = touch != nullptr ? place_of(touch->view) : 0;
    words_.push_back(touch != nullptr ? to_index(place) : std::get<std::int64_t>(word));
    if (touch == nullptr) continue;
    if (place == buffers_.size()) buffers_.push_back(*touch);
    buffers_[place].access = followed_by(buffers_[place].access, touch->access);
  }
  local_bytes_ = std::max(local_bytes_, step.local_bytes);
  duration_ += step.duration;
  return true;
}

bool Stretch::build() {
  DeviceState& device = *setting_.device;
  const Crew& crew = setting_.crew;
  // An array in OpenCL C cannot be empty.
  if (buffers_.empty()) buffers_.push_back({{}, Access::read});
  std::string written;
  for (const Touch& buffer : buffers_) written += buffer.access == Access::read ? 'r' : 'w';
  const bool is_shared = (crew.contiguous ? crew.workers : workers_) > 1;
  const auto recipe = [&] {
    Recipe made{"small steps of a graph",
                stretch_source(kinds_, written),
                {.defines = {{"LOOM_GROUP", static_cast<int>(crew.group_size)},
                             {"LOOM_WORKERS", is_shared},
                             {"LOOM_LOCAL_BYTES", static_cast<int>(local_bytes_)}},
                 .fast_math = setting_.fast_math,
                 .traversal = crew.contiguous ? Traversal::contiguous : Traversal::strided}};
    if (crew.group_size > 1) {
      leave_room_for(crew.group_size, device, made.options);
      if (device.has_shuffles()) use_latest_language(device, made);
    }
    return made;
  };
  const auto program = library_program(device,
                                       formatted("stretch {} {} {} {} {} {}", crew.contiguous, is_shared, local_bytes_,
                                                 setting_.fast_math, written, key_),
                                       recipe);
  kinds_.clear();
  kernel_ = program->kernel(device, "loom_stretch").shared_from_this();
  if (kernel_->limits.max_size < crew.group_size || kernel_->own_local_bytes > device.capabilities.local_memory_bytes)
    return false;
  for (std::size_t k = phases_.size() - 1; k-- > 0;) {
    if (phases_[k].parts == 1 && phases_[k + 1].parts == 1) phases_[k].on_ticket += phases_[k + 1].on_ticket;
  }
  phase_table_ = upload_all(Device(device), phases_);
  words_.push_back(0);  // So that a step without arguments has a first word too.
  word_table_ = upload_all(Device(device), words_);
  constexpr std::int64_t line = 128;
  if (is_shared) board_ = active_capture->allocate_counters(Device(device), (2 + workers_) * line);
  return true;
}

Event Stretch::run(std::int64_t times, const View* halt) const {
  const auto whole = [](const View& view, Access access = Access::read) {
    return Argument{.kind = Argument::Kind::whole_array, .overwrites = access == Access::overwrite, .view = &view};
  };
  const std::int64_t count = std::ssize(phases_);
  std::int64_t repeats = 0;
  std::vector<Argument> arguments{whole(phase_table_),
                                  value_argument(count),
                                  whole(word_table_),
                                  value_argument(repeats),
                                  halt != nullptr ? whole(*halt) : Argument{.kind = Argument::Kind::null},
                                  whole(board_),
                                  value_argument(workers_)};
  for (const Touch& buffer : buffers_) arguments.push_back(whole(buffer.view, buffer.access));
  const std::int64_t size = setting_.crew.group_size;
  const std::int64_t groups =
      workers_ > 1 && setting_.crew.contiguous ? with_spare_item(workers_, setting_.device->capabilities) : workers_;
  Event last;
  for (; times > 0; times -= repeats) {
    repeats = std::min(times, repeats_in_launch());
    last = launch(*kernel_, {.global = groups * size, .local = size}, arguments);
  }
  return last;
}

}  // namespace gridloom::detail::graph
