#include "algorithm/tally.hpp"

#include <bit>
#include <cmath>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "launch/own_loop.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

using Digit = Value<std::uint64_t>;
using CellWords = Array<std::uint64_t, 2>;

/// A cell as a lambda sees it. Only its size counts, and the type of its first leaf.
const Layout& cell_layout(Scalar scalar) {
  return scalar == Scalar::f32 ? layout_of<std::array<float, 4>> : layout_of<std::array<double, 3>>;
}

CellWords words_of(const View& view, std::int64_t cell_bytes) {
  return {view, Shape{view.bytes / cell_bytes, cell_bytes / 8}};
}

/// An unsigned number of two digits, rounded once.
Value<double> rounded(const Digit& high, const Digit& low) {
  const Value<int> shift = countl_zero(high | constant(1U));
  const Digit kept = high << shift | low >> constant(1) >> (constant(63) - shift);
  const Digit lost = cast<std::uint64_t>((low << shift) != constant(0U));
  const Value<double> scale = bit_cast<double>(cast<std::uint64_t>(constant(1023 + 64) - shift) << constant(52));
  return select(high == constant(0U), cast<double>(low), cast<double>(kept | lost) * scale);
}

/// In units of the resolution.
template <class T>
Value<T> units_in(const CellWords& words, const IndexValue& cell) {
  const Digit low = words(cell, constant(0));
  if constexpr (std::same_as<T, float>) {
    return cast<float>(cast<std::int64_t>(low));
  } else {
    const Digit high = words(cell, constant(1));
    const Value<bool> is_negative = cast<std::int64_t>(high) < constant(0);
    const Value<double> size = rounded(select(is_negative, ~high + cast<std::uint64_t>(low == constant(0U)), high),
                                       select(is_negative, ~low + constant(1U), low));
    return select(is_negative, -size, size);
  }
}

[[noreturn]] void refuse_cell(const TallyCells& tally, const CellWords& words, std::int64_t cell) {
  const std::uint64_t faults = host_value(words(cell, words.extent(1) - 1)) >> 32;
  std::string indices;
  for (int axis = tally.shape.rank() - 1; axis >= 0; cell /= tally.shape[axis--])
    indices.insert(0, formatted("{}{}", axis > 0 ? ", " : "", cell % tally.shape[axis]));
  const std::string beyond = formatted("beyond the bound of {}. Make the tally with a larger one", tally.bound);
  const std::string problem = (faults & 1U) != 0   ? "was given a NaN"
                              : (faults & 2U) != 0 ? "was given an infinity"
                              : (faults & 4U) != 0 ? "was given a term " + beyond
                                                   : "has a total " + beyond;
  throw ArgumentError(formatted("Tally: cell ({}) {}. unchecked_totals() gives the other cells", indices, problem));
}

template <class T>
View totals_of(const TallyCells& tally, bool checked) {
  const CellWords words = words_of(tally.view, to_index(cell_layout(tally.scalar).size));
  const auto totals = Array<T>::uninitialized(words.device(), words.extent(0));
  const Array<int> sound_from_end(words.device(), 1);
  const auto resolution = static_cast<T>(tally.resolution());
  own_loop("Tally::totals", totals.size(), [&](const IndexValue& cell) {
    const Value<T> total = units_in<T>(words, cell) * resolution;
    const Value<bool> is_sound =
        (words(cell, constant(int{sizeof(T) / 4})) == constant(0U)) & (fabs(total) <= static_cast<T>(tally.bound));
    totals[cell] = select(is_sound, total, constant(std::numeric_limits<T>::quiet_NaN()));
    if_(!is_sound, [&] { atomic_max(sound_from_end[0], cast<int>(totals.size() - cell)); });
  });
  if (const int from_end = checked ? host_value(sound_from_end[0]) : 0)
    refuse_cell(tally, words, totals.size() - from_end);
  return totals.view();
}

}  // namespace

