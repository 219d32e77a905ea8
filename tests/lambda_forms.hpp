/// \file
/// Running a lambda in each of the forms that its kernel can take, on any device.
#pragma once

#include "launch/closure.hpp"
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

/// parallel_for over a space, with this many points at once. Gives the schedule that it had.
template <class Body>
detail::ir::Schedule run_with_points(int points, const Space& space, const Body& body, const LambdaOptions& options) {
  detail::Recorder recorder("parallel_for", {});
  detail::record_over<void>(recorder, space, body);
  const detail::ClosureUse use{
      space, options, {.purpose = detail::ir::Purpose::loop, .points = static_cast<std::uint8_t>(points)}};
  detail::run_loop(recorder.recording(), use);
  return detail::Closure(recorder.recording(), use).schedule();
}

/// parallel_for over `count` points. It fails the test if the body does not suit the form.
template <class Body>
void run_in(Form form, const Shape& count, const Body& body, LambdaOptions options = {}) {
  const std::int64_t n = count[0];
  const bool vectors = form == Form::eights || form == Form::backwards;
  const int points = vectors ? 8 : form == Form::fours ? 4 : 1;
  options.traversal = vectors ? Traversal::contiguous : Traversal::strided;
  const Space space = form == Form::backwards ? Space(Range{n - 1, -1, -1}) : Space(n);
  const detail::ir::Schedule schedule =
      run_with_points(points, vectors ? space.with_group_count(1) : space.with_group_size(16), body, options);
  REQUIRE(schedule.points == points);
  REQUIRE((schedule.gathered != 0) == vectors);
}

}  // namespace test
