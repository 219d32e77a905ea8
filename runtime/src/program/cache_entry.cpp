#include "program/cache_entry.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

constexpr std::size_t digest_length = 32;

std::string header(std::string_view key) { return formatted("gridloom program {}\n{}\n", cache_format_version, key); }

struct Writer {
  std::string bytes;

  template <class T>
  void number(const T& value, T /*most*/) {
    for (unsigned shift = 0; shift < 64; shift += 8)
      bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> shift);
  }
  template <class T>
  void length(const T& sequence) {
    number(sequence.size(), SIZE_MAX);
  }
  void text(const std::string& value) {
    length(value);
    bytes += value;
  }
};

struct Reader {
  std::string_view bytes;
  bool valid = true;

  template <class T>
  void number(T& value, T most) {
    std::uint64_t bits = 0;
    valid = valid && bytes.size() >= 8;
    for (unsigned at = 0; valid && at < 8; ++at)
      bits |= std::uint64_t{static_cast<unsigned char>(bytes[at])} << (8 * at);
    valid = valid && bits <= static_cast<std::uint64_t>(most);
    value = static_cast<T>(valid ? bits : 0);
    if (valid) bytes.remove_prefix(8);
  }
  template <class T>
  void length(T& sequence) {
    std::size_t size = 0;
    number(size, bytes.size() / 8);
    sequence.resize(size);
  }
  void text(std::string& value) {
    std::size_t size = 0;
    number(size, bytes.size() - std::min<std::size_t>(bytes.size(), 8));
    value = bytes.substr(0, size);
    bytes.remove_prefix(size);
  }
};

/// Lists the fields once, for both the Writer and the Reader.
template <class Archive, class Entry>
void transfer(Archive& archive, Entry& entry) {
  archive.text(entry.binary);
  archive.text(entry.log);
  archive.length(entry.signatures);
  for (auto& signature : entry.signatures) {
    archive.text(signature.name);
    archive.length(signature.parameters);
    for (auto& parameter : signature.parameters) {
      archive.text(parameter.name);
      archive.text(parameter.type_name);
      archive.number(parameter.kind, KernelParameter::Kind::opaque);
      archive.number(parameter.is_const, true);
      archive.number(parameter.type.scalar, Scalar::f64);
      archive.number(parameter.type.lanes, std::int64_t{16});
      archive.number(parameter.type.size, std::int64_t{INT64_MAX});
      archive.number(parameter.type.alignment, std::int64_t{INT64_MAX});
    }
  }
}

}  // namespace

std::string encode(const CacheEntry& entry, std::string_view key) {
  Writer writer{header(key)};
  transfer(writer, entry);
  return writer.bytes + digest(writer.bytes);
}

std::optional<CacheEntry> decode(std::string_view bytes, std::string_view key) {
  const std::string start = header(key);
  if (bytes.size() < start.size() + digest_length || !bytes.starts_with(start)) return std::nullopt;
  const std::string_view body = bytes.substr(0, bytes.size() - digest_length);
  if (digest(body) != bytes.substr(body.size())) return std::nullopt;
  Reader reader{body.substr(start.size())};
  CacheEntry entry;
  transfer(reader, entry);
  if (!reader.valid || !reader.bytes.empty()) return std::nullopt;
  return entry;
}

}  // namespace gridloom::detail
