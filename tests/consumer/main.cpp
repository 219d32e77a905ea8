#include <iostream>

// As windows.h defines them.
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define near
#define far
#define small char

#include <gridloom/gridloom.hpp>

#if __has_include("embedded_kernels.hpp")
#include "embedded_kernels.hpp"
#define KERNELS embedded_kernels(), "twice.cl"
#else
#define KERNELS "twice.cl"
#endif

int main() try {
  const gridloom::Array<float> x{1, 2, 3};
  gridloom::Program::load(KERNELS).kernel("twice")(x.size(), x);
  gridloom::parallel_for(x.size(), [&](auto i) { x[i] += 1; });
  std::cout << "dot: " << dot(x, x) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
