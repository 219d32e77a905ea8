#include "mpi/channel.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <mutex>
#include <utility>

#include <gridloom/error.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"
#include "base/warning.hpp"

namespace gridloom::detail {
namespace {

constexpr int notice_tag = 0;
constexpr std::size_t longest_notice = 2000;  // Short enough for MPI's eager protocol.

struct Channels {
  std::mutex mutex;  ///< Also guards whether each channel has left, which any thread may change.
  std::list<Channel> all;
  std::vector<Channel*> unannounced;  ///< Channels that were left on a thread that may not call MPI.
};

Channels& channels() { return immortal<Channels>(); }

[[noreturn]] void refuse_this_thread(int level) {
  throw ArgumentError(
      formatted("A group over MPI was used on a thread that did not start MPI, whose thread level is {}. Use the group "
                "on that thread, or ask MPI_Init_thread for MPI_THREAD_SERIALIZED",
                level == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED"));
}

/// Throws ArgumentError unless this thread may call MPI now. MPI allows these four queries on any thread.
int checked_thread_level() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0) throw ArgumentError("mpi::group: call it between MPI_Init and MPI_Finalize");
  int level = MPI_THREAD_SINGLE;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  if (level < MPI_THREAD_SERIALIZED && is_main == 0) refuse_this_thread(level);
  return level;
}

}  // namespace

Channel& Channel::open(MPI_Comm original) {
  const int level = checked_thread_level();
  int between_groups = 0;
  if (original != MPI_COMM_NULL) MPI_Comm_test_inter(original, &between_groups);
  if (original == MPI_COMM_NULL || between_groups != 0)
    throw ArgumentError("mpi::group: the communicator is MPI_COMM_NULL or an intercommunicator");
  announce_departures();
  Channel opened(original, level);
  const std::scoped_lock lock(channels().mutex);
  Channel& channel = channels().all.emplace_back(std::move(opened));
  if (channels().all.size() > 1) return channel;
  // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
  const auto at_finalize = [](MPI_Comm, int, void*, void*) {
    warn_on_failure("while closing the groups", [] { close_all(); });
    return int{MPI_SUCCESS};
  };
  int key = 0;
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, nullptr), "prepare for MPI_Finalize");
  check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr), "prepare for MPI_Finalize");
  MPI_Comm_free_keyval(&key);
  return channel;
}

void Channel::close_all() {
  for (Channel& each : channels().all) {
    each.depart("it called MPI_Finalize", true);
    each.closed_ = true;
  }
  announce_departures();
  // Ranks may hold their channels in different orders, so all go through one phase before any begins the next.
  for (const auto phase : {&Mailbox::announce_totals, &Mailbox::discard_incoming, &Mailbox::close}) {
    for (Channel& each : channels().all) warn_on_failure("while closing a group", [&] { (each.mailbox_.*phase)(); });
  }
}

bool Channel::allows_calls_from_this_thread() const {
  return thread_level_ >= MPI_THREAD_SERIALIZED || user_ == std::this_thread::get_id();
}

void Channel::begin_step(std::string_view purpose) {
  if (closed_) throw ArgumentError("A group over MPI was used after MPI_Finalize");
  if (!allows_calls_from_this_thread()) refuse_this_thread(thread_level_);
  user_ = std::this_thread::get_id();
  announce_departures();
  const std::scoped_lock lock(channels().mutex);
  if (own_reason_) throw Error(formatted("The group has failed before. {}", *own_reason_));
  purpose_of(step_) = purpose.substr(0, longest_notice);
}

int Channel::tag() {
  // MPI promises tags up to 32767.
  return notice_tag + 1 + static_cast<int>(quick_hash(purpose_of(step_)) % 32749);
}

std::vector<Bytes> Channel::wait_for_batch(bool for_ever) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (bool told = false;;) {
    if (auto received = mailbox_.finish_batch(); received && !for_ever) return std::move(*received);
    announce_departures();
    receive_notices();
    const auto waited = std::chrono::steady_clock::now() - start;
    if ((for_ever || waited > 2s) && !std::exchange(told, true)) send_notice(false, purpose_of(step_));
    act_on_notices();
    if (waited > 30s && !std::exchange(warned_, true)) {
      warn(formatted("rank {} has waited 30 s for the others", rank()).c_str(),
           formatted("is every rank making this call ({})?", purpose_of(step_)).c_str());
    }
    // A CPU's kernels need the core that this thread would spin on.
    if (waited > 100us) std::this_thread::sleep_for(50us);
  }
}

