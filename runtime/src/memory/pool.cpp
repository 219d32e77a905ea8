#include "memory/pool.hpp"

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace gridloom {
namespace detail {
namespace {

struct DevicePool : Pool {
  using Pool::Pool;
};

}  // namespace

Pool& pool_of(DeviceState& device) { return device.part<DevicePool>(); }

std::int64_t Pool::size_class(std::int64_t bytes) const {
  if (device_.quirks.checks_bounds) return bytes;
  const std::int64_t step = std::max<std::int64_t>(256, floor_power_of_two(bytes) / 8);
  const Capabilities& limits = device_.capabilities;
  // Do not round up past the constant memory limit: drivers apply it to a `constant` parameter's whole buffer.
  const std::int64_t most = bytes <= limits.constant_memory_bytes ? limits.constant_memory_bytes : INT64_MAX;
  return std::min({round_up(bytes, step), most, limits.max_allocation_bytes});
}

void Pool::count_used(std::int64_t bytes) {
  usage_.used_bytes += bytes;
  usage_.peak_used_bytes = std::max(usage_.peak_used_bytes, usage_.used_bytes);
}

std::optional<Block> Pool::reuse(std::int64_t bytes, const Queue* queue) {
  const std::scoped_lock lock(mutex_);
  // Poll for the first few blocks only. Queues are in order, so that also reveals whether older ones are free.
  int asked = 0;
  const auto found = std::find_if(free_.begin(), free_.end(), [&](const Block& block) {
    return block.bytes == bytes && block.hazards.clear_for(queue, ++asked <= 8);
  });
  if (found == free_.end()) return std::nullopt;
  Block block = std::move(*found);
  free_.erase(found);
  usage_.pooled_bytes -= bytes;
  count_used(bytes);
  return block;
}

std::optional<Block> Pool::try_create(std::int64_t bytes, bool counts_leaving, Create create) {
  const std::scoped_lock lock(mutex_);
  // A CPU's driver overcommits, and the system would kill the process on touching the memory, so enforce the limit
  // here.
  const std::int64_t taken = usage_.used_bytes + usage_.pooled_bytes + (counts_leaving ? leaving_bytes_ : 0);
  if (bytes > device_.capabilities.memory_bytes - taken) return std::nullopt;
  try {
    Block block = create(bytes);
    ++usage_.driver_allocations;
    count_used(bytes);
    return block;
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
}

void Pool::note_leaving(const Block& block) {
  std::vector<Mark> marks;
  block.hazards.conflicts({0, block.bytes}, true, nullptr, marks);
  if (marks.empty()) return;
  forget_left(leaving_.size() >= sweep_at_);
  leaving_.push_back({block.bytes, std::move(marks)});
  leaving_bytes_ += block.bytes;
}

void Pool::forget_left(bool all) {
  const auto has_left = [&](const Leaving& block) {
    const bool left =
        std::ranges::all_of(block.marks, [](const Mark& mark) { return mark.queue->poll(mark.position); });
    leaving_bytes_ -= left ? block.bytes : 0;
    return left;
  };
  while (!leaving_.empty() && has_left(leaving_.front())) leaving_.pop_front();
  if (!all) return;
  std::erase_if(leaving_, has_left);
  sweep_at_ = 2 * leaving_.size() + 16;
}

// Back-pressure for a loop that uploads a temporary for each launch, and runs ahead of the device.
void Pool::wait_for_leaving(std::int64_t wanted) {
  if (on_stream_thread()) return;
  const std::int64_t memory = device_.capabilities.memory_bytes;
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    const auto is_too_much = [&](bool all) {
      forget_left(all);
      // Allow for the newest block whatever its size, if memory permits, so that the next upload can overlap its
      // kernel.
      const std::int64_t usual = memory / 8 + (leaving_.empty() ? 0 : leaving_.back().bytes);
      const std::int64_t room = memory - usage_.used_bytes - usage_.pooled_bytes - wanted;
      return for_leaving_.is_exceeded(leaving_bytes_, usual) || leaving_bytes_ > std::max<std::int64_t>(room, 0);
    };
    // Finished blocks may be queued behind one that a slow stream holds. Poll them all, unless there are too many to do
    // that on every allocation.
    if (!is_too_much(false) || !is_too_much(leaving_.size() <= 1024)) return;
    const std::vector<Mark> marks = leaving_.front().marks;
    lock.unlock();
    for (const Mark& mark : marks) {
      if (!for_leaving_.wait_for(*mark.queue, mark.position)) return;
    }
  }
}

void Pool::check_size(std::int64_t bytes) const {
  if (const std::int64_t most = device_.capabilities.max_allocation_bytes; bytes > most) {
    throw OutOfMemory(formatted("Could not allocate {} on {}: its largest allocation is {}", byte_count(bytes),
                                device_.name, byte_count(most)));
  }
}

Block Pool::create_or_throw(std::int64_t bytes, std::int64_t wished, Create create) {
  wait_for_leaving(wished);
  std::optional<Block> block = try_create(wished, !on_stream_thread(), create);
  if (!block) {
    drop_free_blocks();
    block = try_create(bytes, false, create);
  }
  if (!block) {
    throw OutOfMemory(formatted("Could not allocate {} on {}: arrays already hold {} of its {}", byte_count(bytes),
                                device_.name, byte_count(usage().used_bytes),
                                byte_count(device_.capabilities.memory_bytes)));
  }
  return std::move(*block);
}

Block Pool::take(std::int64_t bytes, const Queue* queue) {
  if (bytes == 0) return {};
  check_size(bytes);
  if (std::optional<Block> block = reuse(size_class(bytes), queue)) return std::move(*block);
  return create_or_throw(bytes, size_class(bytes), [&](std::int64_t size) { return create_block(device_, size); });
}

Block Pool::take_new(std::int64_t bytes, FunctionRef<Block()> create) {
  check_size(bytes);
  return create_or_throw(bytes, bytes, [&](std::int64_t /*size*/) { return create(); });
}

void Pool::give_back(Block block) {
  if (block.bytes == 0) return;
  block.zeroed = false;
  block.hazards.widen({0, block.bytes});
  const std::int64_t max_bytes = device_.capabilities.memory_bytes / 8;
  constexpr std::size_t max_blocks = 1024;  // Bounds the search.
  const std::scoped_lock lock(mutex_);
  usage_.used_bytes -= block.bytes;
  if (block.bytes > max_bytes) return note_leaving(block);
  usage_.pooled_bytes += block.bytes;
  free_.push_front(std::move(block));
  while (usage_.pooled_bytes > max_bytes || free_.size() > max_blocks) {
    usage_.pooled_bytes -= free_.back().bytes;
    note_leaving(free_.back());
    free_.pop_back();
  }
}

void Pool::write_off(const Block& block) {
  const std::scoped_lock lock(mutex_);
  usage_.used_bytes -= block.bytes;
  note_leaving(block);
}

Block Pool::take_result() {
  const std::scoped_lock lock(mutex_);
  if (free_results_.empty()) return create_result_block(device_, result_bytes);
  Block block = std::move(free_results_.back());
  free_results_.pop_back();
  return block;
}

void Pool::give_back_result(Block block) {
  block.hazards.widen({0, block.bytes});
  const std::scoped_lock lock(mutex_);
  free_results_.push_back(std::move(block));
}

void Pool::drop_free_blocks() {
  {
    const std::scoped_lock lock(mutex_);
    free_.clear();
    usage_.pooled_bytes = 0;
  }
  // The driver frees a buffer only when the commands that use it have ended.
  wait_for_queues(device_);
}

void Pool::release() {
  drop_free_blocks();
  const std::scoped_lock lock(mutex_);
  forget_left(true);
  usage_.peak_used_bytes = usage_.used_bytes;
}

void Pool::let_go() {
  const std::scoped_lock lock(mutex_);
  for (const Block& block : std::exchange(free_results_, {})) unmap(transfer_queue(device_), device_.quirks, block);
  free_.clear();
  leaving_.clear();
  usage_.pooled_bytes = leaving_bytes_ = 0;
}

MemoryUsage Pool::usage() {
  const std::scoped_lock lock(mutex_);
  return usage_;
}

}  // namespace detail

MemoryUsage memory_usage(const Device& device) { return pool_of(device.state()).usage(); }
void release_pooled_memory(const Device& device) { pool_of(device.state()).release(); }

}  // namespace gridloom
