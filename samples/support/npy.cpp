#include "support/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <map>
#include <stdexcept>

namespace sample {
namespace {

/// What follows a key of the header, which is a Python dictionary. It has no spaces, and only single quotes.
std::string_view entry(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(fmt::format("'{}':", key));
  if (at == std::string_view::npos) throw std::invalid_argument(fmt::format("the header has no '{}'", key));
  return header.substr(at + key.size() + 3);
}

std::vector<std::size_t> parse_shape(std::string_view text, std::size_t& count) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos)
    throw std::invalid_argument("the shape is not a tuple");
  std::vector<std::size_t> shape;
  count = 1;
  for (const char *at = text.data() + 1, *end = text.data() + close; at < end; ++at) {
    std::size_t extent = 0;
    const auto parsed = std::from_chars(at, end, extent);
    at = parsed.ptr + (*parsed.ptr == 'L' ? 1 : 0);  // As Python 2 wrote it.
    if (parsed.ec != std::errc() || (at != end && *at != ',') || (extent != 0 && count > (SIZE_MAX >> 4) / extent))
      throw std::invalid_argument(fmt::format("the shape {} is not valid", text.substr(0, close + 1)));
    shape.push_back(extent);
    count *= extent;
  }
  return shape;
}

std::string_view without_byte_order(std::string_view type) {
  return type.substr(std::min(type.size(), type.find_first_not_of("<>|=")));
}

/// NumPy's kind and size, such as "f8", for a type that is spelled as in C, such as "d" or "double". As in NumPy, the
/// sizes are this machine's. Any other spelling is given back.
std::string kind_and_size(std::string_view spelling) {
  struct Spellings {
    char kind;
    std::size_t size;
    std::array<std::string_view, 5> all;
  };
  constexpr std::array<Spellings, 18> types{{{'b', 1, {"?", "bool_", "bool8"}},
                                             {'i', 1, {"b", "byte"}},
                                             {'u', 1, {"B", "ubyte"}},
                                             {'i', sizeof(short), {"h", "short"}},
                                             {'u', sizeof(short), {"H", "ushort"}},
                                             {'i', sizeof(int), {"i", "intc"}},
                                             {'u', sizeof(int), {"I", "uintc"}},
                                             {'i', sizeof(long), {"l", "long"}},
                                             {'u', sizeof(long), {"L", "ulong"}},
                                             {'i', sizeof(long long), {"q", "longlong"}},
                                             {'u', sizeof(long long), {"Q", "ulonglong"}},
                                             {'i', sizeof(void*), {"p", "n", "intp", "int", "int_"}},
                                             {'u', sizeof(void*), {"P", "N", "uintp", "uint"}},
                                             {'f', 2, {"e", "half"}},
                                             {'f', 4, {"f", "single"}},
                                             {'f', 8, {"d", "double", "float", "float_"}},
                                             {'c', 8, {"F", "csingle"}},
                                             {'c', 16, {"D", "cdouble", "complex", "complex_"}}}};
  for (const auto& [kind, size, all] : types) {
    if (!spelling.empty() && std::ranges::count(all, spelling) != 0) return fmt::format("{}{}", kind, size);
  }
  return std::string(spelling);
}

template <std::size_t Size>
void swap_bytes(std::byte* memory, std::size_t count) {
  for (std::byte* end = memory + count * Size; memory != end; memory += Size) std::reverse(memory, memory + Size);
}

template <class T>
std::vector<T> to_row_major(std::vector<T> values, const std::vector<std::size_t>& shape) {
  if (shape.size() < 2) return values;
  std::vector<T> by_rows(values.size());
  for (std::size_t from = 0; from < values.size(); ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::size_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    by_rows[to] = values[from];
  }
  return by_rows;
}

}  // namespace

NumberReader::NumberReader(const std::string& path, const std::string& raw_type)
    : name_(path == "-" ? "standard input" : path) {
  std::FILE* file = path == "-" ? stdin : std::fopen(path.c_str(), "rb");
  if (file == nullptr) fail(std::generic_category().message(errno));
  file_.reset(file, [](std::FILE* opened) { return opened == stdin ? 0 : std::fclose(opened); });
  std::string start(6, '\0');
  start.resize(read_bytes(start.data(), start.size()));
  try {
    if (start == "\x93NUMPY") {
      read_header();
    } else if (!raw_type.empty()) {
      if (const std::string_view name = without_byte_order(raw_type);
          name == "float" || name == "int" || name == "uint")
        fail(fmt::format("'{0}' has one size in C and another in NumPy; say {0}32 or {0}64", name));
      set_type(raw_type);
      unread_ = start;
      std::error_code no_size;
      const std::uintmax_t size = path == "-" ? 0 : std::filesystem::file_size(path, no_size);
      if (!no_size && size != 0 && size % stored_size_ == 0) count_ = size / stored_size_;
    } else {
      fail(start.starts_with("PK") ? "this is a zip archive, such as .npz; unpack it first"
           : start.empty()         ? "the file is empty"
                                   : "this is not a .npy file; raw data needs a --type");
    }
  } catch (const std::invalid_argument& error) {
    fail(error.what());
  }
}

void NumberReader::fail(const std::string& problem) const {
  throw std::runtime_error(fmt::format("{}: {}", name_, problem));
}

