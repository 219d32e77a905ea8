#include "algorithm/segment_plan.hpp"

#include <algorithm>

#include <gridloom/error.hpp>
#include <gridloom/scan.hpp>

#include "algorithm/passes.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "queue/capturing.hpp"
#include "queue/queue.hpp"

namespace gridloom {
namespace detail {
namespace {

using OffsetPair = std::array<std::int64_t, 2>;

void check_offset_count(std::int64_t offsets) {
  if (offsets == 0 || offsets - 1 > INT32_MAX)
    throw ArgumentError(
        formatted("Segments: got {} offsets; give one more than there are segments, and at most 2^31", offsets));
}

void check_offsets(const std::vector<std::int64_t>& offsets) {
  if (offsets[0] < 0) throw ArgumentError(formatted("Segments: the first offset is {}, which is negative", offsets[0]));
  if (const auto fall = std::is_sorted_until(offsets.begin(), offsets.end()); fall != offsets.end()) {
    throw ArgumentError(
        formatted("Segments: offset {} is {}, less than the {} before it", fall - offsets.begin(), *fall, *(fall - 1)));
  }
}

/// Copies the offsets, and gives the longest length and the end. Throws ArgumentError if they are out of order.
template <class From, class To>
OffsetPair copy_and_check(const Array<From>& from, const Array<To>& to) {
  const auto copy_one = [&](const IndexValue& i) {
    const auto offset = cast<std::int64_t>(from[i]);
    const auto before = cast<std::int64_t>(from[gridloom::max(i, constant(std::int64_t{1})) - constant(1)]);
    to[i] = cast<To>(offset);
    const auto is_bad = (offset < before) | (before < constant(0));
    return make<OffsetPair>(select(is_bad, constant(INT64_MAX), offset - before), offset);
  };
  const auto larger = [](const Value<OffsetPair>& a, const Value<OffsetPair>& b) {
    return make<OffsetPair>(gridloom::max(a[0], b[0]), gridloom::max(a[1], b[1]));
  };
  const Space space(from.size());
  Recorder recorder("Segments", {"Segments", 0});
  recorder.function<OffsetPair>([] { return OffsetPair{}; });
  record_over<OffsetPair>(recorder, space, copy_one);
  record_join<OffsetPair>(recorder, larger);
  const auto extent = deliver<OffsetPair, 1>(ToHostForm{}, [&](Target& target) {
    reduce_recorded(recorder.recording(), space, from.shape(), false, {}, target);
  });
  if (extent[0] == INT64_MAX) {
    const std::vector<From> seen = from.to_vector();
    check_offsets({seen.begin(), seen.end()});
  }
  return extent;
}

/// Copies the offsets, each raised to 0 and to the largest before it.
template <class From, class To>
void copy_in_order(const Array<From>& from, const Array<To>& to) {
  Recorder recorder("Segments", {"Segments", 0});
  auto larger = [](const Value<To>& a, const Value<To>& b) { return gridloom::max(a, b); };
  scan_lambdas<To>(
      recorder, from.size(), nullptr,
      [&](const IndexValue& i) { return gridloom::max(cast<To>(from[i]), constant(To{0})); }, larger,
      [&](const IndexValue& i, const Value<To>& offset) { to[i] = offset; });
}

SegmentTable make_table(std::string_view kernel, const DeviceSegments& segments, std::int64_t slots,
                        std::int64_t entry_bytes, const std::same_as<Argument> auto&... sizes) {
  const Device device = device_of(segments.offsets);
  const auto recipe = [] { return Recipe{"Segments", ""}; };
  const Algorithm algorithm{"Segments", device.state(), "segments", recipe, {}};
  const View entries = allocate(device, slots * entry_bytes, Contents::uninitialized);
  Passes(algorithm, "segment_plan.cl", 64)
      .launch(kernel, slots,
              {array_argument(segments.offsets), value_argument(segments.sizes), sizes..., value_argument(slots),
               array_argument(entries)});
  return {entries, slots};
}

}  // namespace

SegmentPlan::SegmentPlan(std::vector<std::int64_t> offsets) : on_host_(std::move(offsets)) {
  check_offset_count(std::ssize(on_host_));
  check_offsets(on_host_);
  known_.sizes = {std::ssize(on_host_) - 1, on_host_.back(), on_host_.back() > INT32_MAX ? 1 : 0};
  for (std::size_t k = 1; k < on_host_.size(); ++k)
    known_.longest = std::max(known_.longest, on_host_[k] - on_host_[k - 1]);
}

SegmentPlan::SegmentPlan(Scalar scalar, const View& offsets, bool checks)
    : is_checked_(checks && active_capture == nullptr), is_captured_(active_capture != nullptr) {
  check_offset_count(offsets.bytes / size_of(scalar));
  const std::uint64_t zero = 0;
  visit_scalar(scalar, &zero, [&]<class From>(From) {
    if constexpr (std::integral<From> && !std::same_as<From, bool>) {
      using To =
          std::conditional_t<std::in_range<std::int32_t>(std::numeric_limits<From>::max()), std::int32_t, std::int64_t>;
      const Array<From> from(offsets, Shape{offsets.bytes / size_of(scalar)});
      const auto to = Array<To>::uninitialized(from.device(), from.size());
      OffsetPair extent{};
      if (is_checked_) {
        extent = copy_and_check(from, to);
      } else {
        copy_in_order(from, to);
      }
      known_ = {to.view(), {from.size() - 1, extent[1], sizeof(To) == 8}, extent[0]};
    }
  });
  on_devices_[&device_of(known_.offsets).state()].offsets = known_.offsets;
}

void SegmentPlan::check_within(std::string_view what, std::int64_t elements) const {
  if (known_.sizes.end > elements)
    throw ArgumentError(
        formatted("{}: the segments end at {}, beyond the {} elements", what, known_.sizes.end, elements));
}

DeviceSegments SegmentPlan::on(DeviceState& device, std::int64_t elements) {
  DeviceSegments segments = known_;
  if (!is_checked_ && count() != 0) segments.longest = segments.sizes.end = elements;
  const std::scoped_lock lock(mutex_);
  View& kept = on_devices_[&device].offsets;
  segments.offsets = kept;
  if (kept.storage) return segments;
  const CaptureScope scope(is_captured_ ? active_capture : nullptr);
  if (known_.offsets.storage) {
    segments.offsets = allocate(Device(device), known_.offsets.bytes, Contents::uninitialized);
    copy(known_.offsets, segments.offsets);
  } else if (known_.sizes.is_wide != 0) {
    segments.offsets = upload_all(Device(device), on_host_);
  } else {
    segments.offsets = upload_all(Device(device), std::vector<std::int32_t>(on_host_.begin(), on_host_.end()));
  }
  if (!is_captured_) kept = segments.offsets;
  return segments;
}

SegmentTable SegmentPlan::kept(Table OnDevice::*which, const DeviceSegments& segments, std::int64_t size,
                               FunctionRef<SegmentTable()> make) {
  if (is_captured_) return make();
  const std::scoped_lock lock(mutex_);
  const CaptureScope for_all_calls(nullptr);
  DeviceState& device = device_of(segments.offsets).state();
  Table& last = on_devices_[&device].*which;
  // A kernel makes the table. Another stream must not wait for that, and a failure may have spoiled it.
  const Table::Purpose wanted{size, segments.sizes.end, &current_queue(device), spoilings()};
  if (last.made_for != wanted) last = {wanted, make()};
  return last.table;
}

SegmentTable SegmentPlan::pieces(const DeviceSegments& segments, std::int64_t size) {
  return kept(&OnDevice::pieces, segments, size, [&] {
    return make_table("loom_plan_pieces", segments, segments.sizes.end / size * 2, 24, value_argument(size));
  });
}

SegmentTable SegmentPlan::sort_tiles(const DeviceSegments& segments, std::int64_t size) {
  return kept(&OnDevice::sort_tiles, segments, size, [&] {
    const std::int64_t window = size - std::min(segments.longest, size / 2);
    const std::int64_t windows = ceil_div(segments.sizes.end, window);
    return make_table("loom_plan_sort", segments, windows * (segments.longest > size / 2 ? 2 : 1), 48,
                      value_argument(size), value_argument(window), value_argument(windows));
  });
}

}  // namespace detail

void Segments::plan(std::vector<std::int64_t> offsets) {
  plan_ = std::make_shared<detail::SegmentPlan>(std::move(offsets));
}

void Segments::plan(detail::Scalar scalar, const detail::View& offsets, bool checks) {
  plan_ = std::make_shared<detail::SegmentPlan>(scalar, offsets, checks);
}

}  // namespace gridloom
