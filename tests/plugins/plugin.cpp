// Built twice, with FUNCTION as sin and as cos. The two have the same layout, so the second takes the first's
// addresses.
#include <chrono>
#include <gridloom/gridloom.hpp>
#include <thread>

using namespace gridloom;

extern "C" float compute() {
  static const Array<float> x{1.0F};
  const Array<float> y(1);
  parallel_for(1, [&](auto i) { y[i] = FUNCTION(x[i]); });
  return y[0];
}

/// Leaves a kernel and a host function, both from this library, to finish after it is closed.
extern "C" void start(float* result) {
  const Array<float> y{1.0F};
  parallel_for(1, [&](auto i) { y[i] = FUNCTION(y[i]); });
  const auto deliver = [result](std::span<float> values) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    *result = values[0];
  };
  call(current_stream(), deliver, y);
}

extern "C" void finish() { current_stream().wait(); }
