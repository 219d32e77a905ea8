/// \file
/// Operations on single numbers: done at once where the host knows them, and recorded otherwise.
#include <cstdio>

#include <gridloom/device_function.hpp>
#include <gridloom/error.hpp>
#include <gridloom/print.hpp>
#include <gridloom/random.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "record/layout.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

void throw_not_on_host(const Cell& cell) {
  Recording::of(cell).fail(
      "the host asked for a value that only the device will know, as C++'s own if, &&, || and conversions do. Use if_, "
      "select, & and |, auto or Var<T>; or read the element before the lambda");
}

Cell convert(const Cell& cell, Scalar to) {
  if (cell.scalar == to) return cell;
  if (cell.scalar == Scalar::none) return {.scalar = to, .constant = true};
  if (!cell.on_host()) {
    Recording& recording = Recording::of(cell);
    return recording.add({.op = Op::cast, .scalar = to, .in = {recording.node_of(cell)}});
  }
  const std::uint64_t zero = 0;
  Cell result = visit_scalar(cell.scalar, &cell.bits, [&](auto number) {
    return visit_scalar(to, &zero, [&]<class To>(To) { return host_cell(static_cast<To>(+number)); });
  });
  result.constant = cell.constant;
  return result;
}

Cell record_operation(const char* pattern, Scalar result, const Cell& a, const Cell& b, const Cell& c) {
  Recording& recording = is_recording() ? *Recording::active() : Recording::of(!a.on_host() ? a : !b.on_host() ? b : c);
  return recording.add(
      {Op::pure, result, 0, {recording.node_of(a), recording.node_of(b), recording.node_of(c)}, as_detail(pattern)});
}

Cell choose(const Cell& condition, const Cell& if_true, const Cell& if_false) {
  if (condition.on_host() && if_true.on_host() && if_false.on_host()) {
    Cell chosen = host_number<bool>(condition) ? if_true : if_false;
    chosen.constant = condition.constant && chosen.constant;
    return chosen;
  }
  return record_operation("{} ? {} : {}", if_true.scalar, condition, if_true, if_false);
}

void split(const Layout& layout, const void* object, Cell* cells) {
  for_each_leaf(layout, [&](Scalar scalar, std::size_t offset) {
    *cells = {.scalar = scalar};
    std::memcpy(&(cells++)->bits, static_cast<const char*>(object) + offset, to_size(size_of(scalar)));
  });
}

void assemble(const Layout& layout, const Cell* cells, void* object) {
  for_each_leaf(layout, [&](Scalar scalar, std::size_t offset) {
    if (!cells->on_host()) throw_not_on_host(*cells);
    std::memcpy(static_cast<char*>(object) + offset, &(cells++)->bits, to_size(size_of(scalar)));
  });
}

// As loom_random_bits in random.cl.
std::uint64_t philox(std::uint64_t seed, std::uint64_t counter, std::uint64_t draw) {
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  std::array words{low(counter), low(counter >> 32), low(draw), low(draw >> 32)};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {low(second >> 32) ^ words[1] ^ (low(seed) + round * 0x9E3779B9), low(second),
             low(first >> 32) ^ words[3] ^ (low(seed >> 32) + round * 0xBB67AE85), low(first)};
  }
  return words[0] | std::uint64_t{words[1]} << 32;
}

void print_cells(std::string_view pattern, std::initializer_list<Cell> cells) {
  Recording* recording = Recording::active();
  std::string line;
  NodeId list = 0;
  std::string_view rest = pattern;
  for (const Cell& cell : cells) {
    const std::size_t gap = rest.find("{}");
    if (gap == std::string_view::npos)
      throw ArgumentError(formatted("print_line: \"{}\" has too few {{}} for {} values", pattern, cells.size()));
    if (recording != nullptr) {
      list = recording->append(list, recording->node_of(cell));
    } else {
      if (!cell.on_host()) throw_not_on_host(cell);
      line += visit_scalar(cell.scalar, &cell.bits,
                           [&](auto number) { return formatted("{}{}", rest.substr(0, gap), +number); });
    }
    rest.remove_prefix(gap + 2);
  }
  if (rest.find("{}") != std::string_view::npos)
    throw ArgumentError(formatted("print_line: \"{}\" has too many {{}} for {} values", pattern, cells.size()));
  if (recording == nullptr) {
    std::puts(line.append(rest).c_str());
    return;
  }
  recording->add({.op = Op::print, .in = {list}, .detail = recording->patterns.size()});
  recording->patterns.emplace_back(pattern);
}

void record_call(const std::shared_ptr<const ExternalFunction>& function, std::initializer_list<CallArgument> arguments,
                 const Layout* result, Cell* cells) {
  Recording* recording = Recording::active();
  if (recording == nullptr)
    throw ArgumentError(formatted("{} is a device's function; call it inside a lambda", function->name));
  NodeId list = 0;
  for (const CallArgument& argument : arguments) {
    if (argument.array) {
      const std::uint16_t number = recording->array(*argument.array);
      recording->arrays[number].written |= !argument.array->read_only;
      const Cell pointer =
          recording->add({.op = Op::pointer, .number = number, .detail = argument.array->read_only ? 1U : 0U});
      list = recording->append(list, static_cast<NodeId>(pointer.bits));
    } else {
      list = recording->append(list, recording->pack(*argument.layout, argument.cells));
    }
  }
  auto& functions = recording->functions;
  const auto number =
      static_cast<std::uint16_t>(std::find(functions.begin(), functions.end(), function) - functions.begin());
  if (number == functions.size()) functions.push_back(function);
  const Cell whole =
      recording->add({Op::call, result != nullptr ? result->scalar : Scalar::none, number, {list}, as_detail(result)});
  if (result != nullptr) recording->unpack(*result, whole, cells);
}

}  // namespace gridloom::detail
