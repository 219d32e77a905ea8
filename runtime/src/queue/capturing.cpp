#include "queue/capturing.hpp"

#include <gridloom/error.hpp>

#include "base/format.hpp"

namespace gridloom::detail {

thread_local constinit Capture* active_capture = nullptr;

void refuse_inside_capture(std::string_view action, std::string_view remedy) {
  if (active_capture != nullptr)
    throw ArgumentError(formatted("capture() runs nothing, so the code inside it cannot {}. {}", action, remedy));
}

void refuse_wait_inside_capture() {
  refuse_inside_capture("wait, or record or ask an event",
                        "A graph's calls run in order without that; wait for the Event that Graph::run() gives");
}

}  // namespace gridloom::detail
