#include "cluster/group.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "stream/capture.hpp"

namespace gridloom {
namespace {

std::vector<double> weights_for(const std::vector<Device>& devices, Shares shares) {
  std::vector<double> weights(devices.size(), 1);
  for (std::size_t k = 0; shares == Shares::by_speed && k < devices.size(); ++k)
    weights[k] =
        measure_speed(devices[k]) / static_cast<double>(std::count(devices.begin(), devices.end(), devices[k]));
  return weights;
}

}  // namespace

namespace detail {

Group::Group(std::vector<std::optional<Device>> members, std::vector<double> shares, std::unique_ptr<Transport> carrier)
    : devices(std::move(members)), weights(std::move(shares)), transport(std::move(carrier)) {
  if (devices.empty()) throw ArgumentError("A DeviceGroup needs at least one device");
  if (weights.size() != devices.size())
    throw ArgumentError(formatted("DeviceGroup: got {} weights for {} devices", weights.size(), devices.size()));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!std::isfinite(total) || total <= 0 || *std::min_element(weights.begin(), weights.end()) < 0)
    throw ArgumentError("DeviceGroup: the weights must be finite and not negative, and some must be positive");
  for (int member = 0; member < size(); ++member) {
    if (is_local(member)) local.push_back(member);
  }
}

Device Group::device(int member) const {
  const std::optional<Device>& found = devices[to_size(checked_index(member, size()))];
  if (!found)
    throw ArgumentError(formatted("Member {} of the group is another process's; see local_members()", member));
  return *found;
}

void Group::together(FunctionRef<void()> work) const {
  try {
    work();
  } catch (const std::exception& error) {
    transport->fail(error.what());
    throw;
  }
}

void Group::move(std::string_view purpose, std::span<Move> moves) {
  if (active_capture != nullptr) {
    std::vector<Use> uses;
    for (const Move& each : moves) uses.insert(uses.end(), {{&each.source, false}, {&each.target, true, true}});
    return active_capture->add_action(purpose, uses,
                                      [group = shared_from_this(), why = std::string(purpose),
                                       all = std::vector(moves.begin(), moves.end())]() mutable {
                                        group->together([&] { group->move(why, all); });
                                        return Event();
                                      });
  }
  for (const Move& each : moves)
    bytes_sent += is_local(each.from) && each.to != each.from && !each.skipped ? each.source.bytes : 0;
  transport->move(purpose, moves);
}

void Group::all_gather(std::string_view purpose, std::byte* all, std::span<const std::int64_t> cuts) {
  refuse_waiting_for_members(*this, purpose);
  for (const int member : local) bytes_sent += size() > 1 ? cuts[to_size(member + 1)] - cuts[to_size(member)] : 0;
  transport->all_gather(purpose, all, cuts);
}

void Group::all_reduce(std::string_view purpose, std::span<std::byte> bytes, Combine combine) {
  bytes_sent += size() > 1 ? std::ssize(local) * std::ssize(bytes) : 0;
  transport->all_reduce(purpose, bytes, combine);
}

void Group::all_to_all(std::string_view purpose, std::span<std::vector<std::int64_t>> numbers) {
  bytes_sent += std::ssize(local) * (size() - 1) * std::int64_t{sizeof(std::int64_t)};
  transport->all_to_all(purpose, numbers);
}

void Group::add_up(std::string_view purpose, std::span<std::int64_t> numbers) {
  all_reduce(purpose, std::as_writable_bytes(numbers), [&](const std::byte* other) {
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      std::int64_t term = 0;
      std::memcpy(&term, other + k * sizeof(term), sizeof(term));
      numbers[k] += term;
    }
  });
}

View Group::room(int member, std::int64_t bytes, Contents contents) const {
  return is_local(member) ? allocate(device(member), bytes, contents) : View{nullptr, 0, bytes};
}

void refuse_waiting_for_members(const Group& group, std::string_view what) {
  if (group.size() > 1 && active_capture != nullptr)
    refuse_inside_capture(formatted("gather from the members of a group, as {} does", what),
                          "Do that between the runs of two graphs");
}

}  // namespace detail

DeviceGroup::DeviceGroup(const std::vector<Device>& devices, Shares shares)
    : DeviceGroup(devices, weights_for(devices, shares)) {}

DeviceGroup::DeviceGroup(const std::vector<Device>& devices, const std::vector<double>& weights)
    : state_(std::make_shared<detail::Group>(std::vector<std::optional<Device>>(devices.begin(), devices.end()),
                                             weights, std::make_unique<detail::Transport>())) {}

int DeviceGroup::size() const { return state_->size(); }
const std::vector<int>& DeviceGroup::local_members() const { return state_->local; }
Device DeviceGroup::device(int member) const { return state_->device(member); }
const std::vector<double>& DeviceGroup::weights() const { return state_->weights; }
std::int64_t DeviceGroup::bytes_sent() const { return state_->bytes_sent; }
std::int64_t DeviceGroup::messages_sent() const { return state_->transport->messages_sent(); }

void DeviceGroup::wait() const {
  state_->together([&] {
    for (const int member : state_->local) device(member).wait();
  });
}

}  // namespace gridloom
