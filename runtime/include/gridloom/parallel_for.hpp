/// \file
/// Lambdas as kernels (docs/lambdas.md).
#pragma once

#include <string>
#include <type_traits>

#include <gridloom/array.hpp>
#include <gridloom/atomic.hpp>
#include <gridloom/complex.hpp>
#include <gridloom/control.hpp>
#include <gridloom/detail/recorder.hpp>
#include <gridloom/math.hpp>
#include <gridloom/range.hpp>
#include <gridloom/struct.hpp>
#include <gridloom/vectors.hpp>

namespace gridloom {

namespace detail {
Event launch_loop(Recording& recording, const Space& space, const LambdaOptions& options);
Event launch_partitioned_loop(Recording& recording, const Space& space, const LambdaOptions& options);
std::string loop_source(Recording& recording, const Space& space);
}  // namespace detail

/// Runs `body` for every point of the space, in no set order, and returns without waiting.
///
/// The body is called here to record what it does: once, or if it has C++'s own branches or loops on the device, up to
/// thousands of times at its first launch and several at each later one. The kernel runs on the device of the arrays
/// that it indexes, after all work that conflicts with it. The same body compiles at most three times, however its host
/// numbers change.
template <LoopBody Body>
Event parallel_for(const Space& space, Body&& body, const LambdaOptions& options = {}, detail::CallSite site = {}) {
  detail::Recorder recorder("parallel_for", site);
  static_assert(std::is_void_v<detail::ResultOfBody<Body>>,
                "parallel_for would drop what its body returns; store that in an array, or use reduce");
  detail::record_over<void>(recorder, space, body);
  const auto launch = recorder.uses_partitioned_arrays() ? detail::launch_partitioned_loop : detail::launch_loop;
  return launch(recorder.recording(), space, options);
}

/// Does not compile, and says what to write instead.
template <detail::NotGeneric Body>
requires(!LoopBody<Body>) Event
    parallel_for(const Space& /*space*/, Body&& /*body*/, const LambdaOptions& /*options*/ = {}) {
  static_assert(LoopBody<Body>, "a loop's lambda takes one to six indices, each declared auto: [&](auto i) { ... }");
  return {};
}

/// The OpenCL C that parallel_for() would run. Nothing is compiled or launched.
template <LoopBody Body>
[[nodiscard]] std::string generated_source(const Space& space, Body&& body, detail::CallSite site = {}) {
  detail::Recorder recorder("generated_source", site);
  detail::record_over<void>(recorder, space, body);
  return detail::loop_source(recorder.recording(), space);
}

}  // namespace gridloom
