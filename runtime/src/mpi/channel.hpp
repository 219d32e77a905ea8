/// \file
/// A communicator that throws, instead of hanging, when a rank has left or is making a different call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "mpi/mailbox.hpp"

namespace gridloom::detail {

/// Every rank goes through the same numbered steps, each with a purpose that describes it. Ranks also broadcast two
/// kinds of notice. One that leaves sends its step number and the reason; a rank that waits in that step or a later one
/// then throws. One that has waited long sends its step's number and purpose; a rank that had another purpose at that
/// step then throws.
///
/// It calls MPI only from threads that MPI's thread level allows.
class Channel {
 public:
  /// The channel lasts until MPI_Finalize. If it were freed, a new communicator could reuse its context and receive its
  /// late messages.
  static Channel& open(MPI_Comm original);

  [[nodiscard]] MPI_Comm communicator() const { return mailbox_.communicator(); }
  [[nodiscard]] int rank() const { return mailbox_.rank(); }
  [[nodiscard]] int size() const { return mailbox_.size(); }
  /// Not counting notices.
  [[nodiscard]] std::int64_t messages_sent() const { return messages_sent_; }

  /// Throws Error if this rank has left, and ArgumentError if this thread may not call MPI.
  void begin_step(std::string_view purpose);
  /// These start a message. Its tag follows from the step's purpose, so that it does not match another call's.
  void send(int to, Bytes bytes) {
    mailbox_.send(to, tag(), std::move(bytes));
    ++messages_sent_;
  }
  void receive(int from, std::int64_t bytes) { mailbox_.receive(from, tag(), bytes); }
  /// Waits for the messages started so far, and gives those received, in order. A step may wait several times.
  std::vector<Bytes> wait();
  /// For a message that cannot be of this step: waits to hear what its sender is doing, and throws.
  void wait_for_mismatch();
  void end_step() { ++step_; }

  /// Sends to one rank, receives from another, and waits. It throws unless the sender's step has exactly the same
  /// purpose.
  Bytes pass_on(int to, std::span<const std::byte> bytes, int from, std::int64_t expected_bytes);

  // These two leave the group, and only the first call has an effect. If this thread may not call MPI, the notice is
  // sent later: when a thread that may is in a step of any channel, or in MPI_Finalize.

  /// From within a call on the group.
  void leave(std::string_view reason) noexcept;
  /// From a destructor, which may run on a stream's thread while the program is in MPI on another.
  void abandon(std::string_view reason) noexcept;

 private:
  struct Notice {
    int rank;
    bool has_left;
    std::int64_t step;
    std::string text;
  };

  Channel(MPI_Comm original, int thread_level) : mailbox_(original), thread_level_(thread_level) {}
  static void close_all();
  static void announce_departures();

  [[nodiscard]] bool allows_calls_from_this_thread() const;
  void depart(std::string_view reason, bool may_call_mpi) noexcept;
  std::vector<Bytes> wait_for_batch(bool for_ever);
  void send_notice(bool has_left, std::string_view text);
  void receive_notices();
  void act_on_notices();
  std::string& purpose_of(std::int64_t step) { return purposes_.at(static_cast<std::size_t>(step) % purposes_.size()); }
  [[nodiscard]] int tag();

  Mailbox mailbox_;
  int thread_level_;
  /// The thread of the latest step. Below MPI_THREAD_SERIALIZED that is always MPI's main thread.
  std::thread::id user_ = std::this_thread::get_id();
  std::int64_t step_ = 0;
  std::int64_t messages_sent_ = 0;
  std::array<std::string, 256> purposes_;  ///< A ring of the latest steps' purposes.
  bool closed_ = false;
  bool warned_ = false;  ///< Whether the warning about a long wait has been printed.
  std::list<Notice> notices_;
  std::optional<std::string> own_reason_;  ///< Why this rank left, once it has.
};

}  // namespace gridloom::detail
