/// \file
/// Text handling that no locale affects.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gridloom::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_identifier(std::string_view text);
bool contains(std::string_view text, std::string_view part);
std::string lowercase(std::string_view text);

/// Without the spaces and NULs that drivers leave around names.
std::string_view trim(std::string_view text);

/// How many bytes the UTF-8 character at the start has; 0 if it is not valid.
std::size_t character_length(std::string_view text);

/// The value, if all of `text` is a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Empty when the variable is not set.
std::string environment(const char* name);
/// Whether the variable holds anything but "0".
bool is_set(const char* name);

/// For example "1.5 GiB".
std::string byte_count(std::int64_t bytes);

/// A whole file, or nothing, with errno set, if it cannot be read or holds more than `limit` bytes.
std::optional<std::string> read_file(const std::filesystem::path& file, std::int64_t limit);

}  // namespace gridloom::detail
