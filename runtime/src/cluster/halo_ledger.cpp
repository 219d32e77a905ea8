#include "cluster/halo_ledger.hpp"

#include <algorithm>

#include "memory/storage.hpp"
#include "queue/capturing.hpp"

namespace gridloom::detail {
namespace {

/// Whether delivering one parcel delivers all of another. A target's source follows from the boundary.
bool includes_parcel(const Parcel& whole, const Parcel& part) {
  return whole.from == part.from && whole.to == part.to && intersection(whole.target, part.target) == part.target;
}

}  // namespace

View HaloLedger::keep(int member, const View& memory) {
  const auto storage = std::make_shared<std::shared_ptr<Storage>>(memory.storage);
  accounts_.insert({member, {storage, active_capture != nullptr}});
  return {{storage, storage->get()}, memory.offset, memory.bytes};
}

View HaloLedger::lend(int member, const View& view) {
  const std::scoped_lock lock(mutex_);
  Account& account = accounts_.at(member);
  account.was_lent = true;
  return {*account.storage, view.offset, view.bytes};
}

void HaloLedger::review(const std::optional<Beyond>& beyond) {
  for (auto& [member, account] : accounts_) {
    const bool is_unwatched = account.is_of_graph || (*account.storage)->exposed();
    const std::scoped_lock lock(mutex_);
    if (is_unwatched || account.was_lent || (beyond && beyond_ && beyond != beyond_)) account.delivered.clear();
    account.was_lent = account.was_lent && account.storage->use_count() > 1;
  }
  const std::scoped_lock lock(mutex_);
  if (beyond) beyond_ = beyond;
}

bool HaloLedger::is_fresh(const Parcel& parcel) {
  const std::scoped_lock lock(mutex_);
  const std::vector<Parcel>& delivered = account_for(parcel).delivered;
  return std::any_of(delivered.begin(), delivered.end(),
                     [&](const Parcel& old) { return includes_parcel(old, parcel); });
}

void HaloLedger::note_delivered(const Parcel& parcel) {
  const std::scoped_lock lock(mutex_);
  std::vector<Parcel>& delivered = account_for(parcel).delivered;
  std::erase_if(delivered, [&](const Parcel& old) { return includes_parcel(parcel, old); });
  delivered.push_back(parcel);
}

void HaloLedger::note_written(int member, const Region& cells) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(accounts_.at(member).delivered,
                [&](const Parcel& old) { return !intersection(old.source, cells).empty(); });
}

void HaloLedger::forget() {
  const std::scoped_lock lock(mutex_);
  for (auto& [member, account] : accounts_) account.delivered.clear();
}

}  // namespace gridloom::detail