std::size_t NumberReader::read_bytes(void* to, std::size_t count) {
  const std::size_t known = unread_.copy(static_cast<char*>(to), count);
  unread_.erase(0, known);
  const std::size_t fresh = std::fread(static_cast<char*>(to) + known, 1, count - known, file_.get());
  if (std::ferror(file_.get()) != 0) fail(std::generic_category().message(errno));
  return known + fresh;
}

std::string NumberReader::read_header_part(std::size_t count) {
  if (count > 1 << 20) fail(fmt::format("the header claims {} bytes, and the limit is 1 MiB", count));
  std::string bytes(count, '\0');
  if (read_bytes(bytes.data(), count) != count) fail("the file is truncated in its header");
  return bytes;
}

void NumberReader::read_header() {
  const int version = static_cast<unsigned char>(read_header_part(2)[0]);
  if (version < 1 || version > 3) fail(fmt::format("format version {} is not supported", version));
  std::size_t length = 0;
  const std::string digits = read_header_part(version == 1 ? 2 : 4);
  for (std::size_t k = 0; k < digits.size(); ++k)
    length |= std::size_t{static_cast<unsigned char>(digits[k])} << (8 * k);
  std::string text;
  for (const char c : read_header_part(length)) {
    if (c > ' ') text += c == '"' ? '\'' : c;
  }
  const std::string_view type = entry(text, "descr");
  if (!type.starts_with('\'')) fail("structured elements are not supported");
  set_type(type.substr(1, type.find('\'', 1) - 1));
  const std::string_view order = entry(text, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) fail("fortran_order is neither True nor False");
  std::vector<std::size_t> shape = parse_shape(entry(text, "shape"), count_.emplace());
  if (order.starts_with("True")) column_major_shape_ = std::move(shape);
}

void NumberReader::set_type(std::string_view description) {
  struct Known {
    std::string_view code;
    std::string_view name;
    Numbers type;
  };
  const std::array<Known, 15> all{{{"b1", "bool", std::vector<std::uint8_t>()},
                                   {"i1", "int8", std::vector<std::int8_t>()},
                                   {"u1", "uint8", std::vector<std::uint8_t>()},
                                   {"i2", "int16", std::vector<std::int16_t>()},
                                   {"u2", "uint16", std::vector<std::uint16_t>()},
                                   {"i4", "int32", std::vector<std::int32_t>()},
                                   {"u4", "uint32", std::vector<std::uint32_t>()},
                                   {"i8", "int64", std::vector<std::int64_t>()},
                                   {"u8", "uint64", std::vector<std::uint64_t>()},
                                   {"f2", "float16", std::vector<gridloom::half>()},
                                   {"V2", "bfloat16", std::vector<gridloom::bfloat16>()},
                                   {"f4", "float32", std::vector<float>()},
                                   {"f8", "float64", std::vector<double>()},
                                   {"c8", "complex64", std::vector<std::complex<float>>()},
                                   {"c16", "complex128", std::vector<std::complex<double>>()}}};
  swapped_ = description.starts_with(std::endian::native == std::endian::little ? '>' : '<');
  const std::string type = kind_and_size(without_byte_order(description));
  const auto* known =
      std::find_if(all.begin(), all.end(), [&](const Known& each) { return type == each.code || type == each.name; });
  if (known == all.end())
    fail(
        fmt::format("elements of type '{}' are not supported; use bool, int8 to uint64, float16 to float64, bfloat16, "
                    "complex64 or complex128",
                    type));
  // NumPy gives plain bytes no byte order, and ml_dtypes gives its type one.
  if (type == "V2" && !description.starts_with('<') && !description.starts_with('>'))
    fail("elements of type 'V2' could be any two bytes; save them with the type ml_dtypes.bfloat16, or as float32");
  code_ = known->code;
  type_ = known->type;
  stored_size_ = std::stoul(code_.substr(1));
}

std::size_t NumberReader::read_elements(std::byte* to, std::size_t room) {
  const std::size_t wanted = count_ ? std::min(room, *count_ - done_) : room;
  const std::size_t bytes = read_bytes(to, wanted * stored_size_);
  if (count_ && bytes != wanted * stored_size_)
    fail(fmt::format("the file is truncated: its data has {} of {} bytes", done_ * stored_size_ + bytes,
                     *count_ * stored_size_));
  if (bytes % stored_size_ != 0)
    fail(fmt::format("the data is truncated: it ends {} bytes into an element of {}", bytes % stored_size_,
                     stored_size_));
  const std::size_t count = bytes / stored_size_;
  const std::size_t part = code_[0] == 'c' ? stored_size_ / 2 : stored_size_;
  if (swapped_ && part == 2) swap_bytes<2>(to, bytes / part);
  if (swapped_ && part == 4) swap_bytes<4>(to, bytes / part);
  if (swapped_ && part == 8) swap_bytes<8>(to, bytes / part);
  if (code_ == "b1") std::transform(to, to + count, to, [](std::byte flag) { return std::min(flag, std::byte{1}); });
  done_ += count;
  return count;
}

Numbers read_npy(const std::string& path) {
  NumberReader reader(path);
  const auto read_all = [&](auto values) -> Numbers {
    // Memory grows with the data that arrives, so that a damaged count cannot exhaust it.
    while (values.size() < *reader.count()) {
      const std::size_t have = values.size();
      values.resize(std::min(*reader.count(), 2 * have + 65536));
      reader.read(std::span(values).subspan(have));
    }
    return to_row_major(std::move(values), reader.column_major_shape());
  };
  return std::visit(read_all, reader.type());
}

}  // namespace sample
