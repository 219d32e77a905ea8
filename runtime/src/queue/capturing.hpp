/// \file
/// Whether this thread's commands go to a graph, in place of a queue.
#pragma once

#include <string_view>
#include <utility>

namespace gridloom::detail {

class Capture;

/// Null outside capture().
extern thread_local constinit Capture* active_capture;

/// Makes a capture the active one while it lives. With null, commands run at once.
class CaptureScope {
 public:
  explicit CaptureScope(Capture* capture) : outer_(std::exchange(active_capture, capture)) {}
  ~CaptureScope() { active_capture = outer_; }
  CaptureScope(const CaptureScope&) = delete;
  CaptureScope& operator=(const CaptureScope&) = delete;

 private:
  Capture* outer_;
};

/// Inside a capture, throws an ArgumentError which says that `action` cannot be done there.
void refuse_inside_capture(std::string_view action, std::string_view remedy);
void refuse_wait_inside_capture();

}  // namespace gridloom::detail
