/// \file
/// Runs a module on the host. It is the reference that the passes and the drivers are tested against.
#pragma once

#include <cstddef>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

using Lanes = std::array<std::uint64_t, max_lanes>;

class Interpreter {
 public:
  /// `numbers` are the values of the module's given slots, and `arrays` the bytes of each of its arrays.
  Interpreter(const Module& module, std::vector<std::uint64_t> numbers, std::vector<std::span<std::byte>> arrays);

  /// Sets an input that is a number, for later calls.
  void set(Input input, const Lanes& value) { inputs_.at(static_cast<std::size_t>(input)) = value; }

  /// Gives the leaves of the function's results. Throws Error for an access outside its array, for a signed overflow in
  /// a value that is then stored or decides a branch, and for what only a device has: calls, printing and taps.
  std::vector<std::uint64_t> call(Function function);

 private:
  /// A node's value: numbers, the leaves of a struct, or an address. A variable also holds its own bytes.
  struct Slot {
    Lanes lanes{};
    bool undefined = false;
    std::vector<std::uint64_t> leaves;
    std::span<std::byte> memory;  ///< From the address to the end of what it lies in.
    const Layout* layout = nullptr;
  };
  enum class Flow : std::uint8_t { onward, next_pass, leave_loop };

  Flow run_scope(NodeId opener);
  void run_loop(NodeId id);
  void step(NodeId id);
  void compute(NodeId id);
  void find_address(NodeId id);
  void access(NodeId id);
  [[nodiscard]] std::uint64_t lane(NodeId id, std::size_t which) const;
  /// The value of an operand that has to be defined.
  [[nodiscard]] std::int64_t defined(NodeId id) const;

  const Module& module_;
  std::vector<std::uint64_t> numbers_;
  std::vector<std::span<std::byte>> arrays_;
  std::array<Lanes, static_cast<std::size_t>(Input::lane) + 1> inputs_{};
  std::vector<NodeId> ends_;
  std::vector<Slot> slots_;
  std::vector<std::uint64_t> results_;
};

}  // namespace gridloom::detail::ir
