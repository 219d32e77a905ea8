/// \file
/// Running a lambda in each of the forms that its kernel can take, on any device.
#pragma once

#include "support/test.hpp"

namespace test {

enum class Form {
  singles,
  fours,      ///< A GPU's wide accesses.
  eights,     ///< A CPU's vectors, with a partial one at the end of a run.
  backwards,  ///< Those vectors, gathered and scattered a lane at a time.
};

inline constexpr std::array all_forms{Form::singles, Form::fours, Form::eights, Form::backwards};

inline const char* name_of(Form form) {
  return std::array{"singles", "fours", "eights", "backwards"}[static_cast<std::size_t>(form)];
}

/// parallel_for over `count` points. It fails the test if the body does not suit the form.
template <class Body>
void run_in(Form form, const Shape& count, const Body& body, LambdaOptions options = {}) {
  const std::int64_t n = count[0];
  const auto has = [&](const char* loop) { return generated_source(n, body).find(loop) != std::string::npos; };
  const bool vectors = form == Form::eights || form == Form::backwards;
  options.traversal = vectors ? Traversal::contiguous : Traversal::strided;
  if (vectors) REQUIRE(has("LOOM_FOR_EIGHTS"));
  if (form == Form::fours) REQUIRE((has("LOOM_FOR_FOURS") && n > 3 * 16));
  const Space space = form == Form::backwards ? Space(Range{n - 1, -1, -1}) : Space(n);
  parallel_for(
      vectors ? space.with_group_count(1) : space.with_group_size(16).with_group_count(form == Form::fours ? 1 : n),
      body, options);
}

}  // namespace test
