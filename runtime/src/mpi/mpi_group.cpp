/// \file
/// The transport between ranks, and groups that use it.
#include <algorithm>
#include <cstring>
#include <exception>
#include <numeric>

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

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm communicator) : channel_(Channel::open(communicator)) {}
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    channel_.leave(std::uncaught_exceptions() > 0 ? "an exception of the program's own ended it there"
                                                  : "it dropped the group and its arrays");
  }

  [[nodiscard]] const Channel& channel() const { return channel_; }

  void move(std::string_view purpose, std::span<const Move> moves) override {
    Traffic& traffic = channel_.begin_step(purpose);
    const int rank = channel_.rank();
    std::vector<View> targets;
    const auto in_pieces = [&](const View& view, const auto& start) {
      for (std::int64_t at = 0; at < view.bytes; at += message_bytes) {
        const View piece = view.part(at, std::min(message_bytes, view.bytes - at));
        std::byte* buffer = traffic.buffers.emplace_back(to_size(piece.bytes)).data();
        check_mpi(start(piece, buffer, &traffic.requests.emplace_back(MPI_REQUEST_NULL)), "start a message");
      }
    };
    for (const Move& each : moves) {
      if (each.to != rank || each.from == rank) continue;
      in_pieces(each.target, [&](const View& piece, std::byte* buffer, MPI_Request* request) {
        targets.push_back(piece);
        return MPI_Irecv(buffer, static_cast<int>(piece.bytes), MPI_BYTE, each.from, channel_.tag(),
                         channel_.communicator(), request);
      });
    }
    for (const Move& each : moves) {
      if (each.from != rank) continue;
      if (each.to == rank) {
        copy(each.source, each.target);
        continue;
      }
      in_pieces(each.source, [&](const View& piece, std::byte* buffer, MPI_Request* request) {
        download(piece, buffer, piece.bytes);
        return MPI_Isend(buffer, static_cast<int>(piece.bytes), MPI_BYTE, each.to, channel_.tag(),
                         channel_.communicator(), request);
      });
    }
    const std::list<std::vector<std::byte>> buffers = channel_.finish_step();
    auto received = buffers.begin();
    for (const View& target : targets) upload((received++)->data(), target.bytes, target);
  }

  void all_gather(std::string_view purpose, std::byte* all, std::span<const std::int64_t> cuts) override {
    channel_.agree_on(purpose);
    for (std::int64_t first = 0; first < cuts.back(); first += message_bytes) {
      const std::int64_t bytes = std::min(message_bytes, cuts.back() - first);
      Traffic& traffic = channel_.begin_step(purpose);
      std::vector<int>& starts = traffic.counts.emplace_back();
      for (const std::int64_t cut : cuts)
        starts.push_back(static_cast<int>(std::clamp<std::int64_t>(cut - first, 0, bytes)));
      std::vector<int>& sizes = traffic.counts.emplace_back(starts.size());
      std::adjacent_difference(starts.begin(), starts.end(), sizes.begin());
      std::byte* buffer = traffic.buffers.emplace_back(all + first, all + first + bytes).data();
      check_mpi(MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, buffer, sizes.data() + 1, starts.data(), MPI_BYTE,
                                channel_.communicator(), &traffic.requests.emplace_back(MPI_REQUEST_NULL)),
                "gather from all ranks");
      std::memcpy(all + first, channel_.finish_step().front().data(), to_size(bytes));
    }
  }

  void fail(std::string_view message) noexcept override { channel_.leave(message); }

 private:
  Channel& channel_;
};

struct Membership {
  Device device;
  double weight;
};

/// `choose` is given this rank's place among those of its node.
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