TallyCells::TallyCells(const Device& device, const Shape& given, int rank, Scalar type, double most)
    : shape(given), scalar(type), bound(most) {
  refuse_inside_lambda("make a Tally; do that before it");
  const bool of_floats = scalar == Scalar::f32;
  // Below this, the least resolution is coarser than the bound's own last bit.
  const double least = of_floats ? 0x1p-99 : 0x1p-970;
  const double largest = of_floats ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  if (!(bound >= least && bound <= largest)) {
    throw ArgumentError(
        formatted("Tally: the bound is {}, but it must be from {} to {}. It is the most that a total may be", bound,
                  least, largest));
  }
  if (of_floats) {
    const auto near = static_cast<float>(bound);
    bound = near < bound ? std::nextafter(near, INFINITY) : near;
  }
  const std::int64_t bytes = checked_bytes(shape, rank, to_index(cell_layout(scalar).size));
  if (shape.size() > INT32_MAX)
    throw ArgumentError(formatted("Tally: the shape is {}, but there must be fewer than 2^31 cells", to_string(shape)));
  view = allocate(device, bytes, Contents::zeroed);
}

// As tally.cl scales the terms.
double TallyCells::resolution() const {
  const int above = std::ilogb(bound) + 1;
  return std::ldexp(1.0, scalar == Scalar::f32 ? std::max(above, -60) - 62 : std::max(above, -896) - 126);
}

void TallyCells::add(const Cell* indices, Cell term) const {
  if (!is_recording()) {
    own_loop("atomic_add", 1, [&](const IndexValue& /*point*/) { add(indices, term); });
    return;
  }
  Recording& recording = *Recording::active();
  const Cell address = recording.element({view, shape, cell_layout(scalar), false}, indices);
  ir::ArrayType& array = *recording.array_at(static_cast<NodeId>(address.bits));
  array.written = array.is_tally = true;
  if (recording.follows_path) recording.note_effect(0);
  const Cell most = scalar == Scalar::f32 ? host_cell(static_cast<float>(bound)) : host_cell(bound);
  recording.add({.op = Op::atomic,
                 .scalar = scalar,
                 .in = {recording.node_of(address), recording.node_of(term), recording.node_of(most)},
                 .detail = static_cast<std::uint32_t>(AtomicOp::tally)});
}

void TallyCells::clear() const {
  refuse_inside_lambda("clear a Tally");
  words_of(view, 8).fill(0);
}

View TallyCells::totals(bool checked) const {
  refuse_inside_lambda("read a Tally; call totals() before it");
  return scalar == Scalar::f32 ? totals_of<float>(*this, checked) : totals_of<double>(*this, checked);
}

void add_cells(const View& from, const View& to, std::int64_t cell_bytes) {
  const CellWords sums = words_of(to, cell_bytes);
  CellWords terms = words_of(from, cell_bytes);
  if (terms.device() != sums.device()) terms = terms.clone(sums.device());
  const int length = static_cast<int>(sums.extent(1)) - 1;
  own_loop("Tally", sums.extent(0), [&](const IndexValue& cell) {
    const auto sum_at = [&](int k) { return sums.ref(cell, constant(k)); };
    const auto term_at = [&](int k) -> Digit { return terms(cell, constant(k)); };
    const auto sign_of = [](const Digit& digit) -> Digit { return digit >> constant(63); };
    Digit carry = constant(std::uint64_t{0});
    Digit overflow = carry;
    for (int k = 0; k < length; ++k) {
      const Digit old = sum_at(k);
      const Digit sum = old + term_at(k) + carry;
      carry = sign_of((old & term_at(k)) | ((old | term_at(k)) & ~sum));
      overflow = carry + sign_of(sum) - sign_of(old) - sign_of(term_at(k));
      sum_at(k) = sum;
    }
    const Digit last = sum_at(length);
    const Digit low_half = constant(std::uint64_t{UINT32_MAX});
    sum_at(length) = ((last + term_at(length) + overflow) & low_half) | ((last | term_at(length)) & ~low_half);
  });
}

}  // namespace gridloom::detail
