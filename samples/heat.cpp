/// \file
/// The heat equation on one or more devices of this process. heat_solver.cpp has the loops.
#include "heat_solver.hpp"

int main(int argc, char** argv) {
  heat::Settings settings;
  return sample::run(argc, argv, "Solves the heat equation in a box, and compares with the analytic solution.",
                     settings.options(), [&] {
                       std::vector<gridloom::Device> devices = settings.chosen_devices();
                       if (devices.empty()) devices.push_back(gridloom::default_device());
                       heat::solve(gridloom::DeviceGroup(devices), settings);
                     });
}
