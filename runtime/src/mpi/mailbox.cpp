#include "mpi/mailbox.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail {

void check_mpi(int status, std::string_view action) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(formatted("Could not {}: {}", action, text.data()));
}

Mailbox::Mailbox(MPI_Comm original) {
  check_mpi(MPI_Comm_dup(original, &communicator_), "duplicate the communicator");
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &size_);
  sent_ = received_ = announced_ = std::vector<std::int64_t>(to_size(size_));
}

// The analyser cannot follow a request from one function to another.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
void Mailbox::start_send(std::list<Transfer>& list, int to, int tag, Bytes bytes) {
  Transfer& transfer = list.emplace_back(Transfer{to, std::move(bytes)});
  check_mpi(MPI_Isend(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), MPI_BYTE, to, tag, communicator_,
                      &transfer.request),
            "send to another rank");
  ++sent_[to_size(to)];
}

void Mailbox::send(int to, int tag, Bytes bytes) { start_send(sends_, to, tag, std::move(bytes)); }

void Mailbox::receive(int from, int tag, std::int64_t bytes) {
  Transfer& transfer = receives_.emplace_back(Transfer{from, Bytes(to_size(bytes))});
  check_mpi(
      MPI_Irecv(transfer.bytes.data(), static_cast<int>(bytes), MPI_BYTE, from, tag, communicator_, &transfer.request),
      "receive from another rank");
  ++received_[to_size(from)];
}

bool Mailbox::is_complete(Transfer& transfer) {
  int done = 0;
  check_mpi(MPI_Test(&transfer.request, &done, MPI_STATUS_IGNORE), "exchange data between ranks");
  return done != 0;
}

bool Mailbox::has_arrived(Transfer& receive) {
  if (receive.request == MPI_REQUEST_NULL) return true;
  int done = 0;
  MPI_Status status;
  check_mpi(MPI_Test(&receive.request, &done, &status), "exchange data between ranks");
  if (done == 0) return false;
  int length = 0;
  MPI_Get_count(&status, MPI_BYTE, &length);
  receive.bytes.resize(to_size(length));
  return true;
}

std::optional<std::vector<Bytes>> Mailbox::finish_batch() {
  sends_.remove_if(is_complete);
  if (!sends_.empty() || !std::all_of(receives_.begin(), receives_.end(), has_arrived)) return std::nullopt;
  std::vector<Bytes> all;
  all.reserve(receives_.size());
  for (Transfer& transfer : receives_) all.push_back(std::move(transfer.bytes));
  receives_.clear();
  return all;
}

void Mailbox::post(int to, int tag, Bytes bytes) {
  while (!posted_.empty() && is_complete(posted_.front())) posted_.pop_front();
  start_send(posted_, to, tag, std::move(bytes));
}

Mailbox::Message Mailbox::take(const MPI_Status& probed) {
  int length = 0;
  MPI_Get_count(&probed, MPI_BYTE, &length);
  Message message{probed.MPI_SOURCE, Bytes(to_size(length))};
  check_mpi(
      MPI_Recv(message.bytes.data(), length, MPI_BYTE, message.from, probed.MPI_TAG, communicator_, MPI_STATUS_IGNORE),
      "receive from another rank");
  ++received_[to_size(message.from)];
  return message;
}

std::optional<Mailbox::Message> Mailbox::look_for(int tag) {
  MPI_Status status;
  int found = 0;
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, communicator_, &found, &status), "hear from other ranks");
  return found != 0 ? std::optional(take(status)) : std::nullopt;
}

void Mailbox::announce_totals() {
  check_mpi(
      MPI_Ialltoall(sent_.data(), 1, MPI_INT64_T, announced_.data(), 1, MPI_INT64_T, communicator_, &announcement_),
      "count the messages between ranks");
}

void Mailbox::discard_incoming() {
  check_mpi(MPI_Wait(&announcement_, MPI_STATUS_IGNORE), "count the messages between ranks");
  for (Transfer& transfer : receives_) {
    if (transfer.request == MPI_REQUEST_NULL) continue;
    MPI_Cancel(&transfer.request);
    MPI_Status status;
    int cancelled = 0;
    // A receive that fails has been matched, by a message of another call that is too long for it.
    if (MPI_Wait(&transfer.request, &status) == MPI_SUCCESS) MPI_Test_cancelled(&status, &cancelled);
    if (cancelled != 0) --received_[to_size(transfer.peer)];
  }
  receives_.clear();
  for (int peer = 0; peer < size_; ++peer) {
    while (received_[to_size(peer)] < announced_[to_size(peer)]) {
      MPI_Status status;
      check_mpi(MPI_Probe(peer, MPI_ANY_TAG, communicator_, &status), "hear from other ranks");
      take(status);
    }
  }
}

void Mailbox::close() {
  sends_.splice(sends_.end(), posted_);
  for (Transfer& transfer : sends_) check_mpi(MPI_Wait(&transfer.request, MPI_STATUS_IGNORE), "send to another rank");
  sends_.clear();
  check_mpi(MPI_Comm_free(&communicator_), "free the communicator");
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

}  // namespace gridloom::detail
