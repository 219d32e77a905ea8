// A driver copies pageable memory through its own pinned buffer with one thread's memcpy, at about a fifth of the bus's
// speed. So a large transfer is split into chunks, which several threads copy through pinned buffers in parallel.
#include "memory/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/trace.hpp"
#include "base/warning.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t chunk_bytes = std::int64_t{2} << 20;
constexpr std::int64_t least_chunks_each = 2;
constexpr std::int64_t most_threads = 8;

/// Reads into `to` if that is not null, and else writes from `from`. It blocks unless it is asked for an event.
cl_int enqueue_transfer(const cl::CommandQueue& queue, const Buffer& buffer, Interval range, const void* from, void* to,
                        cl_event* event) {
  cl_int status = CL_SUCCESS;
  const cl_bool blocking = event == nullptr ? CL_TRUE : CL_FALSE;
  const auto enqueue = [&](const Placement& at) {
    const std::size_t offset = to_size(range.begin);
    status = to != nullptr ? clEnqueueReadBuffer(at.queue, buffer.handle(), blocking, offset, to_size(range.size()), to,
                                                 at.waits, at.wait_list, at.event)
                           : clEnqueueWriteBuffer(at.queue, buffer.handle(), blocking, offset, to_size(range.size()),
                                                  from, at.waits, at.wait_list, at.event);
  };
  in_turn({{buffer.turns, to == nullptr}}, {queue(), 0, nullptr, event}, enqueue);
  return status;
}

/// A thread's queue, and room for two chunks: the bus moves one while the thread copies the other.
struct Lane {
  cl::CommandQueue queue;
  Block pinned;
};

/// A pool of idle Lane objects. At most enough for two concurrent transfers are ever created.
class Lanes {
 public:
  explicit Lanes(DeviceState& device) : device_(device) {}
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;
  ~Lanes() {
    for (const Lane& lane : free_)
      warn_on_failure("while releasing pinned memory", [&] { unmap(lane.queue, device_.quirks, lane.pinned); });
  }

  /// Fewer than `count` where memory cannot be pinned.
  std::vector<Lane> take(std::int64_t count) {
    std::vector<Lane> taken;
    const std::scoped_lock lock(mutex_);
    for (; std::ssize(taken) < count && !free_.empty(); free_.pop_back()) taken.push_back(std::move(free_.back()));
    try {
      for (; std::ssize(taken) < count && made_ < 2 * most_threads; ++made_)
        taken.push_back({create_transfer_queue(device_), create_pinned_block(device_, 2 * chunk_bytes)});
    } catch (const Error&) {
      // Carry on with fewer. With none, the caller falls back to a plain transfer.
    }
    return taken;
  }

  void give_back(std::vector<Lane>& lanes) {
    const std::scoped_lock lock(mutex_);
    std::move(lanes.begin(), lanes.end(), std::back_inserter(free_));
  }

 private:
  DeviceState& device_;
  std::mutex mutex_;
  std::vector<Lane> free_;
  std::int64_t made_ = 0;
};

class ChunkedTransfer {
 public:
  /// One of `from` and `to` is null.
  ChunkedTransfer(const Buffer& buffer, Interval range, const void* from, void* to)
      : buffer_(buffer), range_(range), from_(static_cast<const std::byte*>(from)), to_(static_cast<std::byte*>(to)) {}

  /// Takes chunks until there are none left, and gives the first bad status.
  cl_int run(const Lane& lane) {
    struct InFlight {
      cl::Event event;
      std::int64_t at = 0;
    };
    std::array<InFlight, 2> halves;
    cl_int status = CL_SUCCESS;
    for (std::size_t turn = 0, idle = 0; idle < halves.size(); ++turn) {
      InFlight& half = halves[turn % 2];
      std::byte* pinned = lane.pinned.host + turn % 2 * chunk_bytes;
      if (half.event() != nullptr) {
        status = std::min(status, std::exchange(half.event, {}).wait());
        if (to_ != nullptr && status == CL_SUCCESS) std::memcpy(to_ + half.at, pinned, length(half.at));
      }
      half.at = status == CL_SUCCESS ? next_.fetch_add(chunk_bytes) : range_.size();
      if (half.at >= range_.size()) {
        ++idle;
        continue;
      }
      const std::int64_t begin = range_.begin + half.at;
      if (from_ != nullptr) std::memcpy(pinned, from_ + half.at, length(half.at));
      status = enqueue_transfer(lane.queue, buffer_, {begin, std::min(begin + chunk_bytes, range_.end)}, pinned,
                                from_ != nullptr ? nullptr : pinned, &half.event());
      status = std::min(status, lane.queue.flush());
    }
    if (status != CL_SUCCESS) lane.queue.finish();
    return status;
  }

 private:
  [[nodiscard]] std::size_t length(std::int64_t at) const { return to_size(std::min(chunk_bytes, range_.size() - at)); }

  const Buffer& buffer_;
  Interval range_;
  const std::byte* from_;
  std::byte* to_;
  std::atomic<std::int64_t> next_ = 0;
};

/// Gives false if the transfer is better left to the driver.
bool transfer_in_chunks(DeviceState& device, const Buffer& buffer, Interval range, const void* from, void* to) {
  const std::int64_t threads = std::min({range.size() / (least_chunks_each * chunk_bytes), most_threads,
                                         std::int64_t{std::thread::hardware_concurrency()}});
  if (threads < 2 || device.capabilities.shares_host_memory || device.quirks.checks_bounds) return false;
  std::vector<Lane> lanes = device.part<Lanes>().take(threads);
  if (lanes.empty()) return false;
  ChunkedTransfer transfer(buffer, range, from, to);
  std::vector<std::future<cl_int>> helpers;
  try {
    for (std::size_t k = 1; k < lanes.size(); ++k)
      helpers.push_back(std::async(std::launch::async, [&, k] { return transfer.run(lanes[k]); }));
  } catch (const std::system_error&) {
    // The threads that did start will take all the chunks.
  }
  cl_int status = transfer.run(lanes[0]);
  for (auto& helper : helpers) status = std::min(status, helper.get());
  device.part<Lanes>().give_back(lanes);
  check(status, from != nullptr ? "write an array" : "read an array");
  return true;
}

}  // namespace

void read_now(DeviceState& device, const Buffer& buffer, Interval range, void* to) {
  const DriverCall call;
  const TraceScope traced("transfer", "download");
  if (transfer_in_chunks(device, buffer, range, nullptr, to)) return;
  cl::CommandQueue& queue = transfer_queue(device);
  check(enqueue_transfer(queue, buffer, range, nullptr, to, nullptr), "read an array");
  if (device.quirks.waits_miss_flushed) check(finish(queue, device.quirks), "read an array");
}

void write_now(DeviceState& device, const Buffer& buffer, Interval range, const void* from) {
  const DriverCall call;
  const TraceScope traced("transfer", "upload");
  if (transfer_in_chunks(device, buffer, range, from, nullptr)) return;
  // A blocking write promises only that `from` is free again. Other queues need the bytes to have arrived.
  cl::CommandQueue& queue = transfer_queue(device);
  check(enqueue_transfer(queue, buffer, range, from, nullptr, nullptr), "write an array");
  check(finish(queue, device.quirks), "write an array");
}

}  // namespace gridloom::detail
