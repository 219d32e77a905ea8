#include "mpi/channel.hpp"

#include <algorithm>
#include <chrono>
#include <climits>
#include <thread>
#include <utility>

#include <gridloom/error.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "base/warning.hpp"

namespace gridloom::detail {
namespace {

constexpr int notice_tag = 0;
constexpr std::size_t longest_notice = 2000;  // A short message is sent without waiting for its receiver.

}  // namespace

void check_mpi(int status, std::string_view action) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(formatted("Could not {}: {}", action, text.data()));
}

Channel::Channel(MPI_Comm original) {
  int started = 0;
  int ended = 0;
  int between_groups = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0) throw ArgumentError("mpi::group: call it between MPI_Init and MPI_Finalize");
  if (original != MPI_COMM_NULL) MPI_Comm_test_inter(original, &between_groups);
  if (original == MPI_COMM_NULL || between_groups != 0)
    throw ArgumentError("mpi::group: the communicator is MPI_COMM_NULL or an intercommunicator");
  check_mpi(MPI_Comm_dup(original, &communicator_), "duplicate the communicator");
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &size_);
}

Channel& Channel::open(MPI_Comm original) {
  static auto& all = *new std::list<Channel>;
  Channel& channel = all.emplace_back(Channel(original));
  if (all.size() > 1) return channel;
  // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
  const auto at_finalize = [](MPI_Comm, int, void*, void*) {
    for (Channel& each : all) each.leave("it called MPI_Finalize");
    for (Channel& each : all) warn_on_failure("while closing a group", [&] { each.close(); });
    return int{MPI_SUCCESS};
  };
  int key = 0;
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, nullptr), "prepare for MPI_Finalize");
  check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr), "prepare for MPI_Finalize");
  return channel;
}

Traffic& Channel::begin_step(std::string_view purpose) {
  if (closed_) throw ArgumentError("A group over MPI was used after MPI_Finalize");
  if (own_reason_) throw Error(formatted("The group has failed before. {}", *own_reason_));
  purpose_of(step_) = purpose.substr(0, longest_notice);
  return traffic_;
}

int Channel::tag() {
  // MPI promises tags up to 32767.
  return notice_tag + 1 + static_cast<int>(quick_hash(purpose_of(step_)) % 32749);
}

void Channel::wait_for_traffic(bool for_ever) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (bool told = false;;) {
    int done = 0;
    check_mpi(
        MPI_Testall(static_cast<int>(traffic_.requests.size()), traffic_.requests.data(), &done, MPI_STATUSES_IGNORE),
        "exchange data between ranks");
    if (done != 0 && !for_ever) return;
    while (receive_notice(false)) {
    }
    const auto waited = std::chrono::steady_clock::now() - start;
    if ((for_ever || waited > 2s) && !std::exchange(told, true)) send_notice(false, purpose_of(step_));
    act_on_notices();
    if (waited > 30s && !std::exchange(warned_, true)) {
      warn(formatted("rank {} has waited 30 s for the others", rank_).c_str(),
           formatted("is every rank making this call ({})?", purpose_of(step_)).c_str());
    }
    // A CPU's kernels need the core that this thread would spin on.
    if (waited > 100us) std::this_thread::sleep_for(50us);
  }
}

std::list<std::vector<std::byte>> Channel::finish_step() {
  wait_for_traffic(false);
  ++step_;
  return std::exchange(traffic_, {}).buffers;
}

void Channel::agree_on(std::string_view purpose) {
  Traffic& traffic = begin_step(purpose);
  const auto mark = static_cast<int>(quick_hash(purpose) >> 1 & INT_MAX);
  std::vector<int>& extremes = traffic.counts.emplace_back(std::vector{mark, -mark});
  check_mpi(MPI_Iallreduce(MPI_IN_PLACE, extremes.data(), 2, MPI_INT, MPI_MAX, communicator_,
                           &traffic.requests.emplace_back(MPI_REQUEST_NULL)),
            "compare the ranks' calls");
  wait_for_traffic(false);
  // Every rank has learnt the same, and sends its purpose.
  if (extremes[0] != -extremes[1]) wait_for_traffic(true);
  finish_step();
}

void Channel::send_notice(bool has_left, std::string_view text) {
  sent_.remove_if([](Sent& old) {
    int done = 0;
    MPI_Testall(static_cast<int>(old.requests.size()), old.requests.data(), &done, MPI_STATUSES_IGNORE);
    return done != 0;
  });
  Sent& sent = sent_.emplace_back(Sent{formatted("{:d}{:019}{}", has_left, step_, text.substr(0, longest_notice)), {}});
  for (int peer = 0; peer < size_; ++peer) {
    if (peer == rank_) continue;
    check_mpi(MPI_Isend(sent.bytes.data(), static_cast<int>(sent.bytes.size()), MPI_BYTE, peer, notice_tag,
                        communicator_, &sent.requests.emplace_back(MPI_REQUEST_NULL)),
              "tell other ranks");
  }
}

bool Channel::receive_notice(bool wait) {
  constexpr std::string_view action = "hear from other ranks";
  MPI_Status status;
  int found = 1;
  check_mpi(wait ? MPI_Probe(MPI_ANY_SOURCE, notice_tag, communicator_, &status)
                 : MPI_Iprobe(MPI_ANY_SOURCE, notice_tag, communicator_, &found, &status),
            action);
  if (found == 0) return false;
  int length = 0;
  MPI_Get_count(&status, MPI_BYTE, &length);
  std::string bytes(static_cast<std::size_t>(length), '\0');
  check_mpi(MPI_Recv(bytes.data(), length, MPI_BYTE, status.MPI_SOURCE, notice_tag, communicator_, MPI_STATUS_IGNORE),
            action);
  notices_.push_back(
      {status.MPI_SOURCE, bytes[0] == '1', parse_integer(bytes.substr(1, 19)).value_or(0), bytes.substr(20)});
  departures_ += notices_.back().has_left ? 1 : 0;
  return true;
}

void Channel::act_on_notices() {
  notices_.remove_if([&](const Notice& notice) {
    if (notice.step > step_) return false;
    if (notice.has_left) throw Error(notice.text);
    if (step_ - notice.step < std::ssize(purposes_) && notice.text != purpose_of(notice.step)) {
      step_ = notice.step;  // The other rank is still there, and must heed this one's leaving.
      throw Error(
          formatted("The ranks make different calls: rank {} is at \"{}\", and rank {} at \"{}\". All must make the "
                    "same calls in one order, and give the shape of the whole array",
                    rank_, purpose_of(notice.step), notice.rank, notice.text));
    }
    return true;
  });
}

void Channel::leave(std::string_view reason) noexcept {
  if (own_reason_) return;
  warn_on_failure("while leaving a group", [&] {
    // Another rank's reason is passed on as it is.
    const bool passed_on =
        std::any_of(notices_.begin(), notices_.end(), [&](const Notice& each) { return each.text == reason; });
    own_reason_ = passed_on ? std::string(reason) : formatted("Rank {} left the group: {}", rank_, reason);
    send_notice(true, *own_reason_);
  });
}

void Channel::close() {
  closed_ = true;
  while (departures_ < size_ - 1) receive_notice(true);
  for (Sent& sent : sent_)
    MPI_Waitall(static_cast<int>(sent.requests.size()), sent.requests.data(), MPI_STATUSES_IGNORE);
  if (traffic_.requests.empty()) MPI_Comm_free(&communicator_);
}

}  // namespace gridloom::detail
