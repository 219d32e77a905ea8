#include "support/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <span>
#include <stdexcept>

namespace sample {
namespace {

struct Header {
  std::string type;  ///< Such as "f4".
  bool swapped = false;
  bool column_major = false;
  std::vector<std::size_t> shape;
  std::size_t count = 1;
};

/// Memory grows with the data that arrives, so that a damaged count cannot exhaust it.
template <class T>
std::vector<T> read_values(std::istream& in, std::size_t count, std::string_view part) {
  std::vector<T> values;
  while (values.size() < count) {
    const std::size_t have = values.size();
    values.resize(std::min(count, 2 * have + 65536));
    if (!in.read(reinterpret_cast<char*>(&values[have]),
                 static_cast<std::streamsize>((values.size() - have) * sizeof(T)))) {
      if (in.bad()) throw std::runtime_error(std::generic_category().message(errno));
      throw std::runtime_error(fmt::format("the file is truncated: its {} has {} of {} bytes", part,
                                           have * sizeof(T) + static_cast<std::size_t>(in.gcount()),
                                           count * sizeof(T)));
    }
  }
  return values;
}

/// What follows a key of the header, which is a Python dictionary. It has no spaces, and only single quotes.
std::string_view entry(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(fmt::format("'{}':", key));
  if (at == std::string_view::npos) throw std::runtime_error(fmt::format("the header has no '{}'", key));
  return header.substr(at + key.size() + 3);
}

void parse_shape(std::string_view text, Header& header) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) throw std::runtime_error("the shape is not a tuple");
  for (const char *at = text.data() + 1, *end = text.data() + close; at < end; ++at) {
    std::size_t extent = 0;
    const auto parsed = std::from_chars(at, end, extent);
    at = parsed.ptr + (*parsed.ptr == 'L' ? 1 : 0);  // As Python 2 wrote it.
    if (parsed.ec != std::errc() || (at != end && *at != ',') ||
        (extent != 0 && header.count > (SIZE_MAX >> 4) / extent)) {
      throw std::runtime_error(fmt::format("the shape {} is not valid", text.substr(0, close + 1)));
    }
    header.shape.push_back(extent);
    header.count *= extent;
  }
}

Header read_header(std::istream& in) {
  std::string start(8, '\0');
  in.read(start.data(), 8);
  if (in.bad()) throw std::runtime_error(std::generic_category().message(errno));
  if (!start.starts_with("\x93NUMPY")) {
    throw std::runtime_error(start.starts_with("PK") ? "this is a zip archive, such as .npz; unpack it first"
                                                     : "this is not a .npy file");
  }
  if (!in) throw std::runtime_error("the file is truncated in its header");
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) throw std::runtime_error(fmt::format("format version {} is not supported", version));
  std::size_t length = 0;
  const auto digits = read_values<unsigned char>(in, version == 1 ? 2 : 4, "header's length");
  for (std::size_t k = 0; k < digits.size(); ++k) length |= std::size_t{digits[k]} << (8 * k);
  std::string text;
  for (const char c : read_values<char>(in, length, "header")) {
    if (c > ' ') text += c == '"' ? '\'' : c;
  }

  Header header;
  std::string_view type = entry(text, "descr");
  if (!type.starts_with('\'')) throw std::runtime_error("structured elements are not supported");
  type = type.substr(1, type.find('\'', 1) - 1);
  header.swapped = type.starts_with(std::endian::native == std::endian::little ? '>' : '<');
  header.type = type.substr(std::min(type.size(), type.find_first_not_of("<>|=")));
  const std::string_view order = entry(text, "fortran_order");
  header.column_major = order.starts_with("True");
  if (!header.column_major && !order.starts_with("False"))
    throw std::runtime_error("fortran_order is neither True nor False");
  parse_shape(entry(text, "shape"), header);
  return header;
}

template <class T>
std::vector<T> read_elements(std::istream& in, const Header& header) {
  std::vector<T> values = read_values<T>(in, header.count, "data");
  if (header.swapped) {
    for (T& value : values) {
      const auto bytes = std::as_writable_bytes(std::span(&value, 1));
      std::reverse(bytes.begin(), bytes.end());
    }
  }
  if (!header.column_major) return values;
  std::vector<T> by_rows(values.size());
  for (std::size_t from = 0; from < values.size(); ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::size_t extent : header.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    by_rows[to] = values[from];
  }
  return by_rows;
}

float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

Numbers read_data(std::istream& in, const Header& header) {
  const std::string& type = header.type;
  if (type == "i1") return read_elements<std::int8_t>(in, header);
  if (type == "u1") return read_elements<std::uint8_t>(in, header);
  if (type == "i2") return read_elements<std::int16_t>(in, header);
  if (type == "u2") return read_elements<std::uint16_t>(in, header);
  if (type == "i4") return read_elements<std::int32_t>(in, header);
  if (type == "u4") return read_elements<std::uint32_t>(in, header);
  if (type == "i8") return read_elements<std::int64_t>(in, header);
  if (type == "u8") return read_elements<std::uint64_t>(in, header);
  if (type == "f4") return read_elements<float>(in, header);
  if (type == "f8") return read_elements<double>(in, header);
  if (type == "b1") {
    auto flags = read_elements<std::uint8_t>(in, header);
    for (std::uint8_t& flag : flags) flag = flag != 0 ? 1 : 0;
    return flags;
  }
  if (type == "f2") {
    const auto halves = read_elements<std::uint16_t>(in, header);
    std::vector<float> floats(halves.size());
    std::transform(halves.begin(), halves.end(), floats.begin(), from_half);
    return floats;
  }
  throw std::runtime_error(fmt::format("elements of type '{}' are not supported; use bool, integers or floats", type));
}

}  // namespace

Numbers read_npy(const std::string& path) try {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error(std::generic_category().message(errno));
  return read_data(in, read_header(in));
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
}

}  // namespace sample
