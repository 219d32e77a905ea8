/// \file
/// What heat and heat_mpi share: everything but the group.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <gridloom/device_group.hpp>

#include "support/command_line.hpp"

namespace heat {

struct Settings {
  std::vector<std::int64_t> size{61, 127, 131};
  std::int64_t steps = 200;
  std::string output = "heat.png";
  std::string devices{};

  std::vector<sample::Option> options();
  /// Empty where none were asked for.
  [[nodiscard]] std::vector<gridloom::Device> chosen_devices() const;
};

void solve(const gridloom::DeviceGroup& group, const Settings& settings);

}  // namespace heat
