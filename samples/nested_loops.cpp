/// \file
/// How nested loops become a Space. Each launch is checked against the loops that it stands for.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "nested_loops_kernels.hpp"
#include "support/command_line.hpp"

namespace {

using namespace gridloom;

void report(const Kernel& kernel, const Space& space, bool right) {
  const Grid grid = kernel.grid_for(space);
  fmt::print("{}: {} points, by {} work-items in groups of {}: {}\n", kernel.name(), to_string(space.shape()),
             to_string(grid.global), to_string(grid.local), right ? "ok" : "wrong");
  sample::require(right, "the host's loops give another result");
}

// Bounds may be negative, and a step need not be 1.
void one_loop(const Kernel& squares) {
  const Array<std::int64_t> out(1010);
  const Space space{Range{-10, 1000, 3}};
  squares(space, -10, out);

  std::vector<std::int64_t> expected(1010);
  for (std::int64_t i = -10; i < 1000; i += 3) expected[static_cast<std::size_t>(i + 10)] = i * i;
  report(squares, space, out.to_vector() == expected);
}

// The interior of an image with prime extents. The Laplacian of r^2 + c^2 is 4.
void two_loops(const Kernel& laplacian) {
  const int rows = 211;
  const int cols = 307;
  const Array<int, 2> in(Shape{rows, cols});
  const Array<int, 2> out(Shape{rows, cols});
  for (int r = 0; r < rows; ++r) {
    for (int c = 0; c < cols; ++c) in(r, c) = r * r + c * c;
  }
  const Space interior{Range{1, rows - 1}, Range{1, cols - 1}};
  laplacian(interior, cols, in, out);

  bool right = true;
  for (int r = 0; r < rows; ++r) {
    for (int c = 0; c < cols; ++c) right = right && out(r, c) == (r % (rows - 1) == 0 || c % (cols - 1) == 0 ? 0 : 4);
  }
  report(laplacian, interior, right);
}

// The same loops in the runtime's geometry, and then in one that the caller fixes.
void three_loops(const Kernel& count_in_ball) {
  const int radius = 23;
  int expected = 0;
  for (int z = -radius; z <= radius; ++z) {
    for (int y = -radius; y <= radius; ++y) {
      for (int x = -radius; x <= radius; ++x) expected += x * x + y * y + z * z <= radius * radius ? 1 : 0;
    }
  }
  const Range side{-radius, radius + 1};
  const Space cube{side, side, side};
  for (const Space& space : {cube, cube.with_group_size(16).with_group_count(5)}) {
    const Array<int> count(1);
    count_in_ball(space, radius, count);
    report(count_in_ball, space, count[0] == expected);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(argc, argv, "Runs loop nests of one, two and three levels as kernels.", {}, [] {
    fmt::print("device: {}\n", default_device().name());
    const Program program = Program::load(nested_loops_kernels(), "nested_loops.cl");
    one_loop(program.kernel("squares"));
    two_loops(program.kernel("laplacian"));
    three_loops(program.kernel("count_in_ball"));
  });
}
