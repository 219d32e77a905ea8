/// \file
/// The gridloom command's longer subcommands.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <gridloom/device.hpp>

namespace tool {

struct TuneRequest {
  std::vector<std::string> parts;  ///< Such as "reduce". Empty for all.
  std::int64_t elements = 0;       ///< 0 for enough to leave the device's caches.
  bool reset = false;
};

void tune(const gridloom::Device& device, const TuneRequest& request);

/// Gives whether every device passed.
bool doctor();

/// What is amiss between the installed drivers and the loader, with what to do about it.
std::vector<std::string> setup_faults();

}  // namespace tool
