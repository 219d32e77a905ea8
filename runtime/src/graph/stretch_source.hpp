/// \file
/// The text of a stretch's kernel: the code of each kind of step under names of its own, and then stretch.cl.
#pragma once

#include <span>
#include <string>

namespace gridloom::detail::graph {

/// The code for all steps with one key.
struct StepCode {
  std::string includes;  ///< Lines that may be shared with other kinds.
  std::string text;      ///< It ends by defining loom_take_part(); see stretch_step.cl.
};

/// `written` has a 'w' for each buffer that the kernel may write, and another letter for the others.
std::string stretch_source(std::span<const StepCode* const> kinds, std::string_view written);

}  // namespace gridloom::detail::graph
