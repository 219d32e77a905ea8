/// \file
/// Files of numbers: NumPy's .npy in format versions 1 to 3, either byte order and either axis order; or raw data.
#pragma once

#include <complex>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <gridloom/half.hpp>

namespace sample {

/// A bool is read as a byte of 0 or 1. A bfloat16 is what the ml_dtypes package stores as `<V2`.
using Numbers = std::variant<std::vector<std::int8_t>, std::vector<std::uint8_t>, std::vector<std::int16_t>,
                             std::vector<std::uint16_t>, std::vector<std::int32_t>, std::vector<std::uint32_t>,
                             std::vector<std::int64_t>, std::vector<std::uint64_t>, std::vector<gridloom::half>,
                             std::vector<gridloom::bfloat16>, std::vector<float>, std::vector<double>,
                             std::vector<std::complex<float>>, std::vector<std::complex<double>>>;

/// Reads numbers in the file's own order, a piece at a time. Failures throw a std::runtime_error that names the file
/// and what is wrong with it.
class NumberReader {
 public:
  /// The path "-" is standard input. With a `raw_type`, such as "float32" or ">i2", the file need not be .npy.
  explicit NumberReader(const std::string& path, const std::string& raw_type = "");

  /// An empty vector of the type that read() gives.
  [[nodiscard]] const Numbers& type() const { return type_; }
  /// Nothing for raw data from a pipe.
  [[nodiscard]] std::optional<std::size_t> count() const { return count_; }
  /// The extents of a file in Fortran's order, else nothing.
  [[nodiscard]] const std::vector<std::size_t>& column_major_shape() const { return column_major_shape_; }

  /// Gives how many elements it has read: fewer than there is room for only at the end.
  template <class T>
  std::size_t read(std::span<T> room) {
    return read_elements(std::as_writable_bytes(room).data(), room.size());
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const;
  std::size_t read_bytes(void* to, std::size_t count);
  std::string read_header_part(std::size_t count);
  void read_header();
  void set_type(std::string_view description);
  std::size_t read_elements(std::byte* to, std::size_t room);

  std::string name_;
  std::shared_ptr<std::FILE> file_;
  std::string unread_;  ///< What was taken to look for a header.
  Numbers type_;
  std::string code_;  ///< Such as "f4".
  std::size_t stored_size_ = 0;
  bool swapped_ = false;
  std::optional<std::size_t> count_;
  std::size_t done_ = 0;
  std::vector<std::size_t> column_major_shape_;
};

/// A whole .npy file, in row-major order.
Numbers read_npy(const std::string& path);

}  // namespace sample
