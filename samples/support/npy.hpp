/// \file
/// NumPy's .npy files of numbers: format versions 1 to 3, in either byte order and either axis order.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace sample {

/// Elements in row-major order. A bool is read as a byte of 0 or 1, and a float16 as a float.
using Numbers =
    std::variant<std::vector<std::int8_t>, std::vector<std::uint8_t>, std::vector<std::int16_t>,
                 std::vector<std::uint16_t>, std::vector<std::int32_t>, std::vector<std::uint32_t>,
                 std::vector<std::int64_t>, std::vector<std::uint64_t>, std::vector<float>, std::vector<double>>;

/// Throws a std::runtime_error that names the file and what is wrong with it.
Numbers read_npy(const std::string& path);

}  // namespace sample
