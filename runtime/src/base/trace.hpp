/// \file
/// The timeline that GRIDLOOM_TRACE asks for, in Chrome's trace format. Spans are written as they end.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gridloom::detail {

[[nodiscard]] bool tracing();

/// Seconds since the trace began.
[[nodiscard]] double trace_clock();

/// A row of the timeline. Each thread has one of its own.
[[nodiscard]] int new_trace_track();
void name_trace_track(int track, std::string_view name);

/// An `item` below 0 is left out.
void trace_span(int track, std::string_view category, std::string_view name, double begin, double end,
                std::int64_t item = -1);

/// Traces its own lifetime as a span on this thread's track. The strings must outlive it.
class TraceScope {
 public:
  TraceScope(std::string_view category, std::string_view name, std::int64_t item = -1)
      : category_(category), name_(name), item_(item), begin_(tracing() ? trace_clock() : -1) {}
  ~TraceScope();
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;

 private:
  std::string_view category_;
  std::string_view name_;
  std::int64_t item_;
  double begin_;
};

}  // namespace gridloom::detail
