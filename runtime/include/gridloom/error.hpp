#pragma once

#include <stdexcept>
#include <string>

namespace gridloom {

/// The base of everything that gridloom throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A source file could not be read or compiled. The message holds the compiler's log, in the user's files and lines.
class BuildError : public Error {
 public:
  using Error::Error;
};

/// A call was refused before it changed anything.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// There is no such device, or its driver reported a failure.
class DeviceError : public Error {
 public:
  explicit DeviceError(const std::string& message, int status = 0) : Error(message), status_(status) {}

  /// The OpenCL status code, or 0 where the failure did not come from an OpenCL call.
  [[nodiscard]] int status() const noexcept { return status_; }

 private:
  int status_;
};

/// An allocation does not fit, even with the pool emptied.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace gridloom
