/// \file
/// The transport between ranks, and groups that use it.
#include <algorithm>
#include <exception>

#include <gridloom/mpi.hpp>

#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "cluster/group.hpp"
#include "mpi/channel.hpp"

namespace gridloom {
namespace {

using namespace detail;

/// Bounds the host's copies, and keeps counts within an int.
constexpr std::int64_t message_bytes = std::int64_t{64} << 20;

std::vector<View> pieces_of(const View& view) {
  std::vector<View> pieces;
  for (std::int64_t at = 0; at < view.bytes; at += message_bytes)
    pieces.push_back(view.part(at, std::min(message_bytes, view.bytes - at)));
  return pieces;
}

/// Bruck's all-gather, in log2(ranks) rounds. Each rank holds the data of consecutive ranks, starting with its own and
/// wrapping around. In each round it doubles that range, by receiving from the first rank beyond it.
void gather_around_ring(Channel& channel, std::byte* all, std::span<const std::int64_t> cuts) {
  const int rank = channel.rank();
  const int size = channel.size();
  const std::int64_t own_start = cuts[to_size(rank)];
  const auto bytes_of_run = [&](int ranks) {
    const int end = rank + ranks;
    return (end <= size ? cuts[to_size(end)] : cuts.back() + cuts[to_size(end - size)]) - own_start;
  };
  Bytes held(all + own_start, all + own_start + bytes_of_run(1));
  held.reserve(to_size(cuts.back()));
  for (int ranks = 1; ranks < size; ranks *= 2) {
    const int more = std::min(ranks, size - ranks);
    const Bytes next = channel.pass_on((rank + size - ranks) % size, std::span(held).first(to_size(bytes_of_run(more))),
                                       (rank + ranks) % size, bytes_of_run(ranks + more) - bytes_of_run(ranks));
    held.insert(held.end(), next.begin(), next.end());
  }
  std::rotate_copy(held.begin(), held.end() - own_start, held.end(), all);
}

/// An all-reduce by recursive doubling, among the largest power of two of the ranks. Each of the others hands its bytes
/// to one of those first, and gets the result back.
void combine_by_doubling(Channel& channel, std::span<std::byte> bytes, Combine combine) {
  const int rank = channel.rank();
  const auto doubling = static_cast<int>(floor_power_of_two(channel.size()));
  const int partner = rank ^ doubling;
  if (rank >= doubling) {
    channel.pass_on(partner, bytes, partner, 0);
    const Bytes result = channel.pass_on(partner, {}, partner, std::ssize(bytes));
    std::copy(result.begin(), result.end(), bytes.begin());
    return;
  }
  if (partner < channel.size()) combine(channel.pass_on(partner, {}, partner, std::ssize(bytes)).data());
  for (int bit = 1; bit < doubling; bit *= 2)
    combine(channel.pass_on(rank ^ bit, bytes, rank ^ bit, std::ssize(bytes)).data());
  if (partner < channel.size()) channel.pass_on(partner, bytes, partner, 0);
}

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm communicator) : channel_(Channel::open(communicator)) {}
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    channel_.abandon(std::uncaught_exceptions() > 0 ? "an exception of the program's own ended it there"
                                                    : "it dropped the group and its arrays");
  }

  [[nodiscard]] const Channel& channel() const { return channel_; }

  // A skipped move still sends an empty message, since only its sender knows.
  void move(std::string_view purpose, std::span<Move> moves) override {
    channel_.begin_step(purpose);
    const int rank = channel_.rank();
    std::vector<std::pair<Move*, View>> targets;
    for (Move& each : moves) {
      if (each.to != rank || each.from == rank) continue;
      for (const View& piece : pieces_of(each.target)) {
        channel_.receive(each.from, piece.bytes);
        targets.emplace_back(&each, piece);
      }
    }
    for (const Move& each : moves) {
      if (each.from != rank) continue;
      if (each.to == rank) {
        if (!each.skipped) copy(each.source, each.target);
        continue;
      }
      for (const View& piece : pieces_of(each.source)) {
        Bytes bytes(each.skipped ? 0 : to_size(piece.bytes));
        download(piece, bytes.data(), std::ssize(bytes));
        channel_.send(each.to, std::move(bytes));
      }
    }
    const std::vector<Bytes> received = channel_.wait();
    for (std::size_t k = 0; k < targets.size(); ++k) {
      if (!received[k].empty() && std::ssize(received[k]) != targets[k].second.bytes) channel_.wait_for_mismatch();
    }
    channel_.end_step();
    for (std::size_t k = 0; k < targets.size(); ++k) {
      targets[k].first->skipped = received[k].empty();
      upload(received[k].data(), std::ssize(received[k]), targets[k].second);
    }
  }

  void all_gather(std::string_view purpose, std::byte* all, std::span<const std::int64_t> cuts) override {
    channel_.begin_step(purpose);
    // Run at least one round even with no data, to check that all ranks are making this call.
    for (std::int64_t first = 0; first == 0 || first < cuts.back(); first += message_bytes) {
      std::vector<std::int64_t> within;
      within.reserve(cuts.size());
      for (const std::int64_t cut : cuts) within.push_back(std::clamp<std::int64_t>(cut - first, 0, message_bytes));
      gather_around_ring(channel_, all + first, within);
    }
    channel_.end_step();
  }

  void all_reduce(std::string_view purpose, std::span<std::byte> bytes, Combine combine) override {
    channel_.begin_step(purpose);
    combine_by_doubling(channel_, bytes, combine);
    channel_.end_step();
  }

  void all_to_all(std::string_view purpose, std::span<std::vector<std::int64_t>> numbers) override {
    channel_.begin_step(purpose);
    const auto number_for = [&](int step) {
      return std::as_writable_bytes(std::span(&numbers[0][to_size(peer_at(step))], 1));
    };
    for (int step = 1; step < channel_.size(); ++step) channel_.receive(peer_at(step), sizeof(std::int64_t));
    for (int step = 1; step < channel_.size(); ++step)
      channel_.send(peer_at(step), {number_for(step).begin(), number_for(step).end()});
    int step = 0;
    for (const Bytes& received : channel_.wait()) {
      if (received.size() != sizeof(std::int64_t)) channel_.wait_for_mismatch();
      std::copy(received.begin(), received.end(), number_for(++step).begin());
    }
    channel_.end_step();
  }

  void fail(std::string_view message) noexcept override { channel_.leave(message); }

  [[nodiscard]] std::int64_t messages_sent() const override { return channel_.messages_sent(); }

 private:
  [[nodiscard]] int peer_at(int step) const { return (channel_.rank() + step) % channel_.size(); }

  Channel& channel_;
};

