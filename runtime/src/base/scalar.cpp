#include "base/scalar.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include <gridloom/build_options.hpp>
#include <gridloom/half.hpp>

#include "base/format.hpp"

namespace gridloom::detail {
namespace {

struct Facts {
  std::string_view opencl;
  std::string_view cpp;
  std::int64_t size;
};

const Facts& facts(Scalar scalar) {
  static constexpr std::array<Facts, 14> table{{{"void", "struct", 0},
                                                {"bool", "bool", 1},
                                                {"char", "int8_t", 1},
                                                {"uchar", "uint8_t", 1},
                                                {"short", "int16_t", 2},
                                                {"ushort", "uint16_t", 2},
                                                {"int", "int", 4},
                                                {"uint", "uint32_t", 4},
                                                {"long", "int64_t", 8},
                                                {"ulong", "uint64_t", 8},
                                                {"half", "half", 2},
                                                {"float", "float", 4},
                                                {"double", "double", 8},
                                                {"ushort", "bfloat16", 2}}};
  return table.at(static_cast<std::size_t>(scalar));
}

template <std::floating_point T>
std::string float_literal(T value) {
  constexpr bool single = sizeof(T) == 4;
  if (std::isinf(value)) return formatted("({}{}INFINITY)", value < 0 ? "-" : "", single ? "" : "(double)");
  if (std::isnan(value)) {
    using Bits = std::conditional_t<single, std::uint32_t, std::uint64_t>;
    return formatted("as_{}({:#x}{})", single ? "float" : "double", std::bit_cast<Bits>(value), single ? "u" : "ul");
  }
  // The shortest decimal that reads back as the same bits.
  std::string text = formatted("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  if (single) text += 'f';
  return std::signbit(value) ? formatted("({})", text) : text;
}

template <std::integral T>
std::string integer_literal(T value) {
  if constexpr (std::same_as<T, bool>) {
    return value ? "1" : "0";
  } else {
    // Narrow types get no cast: they promote to int anyway, and a cast would stop #if from reading them.
    const char* suffix = sizeof(T) == 8                   ? (std::is_signed_v<T> ? "l" : "ul")
                         : std::same_as<T, std::uint32_t> ? "u"
                                                          : "";
    if constexpr (std::is_signed_v<T>) {
      if (sizeof(T) >= 4 && value == std::numeric_limits<T>::min()) return formatted("({}{} - 1)", value + 1, suffix);
      if (value < 0) return formatted("({}{})", +value, suffix);
    }
    return formatted("{}{}", +value, suffix);
  }
}

template <class To, class From>
bool keeps_value(From value) {
  if constexpr (std::floating_point<From>) {
    return std::floating_point<To> &&
           (!std::isfinite(value) || std::isfinite(static_cast<double>(static_cast<To>(value))));
  } else if constexpr (std::floating_point<To>) {
    auto magnitude = static_cast<std::uint64_t>(+value);
    if (std::cmp_less(+value, 0)) magnitude = 0 - magnitude;
    return 64 - std::countl_zero(magnitude) - std::countr_zero(magnitude) <= std::numeric_limits<To>::digits;
  } else {
    return std::cmp_greater_equal(+value, +std::numeric_limits<To>::min()) &&
           std::cmp_less_equal(+value, +std::numeric_limits<To>::max());
  }
}

}  // namespace

float short_float_value(Scalar scalar, std::uint64_t bits) {
  const auto narrow = static_cast<std::uint16_t>(bits);
  return scalar == Scalar::f16 ? +half::from_bits(narrow) : +bfloat16::from_bits(narrow);
}

std::int64_t size_of(Scalar scalar) { return facts(scalar).size; }
std::string_view cpp_name(Scalar scalar) { return facts(scalar).cpp; }
std::string_view opencl_name(Scalar scalar) { return facts(scalar).opencl; }

std::string literal(Scalar scalar, const void* value) {
  return visit_scalar(scalar, value, [](auto number) {
    if constexpr (std::floating_point<decltype(number)>) {
      return float_literal(number);
    } else {
      return integer_literal(number);
    }
  });
}

bool convert_keeping_value(Scalar from, const void* value, Scalar to, void* result) {
  if (is_short_float(from)) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, value, sizeof(bits));
    const float wide = short_float_value(from, bits);
    return convert_keeping_value(Scalar::f32, &wide, to, result);
  }
  const std::uint64_t zero = 0;
  return visit_scalar(from, value, [&](auto number) {
    return visit_scalar(to, &zero, [&]<class To>(To) {
      if constexpr (std::floating_point<decltype(number)> && !std::floating_point<To>) {
        return false;
      } else {
        if (!keeps_value<To>(number)) return false;
        const auto converted = static_cast<To>(+number);
        std::memcpy(result, &converted, sizeof(To));
        return true;
      }
    });
  });
}

}  // namespace gridloom::detail
