/// \file
/// A communicator on which no rank waits for one that has left.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gridloom::detail {

/// Throws an Error, in MPI's words, unless the status is MPI_SUCCESS. `action` completes "Could not ...".
void check_mpi(int status, std::string_view action);

/// Messages that are under way, with their memory.
struct Traffic {
  std::vector<MPI_Request> requests;
  std::list<std::vector<std::byte>> buffers;
  std::list<std::vector<int>> counts;
};

/// All ranks go through the same numbered steps. A rank that leaves, for whatever reason, tells all others how many it
/// has completed, and why. One that waits in a later step then throws.
class Channel {
 public:
  /// It lasts until MPI_Finalize: another communicator that took its place could receive its last messages.
  static Channel& open(MPI_Comm original);

  [[nodiscard]] MPI_Comm communicator() const { return communicator_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// The messages of the next step. Throws Error if this rank has left.
  Traffic& begin_step();
  /// Waits for those, and gives their memory.
  std::list<std::vector<std::byte>> finish_step();

  /// Only the first call counts.
  void leave(std::string_view reason) noexcept;

  static constexpr int data_tag = 0;

 private:
  struct Departure {
    std::int64_t steps;
    std::string reason;
  };

  explicit Channel(MPI_Comm original);
  bool receive_notice(bool wait);
  void close();

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::int64_t steps_ = 0;
  int notices_ = 0;
  bool closed_ = false;
  std::optional<Departure> earliest_;
  std::optional<std::string> notice_;  ///< This rank's own, once it has left.
  std::vector<MPI_Request> notice_requests_;
  Traffic traffic_;  ///< That of a failed step stays, as MPI may still use it.
};

}  // namespace gridloom::detail
