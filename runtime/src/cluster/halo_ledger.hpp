/// \file
/// Which halos are fresh. The sender keeps the account: any one rank may write its share through share(), and no other
/// can know of that.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <gridloom/detail/view.hpp>

#include "plan/parcels.hpp"

namespace gridloom::detail {

/// What lies beyond the ends of an array.
struct Beyond {
  Boundary::Rule rule;
  std::vector<std::byte> element;  ///< For a constant.

  friend bool operator==(const Beyond&, const Beyond&) = default;
};

/// The parcels that one array's local members have delivered into halos, and that still hold. It is safe from several
/// threads.
class HaloLedger {
 public:
  /// Takes over the only handle to a member's memory. The one that it gives is for the library's own use.
  View keep(int member, const View& memory);
  /// The same bytes, for code whose writes the ledger does not hear of. Nothing of that member's is fresh while a copy
  /// of the result lives.
  View lend(int member, const View& view);

  /// Starts an exchange, which fills what lies beyond the array in this way, if at all.
  void review(const std::optional<Beyond>& beyond);
  [[nodiscard]] bool is_fresh(const Parcel& parcel);
  void note_delivered(const Parcel& parcel);

  void note_written(int member, const Region& cells);
  /// For a write by every member, which may also have changed the halos.
  void forget();

 private:
  struct Account {
    /// Any use count above 1 is a loan's.
    std::shared_ptr<std::shared_ptr<Storage>> storage;
    /// Each run of the graph that made the array sets it afresh.
    bool is_of_graph = false;
    bool was_lent = false;
    std::vector<Parcel> delivered{};
  };

  Account& account_for(const Parcel& parcel) { return accounts_.at(parcel.from < 0 ? parcel.to : parcel.from); }

  std::mutex mutex_;
  std::map<int, Account> accounts_;
  std::optional<Beyond> beyond_;
};

}  // namespace gridloom::detail
