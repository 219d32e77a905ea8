/// \file
/// Cells: their conversions, the structs that they make up, and the calls that take several.
#include <cstdio>

#include <gridloom/detail/compound.hpp>
#include <gridloom/device_function.hpp>
#include <gridloom/error.hpp>
#include <gridloom/print.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "ir/evaluate.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

void throw_not_on_host(Cell cell) {
  const Recording& recording = Recording::of(cell);
  const ir::Node& node = recording.module[static_cast<NodeId>(cell.bits)];
  if (const ir::Node& address = recording.module[node.in[0]];
      node.op == Op::load && address.op == Op::element && recording.arrays[address.number].parameter)
    recording.fail("in a graph only the device knows a Parameter, so it cannot become a plain number; write Value(p)");
  recording.fail(
      "the host asked for a value that only the device will know, as a conversion to a plain number does. Declare the "
      "variable as auto or Value<T>; index a local array with a plain for, or declare it as Var<T[N]>; write Value(k) "
      "beside a plain number in ?:; or read the element before the lambda");
}

Cell convert_to_other(Cell cell, Scalar to) {
  if (cell.scalar == Scalar::none) return {.scalar = to, .constant = true};
  if (!cell.on_host()) return record_operation(Op::cast, to, cell);
  if (is_short_float(cell.scalar) || is_short_float(to)) {
    const std::uint64_t bits = ir::evaluate({.op = Op::cast, .scalar = to}, cell.scalar, cell.bits);
    return {.bits = bits, .scalar = to, .constant = cell.constant};
  }
  const std::uint64_t zero = 0;
  Cell result = visit_scalar(cell.scalar, &cell.bits, [&](auto number) {
    return visit_scalar(to, &zero, [&]<class To>(To) { return host_cell(static_cast<To>(+number)); });
  });
  result.constant = cell.constant;
  return result;
}

// Outside a lambda, one of the operands has escaped from one.
Cell record_operation(Op op, Scalar result, Cell a, Cell b, Cell c) {
  Recording& recording = is_recording() ? *Recording::active() : Recording::of(a);
  return recording.add(
      {.op = op, .scalar = result, .in = {recording.node_of(a), recording.node_of(b), recording.node_of(c)}});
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

void combine_leaves(Op op, const Layout& layout, Cell* cells, const Cell* others, bool records) {
  for_each_leaf(layout, [&](Scalar scalar, std::size_t) {
    const Scalar promoted = is_short_float(scalar) ? Scalar::f32 : size_of(scalar) < 4 ? Scalar::i32 : scalar;
    Cell a = convert(*cells, promoted);
    const Cell b = convert(*others++, promoted);
    if (a.on_host() && b.on_host() && !records) {
      a = {.bits = ir::evaluate({.op = op, .scalar = promoted}, promoted, a.bits, b.bits), .scalar = promoted};
    } else {
      a = record_operation(op, promoted, a, b);
    }
    *cells++ = convert(a, scalar);
  });
}

void refuse_own_operator(Op op, const Layout& layout) {
  const std::string problem = formatted(
      "{}'s own operator {} takes only plain structs, and does not go member by member. Make it generic: it takes "
      "const auto&, and returns make<T>(...)",
      layout.name != nullptr ? layout.name : "the array", ir::operation(op).symbol);
  if (is_recording()) Recording::active()->fail(problem);
  throw ArgumentError(problem);
}

void print_cells(std::string_view pattern, std::initializer_list<Cell> cells) {
  Recording* recording = Recording::active();
  std::string line;
  NodeId list = 0;
  std::string_view rest = pattern;
  for (const Cell& given : cells) {
    const Cell cell = convert(given, computed_in(given.scalar));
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
  std::vector<std::string>& patterns = recording->module.patterns;
  const auto number =
      static_cast<std::uint32_t>(std::find(patterns.begin(), patterns.end(), pattern) - patterns.begin());
  if (number == patterns.size()) patterns.emplace_back(pattern);
  recording->add({.op = Op::print, .in = {list}, .detail = number});
}

void record_call(const std::shared_ptr<const ExternalFunction>& function, std::initializer_list<CallArgument> arguments,
                 const Layout* result, Cell* cells) {
  Recording* recording = Recording::active();
  if (recording == nullptr)
    throw ArgumentError(formatted("{} is a device's function; call it inside a lambda", function->name));
  NodeId list = 0;
  for (const CallArgument& argument : arguments) {
    if (argument.array) {
      if (argument.array->strides != nullptr) {
        recording->fail(
            formatted("{} takes a plain pointer, but got a view that is not dense; pass its clone()", function->name));
      }
      const std::uint32_t number = recording->array(*argument.array);
      recording->module.arrays[number].written |= !argument.array->read_only;
      const Cell pointer =
          recording->add({.op = Op::pointer, .number = number, .detail = argument.array->read_only ? 1U : 0U});
      list = recording->append(list, static_cast<NodeId>(pointer.bits));
    } else {
      list = recording->append(list, recording->pack(*argument.layout, argument.cells));
    }
  }
  auto& functions = recording->functions;
  const auto is_same = [&](const std::shared_ptr<const ExternalFunction>& known) {
    return known == function || (known->program == function->program && known->name == function->name);
  };
  const auto number =
      static_cast<std::uint32_t>(std::find_if(functions.begin(), functions.end(), is_same) - functions.begin());
  if (number == functions.size()) functions.push_back(function);
  const Cell whole = recording->add({.op = Op::call,
                                     .scalar = result != nullptr ? result->scalar : Scalar::none,
                                     .in = {list},
                                     .number = number,
                                     .detail = recording->module.intern(result)});
  if (result != nullptr) recording->unpack(*result, whole, cells);
}

}  // namespace gridloom::detail
