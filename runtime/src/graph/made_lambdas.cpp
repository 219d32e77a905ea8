#include "graph/made_lambdas.hpp"

#include <cstring>
#include <numeric>

#include "base/arithmetic.hpp"
#include "ir/builder.hpp"

namespace gridloom::detail::graph {
namespace {

/// Writes a recording's functions, which all work on numbers of one type.
class LambdaWriter {
 public:
  LambdaWriter(const char* what, CallSite site, Scalar scalar) : scalar_(scalar) { recording_->start(what, site); }

  /// Opens a function of so many indices.
  void open(int rank) {
    first_ = to_.add({.op = Op::function});
    for (int axis = 0; axis < rank; ++axis) input(static_cast<Input>(axis), Scalar::i64);
  }
  NodeId input(Input which, Scalar scalar) {
    return to_.add({.op = Op::input, .scalar = scalar, .number = static_cast<std::uint32_t>(which)});
  }
  [[nodiscard]] NodeId index(int axis) const { return first_ + 1 + static_cast<NodeId>(axis); }
  NodeId number(std::uint64_t bits) { return to_.argument(recording_->add_number(scalar_, bits)); }

  /// The element at the function's indices or, for a shape of rank 1, at `instead`.
  NodeId element(const View& view, const Shape& shape, NodeId instead = 0) {
    const std::uint32_t array = recording_->array({view, shape, ir::layout_of_number(scalar_), false});
    NodeId address = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      address = to_.add({.op = axis + 1 < shape.rank() ? Op::row : Op::element,
                         .in = {instead != 0 ? instead : index(axis), address},
                         .number = array});
    }
    return address;
  }
  NodeId load(NodeId address) { return to_.add({.op = Op::load, .scalar = scalar_, .in = {address}}); }

  void close_with_store(NodeId address, NodeId value) {
    recording_->array_at(address)->written = true;
    to_.add({.op = Op::store, .scalar = scalar_, .in = {address, value}});
    to_.add({.op = Op::end});
  }
  void close_with_result(NodeId value) {
    to_.add({.op = Op::result, .in = {value}});
    to_.add({.op = Op::end});
    recording_->module.nodes[first_].detail = recording_->module.intern(&ir::layout_of_number(scalar_));
  }

  [[nodiscard]] ir::Builder& builder() { return to_; }
  [[nodiscard]] std::unique_ptr<Recording> take() { return std::move(recording_); }

 private:
  std::unique_ptr<Recording> recording_ = std::make_unique<Recording>();
  ir::Builder to_{recording_->module};
  Scalar scalar_;
  NodeId first_ = 0;
};

/// The widest unsigned type whose size divides `bits`.
Scalar word_for(std::int64_t bits) {
  return bits % 8 == 0 ? Scalar::u64 : bits % 4 == 0 ? Scalar::u32 : bits % 2 == 0 ? Scalar::u16 : Scalar::u8;
}

}  // namespace

MadeLoop filling_loop(const View& view, const void* element, std::int64_t element_size, CallSite site) {
  const Scalar word = word_for(address_of(view) | view.bytes);
  const std::int64_t size = size_of(word);
  const std::int64_t count = view.bytes / size;
  std::string pattern;
  while (std::ssize(pattern) < std::lcm(size, element_size))
    pattern.append(static_cast<const char*>(element), to_size(element_size));
  LambdaWriter writer("fill", site, word);
  writer.open(1);
  NodeId value = 0;
  if (std::equal(pattern.begin() + size, pattern.end(), pattern.begin())) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, pattern.data(), to_size(size));
    value = writer.number(bits);
  } else {
    const std::int64_t words = std::ssize(pattern) / size;
    const View table = allocate_copy(device_of(view), pattern.data(), std::ssize(pattern));
    value =
        writer.load(writer.element(table, words, writer.builder().with_constant(Op::modulo, writer.index(0), words)));
  }
  writer.close_with_store(writer.element(view, count), value);
  return {writer.take(), count};
}

MadeLoop copying_loop(const View& from, const View& to, CallSite site) {
  const Scalar word = word_for(address_of(from) | address_of(to) | to.bytes);
  const std::int64_t count = to.bytes / size_of(word);
  LambdaWriter writer("copy", site, word);
  writer.open(1);
  const NodeId value = writer.load(writer.element(from, count));
  writer.close_with_store(writer.element(to, count), value);
  return {writer.take(), count};
}

std::optional<LambdaReduction> as_lambdas(const BuiltInReduction& reduction, const Shape& shape, CallSite site) {
  const bool is_dot = reduction.which == ArrayReduction::dot;
  const Scalar scalar = reduction.scalar;
  if ((!is_dot && reduction.which != ArrayReduction::sum) || (scalar != Scalar::f32 && scalar != Scalar::f64))
    return std::nullopt;
  LambdaWriter writer(is_dot ? "dot" : "sum", site, scalar);
  writer.open(0);
  writer.close_with_result(writer.number(0));
  writer.open(shape.rank());
  NodeId term = writer.load(writer.element(reduction.x, shape));
  if (is_dot) term = writer.builder().apply(Op::multiply, term, writer.load(writer.element(reduction.y, shape)));
  writer.close_with_result(term);
  writer.open(0);
  const NodeId a = writer.input(Input::a, scalar);
  const NodeId b = writer.input(Input::b, scalar);
  writer.close_with_result(writer.builder().apply(Op::add, a, b));
  return LambdaReduction{{writer.take(), shape}, false, reduction.out};
}

}  // namespace gridloom::detail::graph
