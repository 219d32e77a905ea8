/// \file
/// What the manual's examples take as given, by page.
#pragma once

#include <iostream>

#include <gridloom/gridloom.hpp>
#include <gridloom/interop.hpp>

#if __has_include(<mpi.h>)
#include <gridloom/mpi.hpp>
#endif

using namespace gridloom;

extern std::int64_t n, rows, cols;
extern float limit;
extern Array<float> x, y;
extern Array<float, 2> image;
extern Program program;

struct Vec3 {
  float x, y, z;
};
GRIDLOOM_STRUCT(Vec3, x, y, z);

namespace porting {
namespace clblast {
void Scal(std::int64_t count, float factor, cl_mem buffer, std::int64_t offset, int step, cl_command_queue* queue);
}
extern cl_context context;
extern cl_device_id device_id;
extern cl_mem buffer;
extern cl_kernel kernel;
extern cl_event uploaded;
}  // namespace porting

namespace lambdas {
extern Vec3 origin;
extern Array<float, 2> edges;
extern Array<Vec3> force, velocity;
}  // namespace lambdas

namespace reductions {
extern std::vector<Array<float>> chunks;
}

namespace algorithms {
extern Array<int> in, out, keys, sorted, indices;
extern Array<float> values;
}  // namespace algorithms

namespace staging {
extern Array<float, 2> in, out;
extern Array<float, 3> now, next, speed;
}  // namespace staging

namespace pipelines {
extern Stream producer, consumer;
extern PinnedArray<float> pinned;
void save(std::span<float> values);
}  // namespace pipelines
