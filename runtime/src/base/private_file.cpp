#include "base/private_file.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "base/format.hpp"

namespace gridloom::detail {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

#ifdef _WIN32

// On Windows, files in a user's own folders inherit private permissions.
OpenFile create_file(const fs::path& file) { return OpenFile(_wfopen(file.c_str(), L"wb")); }
OpenFile open_trusted(const fs::path& file) { return OpenFile(_wfopen(file.c_str(), L"rb")); }

#else

OpenFile open_file(const fs::path& file, int flags, const char* mode) {
  const int descriptor = open(file.c_str(), flags | O_CLOEXEC | O_NONBLOCK, S_IRUSR | S_IWUSR);
  OpenFile opened(descriptor < 0 ? nullptr : fdopen(descriptor, mode));
  if (descriptor >= 0 && !opened) close(descriptor);
  return opened;
}

OpenFile create_file(const fs::path& file) { return open_file(file, O_WRONLY | O_CREAT | O_EXCL, "wb"); }

OpenFile open_trusted(const fs::path& file) {
  OpenFile opened = open_file(file, O_RDONLY, "rb");
  struct stat own {};
  struct stat folder {};
  if (!opened || fstat(fileno(opened.get()), &own) != 0 || stat(file.parent_path().c_str(), &folder) != 0) return {};
  const bool shut_in = folder.st_uid == geteuid() && (folder.st_mode & (S_IRWXG | S_IRWXO)) == 0;
  if (!S_ISREG(own.st_mode) || own.st_uid != geteuid() || (!shut_in && (own.st_mode & (S_IWGRP | S_IWOTH)) != 0))
    return {};
  return opened;
}

#endif

}  // namespace

std::optional<std::string> read_private_file(const fs::path& file, std::int64_t limit) {
  const OpenFile opened = open_trusted(file);
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (!opened || error || size > static_cast<std::uintmax_t>(limit)) return std::nullopt;
  std::string bytes(static_cast<std::size_t>(size), '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), opened.get()));
  return bytes;
}

void create_private_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
}

bool write_private_file(const fs::path& file, FunctionRef<std::optional<std::string>()> contents) {
  create_private_folder(file.parent_path());
  std::error_code error;
  std::random_device random;
  const fs::path partial = fs::path(file) += formatted(".{:08x}{:08x}", random(), random());
  OpenFile out = create_file(partial);
  if (!out) return false;
  const std::optional<std::string> bytes = contents();
  bool whole = bytes && std::fwrite(bytes->data(), 1, bytes->size(), out.get()) == bytes->size();
  whole = std::fclose(out.release()) == 0 && whole;
  if (whole) fs::rename(partial, file, error);
  if (whole && !error) return true;
  const int cause = errno;
  fs::remove(partial, error);
  errno = cause;
  return false;
}

}  // namespace gridloom::detail
