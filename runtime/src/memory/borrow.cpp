/// \file
/// borrow(): users' own memory as arrays. A writable byte belongs to only one Storage, so that all accesses to it are
/// ordered.
#include <map>
#include <thread>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "memory/pool.hpp"
#include "memory/storage.hpp"
#include "queue/chores.hpp"

namespace gridloom::detail {
namespace {

struct Loan {
  Interval addresses;
  bool writable;
  std::weak_ptr<Storage> storage{};  ///< Expired during the Storage's construction and destruction.
};

/// The address ranges that are borrowed now. Read-only ones may overlap, so a search must scan backwards from an
/// address. Grouping them by length bounds that scan.
class Loans {
 public:
  using ByAddress = std::multimap<std::int64_t, Loan>;

  ByAddress::iterator add(const Loan& loan) { return groups_[group_of(loan)].emplace(loan.addresses.begin, loan); }

  void remove(ByAddress::iterator loan) {
    const std::scoped_lock lock(mutex);
    groups_[group_of(loan->second)].erase(loan);
  }

  /// A loan that shares a byte with `wanted`, where either is writable. Else null.
  [[nodiscard]] const Loan* conflict_with(const Loan& wanted) const {
    for (const auto& [group, loans] : groups_) {
      if (!wanted.writable && !group.writable) continue;
      for (auto it = loans.lower_bound(wanted.addresses.end); it != loans.begin();) {
        const Loan& loan = (--it)->second;
        if (loan.addresses.overlaps(wanted.addresses)) return &loan;
        if (wanted.addresses.begin - loan.addresses.begin >= group.longest) break;
      }
    }
    return nullptr;
  }

  std::mutex mutex;

 private:
  struct Group {
    bool writable;
    std::int64_t longest;

    auto operator<=>(const Group&) const = default;  // NOLINT(*-use-nullptr, *-bool-conversion): false findings.
  };

  static Group group_of(const Loan& loan) { return {loan.writable, ceil_power_of_two(loan.addresses.size())}; }

  std::map<Group, ByAddress> groups_;
};

std::unique_ptr<Storage> storage_for(DeviceState& device, const void* memory, const Loan& loan) {
  const std::int64_t bytes = loan.addresses.size();
  // A read-only loan is only ever read through this pointer.
  auto* host = const_cast<std::byte*>(static_cast<const std::byte*>(memory));
  const bool in_place = device.capabilities.shares_host_memory &&
                        loan.addresses.begin % device.quirks.in_place_alignment == 0 &&
                        bytes % device.quirks.in_place_grain == 0 && bytes <= device.capabilities.max_allocation_bytes;
  Block block = in_place ? wrap_host_memory(device, host, bytes) : pool_of(device).take(bytes, nullptr);
  if (!in_place) block.host = nullptr;
  return std::make_unique<Storage>(device, std::move(block), bytes,
                                   loan.writable ? Storage::Origin::borrowed : Storage::Origin::borrowed_read_only,
                                   host);
}

}  // namespace

View borrow_memory(const Device& device, const void* memory, std::int64_t bytes, Access access) {
  refuse_after_fork();
  DeviceState& state = device.state();
  if (bytes == 0) return {std::make_shared<Storage>(state, Block{}, 0, Storage::Origin::adopted), 0, 0};
  const auto address = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(memory));
  const Loan wanted{{address, address + bytes}, access != Access::read};

  auto& loans = immortal<Loans>();
  std::shared_ptr<Storage> storage;  // Outlives the lock: as a last handle, its deleter takes the same mutex.
  std::unique_lock lock(loans.mutex);
  while (const Loan* loan = loans.conflict_with(wanted)) {
    storage = loan->storage.lock();
    if (storage && loan->writable && loan->addresses.contains(wanted.addresses) && &storage->device() == &state)
      return {std::move(storage), address - loan->addresses.begin, bytes};
    if (storage) {
      throw ArgumentError(
          "borrow: this memory overlaps a view that is still alive, and is read-only, smaller or on another device. "
          "Borrow all of it once, and take slices of that");
    }
    lock.unlock();
    refuse_inside_host_function("borrow memory that commands still use");
    run_due_chores();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    lock.lock();
  }
  const auto loan = loans.add(wanted);
  lock.unlock();
  std::unique_ptr<Storage> made;
  try {
    made = storage_for(state, memory, wanted);
  } catch (...) {
    loans.remove(loan);
    throw;
  }
  storage = Storage::share_host_memory(std::move(made), [&loans, loan] { loans.remove(loan); });
  lock.lock();
  loan->second.storage = storage;
  return {std::move(storage), 0, bytes};
}

}  // namespace gridloom::detail
