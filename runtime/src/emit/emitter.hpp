/// \file
/// A lowered module as the parts of a program, which each algorithm puts together in its own way.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emit/arguments.hpp"
#include "ir/lowered.hpp"

namespace gridloom::detail::ir {

/// The code calls each of a user's functions through a wrapper, which it declares and does not define.
struct Wrapper {
  std::string name;
  std::string result;
  std::vector<std::string> parameters;
};

/// A kernel's first parameters are a space, the module's argument block, a buffer for each array, and in checked mode
/// one for the first bad index.
class Emitter {
 public:
  Emitter(const Lowered& lowered, const Conditions& conditions, bool arguments_in_buffer)
      : module_(lowered.module),
        schedule_(lowered.schedule),
        conditions_(conditions),
        block_(module_),
        in_buffer_(arguments_in_buffer) {}

  /// By the number of the user's function.
  [[nodiscard]] std::map<std::size_t, Wrapper> wrappers() const;

  /// Includes, the user's structs, and `loom_context`, which a kernel makes with LOOM_CONTEXT from its LOOM_PARAMETERS.
  [[nodiscard]] std::string context() const;

  /// One of the module's functions. It takes `const loom_context* c`, and then `more_parameters`. After a bad index in
  /// checked mode it gives `fallback`, by default zeros.
  [[nodiscard]] std::string function(std::size_t number, std::string_view name, std::string_view more_parameters,
                                     std::string_view fallback = {}) const;

  /// The lines with which context() starts.
  [[nodiscard]] std::string includes() const;

  /// The context, a loop's functions, and the macros that describe its schedule.
  [[nodiscard]] std::string loop_functions() const;
  /// The program for parallel_for, whose kernel is `loom_lambda`.
  [[nodiscard]] std::string loop_program() const;

  /// The source and operator of a reduction, from three functions: the identity, the map and the join.
  [[nodiscard]] std::string reduction_program() const;

 private:
  /// LOOM_IS_PACKED(c, first): whether the schedule's wide accesses can start at that index.
  [[nodiscard]] std::string alignment_test() const;
  [[nodiscard]] std::string scratch_declarations() const;

  const Module& module_;
  const Schedule& schedule_;
  const Conditions& conditions_;
  ArgumentBlock block_;
  bool in_buffer_;
};

/// `loom_finish`, which gives every NaN in a `loom_value` of this layout the same bits.
std::string finish_function(const Layout& layout, std::string_view name = "loom_finish",
                            std::string_view type = "loom_value");

}  // namespace gridloom::detail::ir
