#pragma once

#include <deque>
#include <list>
#include <mutex>
#include <optional>

#include <gridloom/memory.hpp>

#include "memory/block.hpp"

namespace gridloom::detail {

/// A device's freed blocks. A block keeps its hazards, so it can be reused before its last kernel has ended.
class Pool {
 public:
  explicit Pool(DeviceState& device) : device_(device) {}

  /// A block of at least `bytes`. It reuses one only if `queue` need not wait for another queue. If unfinished commands
  /// still hold much freed memory, it waits for them first. Throws OutOfMemory.
  Block take(std::int64_t bytes, const Queue* queue);
  void give_back(Block block);
  /// As take(), for memory that is never reused, such as an image. `create` makes it, and write_off() ends it.
  Block take_new(std::int64_t bytes, FunctionRef<Block()> create);
  /// Ends the accounting for a block that must not be reused.
  void write_off(const Block& block);

  /// A separate free list of blocks from create_result_block(), all of this size.
  static constexpr std::int64_t result_bytes = 256;
  Block take_result();
  void give_back_result(Block block);

  void release();
  /// For shutdown(), when no command is running.
  void let_go();
  MemoryUsage usage();

 private:
  using Create = FunctionRef<Block(std::int64_t bytes)>;

  /// A block that has been released to the driver, but still takes up memory until these commands finish.
  struct Leaving {
    std::int64_t bytes;
    std::vector<Mark> marks;
  };

  void wait_for_leaving(std::int64_t wanted);
  /// The caller of this and forget_left() holds the mutex.
  void note_leaving(const Block& block);
  /// Removes finished entries from `leaving_`. Unless `all`, it stops at the first that is still in use.
  void forget_left(bool all);
  [[nodiscard]] std::int64_t size_class(std::int64_t bytes) const;
  std::optional<Block> reuse(std::int64_t bytes, const Queue* queue);
  std::optional<Block> try_create(std::int64_t bytes, bool counts_leaving, Create create);
  /// A new block of `wished` bytes, or of `bytes` if memory is short.
  Block create_or_throw(std::int64_t bytes, std::int64_t wished, Create create);
  void check_size(std::int64_t bytes) const;
  void drop_free_blocks();
  void count_used(std::int64_t bytes);

  DeviceState& device_;
  std::mutex mutex_;
  std::list<Block> free_;  ///< The most recently freed first.
  std::vector<Block> free_results_;
  std::deque<Leaving> leaving_;  ///< The oldest first.
  std::int64_t leaving_bytes_ = 0;
  std::size_t sweep_at_ = 0;  ///< The size of `leaving_` at which all its entries are next polled.
  Allowance for_leaving_;
  MemoryUsage usage_;
};

Pool& pool_of(DeviceState& device);

}  // namespace gridloom::detail
