#include "passes/claims.hpp"

#include <algorithm>

#include "ir/accesses.hpp"
#include "ir/demand.hpp"

namespace gridloom::detail::ir {
namespace {

constexpr Claims quotient_claims = claim::quotients_from(7) | claim::one_quotient;

/// Whether the narrow pass has a 32-bit form of it.
bool has_narrow_form(const Module& module, const Node& node) {
  switch (node.op) {
    case Op::select: return is_wide_integer(node.scalar);
    case Op::cast:
    case Op::negate:
    case Op::abs:
    case Op::counted_loop:
    case Op::element: break;
    default:
      if (node.op < Op::add || node.op > Op::greater_equal) return false;
  }
  return is_wide_integer(module[node.in[0]].scalar);
}

bool is_narrow(const Module& module, std::span<const Interval> ranges, NodeId id) {
  const Node& node = module[id];
  if (node.op == Op::element) return ranges[node.in[0]].fits_int();
  const auto fits = [&](NodeId each) { return !is_wide_integer(module[each].scalar) || ranges[each].fits_int(); };
  const Interval& second = ranges[node.in[1]];
  if ((node.op == Op::shift_left || node.op == Op::shift_right) && !second.within(0, 31)) return false;
  return fits(id) && std::all_of(node.in.begin(), node.in.end(), fits) && (!is_division(node.op) || second.low > 0);
}

bool is_natural(const Interval& a, const Interval& divisor) {
  return a.within(0, INT32_MAX) && divisor.within(1, INT32_MAX);
}

/// The claims about a modulo's quotient that hold, if its least is `least`.
Claims true_of_quotient(const Interval& a, const Interval& divisor, int least) {
  if (!divisor.is_point() || !divisor.within(1, 1 << 28) || !a.within(-(1 << 30), 1 << 30)) return 0;
  const Interval quotient{a.low / divisor.low, a.high / divisor.low};
  if (!quotient.within(least, least + 1)) return 0;
  return claim::quotients_from(least) | (quotient.high == least ? claim::one_quotient : 0);
}

Claims division_claims(const Node& node, const Interval& a, const Interval& divisor) {
  const Claims natural = is_natural(a, divisor) ? claim::natural : 0;
  // An index that wraps around its extent runs over about the divisor at any size. Anything else would be a
  // coincidence.
  if (node.op != Op::modulo || !a.fits_int() || divisor.low <= 0 || a.high - a.low + 5 < divisor.low) return natural;
  const std::int64_t least = a.low / divisor.low;
  return natural | (least >= 0 && least <= 3 ? true_of_quotient(a, divisor, static_cast<int>(least)) : Claims{0});
}

bool indexes_in_range(const Module& module, std::span<const std::uint64_t> numbers, std::span<const Interval> ranges,
                      NodeId address) {
  const Node& node = module[address];
  if (node.op == Op::subscript)
    return ranges[node.in[1]].within(0, static_cast<std::int64_t>(module.types[node.detail]->count) - 1);
  const ArrayType& array = module.arrays[node.number];
  const auto size = [&](int axis) { return static_cast<std::int64_t>(numbers[array.extent_slot(axis)]); };
  const int axis = module.axis_of(address);
  const Interval& index = ranges[node.in[0]];
  return index.within(0, size(axis) - 1) &&
         (!array.partitioned || axis != 0 || index.within(size(array.rank), size(array.rank + 1) - 1));
}

/// A load that is in range anyway is quicker without the branch that the defer pass would give it.
void claim_needless_guards(std::vector<Claims>& claims, const Module& module, std::span<const std::uint64_t> numbers,
                           std::span<const Interval> ranges) {
  const Demand demand(module);
  for (NodeId id = 1; id < module.size(); ++id) {
    if (module[id].op != Op::load || demand.premises_of(id).empty()) continue;
    for (NodeId address = module[id].in[0]; is_computed_address(module[address].op);
         address = module[address].outer_address()) {
      if (indexes_in_range(module, numbers, ranges, address)) claims[address] |= claim::natural;
    }
  }
}

bool is_in_range(const Module& module, std::span<const std::uint64_t> numbers, std::span<const Interval> ranges,
                 NodeId address) {
  return address == 0 || (indexes_in_range(module, numbers, ranges, address) &&
                          is_in_range(module, numbers, ranges, module[address].outer_address()));
}

/// A CPU's vector can make such an access for all its lanes, when only some need it.
void claim_harmless_accesses(std::vector<Claims>& claims, const Module& module, std::span<const std::uint64_t> numbers,
                             std::span<const Interval> ranges) {
  std::vector<bool> is_shared(module.arrays.size());
  for_each_access(module, [&](const ArrayAccess& access) {
    if (access.element == 0 || !is_at_own_point(module, access.element)) is_shared[access.array] = true;
  });
  for_each_access(module, [&](const ArrayAccess& access) {
    // Elements that other points may write are left alone.
    const bool is_apart = !is_shared[access.array] || !module.arrays[access.array].written;
    if (!access.always && is_apart && (access.op == Op::load || access.op == Op::store) &&
        module[access.node].in[0] == access.element && is_in_range(module, numbers, ranges, access.element))
      claims[access.node] |= claim::natural;
  });
}

}  // namespace

std::vector<Claims> useful_claims(const Module& module, std::span<const std::uint64_t> numbers,
                                  const IndexRanges& indices, const std::vector<bool>& live, Addressing addressing) {
  const std::vector<Interval> ranges = ranges_of(module, numbers, indices);
  std::vector<Claims> claims(module.size());
  std::vector<bool> wanted(module.size());  // Some user takes its low 32 bits.
  for (NodeId id = module.size() - 1; id > 0; --id) {
    const Node& node = module[id];
    if (!live[id]) continue;
    const auto [a, b, c] = node.in;
    if (is_division(node.op) && is_integer(node.scalar)) claims[id] = division_claims(node, ranges[a], ranges[b]);
    if (node.op == Op::row || node.op == Op::element) {
      const bool is_flat = module.arrays[node.number].is_flat();
      if (addressing < (is_flat ? Addressing::all : Addressing::several_axes)) continue;
      // With several axes or a stride, the flatten pass narrows the whole address, whatever is known of its indices.
      if (!is_flat) {
        wanted[a] = true;
        continue;
      }
    }
    const bool gains = is_division(node.op) || is_comparison(node.op) || node.op == Op::counted_loop ||
                       node.op == Op::element || (node.op == Op::cast && !is_wide_integer(node.scalar));
    if (!(gains || wanted[id]) || !has_narrow_form(module, node) || !is_narrow(module, ranges, id)) continue;
    claims[id] |= claim::narrow;
    wanted[a] = wanted[b] = wanted[c] = true;
  }
  claim_needless_guards(claims, module, numbers, ranges);
  if (addressing == Addressing::none) claim_harmless_accesses(claims, module, numbers, ranges);
  return claims;
}

void weaken_claims(std::vector<Claims>& claims, const Module& module, std::span<const std::uint64_t> numbers,
                   const IndexRanges& indices) {
  const std::vector<Interval> ranges = ranges_of(module, numbers, indices);
  for (NodeId id = 1; id < claims.size(); ++id) {
    if (claims[id] == 0) continue;
    if (is_memory_access(module[id].op)) {
      if (!is_in_range(module, numbers, ranges, module[id].in[0])) claims[id] = 0;
      continue;
    }
    const Interval& a = ranges[module[id].in[0]];
    const Interval& b = ranges[module[id].in[1]];
    Claims holding = is_narrow(module, ranges, id) ? claim::narrow : 0;
    if (is_computed_address(module[id].op) ? indexes_in_range(module, numbers, ranges, id) : is_natural(a, b))
      holding |= claim::natural;
    if ((claims[id] & quotient_claims) != 0) holding |= true_of_quotient(a, b, claim::least_quotient(claims[id]));
    claims[id] &= holding;
  }
}

}  // namespace gridloom::detail::ir
