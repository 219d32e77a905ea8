#include "cluster/partitioned.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

View allocate_share(const Partitioned& array, int member, const void* values) {
  const Device device = array.group->device(member);
  const std::int64_t rows = array.end(member) - array.begin(member);
  if (rows == 0 || array.row_bytes == 0) return allocate(device, 0, Contents::uninitialized);
  const std::int64_t halo = array.group->size() > 1 ? array.halo : 0;
  // Every row keeps the alignment that it would have in one array.
  const std::int64_t first = (array.begin(member) - halo) * array.row_bytes;
  const std::int64_t padding = first & 127;
  View origin = allocate(device, padding + checked_bytes(rows + 2 * halo, 1, array.row_bytes),
                         values != nullptr ? Contents::uninitialized : Contents::zeroed);
  origin.offset = padding - first;
  return origin;
}

Event on_each_share(const Partitioned& array, FunctionRef<Event(int)> start) {
  std::vector<Event> events;
  array.group->together([&] {
    for (const int member : array.group->local) events.push_back(start(member));
  });
  return Event(std::move(events));
}

}  // namespace

View Partitioned::rows(int member, std::int64_t begin, std::int64_t end) const {
  const View& origin = origins[to_size(member)];
  return end == begin ? View{origin.storage} : origin.part(begin * row_bytes, (end - begin) * row_bytes);
}

Range Partitioned::within_reach(int member, std::int64_t depth) const {
  if (begin(member) == end(member)) depth = 0;
  return {std::max<std::int64_t>(0, begin(member) - depth), std::min(shape[0], end(member) + depth)};
}

void require_alike(const Partitioned& a, const Partitioned& b, std::string_view where) {
  if (a.group != b.group)
    throw ArgumentError(formatted("{}: its partitioned arrays are of two groups; make them of one DeviceGroup", where));
  if (a.shape[0] != b.shape[0]) {
    throw ArgumentError(formatted("{}: its partitioned arrays have {} and {} rows; they must have as many", where,
                                  a.shape[0], b.shape[0]));
  }
}

std::shared_ptr<Partitioned> make_partitioned(const DeviceGroup& group, const Shape& shape, int rank,
                                              std::int64_t element_size, Halo halo, const void* values) {
  refuse_inside_lambda("make an array; make it before");
  const std::int64_t bytes = checked_bytes(shape, rank, element_size);
  if (halo.rows < 0 || halo.rows > 1 << 20)
    throw ArgumentError(formatted("A halo of {} rows is not valid: it must have from 0 to 2^20", halo.rows));
  const std::int64_t row_bytes = bytes == 0 ? 0 : bytes / shape[0];
  if (row_bytes != 0) checked_bytes(shape[0] + 2 * halo.rows, 1, row_bytes);
  auto array = std::make_shared<Partitioned>(
      Partitioned{group.state(), shape, row_bytes, halo.rows, cut(shape[0], group.weights()),
                  std::vector<View>(to_size(group.size())),
                  formatted("array {} ({}, halo {})", ++group.state()->arrays_made, to_string(shape), halo.rows)});
  array->group->together([&] {
    for (const int member : group.local_members())
      array->origins[to_size(member)] = allocate_share(*array, member, values);
  });
  if (values != nullptr) upload(values, *array);
  return array;
}

DeviceGroup group_of(const Partitioned& array) { return DeviceGroup(array.group); }

Range rows_of(const Partitioned& array, int member) {
  checked_index(member, array.group->size());
  return {array.begin(member), array.end(member)};
}

View share_of(const Partitioned& array, int member) {
  static_cast<void>(array.group->device(member));
  return array.rows(member, array.begin(member), array.end(member));
}

Event fill(const Partitioned& array, const void* element, std::int64_t element_size) {
  return on_each_share(array, [&](int member) { return fill(share_of(array, member), element, element_size); });
}

Event copy(const Partitioned& from, const Partitioned& to) {
  require_alike(from, to, "copy");
  check_same_size("copy", to.shape, from.shape.size());
  return on_each_share(to, [&](int member) { return copy(share_of(from, member), share_of(to, member)); });
}

void upload(const void* from, const Partitioned& to) {
  refuse_inside_lambda("copy into an array; do that before it");
  to.group->together([&] {
    for (const int member : to.group->local) {
      const View share = share_of(to, member);
      upload(static_cast<const std::byte*>(from) + to.begin(member) * to.row_bytes, share.bytes, share);
    }
  });
}

void download(const Partitioned& from, std::int64_t first, std::int64_t bytes, void* to) {
  refuse_inside_lambda("fetch an array's elements; do that before it");
  Cuts parts;
  for (const std::int64_t row : from.cuts)
    parts.push_back(std::clamp<std::int64_t>(row * from.row_bytes - first, 0, bytes));
  from.group->together([&] {
    for (const int member : from.group->local) {
      const std::int64_t at = parts[to_size(member)];
      const std::int64_t length = parts[to_size(member + 1)] - at;
      download(from.origins[to_size(member)].part(first + at, length), static_cast<std::byte*>(to) + at, length);
    }
    from.group->all_gather(formatted("bytes {} to {} of {}", first, first + bytes, from.name),
                           static_cast<std::byte*>(to), parts);
  });
}

}  // namespace gridloom::detail
