/// \file
/// Measurements that need a process of their own.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace bench {

/// An empty folder for gridloom's cache and the driver's, which is removed at the end.
class Caches {
 public:
  Caches();
  ~Caches();
  Caches(const Caches&) = delete;
  Caches& operator=(const Caches&) = delete;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
};

/// Runs a program that lies beside this one, and gives the numbers that it prints, or nothing if it runs out of time.
/// Throws if it fails.
std::optional<std::vector<double>> run_child(const std::string& program, const std::vector<std::string>& arguments,
                                             const Caches& caches, int most_seconds);

}  // namespace bench
