#include "base/file_lock.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <cerrno>
#include <thread>

namespace gridloom::detail {

#ifdef _WIN32

FileLock::FileLock(std::filesystem::path file, std::chrono::seconds /*patience*/) : file_(std::move(file)) {}
FileLock::~FileLock() = default;

#else

FileLock::FileLock(std::filesystem::path file, std::chrono::seconds patience)
    : file_(std::move(file)),
      descriptor_(open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR)) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

FileLock::~FileLock() {
  if (descriptor_ < 0) return;
  unlink(file_.c_str());
  // A forked child shares the descriptor, so closing it would not be enough.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

#endif

}  // namespace gridloom::detail
