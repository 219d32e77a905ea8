/// \file
/// The struct in which a kernel receives its host numbers.
#pragma once

#include <string>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// The slots that a lowered module reads, widest first so that they need no padding.
class ArgumentBlock {
 public:
  explicit ArgumentBlock(const Module& module);

  /// In bytes: a multiple of 8.
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Whether it holds a table. A device would copy a parameter before it indexed that.
  [[nodiscard]] bool needs_buffer() const;
  /// `loom_arguments`. Its member for slot 7 is `s7`.
  [[nodiscard]] std::string declaration() const;
  /// Its bytes, from the values of the given slots. Those of the derived slots are appended to `numbers`.
  [[nodiscard]] std::string pack(std::vector<std::uint64_t>& numbers) const;

 private:
  struct Field {
    std::uint32_t slot;
    Scalar scalar;
    std::uint32_t count = 0;  ///< For a table: of its slots.
  };

  std::vector<Field> fields_;
  std::vector<Node> derived_;
  std::int64_t padding_ = 0;
  std::int64_t size_ = 0;
};

}  // namespace gridloom::detail::ir
