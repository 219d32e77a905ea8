/// \file
/// All of gridloom but interop.hpp and mpi.hpp, which bring in OpenCL's and MPI's headers.
#pragma once

#include <version>

// Some standard headers do not survive these macros, which windows.h defines.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <gridloom/array.hpp>
#include <gridloom/cache.hpp>
#include <gridloom/device.hpp>
#include <gridloom/error.hpp>
#include <gridloom/fft.hpp>
#include <gridloom/graph.hpp>
#include <gridloom/group_loops.hpp>
#include <gridloom/histogram.hpp>
#include <gridloom/host_function.hpp>
#include <gridloom/image.hpp>
#include <gridloom/kernel.hpp>
#include <gridloom/mapping.hpp>
#include <gridloom/matrix.hpp>
#include <gridloom/mdspan.hpp>
#include <gridloom/memory.hpp>
#include <gridloom/parallel_for.hpp>
#include <gridloom/parameter.hpp>
#include <gridloom/partitioned_algorithms.hpp>
#include <gridloom/pinned_array.hpp>
#include <gridloom/pipeline.hpp>
#include <gridloom/print.hpp>
#include <gridloom/program.hpp>
#include <gridloom/random.hpp>
#include <gridloom/range.hpp>
#include <gridloom/reduce.hpp>
#include <gridloom/reusable_event.hpp>
#include <gridloom/running_reduction.hpp>
#include <gridloom/scan.hpp>
#include <gridloom/search.hpp>
#include <gridloom/select.hpp>
#include <gridloom/shared.hpp>
#include <gridloom/shutdown.hpp>
#include <gridloom/sort.hpp>
#include <gridloom/space.hpp>
#include <gridloom/sparse.hpp>
#include <gridloom/stencil.hpp>
#include <gridloom/stream.hpp>
#include <gridloom/tally.hpp>
#include <gridloom/tuning.hpp>

#pragma pop_macro("max")
#pragma pop_macro("min")
