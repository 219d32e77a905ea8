/// \file
/// Gives a program the math functions that it names, in the types and widths that it needs, and no others.
///
/// kernels_cl/math holds each function once. A *form* is a type such as float8, and has a copy of each definition that
/// it uses, named as in `loom_exp_float8`. In that copy these words are replaced:
///
///     real, scalar          the form, and one of its lanes
///     uword, unit           unsigned integers of their sizes
///     mask                  what comparing two reals gives
///     as_real, as_uword     the same bits as the other type
///     DOUBLE, LANES         0 or 1, and the width
///     BY_TYPE(a, b)         a for float, and b for double
///     one_NAME              that definition for a single lane
///
/// A definition is a function, a macro, a table or a struct. It starts in a line's first column, and has its name on
/// that line.
#pragma once

#include <span>
#include <string>

namespace gridloom::detail {

/// Text to go before all else. `loom_exp_float8` in the texts gets that form, and `loom_exp` an overload for each form.
/// With `drivers_math`, the functions that are marked ENTRY are the driver's.
std::string math_source(std::span<const std::string> texts, bool drivers_math);

}  // namespace gridloom::detail
