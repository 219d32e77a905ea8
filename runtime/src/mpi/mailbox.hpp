/// \file
/// The messages of one communicator, counted so that none is left over at its end.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <string_view>
#include <vector>

namespace gridloom::detail {

/// Throws an Error, in MPI's words, unless the status is MPI_SUCCESS. `action` completes "Could not ...".
void check_mpi(int status, std::string_view action);

using Bytes = std::vector<std::byte>;

/// It owns the memory of every message that is under way, which MPI may use long after an exception. There are only
/// point-to-point messages: a collective call that one rank never joins can be neither cancelled nor completed.
class Mailbox {
 public:
  struct Message {
    int from;
    Bytes bytes;
  };

  /// Works in a duplicate of the communicator, so all its ranks must call this.
  explicit Mailbox(MPI_Comm original);

  [[nodiscard]] MPI_Comm communicator() const { return communicator_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// These start a message of the current batch. One that is received may be shorter than `bytes`.
  void send(int to, int tag, Bytes bytes);
  void receive(int from, int tag, std::int64_t bytes);
  /// Once the whole batch is complete: what it received, in the order of the calls. A new batch then begins.
  std::optional<std::vector<Bytes>> finish_batch();

  /// A message outside any batch, which its receiver does not expect but must look for.
  void post(int to, int tag, Bytes bytes);
  std::optional<Message> look_for(int tag);

  // The three phases of closing, which every rank goes through after its last message. Each waits only for other ranks'
  // earlier phases.

  /// Tells each rank how many messages it was sent.
  void announce_totals();
  /// Cancels the receives that no message has matched, and takes the messages that no receive has.
  void discard_incoming();
  /// Completes the sends, and frees the communicator.
  void close();

 private:
  struct Transfer {
    int peer;
    Bytes bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static bool is_complete(Transfer& transfer);
  static bool has_arrived(Transfer& receive);
  void start_send(std::list<Transfer>& list, int to, int tag, Bytes bytes);
  Message take(const MPI_Status& probed);

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::list<Transfer> sends_;
  std::list<Transfer> receives_;
  std::list<Transfer> posted_;
  // For each rank, numbers of messages.
  std::vector<std::int64_t> sent_;
  std::vector<std::int64_t> received_;  ///< Includes pending receives.
  std::vector<std::int64_t> announced_;
  MPI_Request announcement_ = MPI_REQUEST_NULL;
};

}  // namespace gridloom::detail
