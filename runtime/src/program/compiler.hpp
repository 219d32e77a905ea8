#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <gridloom/build_options.hpp>

#include "program/signature.hpp"
#include "program/source.hpp"

namespace gridloom::detail {

enum class Author {
  user,     ///< Parameter types are measured, so that arguments can be checked.
  library,  ///< The host code was written for these kernels, and needs no such check.
};

class HaltableProgram;

struct Compiled {
  cl::Program program;
  std::vector<Signature> signatures;
  std::string log;
  Texts texts{};  ///< What was built, without the prelude and the edits for one driver. Only for a user's program.
  bool has_outer_loops = false;                 ///< Its `loom_space` is all of a DeviceSpace.
  std::shared_ptr<HaltableProgram> haltable{};  ///< Null for an adopted program.
};

/// Builds from the disk cache, or else from source. Throws BuildError.
Compiled compile(DeviceState& device, const Source& source, const BuildOptions& options, Author author);

/// What messages call a program that other code has built.
inline constexpr std::string_view adopted_name = "<adopted>";

/// Describes such a program. The types in its signatures are measured if the driver still has its source.
Compiled describe_adopted(DeviceState& device, const cl::Program& program, std::vector<Signature> signatures);

}  // namespace gridloom::detail
