/// \file
/// OpenCL leaves it undefined what happens when one queue changes a buffer while another uses it, even in other bytes.
/// Where the driver is not known to allow that, commands take turns on each whole buffer.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "queue/queue.hpp"

namespace gridloom::detail {

/// The commands that last used a buffer, in the order in which the driver got them.
struct Turns {
  struct Taken {
    cl_command_queue queue;
    cl::Event event;
    bool writes;
  };

  std::mutex mutex;
  std::vector<Taken> taken;  ///< The last write, and each queue's last read since.
};

/// A command's use of a buffer.
struct Turn {
  std::shared_ptr<Turns> of;  ///< Null for a buffer that queues may share.
  bool writes;
};

/// Calls `enqueue`, with waits added for the commands of other queues that conflict with it. The caller must flush.
void in_turn(std::vector<Turn> turns, const Placement& at, FunctionRef<void(const Placement&)> enqueue);

}  // namespace gridloom::detail
