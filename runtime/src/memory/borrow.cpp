/// \file
/// Users' own memory as arrays. Each byte has one Storage that may write it, so that uses of it are ordered.
#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "memory/pool.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

struct Loan {
  Interval addresses;
  bool writable;
  std::weak_ptr<Storage> storage;
};

struct Loans {
  std::mutex mutex;
  std::vector<Loan> open;
};

}  // namespace

View borrow_memory(const Device& device, const void* memory, std::int64_t bytes, Access access) {
  DeviceState& state = device.state();
  if (bytes == 0) return {std::make_shared<Storage>(state, Block{}, 0, Storage::Origin::adopted), 0, 0};
  const bool writable = access != Access::read;
  const auto address = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(memory));
  const Interval addresses{address, address + bytes};

  auto& loans = immortal<Loans>();
  const std::scoped_lock lock(loans.mutex);
  std::erase_if(loans.open, [](const Loan& loan) { return loan.storage.expired(); });
  for (const Loan& loan : loans.open) {
    if (!loan.addresses.overlaps(addresses) || !(writable || loan.writable)) continue;
    std::shared_ptr<Storage> storage = loan.storage.lock();
    if (!storage) continue;
    if (loan.writable && loan.addresses.contains(addresses) && &storage->device() == &state) {
      return {std::move(storage), address - loan.addresses.begin, bytes};
    }
    throw ArgumentError(
        "borrow: this memory overlaps a view that is still alive, and is read-only, smaller or on another device. "
        "Borrow all of it once, and take slices of that");
  }

  // A read-only loan is only ever read through this pointer.
  auto* host = const_cast<std::byte*>(static_cast<const std::byte*>(memory));
  const bool in_place = state.capabilities.shares_host_memory && address % state.quirks.in_place_alignment == 0 &&
                        bytes <= state.capabilities.max_allocation_bytes;
  Block block = in_place ? wrap_host_memory(state, host, bytes) : state.part<Pool>().take(bytes, nullptr);
  if (!in_place) block.host = nullptr;
  auto storage = std::make_shared<Storage>(
      state, std::move(block), bytes, writable ? Storage::Origin::borrowed : Storage::Origin::borrowed_read_only, host);
  loans.open.push_back({addresses, writable, storage});
  return {std::move(storage), 0, bytes};
}

}  // namespace gridloom::detail
