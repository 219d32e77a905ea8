#pragma once

#include <chrono>
#include <filesystem>

namespace gridloom::detail {

/// Has processes take turns at work that only one of them need do. The lock is a file, which is made and then removed.
///
/// It is only a saving: the constructor also returns if the file system has no locks, as on Windows, or if the holder
/// takes longer than `patience`. A process that dies lets go.
class FileLock {
 public:
  FileLock(std::filesystem::path file, std::chrono::seconds patience);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;
};

}  // namespace gridloom::detail