std::vector<Bytes> Channel::wait() { return wait_for_batch(false); }

// The ranks exchange notices meanwhile, and act_on_notices() throws with both purposes.
void Channel::wait_for_mismatch() { wait_for_batch(true); }

Bytes Channel::pass_on(int to, std::span<const std::byte> bytes, int from, std::int64_t expected_bytes) {
  // A tag has only 15 bits of the purpose's hash, so the message ends with all of it.
  const auto mark = std::bit_cast<std::array<std::byte, 8>>(std::uint64_t{quick_hash(purpose_of(step_))});
  Bytes marked(bytes.size() + mark.size());
  std::copy(mark.begin(), mark.end(), std::copy(bytes.begin(), bytes.end(), marked.begin()));
  receive(from, expected_bytes + std::ssize(mark));
  send(to, std::move(marked));
  Bytes received = std::move(wait().front());
  if (std::ssize(received) != expected_bytes + std::ssize(mark) ||
      !std::equal(mark.begin(), mark.end(), received.begin() + expected_bytes))
    wait_for_mismatch();
  received.resize(received.size() - mark.size());
  return received;
}

void Channel::send_notice(bool has_left, std::string_view text) {
  const std::string notice = formatted("{:d}{:019}{}", has_left, step_, text.substr(0, longest_notice));
  const auto bytes = std::as_bytes(std::span(notice));
  for (int peer = 0; peer < size(); ++peer) {
    if (peer != rank()) mailbox_.post(peer, notice_tag, {bytes.begin(), bytes.end()});
  }
}

void Channel::receive_notices() {
  while (const std::optional<Mailbox::Message> message = mailbox_.look_for(notice_tag)) {
    const std::string text(reinterpret_cast<const char*>(message->bytes.data()), message->bytes.size());
    notices_.push_back({message->from, text[0] == '1', parse_integer(text.substr(1, 19)).value_or(0), text.substr(20)});
  }
}

void Channel::act_on_notices() {
  notices_.remove_if([&](const Notice& notice) {
    if (notice.step > step_) return false;
    if (notice.has_left) throw Error(notice.text);
    if (step_ - notice.step < std::ssize(purposes_) && notice.text != purpose_of(notice.step)) {
      step_ = notice.step;  // Rewind, so that the other rank, still in that step, acts on this one's leaving.
      throw Error(
          formatted("The ranks make different calls: rank {} is at \"{}\", and rank {} at \"{}\". All must make the "
                    "same calls in one order, and give the shape of the whole array",
                    rank(), purpose_of(notice.step), notice.rank, notice.text));
    }
    return true;
  });
}

void Channel::leave(std::string_view reason) noexcept { depart(reason, allows_calls_from_this_thread()); }

void Channel::abandon(std::string_view reason) noexcept {
  depart(reason, thread_level_ == MPI_THREAD_MULTIPLE || user_ == std::this_thread::get_id());
}

void Channel::depart(std::string_view reason, bool may_call_mpi) noexcept {
  warn_on_failure("while leaving a group", [&] {
    const std::scoped_lock lock(channels().mutex);
    if (own_reason_) return;
    // If the reason came from another rank's notice, forward it unchanged.
    const bool passed_on =
        std::any_of(notices_.begin(), notices_.end(), [&](const Notice& each) { return each.text == reason; });
    own_reason_ = passed_on ? std::string(reason) : formatted("Rank {} left the group: {}", rank(), reason);
    may_call_mpi ? send_notice(true, *own_reason_) : channels().unannounced.push_back(this);
  });
}

void Channel::announce_departures() {
  const std::scoped_lock lock(channels().mutex);
  for (Channel* each : std::exchange(channels().unannounced, {})) each->send_notice(true, *each->own_reason_);
}

}  // namespace gridloom::detail
