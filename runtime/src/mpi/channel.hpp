/// \file
/// A communicator on which no rank waits for one that has left, or that is in another call.
#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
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

/// All ranks go through the same numbered steps, and tell each other of two things in notices. A rank that leaves says
/// how many steps it has completed, and why; one that waits in a later step then throws. A rank that has waited for
/// long says what its step is for; one whose step of that number is for something else then throws.
class Channel {
 public:
  /// It lasts until MPI_Finalize: another communicator that took its place could receive its last messages.
  static Channel& open(MPI_Comm original);

  [[nodiscard]] MPI_Comm communicator() const { return communicator_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// The messages of the next step. Throws Error if this rank has left.
  Traffic& begin_step(std::string_view purpose);
  /// For those messages. It follows from the purpose, so that they do not match another call's.
  [[nodiscard]] int tag();
  /// Waits for them, and gives their memory.
  std::list<std::vector<std::byte>> finish_step();

  /// A step that ends only if all ranks have this purpose. MPI's collectives have no tags.
  void agree_on(std::string_view purpose);

  /// Only the first call counts.
  void leave(std::string_view reason) noexcept;

 private:
  struct Notice {
    int rank;
    bool has_left;
    std::int64_t step;
    std::string text;
  };

  struct Sent {
    std::string bytes;
    std::vector<MPI_Request> requests;
  };

  explicit Channel(MPI_Comm original);
  void wait_for_traffic(bool for_ever);
  void send_notice(bool has_left, std::string_view text);
  bool receive_notice(bool wait);
  void act_on_notices();
  std::string& purpose_of(std::int64_t step) { return purposes_.at(static_cast<std::size_t>(step) % purposes_.size()); }
  void close();

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::int64_t step_ = 0;
  std::array<std::string, 256> purposes_;  ///< Of the latest steps.
  int departures_ = 0;
  bool closed_ = false;
  bool warned_ = false;  ///< Of a long wait.
  std::list<Notice> notices_;
  std::list<Sent> sent_;
  std::optional<std::string> own_reason_;  ///< Once this rank has left.
  Traffic traffic_;                        ///< That of a failed step stays, as MPI may still use it.
};

}  // namespace gridloom::detail
