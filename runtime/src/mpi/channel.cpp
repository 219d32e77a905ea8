#include "mpi/channel.hpp"

#include <array>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/warning.hpp"

namespace gridloom::detail {
namespace {

constexpr int notice_tag = 1;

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

Traffic& Channel::begin_step() {
  if (closed_) throw ArgumentError("A group over MPI was used after MPI_Finalize");
  if (notice_) throw Error(formatted("The group has failed before. {}", notice_->substr(sizeof(steps_))));
  return traffic_;
}

std::list<std::vector<std::byte>> Channel::finish_step() {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    int done = 0;
    check_mpi(
        MPI_Testall(static_cast<int>(traffic_.requests.size()), traffic_.requests.data(), &done, MPI_STATUSES_IGNORE),
        "exchange data between ranks");
    if (done != 0) break;
    while (receive_notice(false)) {
    }
    if (earliest_ && earliest_->steps <= steps_) throw Error(earliest_->reason);
    // A CPU's kernels need the core that this thread would spin on.
    if (std::chrono::steady_clock::now() - start > std::chrono::microseconds(100))
      std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  ++steps_;
  return std::exchange(traffic_, {}).buffers;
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
  std::string notice(static_cast<std::size_t>(length), '\0');
  check_mpi(MPI_Recv(notice.data(), length, MPI_BYTE, status.MPI_SOURCE, notice_tag, communicator_, MPI_STATUS_IGNORE),
            action);
  Departure departure{0, notice.substr(sizeof(steps_))};
  std::memcpy(&departure.steps, notice.data(), sizeof(steps_));
  if (!earliest_ || departure.steps < earliest_->steps) earliest_ = std::move(departure);
  ++notices_;
  return true;
}

void Channel::leave(std::string_view reason) noexcept {
  if (notice_) return;
  warn_on_failure("while leaving a group", [&] {
    // Another rank's reason is passed on as it is. A short message is sent without waiting for its receiver.
    const bool passed_on = earliest_ && earliest_->reason == reason;
    notice_ = std::string(reinterpret_cast<const char*>(&steps_), sizeof(steps_)) +
              (passed_on ? earliest_->reason : formatted("Rank {} left the group: {}", rank_, reason.substr(0, 2000)));
    for (int peer = 0; peer < size_; ++peer) {
      if (peer == rank_) continue;
      check_mpi(MPI_Isend(notice_->data(), static_cast<int>(notice_->size()), MPI_BYTE, peer, notice_tag, communicator_,
                          &notice_requests_.emplace_back()),
                "tell other ranks");
    }
  });
}

void Channel::close() {
  closed_ = true;
  while (notices_ < size_ - 1) receive_notice(true);
  MPI_Waitall(static_cast<int>(notice_requests_.size()), notice_requests_.data(), MPI_STATUSES_IGNORE);
  if (traffic_.requests.empty()) MPI_Comm_free(&communicator_);
}

}  // namespace gridloom::detail
