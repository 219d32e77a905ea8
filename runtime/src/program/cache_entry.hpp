/// \file
/// The bytes of a file in the disk cache. docs/kernels.md gives the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/signature.hpp"

namespace gridloom::detail {

/// Part of every key too, so that releases with different formats share a folder without disturbing each other.
inline constexpr std::int64_t cache_format_version = 1;

inline constexpr std::string_view entry_suffix = ".program";
inline std::string entry_name(const std::string& key) { return key + std::string(entry_suffix); }

struct CacheEntry {
  /// Empty where it was too costly to get, or, with no signatures either, for a failed build whose log holds Answers.
  std::string binary;
  std::string log;
  std::vector<Signature> signatures;  ///< Stored because some drivers cannot report them for a binary.
};

std::string encode(const CacheEntry& entry, std::string_view key);

/// Nothing unless the bytes are exactly what encode() gave for this key. A damaged binary can crash a driver.
std::optional<CacheEntry> decode(std::string_view bytes, std::string_view key);

}  // namespace gridloom::detail
