/// \file
/// Keeping the driver safe from exit(), fork() and dlclose().
///
/// A driver that is compiling or running a kernel crashes when exit() destroys its static objects. So an exit handler
/// first pauses the other threads, and waits for the driver. A forked child has none of the driver's threads, so there
/// every call that needs the driver throws.
#pragma once

#include "driver/opencl.hpp"

namespace gridloom::detail {

/// Whether this process was forked from one that had used a driver. Any of the library's mutexes may then be locked
/// permanently.
[[nodiscard]] bool forked();

/// Throws DeviceError if forked().
void refuse_after_fork();

/// Call it before starting new work. It throws after a fork, and pauses while another thread is in exit().
void pass_gate();

/// Whether pass_gate() would pause.
[[nodiscard]] bool must_pause();

/// A scope around driver calls. It calls pass_gate(), and exit() waits until it ends, so it must not span a wait for
/// user code.
class DriverCall {
 public:
  enum class Kind { plain, compiling };

  explicit DriverCall(Kind kind = Kind::plain);
  ~DriverCall();
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;

 private:
  Kind kind_;
};

/// Notes that one of the driver's threads may be compiling until this command is complete.
void note_compiling_until(cl::Event& event);

/// Call it for each new queue. It makes exit() call `drain`, which waits for all queues, before it destroys the static
/// objects that the driver and the trace have made so far.
void guard_new_queue(void (*drain)());

/// Marks this thread as a stream thread: one that issues a queue's held commands, and runs its host functions.
void become_stream_thread();

/// The only code of the user's that runs on a stream thread is host functions, and their destructors.
[[nodiscard]] bool on_stream_thread();

}  // namespace gridloom::detail
