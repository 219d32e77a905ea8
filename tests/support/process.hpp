/// \file
/// Files, the environment and other processes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace test {

/// A new folder, removed with what it holds.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Writes a file, and makes its folders.
  std::filesystem::path write(const std::string& name, const std::string& bytes) const;

 private:
  std::filesystem::path path_;
};

std::string read(const std::filesystem::path& file);

/// Sets a variable while it lives. Null unsets it.
class Variable {
 public:
  Variable(const char* name, const char* value);
  ~Variable();
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

struct Outcome {
  int status = 0;
  std::string output;
};

/// Runs a test case of this program in a new process.
Outcome run_child(const std::string& test_case);

/// This process's memory, where the system tells it; else 0.
std::int64_t resident_bytes();

void set_own_path(const char* path);

}  // namespace test
