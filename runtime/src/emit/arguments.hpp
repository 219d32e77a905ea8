/// \file
/// The struct in which a kernel receives its host numbers.
#pragma once

#include <string>
#include <tuple>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// The slots that a lowered module reads, as an array for each type. The widest come first, so that they need no
/// padding. A member for each slot would cost a driver's alias analysis time in the square of their number.
class ArgumentBlock {
 public:
  explicit ArgumentBlock(const Module& module);

  /// In bytes: a multiple of 8.
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Whether it holds a table. A device would copy a parameter before it indexed that.
  [[nodiscard]] bool needs_buffer() const;
  /// `loom_arguments`.
  [[nodiscard]] std::string declaration() const;
  /// The member for a slot, such as `floats[2]`. For a table's first slot, `more` is added to the subscript.
  [[nodiscard]] std::string member(Scalar scalar, std::uint32_t slot, std::string_view more = {}) const;
  /// Its bytes, from the values of the given slots. Those of the derived slots are appended to `numbers`.
  [[nodiscard]] std::string pack(std::vector<std::uint64_t>& numbers) const;

 private:
  struct Field {
    std::uint32_t slot;
    Scalar scalar;
    std::uint32_t count = 0;  ///< For a table: of its slots.
    std::uint32_t place = 0;  ///< In the array for its type.

    [[nodiscard]] auto order() const { return std::tuple(-width_of(scalar), scalar, slot); }
  };

  std::vector<Field> fields_;
  std::vector<Node> derived_;
  std::int64_t padding_ = 0;
  std::int64_t size_ = 0;
};

}  // namespace gridloom::detail::ir
