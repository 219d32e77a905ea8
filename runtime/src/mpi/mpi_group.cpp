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

  void move(std::string_view purpose, std::span<const Move> moves) override {
    channel_.begin_step(purpose);
    const int rank = channel_.rank();
    std::vector<View> targets;
    for (const Move& each : moves) {
      if (each.to != rank || each.from == rank) continue;
      for (const View& piece : pieces_of(each.target)) {
        channel_.receive(each.from, piece.bytes);
        targets.push_back(piece);
      }
    }
    for (const Move& each : moves) {
      if (each.from != rank) continue;
      if (each.to == rank) {
        copy(each.source, each.target);
        continue;
      }
      for (const View& piece : pieces_of(each.source)) {
        Bytes bytes(to_size(piece.bytes));
        download(piece, bytes.data(), piece.bytes);
        channel_.send(each.to, std::move(bytes));
      }
    }
    const std::vector<Bytes> received = channel_.wait();
    channel_.end_step();
    for (std::size_t k = 0; k < targets.size(); ++k) upload(received[k].data(), targets[k].bytes, targets[k]);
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

  void fail(std::string_view message) noexcept override { channel_.leave(message); }

 private:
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
