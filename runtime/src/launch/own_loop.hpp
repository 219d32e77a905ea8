/// \file
/// Lambdas that the library's own algorithms launch.
#pragma once

#include <gridloom/parallel_for.hpp>

namespace gridloom::detail {

/// parallel_for() without its path for partitioned arrays, which lies in a higher room. Messages and traces call the
/// launch `what`.
template <LoopBody Body>
Event own_loop(const char* what, const Space& space, const Body& body, CallSite site = {}) {
  Recorder recorder(what, site);
  record_over<void>(recorder, space, body);
  return launch_loop(recorder.recording(), space, {});
}

}  // namespace gridloom::detail
