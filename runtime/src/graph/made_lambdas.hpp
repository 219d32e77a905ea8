/// \file
/// Recordings that stand for calls which have no lambda, so that a graph can treat those as it does loops.
#pragma once

#include <optional>

#include "graph/step.hpp"

namespace gridloom::detail::graph {

struct MadeLoop {
  std::unique_ptr<Recording> recording;
  Space space;
};

// These two loop over words of up to 8 bytes.
MadeLoop filling_loop(const View& view, const void* element, std::int64_t element_size, CallSite site);
MadeLoop copying_loop(const View& from, const View& to, CallSite site);

/// A reduction with the same bits over arrays of this shape, for a sum or a dot product of floats or doubles.
std::optional<LambdaReduction> as_lambdas(const BuiltInReduction& reduction, const Shape& shape, CallSite site);

}  // namespace gridloom::detail::graph
