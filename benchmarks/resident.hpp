#pragma once

#include <unistd.h>

#include <fstream>

namespace bench {

/// This process's memory in use, the driver's included.
inline double resident_mebibytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

}  // namespace bench
