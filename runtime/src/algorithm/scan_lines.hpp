#pragma once

#include <gridloom/detail/lines.hpp>

#include "algorithm/passes.hpp"

namespace gridloom::detail {

/// Runs the passes of scan_lines.cl. `algorithm` defines all that scan_run.cl needs but for `preface`.
Event scan_lines(const Algorithm& algorithm, const std::string& preface, const Lines& lines, std::int64_t value_bytes);

}  // namespace gridloom::detail