struct Membership {
  Device device;
  double weight;
};

/// `choose` receives this rank's index among the ranks on its node.
DeviceGroup make_group(MPI_Comm communicator, FunctionRef<Membership(int)> choose) {
  auto transport = std::make_unique<MpiTransport>(communicator);
  const Channel& channel = transport->channel();
  std::vector<std::optional<Device>> members(to_size(channel.size()));
  std::vector<double> weights(members.size());
  try {
    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(channel.communicator(), MPI_COMM_TYPE_SHARED, channel.rank(), MPI_INFO_NULL, &node),
              "find the ranks of this node");
    int place = 0;
    MPI_Comm_rank(node, &place);
    MPI_Comm_free(&node);
    const Membership own = choose(place);
    members[to_size(channel.rank())] = own.device;
    weights[to_size(channel.rank())] = own.weight;
    std::vector<std::int64_t> cuts;
    for (std::int64_t rank = 0; rank <= channel.size(); ++rank) cuts.push_back(rank * std::int64_t{sizeof(double)});
    transport->all_gather("the weights", reinterpret_cast<std::byte*>(weights.data()), cuts);
  } catch (const std::exception& error) {
    transport->fail(error.what());
    throw;
  }
  return DeviceGroup(std::make_shared<Group>(std::move(members), std::move(weights), std::move(transport)));
}

}  // namespace

DeviceGroup mpi::group(MPI_Comm communicator, Shares shares, const std::vector<Device>& choices) {
  return make_group(communicator, [&](int place) {
    const std::vector<Device> among = !choices.empty() ? choices
                                      : parse_integer(environment("GRIDLOOM_DEVICE"))
                                          ? std::vector{default_device()}
                                          : similar_devices(default_device());
    const Device device = among[to_size(place) % among.size()];
    return Membership{device, shares == Shares::by_speed ? measure_speed(device) : 1};
  });
}

DeviceGroup mpi::group(MPI_Comm communicator, const Device& device, double weight) {
  return make_group(communicator, [&](int /*place*/) { return Membership{device, weight}; });
}

}  // namespace gridloom
