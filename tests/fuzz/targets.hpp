/// \file
/// The parsers that take outside input. Each must accept or refuse any bytes, without a crash.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fuzz {

struct Target {
  std::string name;
  /// Gives whether the input was accepted. Throws std::logic_error if the parser broke one of its promises.
  bool (*run)(std::string_view bytes);
  std::vector<std::string> seeds;  ///< All are accepted.
};

const std::vector<Target>& targets();

}  // namespace fuzz
